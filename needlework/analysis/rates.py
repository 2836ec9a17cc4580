"""Rates with their intervals, over results grouped by a label."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import compress, repeat
from operator import attrgetter
from statistics import fmean
from typing import Any, NamedTuple, TypeAlias, TypeVar

from judges.intervals import ODDS, lower_bound, upper_bound
from needlework.analysis.results import Result

# For a field that the page and the terminal read, and that `--json` leaves out.
NOT_IN_JSON = {"json": False}
_Key = TypeVar("_Key")
# What is counted of a result: 1, 0, or None where it has no score.
Signal: TypeAlias = Callable[[Result], float | None]


def answered(result: Result) -> float | None:
    """A prompt that is too long, or a reply that is cut off, is a miss. A failed call is none."""
    return result.verdict.score if result.finished else None


def retrieved(result: Result) -> float | None:
    found = result.reply.needle_retrieved
    return None if found is None else float(found)


class Count(NamedTuple):
    """The cases of one cluster. One that is repeated counts once, with its mean."""

    right: float
    asked: int
    unfinished: float = 0


Clusters: TypeAlias = Mapping[Count, int]  # how many there are of each


@dataclass(frozen=True)
class Rate:
    """`score` is over `n_scored`: all but the calls that failed or were never made.

    The `interval` holds however those would have gone. With nothing scored, both are None.
    """

    score: float | None
    interval: tuple[float, float] | None
    n_passed: int
    n_measured: int
    n_scored: int
    n_total: int
    # Two, where a user's question comes back in several documents that it shares with others.
    clusterings: Sequence[Clusters] = field(repr=False, metadata=NOT_IN_JSON)

    @property
    def n_clusters(self) -> int:
        return min(sum(each.values()) for each in self.clusterings)


def rate(results: Sequence[Result], signal: Signal = answered) -> Rate:
    known = [result for result in results if signal(result) is not None or not result.finished]
    clusterings = [_clusters(known, signal, attrgetter("cluster"))]
    if any(result.labels.document for result in known):
        clusterings.append(_clusters(known, signal, lambda r: r.labels.document or r.cluster))
    values = [value for value in map(signal, known) if value is not None]
    n_measured = sum(result.measured for result in results) if signal is answered else len(values)
    score, interval = (fmean(values), bounds(clusterings)) if values else (None, None)
    counts = round(sum(values)), n_measured, len(values), len(results)
    return Rate(score, interval, *counts, clusterings)


def rate_of(clusters: Clusters) -> Rate:
    """Of made-up cases, all of which were measured."""
    clusters = {count: n for count, n in clusters.items() if n}
    right = round(sum(count.right * n for count, n in clusters.items()))
    asked = sum(count.asked * n for count, n in clusters.items())
    score, interval = (right / asked, bounds([clusters])) if asked else (None, None)
    return Rate(score, interval, right, asked, asked, asked, [clusters])


def bounds(
    clusterings: Sequence[Clusters], times: float = 1, odds: float = ODDS
) -> tuple[float, float]:
    """The widest of them. With `times`, as if there were so many of each cluster."""
    lows, highs = [], []
    for counts in (sorted(each.items()) for each in clusterings):
        at_worst = tuple((each.right, each.asked, n * times) for each, n in counts)
        at_best = tuple((each.right + each.unfinished, each.asked, n * times) for each, n in counts)
        lows.append(lower_bound(at_worst, odds))
        highs.append(upper_bound(at_best, odds))
    return min(lows), max(highs)


def _clusters(results: Sequence[Result], signal: Signal, key: Callable[[Result], str]) -> Clusters:
    """By counters and not by a list for each cluster, since most runs have a cluster a case."""
    names, values = list(map(key, results)), list(map(signal, results))
    replies = Counter(names)
    cases = Counter(name for name, _ in {(key(result), result.case.id) for result in results})
    right = Counter(compress(names, values))
    unfinished = Counter(compress(names, [value is None for value in values]))
    counts = (map(each.get, replies, repeat(0)) for each in (right, cases, unfinished, replies))
    alike = Counter(zip(*counts, strict=True))
    clusters: Counter[Count] = Counter()
    for (n_right, n_cases, n_unfinished, n_replies), n in alike.items():
        weight = n_cases / n_replies
        clusters[Count(n_right * weight, n_cases, n_unfinished * weight)] += n
    return clusters


def crossed(results: Iterable[Result]) -> Counter[tuple[bool | None, bool]]:
    """Counts the measured results by whether the evidence was handed on, and the answer right."""
    measured = (result for result in results if result.measured)
    return Counter((each.reply.needle_retrieved, bool(each.verdict.score)) for each in measured)


def rates_by(results: Iterable[Result], label: str, signal: Signal = answered) -> dict[Any, Rate]:
    """Numbers come in their order, and names in that of the task."""
    groups = by_label(results, label)
    names = list(groups) if any(isinstance(name, str) for name in groups) else sorted(groups)
    return {name: rate(groups[name], signal) for name in names}


def by_label(results: Iterable[Result], label: str) -> dict[Any, list[Result]]:
    """Those that lack the label are left out."""
    groups = grouped(results, attrgetter(f"labels.{label}"))
    groups.pop(None, None)
    return groups


def grouped(results: Iterable[Result], key: Callable[[Result], _Key]) -> dict[_Key, list[Result]]:
    groups = defaultdict(list)
    for result in results:
        groups[key(result)].append(result)
    return dict(groups)


def counted(rate: Rate) -> str:
    return f"{rate.n_passed:,} of {rate.n_scored:,}"
