"""Plants needles in filler, and measures where they came to lie."""

import bisect
import itertools
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import TypeAlias

from msgspec import Struct, structs

from builder.case import Document, Question
from builder.haystacks.boundaries import Cuts, boundaries
from builder.haystacks.haystack import Haystack
from builder.plot import Needle, NoRoom, Plot, Shape
from builder.support import tokens

# Where a needle goes: the number of a page, and an offset in it.
_Spot: TypeAlias = tuple[int, int]
# How far to look for boundaries, in tokens for each needle that needs one of its own.
_REACH = 100


class Planted(Struct, frozen=True):
    """A finished text, with the depth of each needle in the order given."""

    text: str
    pieces: list[str]
    tokens: int
    depths: list[float]
    haystack: Haystack | None

    def document(
        self, ids: Sequence[str], plots: Sequence[Plot], shape: Shape, leads: Sequence[int] = ()
    ) -> Document:
        """A case for each plot. `leads` are as in `plant`; without them, each has one depth."""
        haystack, questions = self.haystack, []
        for case_id, plot, lead in zip(ids, plots, leads or range(len(ids)), strict=True):
            depths = zip(plot.answers, self.depths[lead:], strict=False)
            expected = plot.expected()
            expected = structs.replace(
                expected,
                evidence=list(map(haystack.escaped if haystack else str, expected.evidence)),
                tokens=self.tokens,
                depth=self.depths[lead],
                depths=dict(depths) if shape.measures_each_answer else {},
            )
            questions.append(Question(case_id, plot.question, expected))
        chat = haystack.chat(self.pieces) if haystack and haystack.chat else ()
        is_shared = bool(leads) or len(ids) > 1
        return Document(self.text, tuple(questions), chat, pieces=self.pieces, is_shared=is_shared)


def measure(
    pieces: list[str], spans: Iterable[tuple[int, int]], haystack: Haystack | None = None
) -> Planted:
    """A span is the numbers of its first and last piece.

    Its depth is the share of the other tokens that come before it: 0 is first, 100 last.
    """
    starts, depths = _starts(pieces), []
    for first, last in spans:
        before, after = starts[first], starts[-1] - starts[last + 1]
        depths.append(round(100 * before / max(before + after, 1), 1))
    return Planted("".join(pieces), pieces, tokens.count_joined(pieces), depths, haystack)


def room_for_needles(haystack: Haystack, length: int) -> int:
    """How many tokens of needles `plant` is sure to take."""
    return length - length // 20 - tokens.count(haystack.preface + haystack.dress("x", ".", ""))


def plant(
    haystack: Haystack,
    filler: list[str],
    needles: Sequence[Needle],
    length: int,
    leads: Sequence[int] = (),
) -> Planted:
    """A document of about `length` tokens. The first needle is at its depth, the others around it.

    For several questions, `leads` are the numbers of their first needles, and each of those gets a
    boundary of its own.
    """
    sizes = [haystack.size_of(needle.text) for needle in needles]
    preface = tokens.count(haystack.preface)
    room = length - sum(sizes) - preface
    no_room = NoRoom(
        f"{len(needles):,} needle(s) of {sum(sizes):,} tokens in all do not fit in {length:,} with "
        "text between them. Ask for greater --lengths, or for "
        + ("a smaller --per-document." if leads else "fewer needles.")
    )
    if room < length // 20:
        raise no_room
    pages = Pages(Pages(filler, haystack.cuts).trimmed(room), haystack.cuts)
    by_depth = sorted(range(len(needles)), key=lambda n: needles[n].depth)
    sizes_ahead = itertools.accumulate((sizes[n] for n in by_depth), initial=preface)
    ahead = dict(zip(by_depth, sizes_ahead, strict=False))
    total = preface + pages.size + sum(sizes)

    # An anchor is the token of the filler at which a question's first needle has its depth.
    anchored = sorted(leads or [0], key=ahead.__getitem__)
    anchors = [needles[n].depth / 100 * (total - sizes[n]) - ahead[n] for n in anchored]
    spots: dict[int, _Spot] = {}
    if leads:
        free = pages.boundaries_around(anchors)
        if len(free) < len(leads):
            raise no_room
        chosen = _one_each(anchors, list(free.values()))
        spots = dict(zip(anchored, map(list(free).__getitem__, chosen), strict=True))
        anchors = [free[spot] for spot in spots.values()]
    depths = [0, *(needles[n].depth for n in anchored), 100]
    marks = [0, *(min(max(anchor, 0), pages.size) for anchor in anchors), pages.size]
    for n in by_depth:
        if n not in spots:
            spots[n] = pages.spot_near(round(_between(needles[n].depth, depths, marks)))
    return _interleaved(haystack, pages.texts, needles, spots)


