"""Finds each question's passage: the whole sentences of the corpus that hold its fact."""

import bisect
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from operator import attrgetter
from pathlib import PurePosixPath
from typing import TypeAlias

from msgspec import Struct
from msgspec.structs import replace

from builder.haystacks.corpus import Corpus
from builder.questions.quotations import SearchableText, in_whole_sentences, sentences_of
from builder.questions.rows import Row
from builder.sections import Section, Sections, is_code
from builder.support.errors import nearest
from judges.answers import Accepted, FoldedText, read_accepted
from judges.figures import Value, is_given_by
from judges.figures.quantities import Quantity
from judges.reply import fold

_Sought: TypeAlias = tuple[str, str]  # a quotation, and its source
_ENOUGH = 2  # places, to know that a row is ambiguous
MISSING, _AMBIGUOUS = "no passage", "an ambiguous passage"


class Unusable(Exception):
    """Why a row cannot be asked. It has the cause and the detail of a `RowProblem`."""


class Passage(Struct, frozen=True):
    text: str  # as it stands in the file
    file: str = ""
    start: int = 0  # its offset in the file's text
    parts: tuple[str, ...] = ()  # those that are quoted, where there is other text between them

    def section(self, sections: Sections, length: int) -> Section:
        """What moves with it at that length: as one, all the sections that it touches."""
        found, start_of = sections.of(self.file, length), attrgetter("start")
        first = bisect.bisect(found, self.start, key=start_of) - 1
        end = bisect.bisect_left(found, self.start + len(self.text), key=start_of)
        return replace(found[first], text="".join(each.text for each in found[first:end]))


class PassageFinder:
    """It looks for all the given rows together, so that it holds one file's text at a time."""

    def __init__(self, corpus: Corpus, rows: Sequence[Row]) -> None:
        self._corpus = corpus
        self._files = cache(lambda source: _files_named(source, corpus))
        unquoted = [row for row in rows if not (row.evidence or row.is_yes_or_no)]
        self._answering = self._sentences_with_answers(unquoted)
        quoted = [(each, row.source) for row in rows if row.evidence for each in row.quotations]
        answering = [(each.text, each.file) for some in self._answering.values() for each in some]
        self._places = self._places_of([*quoted, *answering])

    def find(self, row: Row) -> Passage:
        """Of several quotations, from the first to the last. Raises `Unusable`."""
        files, where = self._files(row.source), row.source or "the corpus"
        if not files:
            advice = nearest(row.source, self._corpus.files)
            raise Unusable(MISSING, f"the corpus has no file {row.source[:100]}. {advice}")
        if row.source and len(files) > 1:
            first, second, *_ = sorted(files)
            detail = f"it fits both {first} and {second}. Give the whole path."
            raise Unusable(_AMBIGUOUS, f"the source is ambiguous: {detail}")
        if not row.evidence:
            return self._by_its_answer(row, where)
        found = {
            _the_one(self._places[q, row.source], "the evidence", where) for q in row.quotations
        }
        parts = sorted(found, key=lambda each: each.start)
        if len(parts) == 1:
            return parts[0]
        if len({each.file for each in parts}) > 1:
            detail = "the evidence is spread over several files. Quote one, or drop --corpus."
            raise Unusable(MISSING, detail)
        file, start = parts[0].file, parts[0].start
        text = self._corpus.text_of(file)[start : max(p.start + len(p.text) for p in parts)]
        return Passage(text, file, start, tuple(each.text for each in parts))

    def _by_its_answer(self, row: Row, where: str) -> Passage:
        if row.is_yes_or_no:
            what = "a yes or a no" if row.answers else "an empty answer"
            raise Unusable(MISSING, f"{what} cannot be looked up. Give the evidence.")
        what = f"there is no evidence, and the answer {row.answers[0]!r}"
        sentence = _the_one(self._answering[row], what, where, "Quote its sentence as evidence.")
        return _the_one(self._places[sentence.text, sentence.file], "its sentence", where)

    def _places_of(self, sought: Iterable[_Sought]) -> dict[_Sought, list[Passage]]:
        found: dict[_Sought, list[Passage]] = {each: [] for each in sought}
        for file in self._corpus.files:
            here = [
                (quotation, places)
                for (quotation, source), places in found.items()
                if len(places) < _ENOUGH and file in self._files(source)
            ]
            searchable = SearchableText(self._corpus.text_of(file) if here else "")
            for quotation, places in here:
                for place in searchable.places_of(quotation):
                    start, text = in_whole_sentences(searchable.text, *place, is_code=is_code(file))
                    if Passage(text, file, start) not in places:  # One sentence may say it twice.
                        places.append(Passage(text, file, start))
                    if len(places) == _ENOUGH:
                        break
        return found

    def _sentences_with_answers(self, rows: Sequence[Row]) -> dict[Row, list[Passage]]:
        """They have a file, and no offset in it."""
        found: dict[Row, list[Passage]] = {row: [] for row in rows}
        for file, pages in self._corpus.files.items():
            here = [row for row in rows if file in self._files(row.source)]
            for page in map(bytes.decode, pages if here else ()):
                if some := _answered_by(page, [row for row in here if len(found[row]) < _ENOUGH]):
                    for sentence in page.split("\n") if is_code(file) else sentences_of(page):
                        for row in _answered_by(sentence, some):
                            found[row].append(Passage(sentence, file))
        return found


