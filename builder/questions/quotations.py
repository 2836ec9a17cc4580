"""Finds a quotation in a text, and the whole sentences that it lies in.

Only letters and digits are compared, so line ends, hyphens, markup, accents and case do not count.
"""

import bisect
import itertools
import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

import regex

from builder.haystacks.boundaries import LINES, matching
from builder.haystacks.sentences import SENTENCE_ENDS

_BLOCK = 256  # characters, of which the number of letters is kept
_REACH = 1_000  # characters on each side of a quotation, within which its sentence must end
_MORE_ENDS = matching(
    # A stop before a blank line or an item of a list, though a small letter may follow.
    r"\p{STerm}[^\S\n]*+\n(?=[^\S\n]*+(?:\n|\(?\w{1,3}\) |[-*\u2022] ))"
    r"|\n(?=#{1,6} )"  # before a heading
    # A blank line, unless a full line breaks off before it, as in a PDF with wide spacing.
    r"|\n(?<![-,\xad\n]\n|[^\n]{40}\w ?\n)(?:[^\S\n]*+\n)++(?!\s*+\p{Ll})"
)
# Each later choice is for text in which the earlier one is out of reach, as in a table or a log.
_ENDS = ((SENTENCE_ENDS, _MORE_ENDS), LINES, (matching(r"\s+"),))
_FIGURE = re.compile(r"\d+")
_IN_A_WORD = r"[[\p{L}\p{N}]--[\p{Lo}\p{Lm}]]"  # Scripts with no case often have no spaces either.
_MID_WORD = regex.compile(rf"(?V1)(?<={_IN_A_WORD})(?={_IN_A_WORD})|(?<=\d[.,])\d|(?<=\d)[.,]\d")
_KEY_WORD = regex.compile(r"(?:(?<!\p{L})\p{L}|(?<=\p{Ll})\p{Lu})\p{L}{3,4}|\p{Han}{2}")


class _Letters(dict[int, str]):
    """A table for `str.translate`, which is faster on a whole corpus than a pattern."""

    def __missing__(self, code: int) -> str:
        parts = unicodedata.normalize("NFKD", chr(code)).casefold()
        self[code] = "".join(filter(str.isalnum, parts))
        return self[code]


_LETTERS = _Letters()


def letters(text: str) -> bytes:
    return text.translate(_LETTERS).encode()


def key_words(text: str) -> frozenset[str]:
    """The starts of its longer words, by which two texts are seen to be about one thing."""
    return frozenset(word.casefold() for word in _KEY_WORD.findall(text, overlapped=True))


class SearchableText:
    def __init__(self, text: str) -> None:
        blocks = [letters(text[n : n + _BLOCK]) for n in range(0, len(text), _BLOCK)]
        self.text, self._letters = text, b"".join(blocks)
        self._starts = [0, *itertools.accumulate(map(len, blocks))]  # among the letters

    def places_of(self, quotation: str) -> Iterator[tuple[int, int]]:
        """Each start and end at which it stands with its words and figures whole."""
        wanted, figures = _sought(quotation)
        found = self._letters.find(wanted) if wanted else -1
        while found >= 0:
            start, end = self._offset(found), self._offset(found + len(wanted) - 1) + 1
            is_whole = not any(_MID_WORD.match(self.text, at) for at in (start, end))
            if is_whole and _FIGURE.findall(self.text, start, end) == figures:
                yield start, end
            found = self._letters.find(wanted, found + 1)

    def _offset(self, letter: int) -> int:
        """Of the character that a letter came from."""
        number = bisect.bisect(self._starts, letter) - 1
        start, rest = number * _BLOCK, letter - self._starts[number]
        ends = range(start + 1, start + _BLOCK + 1)
        return start + bisect.bisect(ends, rest, key=lambda end: len(letters(self.text[start:end])))


def in_whole_sentences(text: str, start: int, end: int, *, is_code: bool) -> tuple[int, str]:
    """The offset and the text of the sentences that a stretch touches; in code, of the lines."""
    low, high = max(start - _REACH, 0), min(end + _REACH, len(text))
    before: list[int] = []
    after: list[int] = []
    for cuts in _ENDS[is_code:]:
        ends = {0, len(text), *(offset for cut in cuts for offset in cut(text, low, high))}
        before = before or [offset for offset in ends if low <= offset <= start]
        after = after or [offset for offset in ends if end <= offset <= high]
        if before and after:
            break
    start, end = max(before, default=start), min(after, default=end)
    return end - len(text[start:end].lstrip()), text[start:end].strip()


def sentences_of(page: str) -> Iterator[str]:
    ends = {0, len(page), *(offset for cut in _ENDS[0] for offset in cut(page, 0, len(page)))}
    for start, end in itertools.pairwise(sorted(ends)):
        is_a_table_or_log = end - start > 2 * _REACH
        yield from page[start:end].split("\n") if is_a_table_or_log else [page[start:end]]


@lru_cache(maxsize=8_192)  # It is sought in every file.
def _sought(quotation: str) -> tuple[bytes, list[str]]:
    return letters(quotation), _FIGURE.findall(quotation)
