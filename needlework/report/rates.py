"""Rates with their intervals, over results grouped by a label."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from statistics import fmean
from typing import Any, TypeAlias, TypeVar

from judges import wilson
from needlework.report.results import Result

_Key = TypeVar("_Key")
# What is counted of a result: 1, 0, or None where it was not measured.
Signal: TypeAlias = Callable[[Result], float | None]


def answered(result: Result) -> float | None:
    return result.verdict.score if result.measured else None


def retrieved(result: Result) -> float | None:
    found = result.reply.trace.needle_retrieved if result.reply.trace else None
    return None if found is None else float(found)


@dataclass(frozen=True)
class Rate:
    """`score` and `interval` are over the results that were measured, and None if none was."""

    score: float | None
    interval: tuple[float, float] | None
    n_passed: int
    n_measured: int
    n_total: int


def rate(results: list[Result], signal: Signal = answered) -> Rate:
    values = [value for value in map(signal, results) if value is not None]
    score = fmean(values) if values else None
    interval = None if score is None else wilson(score, len(by_unit(results, signal)))
    return Rate(score, interval, round(sum(values)), len(values), len(results))


def rates_by(results: list[Result], label: str, signal: Signal = answered) -> dict[Any, Rate]:
    groups = grouped(results, lambda result: result.labels.get(label))
    keys = [key for key in groups if key is not None]
    ordered = keys if any(isinstance(key, str) for key in keys) else sorted(keys)  # type: ignore[type-var]
    return {key: rate(groups[key], signal) for key in ordered}


def by_unit(results: Iterable[Result], signal: Signal) -> dict[str, float]:
    """The mean of each independent piece of evidence."""
    measured = (result for result in results if signal(result) is not None)
    units = grouped(measured, lambda result: result.unit)
    return {unit: fmean(signal(each) or 0 for each in same) for unit, same in units.items()}


def grouped(results: Iterable[Result], key: Callable[[Result], _Key]) -> dict[_Key, list[Result]]:
    groups = defaultdict(list)
    for result in results:
        groups[key(result)].append(result)
    return dict(groups)