def _the_one(places: list[Passage], what: str, where: str, advice: str = "") -> Passage:
    """Raises `Unusable` for none or several. Without `advice`, it has that for a quotation."""
    if not places:
        advice = advice or "Copy the words as they stand there."
        raise Unusable(MISSING, f"{what} is missing from {where}. {advice}")
    first, *others = dict.fromkeys(each.file for each in places)
    if others:
        advice = advice or "Name one as the source, or quote more."
        detail = f"{what} is ambiguous: it stands in both {first} and {others[0]}. {advice}"
        raise Unusable(_AMBIGUOUS, detail)
    if len(places) > 1:
        advice = advice or "Quote more as evidence."
        detail = f"{what} is ambiguous: it stands more than once in {first}. {advice}"
        raise Unusable(_AMBIGUOUS, detail)
    return places[0]


def _answered_by(text: str, rows: Sequence[Row]) -> list[Row]:
    gives = gives_an_answer(text)
    return [row for row in rows if gives(row.answers)]


def gives_an_answer(text: str) -> Callable[[Iterable[str]], bool]:
    """Tells whether the text has one of some answers, in any spelling that a judge accepts."""
    plain = fold(" ".join(text.split()))
    folded = FoldedText(plain, evidence=plain)

    @cache
    def values() -> tuple[set[object], set[Value]]:
        """The numbers, and the dates and amounts that may equal another number in another unit."""
        found = {figure.value for figure in folded.figures}
        numbers: set[object] = {each.low for each in found if isinstance(each, Quantity)}
        return numbers, {each for each in found if not isinstance(each, Quantity) or each.unit}

    def may_give(answer: Accepted) -> bool:
        """A quick test that most pages fail, where the judge's would go through every figure."""
        if not answer.values or answer.words in plain:
            return True
        wanted, (numbers, others) = answer.values[0], values()
        if isinstance(wanted, Quantity) and wanted.low in numbers:
            return True
        return any(is_given_by(wanted, each) for each in others)

    return lambda answers: any(map(folded.mentions, filter(may_give, map(read_accepted, answers))))


def _files_named(source: str, corpus: Corpus) -> set[str]:
    """A source may leave out the file's folders or its extension, or add the corpus's folder."""
    if not source:  # A copy of a file is no second place.
        originals: dict[tuple[bytes, ...], str] = {}
        for name in sorted(corpus.files, key=len):
            originals.setdefault(tuple(corpus.files[name]), name)
        return set(originals.values())
    if source in corpus.files:
        return {source}
    typed = "/" + source.replace("\\", "/").casefold()
    paths = {name: "/" + " ".join(name.casefold().split()) for name in corpus.files}
    ending_it = [name for name, path in paths.items() if typed.endswith(path)]
    if ending_it:
        return {max(ending_it, key=len)}
    stems = {name: path.removesuffix(PurePosixPath(path).suffix) for name, path in paths.items()}
    whole = {name for name, path in paths.items() if path.endswith(typed)}
    return whole or {name for name, stem in stems.items() if stem.endswith(typed)}
