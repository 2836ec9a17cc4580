"""What a spec's documents are made from, read once for all of its cases."""

from collections.abc import Iterable
from pathlib import Path

from pydantic_core import to_jsonable_python

from builder.haystacks.built_in import DOCUMENTS, HAYSTACKS
from builder.haystacks.corpus import read_corpus
from builder.haystacks.haystack import Haystack
from builder.memory.stories import n_questions
from builder.planting import ids
from builder.planting.collection import N_RIVALS, Collection
from builder.planting.own_questions import OwnQuestions
from builder.plot import OwnNeedle
from builder.spec.resolved import Group, Spec
from builder.support.errors import log
from builder.support.hashes import digest
from judges.reply import fold
from judges.words import find_phrase


class Materials:
    """`names` and `origins` have an entry for each of the spec's groups."""

    def __init__(self, spec: Spec) -> None:
        own_files = [Path(file) for file in (spec.questions, spec.config) if file]
        self.corpus = read_corpus(Path(spec.corpus), own_files) if spec.corpus else None
        self.questions = OwnQuestions(spec, self.corpus) if spec.questions else None
        self.spec = spec = self.questions.spec if self.questions else spec
        is_ours = spec.collections and not spec.corpus_is_the_collection
        self.rivals = Collection(spec, self.corpus) if is_ours else None
        is_unspaced = bool(spec.wording and spec.wording.is_unspaced)
        self._haystacks = {
            name: each.adapted(self.corpus, is_unspaced=is_unspaced, escapes=spec.needs_escaping)
            for name, each in HAYSTACKS.items()
        }
        self.names = list(ids.group_names(spec))
        self.origins = list(map(self._origin, self.names, spec.groups))
        self._warn()

    def haystack(self, group: Group) -> Haystack:
        return self._haystacks[group.haystack]

    def _origin(self, name: str, group: Group) -> str:
        """A hash of all that the group's cases are made from, but for what their ids hold."""
        made_from: dict[str, object] = {
            "group": name,
            "shape": group.shape_hash,
            "settings": group.plot_arguments,
            "documents": list(group.documents),
            "escaped": self.haystack(group).escape is not None,
            "corpus": self.corpus and self.corpus.content_hash,
            "collection": self.rivals and self.rivals.content_hash,
        }
        if self.spec.language:
            made_from["language"] = [self.spec.language, self.spec.wording]
        if group.instruction:
            made_from["instruction"] = [group.instruction, group.row and group.row.vary]
        if group.row and self.corpus:  # A section is shown under its file's path.
            made_from["paths"] = self.corpus.paths_hash
        if self.spec.tokenizer:
            made_from["tokenizer"] = self.spec.tokenizer_hash
        if self.rivals:
            made_from["long_rivals"] = N_RIVALS
        return digest(to_jsonable_python(made_from))

    def _warn(self) -> None:
        spec = self.spec
        if self.corpus and not spec.corpus_is_the_collection:
            longest = max((length for group in spec.groups for length in group.lengths), default=0)
            n_others = max(spec.collections, default=1) - 1
            self.corpus.warn_if_short(longest + spec.other_tokens * n_others)
        for group in () if self.questions else spec.groups:
            if group.conversation:
                length, asked = min(group.lengths), spec.per_document
                if (held := n_questions(length, asked)) < asked:
                    log.warning(
                        f"A conversation of {length:,} tokens has room for {held} of the "
                        f"{asked} questions. Add --samples to ask more."
                    )
            if group.needle and self.corpus:
                _warn_of_giveaways(group.needle, map(bytes.decode, self.corpus.pages), "corpus")
            elif group.needle:
                edition = self.haystack(group).edition
                pages = [page for n in range(len(DOCUMENTS)) for page in edition(spec.seed, n)]
                _warn_of_giveaways(group.needle, pages, "haystack")


def _warn_of_giveaways(needle: OwnNeedle, pages: Iterable[str], filler_name: str) -> None:
    """Of a user's needle that a model could answer without finding it."""
    sources = {"question": list(needle.questions.values()), filler_name: pages}
    for source, texts in sources.items():
        for answer in sorted(_answers_in(texts, needle)):
            log.warning(
                f"The {source} gives away {answer!r}, an answer to {needle.name}, so a model "
                "can be right without the needle. Choose an answer that is new."
            )
    if not _answers_in([needle.text], needle):
        log.warning(f"No answer to {needle.name} occurs in its text. Check them for a typo.")


def _answers_in(texts: Iterable[str], needle: OwnNeedle) -> set[str]:
    folded = map(fold, texts)
    return {each for text in folded for each in needle.answers if find_phrase(each, text)}
