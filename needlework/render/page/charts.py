"""The page's charts as coordinates, and its heatmaps as tables that lead to their cases."""

import itertools
import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple, TypeAlias

from needlework.analysis.rates import Rate, counted
from needlework.analysis.report import Report
from needlework.render import filters
from needlework.render.breakdowns import answers
from needlework.render.tables import Badge, Filter, Table, heatmap_table, of_solver, with_badges
from needlework.wording import dollars, listed, percent, span

Place: TypeAlias = tuple[float, float]
# The plotted area, in a picture of 400 by 250.
_LEFT, _RIGHT, _TOP, _BOTTOM = 62, 366, 14, 204
_MOST_TICKS = 7
_MOST_WITH_INTERVALS = 2  # More would hide each other.
_LETTER, _LETTER_GAP = 17, 24  # the height of a solver's letter, and how far it is from its dot
_MOST_LENGTHS = 12  # as many as fit across a sheet of A4
_CHARACTERS_ON_A_PHONE = 36


class Reading(NamedTuple):
    """A solver's score at one value of the axis."""

    value: float
    label: str
    rate: Rate
    cases: Filter


class Dot(NamedTuple):
    place: Place
    interval: tuple[float, float] | None
    hint: str
    partial: bool  # Some of its replies were not measured.
    cases: Filter


class Chart(NamedTuple):
    title: str
    axis: str
    ticks: list[tuple[float, str]]
    levels: list[tuple[float, str]]
    pass_level: float
    dots: dict[Badge, list[Dot]]
    letters: dict[Badge, Place]  # Each is joined to its last dot, and may have been moved aside.
    segments: dict[tuple[Place, Place], list[Badge]]  # Those that tie take turns, a dash each.
    note: str


class Panel(NamedTuple):
    """A heatmap, or as many of its lengths as fit."""

    badge: Badge
    table: Table
    is_wide: bool  # whether a phone has to scroll it


def charts(report: Report) -> Iterator[Chart]:
    if report.run.method == "choose" and any(solver.by_length for solver in report.solvers):
        return  # Each solver was asked other lengths, so neither totals nor curves compare.
    yield from _against_cost(report)
    ages, lengths, sizes = {}, {}, {}
    for solver, badge in with_badges(report):
        # Next to a model, a baseline's line would look like a rival's.
        if solver.memory and not badge.is_aside:
            bands = solver.memory.curve
            ages[badge] = [Reading(b.high, b.name, b.score, {"age": b.name}) for b in bands]
        elif answers(solver) and not badge.is_aside:
            lengths[badge] = _readings(solver.by_length, "length", {})
        if solver.retrieval:
            rates = solver.retrieval["by_collection"]
            sizes[badge] = _readings(rates, "collection", filters.BY_EVIDENCE)
    for title, axis, curves in (
        ("Forgetting curve", "Tokens since the fact was said", ages),
        ("Right answers by length", "Length in tokens", lengths),
        ("Needle retrieved, by size of collection", "Documents", sizes),
    ):
        if drawn := {badge: curve for badge, curve in curves.items() if len(curve) > 1}:
            ticks = {each.value: each.label for curve in drawn.values() for each in curve}
            yield _chart(title, axis, ticks, drawn, report.pass_rate)


def panels(report: Report) -> Iterator[Panel]:
    for solver, badge in with_badges(report):
        for heatmap in solver.heatmaps:
            for part in heatmap_table(heatmap, report.pass_rate).in_parts(_MOST_LENGTHS):
                header, *rows = ([of_solver(cell, badge) for cell in line] for line in part.lines)
                widest = max(len(cell.text) for line in (header, *rows) for cell in line[1:])
                is_wide = len(header[1:]) * (widest + 1) > _CHARACTERS_ON_A_PHONE
                yield Panel(badge, Table(header, rows, part.title), is_wide)


def _readings(rates: Mapping[int, Rate], facet: str, cases: Filter) -> list[Reading]:
    labels = {value: filters.spelled(facet, value) for value in rates}
    return [Reading(n, at, rates[n], {facet: at, **cases}) for n, at in labels.items()]


