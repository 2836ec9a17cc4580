"""The buying decision: in each row, the cheapest solver that passes there."""

import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from builder.case import Labels
from builder.spec.quantities import short
from judges.intervals import upper_bound
from needlework.analysis import costs
from needlework.analysis.breakdowns import is_a_grid
from needlework.analysis.memory import tokens_kept
from needlework.analysis.rates import Rate, grouped, rate, rates_by
from needlework.analysis.results import Result, SolverResults
from needlework.analysis.sequential import NOT_MEASURED, TOO_CLOSE, Rule, Standing, points


class Row(NamedTuple):
    """The cases that one choice is about. None takes them all."""

    length: int | None = None
    skill: str | None = None
    collection: int | None = None

    def of(self, labels: Labels) -> "Row":
        """The row of the same table that a case is in."""
        return Row(
            None if self.length is None else labels.target_tokens,
            None if self.skill is None else labels.category,
            None if self.collection is None else labels.collection or 0,
        )

    def __str__(self) -> str:
        parts = [
            self.skill,
            self.length and f"at {short(self.length)}",
            self.collection and f"among {self.collection:,} documents",
        ]
        return " ".join(part for part in parts if part)


@dataclass(frozen=True)
class Contender:
    """One solver in one row."""

    name: str
    rate: Rate
    cost_usd: float | None  # by which it is ranked, for one request; None is never the cheapest
    results: Sequence[Result] = ()
    longest_reply_usd: float | None = None
    is_exhausted: bool = False  # There are no more cases to ask.

    @property
    def rank(self) -> tuple[float, int]:
        """With no model, memory strategies are all free, and the one that keeps least wins."""
        cost = math.inf if self.cost_usd is None else round(self.cost_usd, 12)
        return cost, tokens_kept(self.results) or 0

    @property
    def n_replies(self) -> int:
        return sum(not result.reply.failure for result in self.results)


@dataclass(frozen=True)
class Speed:
    name: str
    latency_ms_median: float | None
    free: bool  # or else unpriced


@dataclass(frozen=True)
class Choice:
    """`in_doubt` names the solvers whose pass or fail the choice rests on, and is not sure."""

    length: int | None
    skill: str | None
    collection: int | None
    cheapest: str | None
    sure: bool
    how_sure: str
    margin: float | None  # the points within which a choice that is not sure was shown to hold
    cost_per_1000_usd: float | None
    latency_ms_median: float | None  # of the cheapest, or else of the fastest that passes
    cost_rests_on: int | None  # so many replies, where a longer one could turn the order of costs
    failing_depths: list[float]  # at which the cheapest is shown to fail
    passing: list[str]
    in_doubt: list[str]
    free_or_unpriced: list[Speed]  # those that pass, the fastest first
    standings: dict[str, Standing]

    @property
    def row(self) -> Row:
        return Row(self.length, self.skill, self.collection)

    @property
    def pick(self) -> str:
        """With no prices none is the cheapest, so it is all that pass."""
        return self.cheapest or " or ".join(sorted(self.passing))

    @property
    def is_measured(self) -> bool:
        return self.how_sure != NOT_MEASURED


def rows_of(
    labels: Sequence[Labels], *, by_skill: bool, lengths: Sequence[int | None] = ()
) -> list[Row]:
    """Shortest first. `lengths` takes the place of the cases' own."""
    if not lengths:
        found = sorted({each.target_tokens or 0 for each in labels})
        lengths = found if is_a_grid(labels) else [None]
    skills = dict.fromkeys(each.category if by_skill else None for each in labels)
    sizes = sorted({each.collection or 0 for each in labels})
    table = itertools.product(lengths, skills, sizes if len(sizes) > 1 else [None])
    return [Row(*each) for each in table]


def in_rows(results: Iterable[Result], rows: Sequence[Row]) -> dict[Row, list[Result]]:
    groups = grouped(results, lambda result: rows[0].of(result.labels))
    return {row: groups.get(row, []) for row in rows}


def contenders_of(solver: SolverResults, rows: Sequence[Row]) -> dict[Row, Contender]:
    groups, info = in_rows(solver.scored, rows), solver.info
    cost = {row: costs.in_use(results) for row, results in groups.items()}
    if solver.choosing:
        replies = (result.reply for result in solver.scored if not result.reply.failure)
        if info.control or any(each.list_cost_usd is None for each in replies):
            cost = dict.fromkeys(rows)
        else:  # A quote only stands in until there are replies.
            quotes = dict(zip(solver.choosing.lengths, solver.choosing.quotes_usd, strict=True))
            known = {row: usd for row, usd in cost.items() if usd is not None}
            for row in cost.keys() - known.keys():
                quote = quotes[row.length]
                cost[row] = _scaled(known, row) if quote is None else quote
    return {
        row: Contender(info.name, rate(results), cost[row], results, info.longest_reply_usd)
        for row, results in groups.items()
    }


