"""Plants needles in filler, and measures where they came to lie."""

import bisect
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from builder import tokens
from builder.errors import UserError
from builder.haystacks import Haystack
from builder.pages import Cuts, boundary_near
from builder.plot import Needle


class NoRoom(UserError):
    pass


@dataclass(frozen=True)
class Planted:
    """A finished document, with the depth of each needle in the order given."""

    text: str
    pieces: list[str]
    tokens: int
    depths: list[float]


def take(stream: Iterator[str], n_tokens: int) -> list[str]:
    """Whole pages, until they hold `n_tokens`."""
    pages = []
    while n_tokens > 0:
        pages.append(next(stream))
        n_tokens -= tokens.count(pages[-1])
    return pages


def plant(haystack: Haystack, filler: list[str], needles: Sequence[Needle], length: int) -> Planted:
    """A document of about `length` tokens. The first needle is the one placed with most care."""
    sizes = [tokens.count(haystack.dress(needle.text, ".", "")) for needle in needles]
    room = length - sum(sizes) - tokens.count(haystack.preface)
    if room < length // 20:
        raise NoRoom(
            f"{len(needles)} needle(s) of {sum(sizes):,} tokens in all do not fit in {length:,}. "
            "Ask for a greater length or for fewer needles."
        )
    pages, ends = _trimmed(filler, room, haystack.cuts)
    order = sorted(range(len(needles)), key=lambda n: needles[n].depth)
    ahead = tokens.count(haystack.preface) + sum(sizes[n] for n in order[: order.index(0)])
    total = length - room + ends[-1]
    anchor = min(max(needles[0].depth / 100 * (total - sizes[0]) - ahead, 0), ends[-1])

    spots: dict[int, list[tuple[int, int]]] = {}
    for n in order:
        wanted = round(_beside(needles[n].depth, needles[0].depth, anchor, ends[-1]))
        page = min(bisect.bisect(ends, wanted), len(pages) - 1)
        into = wanted - (ends[page - 1] if page else 0)
        spots.setdefault(page, []).append((boundary_near(pages[page], into, haystack.cuts), n))

    pieces, places = [haystack.preface], {}
    for page, text in enumerate(pages):
        start = 0
        for offset, n in spots.get(page, ()):
            if offset > start:
                pieces.append(text[start:offset])
            start, places[n] = offset, len(pieces)
            after = text[offset:] or "".join(pages[page + 1 : page + 2])
            pieces.append(haystack.dress(needles[n].text, pieces[-1], after))
        if start < len(text):
            pieces.append(text[start:])
    return measure(pieces, [places[n] for n in range(len(needles))])


def measure(pieces: list[str], places: list[int]) -> Planted:
    """Depth is the share of the other tokens that come before a needle: 0 is first, 100 last."""
    total = tokens.count_joined(pieces)
    starts = [0, *itertools.accumulate(map(tokens.count, pieces))]
    depths = [100 * starts[n] / (starts[-1] - tokens.count(pieces[n])) for n in places]
    return Planted("".join(pieces), pieces, total, [round(depth, 1) for depth in depths])


def _trimmed(filler: list[str], n_tokens: int, cuts: Cuts) -> tuple[list[str], list[int]]:
    """The pages up to the boundary nearest `n_tokens`, and the token at which each ends."""
    ends = list(itertools.accumulate(map(tokens.count, filler)))
    n = bisect.bisect_left(ends, n_tokens)
    start = ends[n - 1] if n else 0
    last = filler[n][: boundary_near(filler[n], n_tokens - start, cuts)] or ("" if n else filler[0])
    if not last:
        return filler[:n], ends[:n]
    return [*filler[:n], last], [*ends[:n], start + tokens.count(last)]


def _beside(depth: float, anchor_depth: float, anchor: float, end: int) -> float:
    """A needle's place in the filler, on the same side of the first needle as its depth."""
    if depth == anchor_depth:
        return anchor
    if depth < anchor_depth:
        return anchor * depth / anchor_depth
    return anchor + (end - anchor) * (depth - anchor_depth) / (100 - anchor_depth)
