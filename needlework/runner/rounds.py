"""The rounds of fresh cases that the searches, `limit` and `choose`, ask one at a time."""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence

from builder.case import Plan, PlannedCase
from builder.planner import Planner
from builder.support.errors import log
from needlework.analysis.choices import Row
from needlework.analysis.results import Result
from needlework.runner.work import Workload
from needlework.solvers.base import Solver


class Rounds:
    """Each is made once, when a solver first comes to it. Past the last one, they are empty."""

    def __init__(self, source: Iterator[list[Plan]]) -> None:
        self._source = source
        self._made: list[list[Plan]] = []

    def __getitem__(self, number: int) -> list[Plan]:
        while len(self._made) <= number:
            self._made.append(next(self._source, []))
        return self._made[number]

    def __iter__(self) -> Iterator[list[Plan]]:
        return itertools.takewhile(bool, (self[number] for number in itertools.count()))

    def first(self, n_clusters: int) -> list[Plan]:
        """The first rounds, until they have so many independent cases or there are no more."""
        plans: list[Plan] = []
        for coming in self:
            plans += coming
            if len({c.labels.document or c.cluster for p in plans for c in p.cases}) >= n_clusters:
                break
        return plans


def sample_rounds(planner: Planner, row: Row, tags: Sequence[str] = ()) -> Iterator[list[Plan]]:
    """The very cases that ever more samples would give, less the controls, which decide nothing."""

    def is_wanted(case: PlannedCase) -> bool:
        is_tagged = not tags or any(tag in case.tags for tag in tags)
        return is_tagged and not case.labels.control and row.of(case.labels) == row

    for plans in planner.stream(row.length):
        parts = (plan.only({case.id for case in plan.cases if is_wanted(case)}) for plan in plans)
        if wanted := [plan for plan in parts if plan.cases]:
            yield wanted


class Cursor:
    """How far one solver has come through some rounds. It starts past those that are stored whole.

    Later ones are looked up too, since what they cost counts against a cap.
    """

    def __init__(self, work: Workload, rounds: Rounds) -> None:
        self._work, self._rounds = work, rounds
        self.n_taken = 0
        for number, plans in enumerate(rounds):
            spent_before = work.spent_usd
            is_whole = not work.pending(plans)
            if is_whole and number == self.n_taken:
                self.take()
            elif not is_whole and work.spent_usd == spent_before:
                break

    @property
    def coming(self) -> list[Plan]:
        """Empty if there are no more."""
        return self._rounds[self.n_taken]

    def take(self) -> list[Plan]:
        """Adds the coming round to the solver's workload."""
        self._work.extend(plans := self.coming)
        self.n_taken += 1
        return plans


def log_outcomes(solver: Solver, where: str, results: Sequence[Result]) -> None:
    outcomes = Counter(result.verdict.outcome for result in results)
    if outcomes.keys() - {"skipped"}:
        counts = ", ".join(f"{n} {outcome}" for outcome, n in outcomes.most_common())
        log.info(f"{solver.info.name} {where}".rstrip() + f": {counts}")
