"""What a grid shows, said only when the data supports it."""

import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from statistics import fmean

from builder.quantities import short
from needlework.records import SolverInfo
from needlework.report import significance
from needlework.report.rates import Signal, answered, by_unit, grouped, rate, retrieved
from needlework.report.results import Result
from needlework.report.wording import p_value, percent

# The chance of any false finding, shared out among the tests. Under 5%, as they are approximate.
_FALSE_ALARMS = 0.04
_LEAST_DROP = 0.1
_EACH_END = 0.2  # A slope is no sag: each end must also beat the middle, at this looser level.
_FOR_A_MODEL = {
    "middle sag": "Put what matters at the start or the end, or try --quote-first.",
    "decay with length": "Send less text, retrieve first, or try a larger model.",
    "everything passes": "This task is too easy to show a limit: try `hard`, or greater --lengths.",
    "everything fails": "Check the set-up: read a prompt and its reply with `needlework show`.",
}
_FOR_A_RETRIEVER = {
    "middle sag": "Try smaller chunks, or parent-child chunks.",
    "long-document decay": "Try sentence-aware chunks, or --overlap.",
    "collection-size cliff": "Try a higher --top-k with a reranker, filters, or hybrid search.",
    "everything passes": "Check that --top-k does not cover the whole collection.",
    "everything fails": "Check that all documents are indexed, and that search returns their text.",
}


@dataclass(frozen=True)
class Finding:
    name: str
    evidence: str
    advice: str

    def __str__(self) -> str:
        return f"{self.name.capitalize()}: {self.evidence}. {self.advice}"


def findings(results: list[Result], solver: SolverInfo) -> list[Finding]:
    """Behind a retriever they are about retrieval; the report crosses that with the answers."""
    signal, advice = (retrieved, _FOR_A_RETRIEVER) if solver.retriever else (answered, _FOR_A_MODEL)
    measured = [result for result in results if signal(result) is not None]
    overall = rate(measured, signal)
    if overall.score in (0, 1):
        name = "everything passes" if overall.score else "everything fails"
        evidence = f"{overall.n_passed:,} of the {overall.n_measured:,} measured cases"
        return [Finding(name, evidence, advice[name])]
    tests = {
        "middle sag": _sag,
        "long-document decay" if solver.retriever else "decay with length": _decay,
    }
    if solver.retriever:
        tests["collection-size cliff"] = _cliff
    outcomes = {name: test(measured, signal) for name, test in tests.items()} if measured else {}
    return [
        Finding(name, f"{outcome[1]} ({p_value(outcome[0])})", advice[name])
        for name, outcome in outcomes.items()
        if outcome and outcome[0] < _FALSE_ALARMS / len(tests)
    ]


def placement(results: list[Result]) -> str:
    """Which place for a rule held best, allowing for every pair of places being compared."""
    groups = grouped(filter(lambda result: result.measured, results), place_of)
    units = {place: list(by_unit(same, answered).values()) for place, same in groups.items()}
    ranked = sorted(units, key=lambda place: -fmean(units[place]))
    if len(ranked) < 2:
        return "The data cannot tell which placement held best: fewer than two were measured."
    best, level = ranked[0], 0.05 / (len(ranked) * (len(ranked) - 1))
    p = {place: significance.unpaired(units[best], units[place]) for place in ranked[1:]}
    shown = {place: f"{place} ({percent(fmean(units[place]))})" for place in ranked}
    if max(p.values()) < level:
        return f"The rule held best in the {shown[best]}, ahead of the {shown[ranked[1]]}."
    worse = [shown[place] for place in p if p[place] < level]
    aside = (
        f", but it held worse in the {', '.join(worse)} than in the {shown[best]}" if worse else ""
    )
    return f"The data cannot tell which placement held best{aside}. Add cases with --samples."


def place_of(result: Result) -> str:
    depth = result.labels.get("target_depth")
    where = result.labels.get("haystack", "").replace("_", " ")
    return where if depth is None else f"{where} at {depth:g}%"


def _sag(results: list[Result], signal: Signal) -> tuple[float, str] | None:
    placed = [result for result in results if "target_depth" in result.labels]
    depths = sorted({result.labels["target_depth"] for result in placed})
    inner = sorted(depths[1:-1], key=lambda depth: abs(depth - 50))
    if not inner or depths[0] > 25 or depths[-1] < 75 or abs(inner[0] - 50) > 25:
        return None

    def between(low: float, high: float) -> list[Result]:
        return [result for result in placed if low <= result.labels["target_depth"] <= high]

    reach = max(15, abs(inner[0] - 50))
    start, end = between(0, max(depths[0], 15)), between(min(depths[-1], 85), 100)
    middle = between(50 - reach, 50 + reach)

    def trend(among: list[Result]) -> float:
        return _trend(among, signal, "target_depth", lambda depth: -abs(depth - 50))

    weaker_end = max(trend(start + middle), trend(middle + end))
    if weaker_end > _EACH_END or _drop(start + end, middle, signal) < _LEAST_DROP:
        return None
    first, mid, last = (_counted(part, signal) for part in (start, middle, end))
    return trend(placed), f"{mid} in the middle, against {first} at the start and {last} at the end"


def _decay(results: list[Result], signal: Signal) -> tuple[float, str] | None:
    ends = _extremes(results, "target_tokens")
    if not ends or _drop(ends[0][1], ends[1][1], signal) < _LEAST_DROP:
        return None
    evidence = (f"{_counted(same, signal)} at {short(length)} tokens" for length, same in ends)
    return _trend(results, signal, "target_tokens", math.log), ", falling to ".join(evidence)


def _cliff(results: list[Result], signal: Signal) -> tuple[float, str] | None:
    ends = _extremes(results, "collection")
    if not ends or _drop(ends[0][1], ends[1][1], signal) < _LEAST_DROP:
        return None
    evidence = (f"{_counted(same, signal)} among {size:,} documents" for size, same in ends)
    p = significance.paired(*(by_unit(same, signal) for _, same in ends))
    return p, ", falling to ".join(evidence)


def _trend(
    results: list[Result], signal: Signal, axis: str, weight: Callable[[float], float]
) -> float:
    """Along one axis, comparing only cases that are alike on the other."""
    alike = [
        label
        for label in ("category", "difficulty", "target_tokens", "target_depth")
        if label != axis
    ]

    def stratum(same: list[Result]) -> Iterator[tuple[float, float]]:
        for value, cell in grouped(same, lambda result: dict(result.labels)[axis]).items():
            assert isinstance(value, int | float)
            yield from zip(itertools.repeat(weight(value)), by_unit(cell, signal).values())

    strata = grouped(results, lambda result: tuple(map(result.labels.get, alike)))
    return significance.falling(list(stratum(same)) for same in strata.values())


def _extremes(results: list[Result], label: str) -> list[tuple[int, list[Result]]]:
    groups = grouped(results, lambda result: result.labels.get(label))
    values = sorted(value for value in groups if isinstance(value, int))
    return [(value, groups[value]) for value in (values[0], values[-1])] if len(values) > 1 else []


def _drop(high: list[Result], low: list[Result], signal: Signal) -> float:
    return (rate(high, signal).score or 0) - (rate(low, signal).score or 0)


def _counted(results: list[Result], signal: Signal) -> str:
    counted = rate(results, signal)
    return f"{percent(counted.score)} ({counted.n_passed:,} of {counted.n_measured:,})"
