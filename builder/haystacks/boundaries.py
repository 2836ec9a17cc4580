"""Cuts text at sentence boundaries, in any script.

A haystack is a stream of pages of about a thousand tokens. Only the few pages that take a needle or
end a document are looked into, so a long case costs little more than joining strings.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import TypeAlias

import regex

# From a text, a start and an end, to the boundaries between those two, in their order.
Cut: TypeAlias = Callable[[str, int, int], Iterator[int]]
Cuts: TypeAlias = tuple[Cut, ...]  # Each later one is for text in which the earlier ones are rare.


def matching(pattern: str) -> Cut:
    """A boundary wherever a match ends."""
    compiled = regex.compile(pattern)

    def cut(text: str, start: int, end: int) -> Iterator[int]:
        return (each.end() for each in compiled.finditer(text, start, end))

    return cut


_TITLES = "Mrs?|Ms|Dr|Prof|St|No|vs|cf|Fig|Inc|Ltd"
_END = rf"""\p{{STerm}}(?<!(?:\b(?:\p{{L}}|{_TITLES})|(?:^|[\n#]) ?[\d.]{{1,6}})\.)"""
_CLOSERS = r"""[\p{Pe}\p{Pf}"'*]*"""
_SENTENCE = (
    rf"{_END}{_CLOSERS}(?: *\n++(?!\p{{Ll}})|(?= +[^\s\p{{Ll}}]))"
    rf"|[\u3002\uff01\uff1f\uff61]+{_CLOSERS}\n*"
    r"|\n\n+"
)
LINES: Cuts = (matching(r"\n+"),)
ANYWHERE: Cuts = (matching(r"\S(?= )"), matching(r"(?s).(?!\p{M})|.{20}"))
# Enough for the built-in texts. For a user's, see `sentences.py`.
SENTENCES: Cuts = (
    matching(_SENTENCE),
    matching(rf"{_END}{_CLOSERS}(?:\n+|(?= ))"),
    *LINES,
    *ANYWHERE,
)
_PAGE = 4_000
_RARE = 1_500


def paginate(text: str, cuts: Cuts = SENTENCES, size: int = _PAGE) -> Iterator[str]:
    """Pieces of at least `size` characters, but for the last, that join up to the text."""
    start = 0
    while start < len(text):
        end = _boundary_after(text, start + size, cuts)
        if len(text) - end < size // 4:
            end = len(text)
        yield text[start:end]
        start = end


def paginate_blocks(blocks: Iterable[str], cuts: Cuts, size: int = _PAGE) -> Iterator[str]:
    """`paginate`, for a text that comes a block at a time and is never held whole."""
    unsettled: list[str] = []  # The last two pages may end elsewhere once more text is seen.
    for block in blocks:
        pages = list(paginate("".join([*unsettled, block]), cuts, size))
        yield from pages[:-2]
        unsettled = pages[-2:]
    yield from unsettled


def _boundary_after(text: str, offset: int, cuts: Cuts) -> int:
    for cut in cuts:
        if boundary := next(cut(text, offset, offset + _RARE), None):
            return boundary
    return offset + _RARE


@lru_cache(maxsize=1024)
def boundaries(page: str, cuts: Cuts) -> list[int]:
    """The offsets at which a page may be cut, from 0 to its length."""
    for cut in cuts:
        found = set(cut(page, 0, len(page)))
        if len(found) >= len(page) // _RARE:
            break
    return sorted({0, *found, len(page)})