def _against_cost(report: Report) -> Iterator[Chart]:
    plotted, left_out = {}, []
    for solver, badge in with_badges(report):
        found, cost = solver.overall, solver.cost_per_1000_usd
        if solver.control:
            left_out.append(f"{badge.letter} (there for comparison)")
        elif not (solver.complete and found.n_scored):
            left_out.append(f"{badge.letter} (not complete)" if solver.n_total else badge.letter)
        elif not cost:
            left_out.append(f"{badge.letter} ({'cost unknown' if cost is None else 'free'})")
        else:
            plotted[badge] = [Reading(cost, f"{dollars(cost)} a thousand", found, {})]
    if len(plotted) < 2:
        return
    powers = [math.floor(math.log10(each.value)) for [each] in plotted.values()]
    ticks = {10**n: f"${10**n:,.{max(-n, 0)}f}" for n in range(min(powers), max(powers) + 2)}
    note = "Over all the cases. Higher and further left is better."
    note += f" Not drawn: {listed(left_out)}." if left_out else ""
    title, axis = "Right answers against cost", "Cost of 1,000 requests"
    yield _chart(title, axis, ticks, plotted, report.pass_rate, note)


def _chart(
    title: str,
    axis: str,
    ticks: Mapping[float, str],
    curves: Mapping[Badge, list[Reading]],
    pass_rate: float,
    note: str = "",
) -> Chart:
    """Its axis runs from the lowest tick to the highest, on a log scale."""
    low, high = min(ticks), max(ticks)
    has_intervals = len(curves) <= _MOST_WITH_INTERVALS or all(len(c) == 1 for c in curves.values())

    def across(value: float) -> float:
        return round(_LEFT + (_RIGHT - _LEFT) * math.log(value / low) / math.log(high / low), 1)

    def dot(badge: Badge, reading: Reading) -> Dot | None:
        value, label, found, cases = reading
        if found.score is None or not found.interval:
            return None
        return Dot(
            (across(value), _height(found.score)),
            (_height(found.interval[0]), _height(found.interval[1])) if has_intervals else None,
            f"{badge.name}, {label}: {counted(found)} (95% interval {span(found.interval)})",
            found.n_scored < found.n_total,
            badge.scored(**cases),
        )

    dots: dict[Badge, list[Dot]] = {}
    segments: dict[tuple[Place, Place], list[Badge]] = {}
    for badge, curve in curves.items():
        line = [dot(badge, reading) for reading in curve]
        if any(line):
            dots[badge] = list(filter(None, line))
        for start, end in itertools.pairwise(line):
            if start and end:  # A line is broken where nothing was measured.
                segments.setdefault((start.place, end.place), []).append(badge)
    if has_intervals:
        note += " Upright lines are 95% intervals."
    if any(each.partial for each in itertools.chain(*dots.values())):
        note += " A hollow dot leaves out replies that were not measured."
    if any(len(badges) > 1 for badges in segments.values()):
        note += " A line of several colours is a tie."
    spaced: list[tuple[float, str]] = []
    for value in sorted(ticks):
        if not spaced or across(value) - spaced[-1][0] >= (_RIGHT - _LEFT) / _MOST_TICKS:
            spaced.append((across(value), ticks[value]))
    levels = [(_height(share), percent(share)) for share in (0, 0.25, 0.5, 0.75, 1)]
    axis, level = f"{axis}, on a log scale", _height(pass_rate)
    return Chart(title, axis, spaced, levels, level, dots, _letters(dots), segments, note.strip())


def _letters(dots: Mapping[Badge, list[Dot]]) -> dict[Badge, Place]:
    """Beside each last dot. One that would cover a dot or a letter is moved down, or else up."""
    letters: dict[Badge, Place] = {}
    taken = [dot.place for dot in itertools.chain(*dots.values())]
    for badge, own in dots.items():
        x, y = own[-1].place[0] + _LETTER_GAP, own[-1].place[1]
        places = ((x, y + step * sign) for step in range(0, _BOTTOM, 2) for sign in (1, -1))
        free = (
            place
            for place in places
            if _TOP - 4 <= place[1] <= _BOTTOM
            and all(math.dist(place, letter) >= _LETTER for letter in letters.values())
            and all(math.dist(place, dot) >= _LETTER - 4 for dot in taken)
        )
        letters[badge] = next(free, (x, y))
    return letters


def _height(share: float) -> float:
    return round(_BOTTOM - share * (_BOTTOM - _TOP), 1)
