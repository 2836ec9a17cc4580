"""How `needlework limit` searches for a length, and what it has found.

It climbs on a single round at each length, and pays for certainty only around the first one that
falters. That rests on one assumption: a model that passes at some length passes at shorter ones.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

from builder.spec.quantities import short
from needlework.analysis.rates import Rate, by_label, rate
from needlework.analysis.results import SolverResults
from needlework.analysis.sequential import NOT_MEASURED, TOO_CLOSE, Rule, default_margin

GRID_CASES = 50  # at each length of the grid that a search is compared with
_SHORTEST = 1_000
# A length this many doublings back is settled before climbing on: it costs little, and a search
# that is cut short then has a floor to report.
TRAIL = 5
_STOPS = {
    "error": "error",
    "skipped": "cap",
    "too_long": "server",
    "truncated": "server",
    "cut_off": "output limit",
}


@dataclass(frozen=True)
class Rung:
    """One length. It is weighed after whole rounds, in which the depths are balanced."""

    length: int
    rate: Rate
    rounds: int = 0
    stop: str | None = None  # why some of its requests could not be measured
    is_exhausted: bool = False  # There are no more cases to ask.


@dataclass(frozen=True)
class Found:
    """`bracket` is the longest length shown to pass and the shortest shown to fail, or None.

    `limited_by` is "model" when a length failed. Otherwise the effective length is `at_least` what
    is given, and it names what ended the climb.
    """

    effective_length: int | None
    bracket: tuple[int | None, int | None]
    at_least: bool
    limited_by: str
    stopped_at: int | None
    confidence: float = 0.95


def doublings(max_length: int) -> list[int]:
    """From 1k, and then `max_length` itself."""
    lengths = (_SHORTEST << n for n in range(max_length.bit_length()))
    return [*(length for length in lengths if length < 0.9 * max_length), max_length]


def within(window: int | None, lengths: Sequence[int]) -> list[int]:
    """The lengths that leave room for the question and the reply."""
    return [length for length in lengths if not window or 1.01 * length + 100 <= window]


def rungs_of(solver: SolverResults) -> list[Rung]:
    assert solver.search
    by_length, rungs = by_label(solver.scored, "target_tokens"), []
    for length in within(solver.info.window, solver.search.lengths):
        here = by_length.get(length, [])
        outcomes = {result.verdict.outcome for result in here}
        stop = next((stop for outcome, stop in _STOPS.items() if outcome in outcomes), None)
        are_own = any(result.labels.own_question for result in here)
        rungs.append(Rung(length, rate(here), len({r.sample for r in here}), stop, are_own))
    return rungs


class Climb:
    """It holds no state but the rungs, so a search can resume and a report can read it."""

    def __init__(self, rungs: Sequence[Rung], pass_rate: float) -> None:
        self._rule = rule = Rule(pass_rate, default_margin(pass_rate))
        self.clear_case = rule.cases_to_settle()
        self._most_clusters = max(GRID_CASES, 2 * self.clear_case)
        self._rungs = rungs
        reach = list(itertools.takewhile(lambda rung: not rung.stop, rungs))
        sure = [(n, rule.passes(r.rate)) for n, r in enumerate(reach) if rule.is_sure(r.rate)]
        end = next((n for n, passes in sure if not passes), len(reach))
        start = max((n + 1 for n, _ in sure if n < end), default=0)
        self._floor = reach[start - 1] if start else None
        self._ceiling = next(iter(reach[end:]), None)
        self._between = reach[start:end]

    def open_rungs(self) -> list[Rung]:
        """Two lengths in a row that end under the pass rate stop the climb, though none is sure."""
        found, n_under = [], 0
        for rung in self._between:
            is_done = self._is_done(rung)
            n_under = n_under + 1 if is_done and not self._rule.passes(rung.rate) else 0
            if n_under == 2:
                break
            found += [] if is_done else [rung]
        return found

    def next_rung(self) -> Rung | None:
        leaning: list[Rung] = []
        for rung in self.open_rungs():
            rate = rung.rate
            if not rate.n_total:
                return leaning[0] if len(leaning) >= TRAIL else rung
            score = rate.n_passed / rate.n_total
            if score < 1 and score <= self._rule.pass_rate:
                # The length below costs half as much, so it is settled first.
                return leaning[-1] if leaning else rung
            leaning.append(rung)
        return leaning[-1] if leaning else None

    def verdict(self, rung: Rung) -> str:
        verdict = self._rule.standing(rung.rate).verdict
        if rung.stop:
            return NOT_MEASURED
        if verdict.startswith("fails within"):  # Among many lengths, luck alone would give one.
            return TOO_CLOSE
        if verdict != TOO_CLOSE or self._is_done(rung):
            return verdict
        if self._floor and rung.length < self._floor.length and self._rule.passes(rung.rate):
            return f"inferred from {short(self._floor.length)}"
        return "not settled"

    def found(self, *, fits_the_window: bool = True) -> Found:
        stopped = [rung for rung in self._rungs if rung.stop]
        stop = next((rung for rung in stopped if rung.stop == "error"), next(iter(stopped), None))
        if stop and stop.stop and (stop.stop in ("error", "cap") or not self._ceiling):
            limited_by = stop.stop
        elif self._ceiling:
            limited_by = "model"
        elif self._rungs and not self._rungs[-1].rounds:
            limited_by = "unclear scores"
        else:
            limited_by = "max length" if fits_the_window else "window"
        likely, floor, ceiling = (
            rung.length if rung else None
            for rung in (self._likeliest(), self._floor, self._ceiling)
        )
        return Found(
            likely, (floor, ceiling), not ceiling, limited_by, stop.length if stop else None
        )

    def _is_done(self, rung: Rung) -> bool:
        is_full = rung.is_exhausted or rung.rate.n_clusters >= self._most_clusters
        return is_full or self._rule.is_settled(rung.rate)

    def _likeliest(self) -> Rung | None:
        """The rung up to which the cases run furthest ahead of the pass rate."""
        lead, choices = 0.0, [(0.0, self._floor)]
        for rung in self._between:
            lead += rung.rate.n_passed - self._rule.pass_rate * rung.rate.n_total
            if self._is_done(rung) or self._rule.is_within_margin(rung.rate):
                choices.append((round(lead, 6), rung))
        return max(reversed(choices), key=lambda choice: choice[0])[1]