class Pages:
    """Filler, in which a place is found by its token."""

    def __init__(self, texts: list[str], cuts: Cuts) -> None:
        self.texts, self._cuts, self._starts = texts, cuts, _starts(texts)
        self.size = self._starts[-1]

    def spot_near(self, token: int) -> _Spot:
        """By proportion, which seldom misses. A finished text that is off is made again."""
        number = self._page_at(token)
        page, (start, end) = self.texts[number], self._starts[number : number + 2]
        offsets = boundaries(page, self._cuts)
        return number, offsets[_nearest(len(page) * (token - start) / (end - start), offsets)]

    def trimmed(self, n_tokens: int) -> list[str]:
        """Those up to the boundary nearest that token."""
        page, end = self.spot_near(n_tokens)
        return [*self.texts[:page], self.texts[page][:end]] if end else self.texts[: max(page, 1)]

    def boundaries_around(self, anchors: list[float]) -> dict[_Spot, float]:
        """In order, those with text before them, and their tokens. Far pages are not read."""
        numbers: set[int] = set()
        for token in anchors:
            reach = _REACH * sum(abs(token - other) < _REACH * len(anchors) for other in anchors)
            numbers.update(range(self._page_at(token - reach), self._page_at(token + reach) + 1))
        found = {(0, 0): 0.0}
        for number in sorted(numbers):
            page, (start, end) = self.texts[number], self._starts[number : number + 2]
            for before, offset in itertools.pairwise(boundaries(page, self._cuts)):
                if page[before:offset].strip():
                    found[number, offset] = start + (end - start) * offset / len(page)
        return found

    def _page_at(self, token: float) -> int:
        return bisect.bisect(self._starts, token, 1, len(self.texts)) - 1


def _starts(texts: list[str]) -> list[int]:
    """The token at which each starts, and that at which the last one ends."""
    return [0, *itertools.accumulate(map(tokens.count, texts))]


def _one_each(wanted: list[float], free: list[float]) -> list[int]:
    """The number of a free place for each. Those that want the same one spread to both sides."""
    # How many places stay empty ahead of each. From one to the next it must not fall.
    skipped = [_nearest(token, free) - rank for rank, token in enumerate(wanted)]
    return [int(n) + rank for rank, n in enumerate(never_falling(skipped, len(free) - len(wanted)))]


def _nearest(wanted: float, ascending: Sequence[float]) -> int:
    """The number of the nearest one; of two, the first."""
    after = bisect.bisect(ascending, wanted)
    either_side = range(max(after - 1, 0), min(after + 1, len(ascending)))
    return min(either_side, key=lambda n: abs(ascending[n] - wanted))


def never_falling(wanted: Sequence[float], most: int) -> list[float]:
    """Near each, from 0 to `most`. Where they fall, they meet halfway."""
    pushed_on = itertools.accumulate(wanted, max)
    pushed_back = reversed(list(itertools.accumulate(reversed(wanted), min)))
    halfway = ((on + back) / 2 for on, back in zip(pushed_on, pushed_back, strict=True))
    return [min(max(each, 0), most) for each in halfway]


def _between(depth: float, depths: list[float], marks: list[float]) -> float:
    """A place in the filler between those of the needles whose depths lie on either side."""
    after = bisect.bisect(depths, depth, 1, len(depths) - 1)
    span = depths[after] - depths[after - 1]
    share = (depth - depths[after - 1]) / span if span else 1
    return marks[after - 1] + share * (marks[after] - marks[after - 1])


def _interleaved(
    haystack: Haystack, pages: list[str], needles: Sequence[Needle], spots: dict[int, _Spot]
) -> Planted:
    """`spots` is by the needle's number. Needles at one spot come in the order of their depths."""
    on_page = defaultdict(list)
    for n in sorted(spots, key=lambda n: (spots[n], needles[n].depth, n)):
        on_page[spots[n][0]].append((spots[n][1], n))
    pieces = [haystack.preface]
    places = {}  # of each needle among the pieces
    for page, rest in enumerate(pages):
        start = 0
        for offset, n in on_page.get(page, ()):
            before, rest = rest[: offset - start], rest[offset - start :]
            if before:
                pieces.append(before)
            start = offset
            after = rest or (pages[page + 1] if page + 1 < len(pages) else "")
            places[n] = len(pieces)
            pieces.append(haystack.dress(haystack.escaped(needles[n].text), pieces[-1], after))
        if rest:
            pieces.append(rest)
    return measure(pieces, [(places[n], places[n]) for n in range(len(needles))], haystack)
