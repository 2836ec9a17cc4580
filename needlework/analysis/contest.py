"""The solvers side by side in every row: what is chosen, and what `needlework choose` asks next.

In each row the solvers are tried from the cheapest up, each until its pass or fail is settled.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from builder.spec.quantities import short
from needlework.analysis import costs
from needlework.analysis.choices import Choice, Contender, Row, choice_among, contenders_of, rows_of
from needlework.analysis.results import Results
from needlework.analysis.search import GRID_CASES
from needlework.analysis.sequential import Rule, Standing, default_margin
from needlework.records import total_usd

# Where a solver has failed at a shorter length, so many cases under the pass rate are enough.
_CASES_TO_INFER = 10
# A request that is this much cheaper than the costliest gets a grid's cases, unless it is sure.
_MUCH_CHEAPER = 30

Step = tuple[int, Row]  # the number of a solver, and where it is to be asked one more round


@dataclass(frozen=True)
class SmallerMargin:
    """What more it would take, if the scores stay as they are."""

    margin: float
    n_requests: int
    cost_usd: float | None


class Contest:
    """Each solver's rows, shortest first. It holds no other state, so a search can resume."""

    def __init__(self, solvers: Sequence[Mapping[Row, Contender]], rule: Rule) -> None:
        self._solvers, self._rule = solvers, rule
        self._rows = list(solvers[0]) if solvers else []
        self._highest_usd = max((c.cost_usd or 0 for s in solvers for c in s.values()), default=0)
        self._shorter: dict[Row, Row | None] = {}
        latest: dict[object, Row] = {}
        for row in self._rows:
            self._shorter[row], latest[row[1:]] = latest.get(row[1:]), row

    @classmethod
    def of(cls, results: Results) -> "Contest":
        """Controls are there to be compared with, and are never chosen."""
        rivals = [each for each in results.solvers if not (each.info.control or each.search)]
        settings = next((each.choosing for each in rivals if each.choosing), None)
        labels = [result.labels for each in rivals for result in each.scored]
        lengths = settings.lengths if settings else ()
        rows = rows_of(labels, by_skill=results.decide_by_skill, lengths=lengths)
        margin = (settings and settings.margin) or default_margin(results.pass_rate)
        rule = Rule(results.pass_rate, margin, len(rivals))
        return cls([contenders_of(each, rows) for each in rivals], rule)

    def choices(self) -> list[Choice]:
        choices = []
        for row in self._rows:
            here = [each[row] for each in self._solvers]
            standings = {each.name: self._standing(n, row) for n, each in enumerate(here)}
            choices.append(choice_among(row, here, standings, self._rule))
        return choices

    def next_steps(self) -> list[Step]:
        """A solver with no price cannot be ranked, so it is tested on its own."""
        steps = self._shortest((self._by_cost(row), row) for row in self._rows)
        if not steps and self._rows[0].skill:
            steps = self._shortest((self._best_for_all(), row) for row in self._rows)
        for n, rows in enumerate(self._solvers):
            steps += self._shortest(([n], row) for row in rows if rows[row].cost_usd is None)
        return steps

    def smaller_margin(self, choices: Sequence[Choice]) -> SmallerMargin | None:
        """Half of it, for the choices that were shown to hold within this one."""
        rule = replace(self._rule, margin=self._rule.margin / 2)
        in_doubt = [
            each[choice.row]
            for choice in choices
            for each in self._solvers
            if each[choice.row].name in choice.in_doubt
            and self._rule.is_within_margin(each[choice.row].rate)
        ]
        n_requests, bills = 0.0, []
        for each in in_doubt:
            times = next((1.1**n for n in range(99) if rule.is_settled(each.rate, 1.1**n)), 1)
            n_requests += (times - 1) * each.rate.n_total
            spent = costs.billed(each.results)
            bills.append(None if spent is None else (times - 1) * spent)
        cost = total_usd(bills)
        return SmallerMargin(rule.margin, round(n_requests), cost) if round(n_requests) else None

    def _standing(self, solver: int, row: Row) -> Standing:
        standing = self._rule.standing(self._solvers[solver][row].rate)
        if length := self._inferred_from(solver, row):
            return replace(standing, verdict=f"inferred from {short(length)}", margin=None)
        return standing

    def _inferred_from(self, solver: int, row: Row) -> int | None:
        """The shorter length at which it failed, if this one shows neither that nor a pass."""
        rule, rate, shorter = self._rule, self._solvers[solver][row].rate, self._shorter[row]
        if not shorter or rate.n_scored < rate.n_total:
            return None
        if rule.passes(rate) or rule.is_within_margin(rate):
            return None
        before = self._solvers[solver][shorter].rate
        if rule.is_within_margin(before) and not rule.passes(before):
            return shorter.length
        return self._inferred_from(solver, shorter)

    def _shortest(self, turns: Iterable[tuple[Sequence[int], Row]]) -> list[Step]:
        """The steps at the shortest length that is open, so that a cap leaves whole rows."""
        steps: list[Step] = []
        for in_order, row in turns:
            if steps and row.length != steps[0][1].length:
                break
            if (solver := self._open_among(in_order, row)) is not None:
                steps.append((solver, row))
        return steps

    def _open_among(self, in_order: Sequence[int], row: Row) -> int | None:
        """The first that is still to be settled, unless one before it passes."""
        could_be_sure = True
        for solver in in_order:
            rate = self._solvers[solver][row].rate
            if not self._is_settled(solver, row, could_be_sure=could_be_sure):
                return solver
            if self._rule.passes(rate):
                return None
            could_be_sure = could_be_sure and self._rule.is_sure(rate)
        return None

    def _is_settled(self, solver: int, row: Row, *, could_be_sure: bool = False) -> bool:
        rule, contender = self._rule, self._solvers[solver][row]
        rate, cost = contender.rate, contender.cost_usd
        if contender.is_exhausted or rule.is_sure(rate):
            return True
        is_cheap = cost is not None and _MUCH_CHEAPER * cost < self._highest_usd
        lacks_a_grid = is_cheap and rate.n_total < GRID_CASES
        if lacks_a_grid or (could_be_sure and rule.is_nearly_sure(rate)):
            return False
        is_inferred = rate.n_total >= _CASES_TO_INFER and self._inferred_from(solver, row)
        return bool(is_inferred) or rule.is_within_margin(rate)

    def _by_cost(self, row: Row) -> list[int]:
        priced = (n for n, each in enumerate(self._solvers) if each[row].cost_usd is not None)
        return sorted(priced, key=lambda n: self._solvers[n][row].rank)

    def _best_for_all(self) -> list[int]:
        """The cheapest that has failed no row. It is asked also where a cheaper one passed."""
        for n in self._by_cost(self._rows[-1]):
            settled = (each for row, each in self._solvers[n].items() if self._is_settled(n, row))
            if all(self._rule.passes(each.rate) for each in settled):
                return [n]
        return []
