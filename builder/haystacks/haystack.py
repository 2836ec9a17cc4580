"""What a haystack is: endless pages of filler, and a way to dress a needle to sit among them."""

import itertools
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from random import Random
from typing import Literal, TypeAlias

from msgspec import Struct
from msgspec.structs import replace

from builder.case import Message
from builder.haystacks.boundaries import SENTENCES, Cuts, boundaries, paginate
from builder.haystacks.corpus import Corpus
from builder.haystacks.sentences import REAL_SENTENCES
from builder.plot import Needle
from builder.support import tokens

# Cases start in one of this many editions: enough that few share an opening, few enough to cache.
_STARTING_EDITIONS = 15
# The same string for the same page, so that the caches that it passes through need not hash it.
_decoded = lru_cache(maxsize=2048)(bytes.decode)
_Write: TypeAlias = Callable[[Random, int], str]  # the text of the edition of that number


def _as_sentence(needle: str, before: str, after: str) -> str:
    if not before or before.endswith("\n\n"):
        return f"{needle}\n\n"
    if before.endswith("\n"):
        return f"{needle}\n"
    text_follows_at_once = bool(after[:1].strip())
    return f" {needle} " if text_follows_at_once else f" {needle}"


def _as_unspaced_sentence(needle: str, before: str, after: str) -> str:
    """Chinese and Japanese put no space between sentences, so one would mark the needle."""
    if before and unicodedata.east_asian_width(before[-1]) in ("W", "F", "A"):
        return needle
    return _as_sentence(needle, before, after)


class Haystack(Struct, frozen=True):
    """Its editions follow one another without end. With a corpus, each of them is that."""

    write: _Write
    cuts: Cuts = SENTENCES
    dress: Callable[[str, str, str], str] = _as_sentence  # from a needle and the text around it
    escape: Callable[[str], str] | None = None  # for a format that cannot hold every character
    preface: str = ""
    chat: Callable[[Sequence[str]], tuple[Message, ...]] | None = None  # from a document's pieces
    starts_anywhere: bool = True
    # Whether a user's corpus takes the place of its pages, leaves them, or cannot go with it.
    with_corpus: Literal["replaced", "kept", "refused"] = "replaced"
    corpus: Corpus | None = None

    def size_of(self, needle: str) -> int:
        return tokens.count(self.dress(self.escaped(needle), ".", ""))

    def escaped(self, needle: str) -> str:
        return self.escape(needle) if self.escape else needle

    def unescaped(self, document: str, needles: Iterable[Needle]) -> str:
        """With its needles as their shape wrote them, which is how `solve` reads it."""
        for needle in needles if self.escape else ():
            document = document.replace(self.escaped(needle.text), needle.text)
        return document

    def adapted(self, corpus: Corpus | None, *, is_unspaced: bool, escapes: bool) -> "Haystack":
        """To a task's corpus, to its language, and to whether its needles need escaping."""
        made = self if escapes else replace(self, escape=None)
        if corpus and self.with_corpus == "replaced":
            made = replace(self, cuts=REAL_SENTENCES, starts_anywhere=True, corpus=corpus)
        if is_unspaced and made.dress is _as_sentence:
            return replace(made, dress=_as_unspaced_sentence)
        return made

    def edition(self, seed: int, number: int) -> list[str]:
        """The pages of our own text of that number."""
        return _edition(self.write, self.cuts, seed, number)

    def filler(self, seed: int, rng: Random, n_tokens: int) -> list[str]:
        """Pages from a random start, until they hold `n_tokens`."""
        numbers = itertools.count(rng.randrange(_STARTING_EDITIONS))
        editions: Iterator[Sequence[str | bytes]] = (
            self.corpus.pages if self.corpus else self.edition(seed, number) for number in numbers
        )
        first = next(editions)
        skipped = rng.randrange(len(first)) if self.starts_anywhere else 0
        stream = itertools.chain(first[skipped:], itertools.chain.from_iterable(editions))
        pages = (_decoded(page) if isinstance(page, bytes) else page for page in stream)
        page = next(pages)
        if self.starts_anywhere:
            page = page[rng.choice(self._starts(page)) :]
        taken = [page.lstrip() if page[:1].isspace() else page]
        while (n_tokens := n_tokens - tokens.count(taken[-1])) > 0:
            taken.append(next(pages))
        return taken

    def _starts(self, page: str) -> list[int]:
        starts = boundaries(page, self.cuts)[:-1]
        paragraphs = [start for start in starts if page.endswith("\n\n", 0, start)]
        return paragraphs if len(paragraphs) > 3 else starts


@lru_cache(maxsize=64)
def _edition(write: _Write, cuts: Cuts, seed: int, number: int) -> list[str]:
    return list(paginate(write(Random(f"{seed}/edition/{number}"), number), cuts))
