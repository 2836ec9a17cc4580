"""What a solver remembers of a conversation: by the age of a fact, and by what became of it."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import fmean

from builder.spec.quantities import short
from needlework.analysis.rates import Rate, crossed, grouped, rate, retrieved
from needlework.analysis.results import Result, SolverResults
from needlework.records import IngestionCost

_FIRST_BAND = 1_000  # tokens; each later band is as wide as all before it
_MISSES = "stale", "lost", "never_said"
_CROSSED = {
    (True, True): "kept_and_correct",
    (True, False): "kept_but_wrong",
    (False, False): "dropped_and_wrong",
    (False, True): "dropped_but_correct",
}


@dataclass(frozen=True)
class Band:
    """The facts that were said at least `low` tokens before the question, and under `high`."""

    low: int
    high: int
    score: Rate
    kept: Rate | None

    @property
    def name(self) -> str:
        return band_of(self.low)


@dataclass(frozen=True)
class TellingCost:
    """The part of a solver's cost that came before any question."""

    requests: int
    prompt_tokens: int
    completion_tokens: int
    cost_usd: float | None


@dataclass(frozen=True)
class Memory:
    """`kept`, `crossed` and `tokens_kept` are known only of a built-in strategy."""

    strategy: str | None
    answers: bool  # If not, its score is that of keeping the evidence.
    curve: list[Band]
    misses: dict[str, int] | None
    kept: Rate | None
    crossed: dict[str, int] | None
    tokens_kept: int | None  # the mean for a question
    telling: TellingCost | None


def memory_of(solver: SolverResults) -> Memory | None:
    """None unless the task tells conversations."""
    info, results = solver.info, [each for each in solver.scored if each.labels.told_in_turns]
    if not results:
        return None
    said = [result for result in results if result.case.expected.age is not None]
    bands = grouped(said, lambda result: _band(result.case.expected.age or 0))
    misses = Counter(kind_of_miss(r) for r in results if r.measured and not r.verdict.score)
    counts = crossed(results)
    by_stage = {name: counts[both] for both, name in _CROSSED.items()}
    return Memory(
        strategy=info.memory,
        answers=info.answers,
        curve=[
            Band(*ages, rate(same), rate(same, retrieved) if info.memory else None)
            for ages, same in sorted(bands.items())
        ],
        misses={kind: misses[kind] for kind in _MISSES} if info.answers else None,
        kept=rate(said, retrieved) if info.memory else None,
        crossed=by_stage if info.memory and info.answers else None,
        tokens_kept=tokens_kept(results),
        telling=_telling([result.reply.telling for result in results if result.reply.telling]),
    )


def band_of(age: int) -> str:
    """The name of the band that has this age."""
    return "-".join(map(short, _band(age)))


def tokens_kept(results: Iterable[Result]) -> int | None:
    sizes = [result.reply.kept.tokens for result in results if result.reply.kept]
    return round(fmean(sizes)) if sizes else None


def kind_of_miss(result: Result) -> str:
    if result.verdict.outcome in ("old_value", "withdrawn_value"):
        return "stale"
    return "lost" if result.case.expected.evidence else "never_said"


def _band(age: int) -> tuple[int, int]:
    high = _FIRST_BAND << (age // _FIRST_BAND).bit_length()
    return high // 2 if high > _FIRST_BAND else 0, high


def _telling(tellings: list[IngestionCost]) -> TellingCost | None:
    """Each reply has the whole of its conversation's, and bears a share."""
    if not tellings:
        return None

    def total(name: str) -> float:
        return math.fsum(getattr(each, name) / each.n_questions for each in tellings)

    is_priced = all(each.cost_usd is not None for each in tellings)
    return TellingCost(
        round(total("requests")),
        round(total("prompt_tokens")),
        round(total("completion_tokens")),
        round(total("cost_usd"), 10) if is_priced else None,
    )