def choice_among(
    row: Row, contenders: Sequence[Contender], standings: dict[str, Standing], rule: Rule
) -> Choice:
    if not row.length:
        contenders = _priced_on_shared_cases(contenders)
    passing = [each for each in contenders if standings[each.name].passes]
    passing.sort(key=lambda each: (each.rank, not standings[each.name].sure, _slowness(each)))
    chosen = next((each for each in passing if each.cost_usd is not None), None)
    doubts = {
        each.name: standings[each.name]
        for each in contenders
        if not standings[each.name].sure and _bears_on(each, chosen)
    }
    how_sure, margin = how_sure_of(list(doubts.values()))
    rivals = [e for e in contenders if standings[e.name].passes or not e.rate.n_scored]
    depths = rates_by(chosen.results, "target_depth") if chosen else {}
    pick = chosen or min(passing, key=_slowness, default=None)
    return Choice(
        *row,
        cheapest=chosen.name if chosen else None,
        sure=not doubts,
        how_sure=how_sure,
        margin=margin,
        cost_per_1000_usd=costs.per_1000(chosen.results) if chosen else None,
        latency_ms_median=costs.latency_ms(pick.results) if pick else None,
        cost_rests_on=chosen.n_replies if chosen and _could_cost_more(chosen, rivals) else None,
        failing_depths=[d for d, at in depths.items() if rule.is_sure(at) and not rule.passes(at)],
        passing=[each.name for each in passing],
        in_doubt=list(doubts),
        free_or_unpriced=[
            Speed(each.name, costs.latency_ms(each.results), free=each.cost_usd == 0)
            for each in sorted(passing, key=_slowness)
            if not each.cost_usd
        ],
        standings=standings,
    )


def how_sure_of(doubts: Sequence[Standing]) -> tuple[str, float | None]:
    """The word and the margin of a claim that rests on these, none of which is sure."""
    if not doubts:
        return "sure", None
    verdicts = [each.verdict for each in doubts]
    inferred = [each.verdict for each in doubts if each.margin is None]
    margin = None if inferred else max(each.margin or 0 for each in doubts)
    if NOT_MEASURED in verdicts:
        return NOT_MEASURED, None
    if TOO_CLOSE in verdicts:
        return TOO_CLOSE, margin
    if margin is None:
        return inferred[0], None
    verb = "passes" if any(each.passes for each in doubts) else "holds"
    return f"{verb} within {points(margin)}", margin


def cheapest_throughout(choices: Sequence[Choice]) -> str | None:
    """Of the priced solvers that pass in every row, the cheapest at the longest length."""
    if not choices or not all(choice.is_measured for choice in choices):
        return None
    unpriced = {s.name for choice in choices for s in choice.free_or_unpriced if not s.free}
    priced = (name for name in choices[-1].passing if name not in unpriced)
    return next((name for name in priced if all(name in c.passing for c in choices)), None)


def _priced_on_shared_cases(contenders: Sequence[Contender]) -> Sequence[Contender]:
    """Where cases differ in size, a solver that answered only the short ones is no bargain."""
    answered = [{r.case.fingerprint for r in e.results if not r.reply.failure} for e in contenders]
    shared = set.intersection(*filter(None, answered)) if any(answered) else set()

    def priced(each: Contender) -> Contender:
        if each.cost_usd is None or not each.n_replies:
            return each
        same = (r for r in each.results if not shared or r.case.fingerprint in shared)
        return replace(each, cost_usd=costs.in_use(same))

    return list(map(priced, contenders))


def _scaled(known: Mapping[Row, float], row: Row) -> float | None:
    """An agent has no quote. What it reported at the nearest length serves, in proportion."""
    if not known:
        return None
    ratios = {each: (row.length or 1) / (each.length or 1) for each in known}
    nearest = min(known, key=lambda each: (abs(math.log(ratios[each])), each[1:] != row[1:]))
    return known[nearest] * ratios[nearest]


def _bears_on(contender: Contender, chosen: Contender | None) -> bool:
    if chosen is None or contender is chosen:
        return True
    if contender.cost_usd is None:  # With no reply, its cost may be unknown for that reason alone.
        return not contender.n_replies
    return contender.rank < chosen.rank


def _could_cost_more(chosen: Contender, rivals: Sequence[Contender]) -> bool:
    """Than a rival, if as many replies run to the output limit as the sample may have missed."""
    others = [each.cost_usd for each in rivals if each is not chosen and each.cost_usd is not None]
    if not (chosen.cost_usd and others):
        return False
    if chosen.longest_reply_usd is None:
        return True
    unseen = upper_bound(((0, 1, chosen.n_replies),))
    return chosen.cost_usd + unseen * chosen.longest_reply_usd > min(others)


def _slowness(contender: Contender) -> float:
    latency = costs.latency_ms(contender.results)
    return math.inf if latency is None else latency
