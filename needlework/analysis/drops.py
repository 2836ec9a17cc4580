"""The paired tests for a drop: of a solver's whole score, of each length, and of its retrieval."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist, fmean
from typing import Literal, NamedTuple, TypeAlias

from needlework.analysis import costs, stats
from needlework.analysis.rates import grouped
from needlework.analysis.results import Result, SolverResults

FALSE_ALARMS = 0.05  # the chance of any, over all the tests of a comparison
_POWER = 0.8
Part: TypeAlias = int | Literal["overall", "retrieval"]  # A number is a length.
# Which way uncertain verdicts are taken: 1 for a drop, -1 against one, 0 as the rules guessed.
Lean: TypeAlias = Literal[-1, 0, 1]


class Pair(NamedTuple):
    """The finished replies to one case, in each run."""

    before: list[Result]
    after: list[Result]


@dataclass(frozen=True)
class Shift:
    before: float | None
    after: float | None


@dataclass(kw_only=True)
class ScoreChange:
    """`before` and `after` are scores on the paired cases; `lost` and `gained` are their ids.

    `p_value` is this test's own. `regressed` allows for all the others.
    """

    before: float | None
    after: float | None
    lost: list[str]
    gained: list[str]
    p_value: float
    regressed: bool = False
    n_paired: int
    n_independent: int  # of the paired cases; a shared document counts once
    cost_per_1000_usd: Shift
    latency_ms_median: Shift

    @property
    def drop(self) -> float:
        """In points."""
        return round(100 * ((self.before or 0) - (self.after or 0)), 9)


Tests: TypeAlias = dict[Part, ScoreChange]


def paired(before: SolverResults, after: SolverResults) -> list[Pair]:
    then, now = (
        grouped((r for r in solver.scored if r.finished), lambda r: r.case.fingerprint)
        for solver in (before, after)
    )
    return [Pair(then[case], now[case]) for case in now if case in then]


def tested(solvers: Sequence[Sequence[Pair]], lean: Lean = 0) -> list[Tests]:
    """Holm's weighted method. Each solver whose answers changed has an equal share of the risk."""
    found = [tests_of(pairs, lean) for pairs in solvers]
    family = [weighted for tests in found for weighted in _weighted(tests)]
    family.sort(key=lambda each: each[0].p_value / each[1])
    for rank, (test, weight) in enumerate(family):
        if test.p_value > FALSE_ALARMS * weight / sum(weight for _, weight in family[rank:]):
            break
        test.regressed = True
    return found


def detectable_drop(tests: Tests, n_solvers: int) -> int | None:
    """The least drop, in points, that the overall test finds four times in five. None if none is.

    It is the power of McNemar's test, with the cases that were gained as the measure of noise.
    A document's cases are taken to fall together, and every other test to take its share.
    """
    whole = tests["overall"]
    n, score = whole.n_independent, whole.before or 0
    has_parts = "retrieval" in tests or len(tests) > 2
    critical = NormalDist().inv_cdf(1 - FALSE_ALARMS / n_solvers / (1 + has_parts))
    for points in range(1, math.floor(100 * score) + 1):
        drop = points / 100
        noise = min(len(whole.gained) / whole.n_paired, 1 - score) * (1 - drop / score)
        changed = drop + 2 * noise
        spread = NormalDist().inv_cdf(_POWER) * math.sqrt(n * max(changed - drop**2, 0))
        if n * drop - 1 - critical * math.sqrt(n * changed) >= spread:
            return points
    return None


def tests_of(pairs: Sequence[Pair], lean: Lean = 0) -> Tests:
    """Each with its own p-value, and none yet called a regression."""
    scored = [(pair, *_scores(pair, lean)) for pair in pairs]
    tests: Tests = {"overall": _change(scored)}
    for length in sorted(filter(None, {pair.after[0].labels.target_tokens for pair in pairs})):
        tests[length] = _change([s for s in scored if s[0].after[0].labels.target_tokens == length])
    found = [
        (pair, _retrieved(pair.before), _retrieved(pair.after))
        for pair in pairs
        if all(result.reply.needle_retrieved is not None for side in pair for result in side)
    ]
    # With no model behind it, retrieval is the score itself.
    if any(result.reply.text for pair, _, _ in found for result in pair.after):
        tests["retrieval"] = _change(found)
    return tests


def _retrieved(repeats: Sequence[Result]) -> float:
    return fmean(bool(result.reply.needle_retrieved) for result in repeats)


def _weighted(tests: Tests) -> list[tuple[ScoreChange, float]]:
    """The overall test has half. A part takes none if too few of its cases changed to ever tell."""
    whole = tests["overall"]
    parts = [
        each
        for part, each in tests.items()
        if (part == "retrieval" or each.n_paired < whole.n_paired)
        and 0.5 ** min(len(each.lost) + len(each.gained), each.n_independent) <= FALSE_ALARMS / 2
    ]
    if parts:
        return [*((each, 0.5 / len(parts)) for each in parts), (whole, 0.5)]
    return [(whole, 1)] if whole.lost or whole.gained else []


def _scores(pair: Pair, lean: Lean) -> tuple[float, float]:
    """The same text has the same verdict in both runs, even if a judge has read only one."""
    both = [*pair.before, *pair.after]
    judged = {r.reply.text: r.verdict.score for r in both if r.judgement and r.verdict.certain}

    def score(result: Result) -> float:
        text = result.reply.text
        if result.verdict.certain and not result.judgement:
            return result.verdict.score
        then, now = (fmean(each.reply.text == text for each in side) for side in pair)
        if text in judged or not lean or then == now:
            return judged.get(text, result.verdict.score)
        return float(lean * (then - now) > 0)

    return fmean(map(score, pair.before)), fmean(map(score, pair.after))


def _change(scored: Sequence[tuple[Pair, float, float]]) -> ScoreChange:
    # In whole numbers, however many times each run repeated a case.
    scale = math.lcm(*{len(side) for pair, _, _ in scored for side in pair})
    by_cluster: Counter[str] = Counter()
    for pair, then, now in scored:
        by_cluster[pair.after[0].cluster] += round((then - now) * scale)
    # A prompt that one run refused would make that run look cheap and quick.
    answered = [p for p, _, _ in scored if not any(r.reply.failure for side in p for r in side)]
    sides = [[result for pair in answered for result in pair[side]] for side in (0, 1)]
    return ScoreChange(
        before=fmean(then for _, then, _ in scored) if scored else None,
        after=fmean(now for _, _, now in scored) if scored else None,
        lost=[pair.after[0].case.id for pair, then, now in scored if then > now],
        gained=[pair.after[0].case.id for pair, then, now in scored if then < now],
        p_value=stats.sign_flips(list(by_cluster.values())),
        n_paired=len(scored),
        n_independent=len(by_cluster),
        cost_per_1000_usd=Shift(*map(costs.per_1000, sides)),
        latency_ms_median=Shift(*map(costs.latency_ms, sides)),
    )
