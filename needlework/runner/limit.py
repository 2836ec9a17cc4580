"""The policy of `needlework limit`: each solver climbs to its effective length by itself."""

import dataclasses
import itertools
from collections.abc import Collection, Iterator, Sequence

from msgspec.structs import replace

from builder.case import Plan
from builder.planner import Planner
from builder.plot import NoRoom
from builder.spec.quantities import short
from builder.support.errors import UserError
from builder.task import Task
from needlework.analysis.choices import Row
from needlework.analysis.rates import by_label
from needlework.analysis.results import solver_results
from needlework.analysis.search import GRID_CASES, TRAIL, Climb, doublings, rungs_of, within
from needlework.runner.estimates import Estimator
from needlework.runner.policy import Policy
from needlework.runner.rounds import Cursor, Rounds, log_outcomes, sample_rounds
from needlework.runner.work import Work, Workload
from needlework.solvers.base import Solver
from needlework.store.description import Schedule, SearchSettings
from needlework.store.folder import RunFolder

_DEPTHS = (10, 30, 50, 70, 90)  # for a task that sets none
_LEAST_ROUND = 5


class Limit(Policy):
    assumption = "If every case still to come is passed, the search sends:"

    def __init__(
        self,
        folder: RunFolder,
        task: Task,
        solvers: Sequence[Solver],
        estimator: Estimator,
        max_length: int,
    ) -> None:
        self._pass_rate = task.pass_rate
        longest = max(planned.labels.target_tokens or 0 for planned in task.cases)
        round_size = sum(len(plan.cases) for plan in next(balanced_rounds(task, longest)))
        self._rounds = {n: Rounds(balanced_rounds(task, n)) for n in doublings(max_length)}
        lengths = list(self._rounds)
        while len(lengths) > 1 and not _has_room(self._rounds[lengths[0]]):
            del lengths[0]
        self._cursors: dict[tuple[Solver, int], Cursor] = {}
        self._asking: dict[Solver, int] = {}
        self._finished: set[Solver] = set()
        self.work = {}
        for solver in solvers:
            reach = within(solver.info.window, lengths)
            search = SearchSettings(lengths, round_size, self._grid_cost(solver, reach, estimator))
            work = Workload(folder, solver, replace(Schedule.of(task, []), search=search))
            self._cursors |= {(solver, n): Cursor(work, self._rounds[n]) for n in reach}
            self.work[solver] = work

    def expected(self) -> Work:
        expected = {}
        for solver, work in self.work.items():
            climb, plans = self._climb(solver), []
            rungs = climb.open_rungs()
            for rung in rungs:
                is_settled = rung is rungs[-1] or rung in rungs[:-TRAIL]
                enough = max(climb.clear_case if is_settled else 0, rung.rate.n_clusters + 1)
                plans += self._rounds[rung.length].first(enough)
            expected[solver] = work.pending(plans)
        return expected

    def next(self, busy: Collection[Solver]) -> Work:
        picked = {}
        for solver, work in self.work.items():
            if solver in busy or solver in self._finished:
                continue
            if rung := self._climb(solver).next_rung():
                self._asking[solver] = rung.length
                picked[solver] = work.pending(self._cursors[solver, rung.length].take())
            else:
                self._finished.add(solver)
        return picked

    def _climb(self, solver: Solver) -> Climb:
        work = self.work[solver]
        judged, rungs = solver_results(work.folder, work.solver_run), []
        if length := self._asking.pop(solver, None):
            here = by_label(judged.scored, "target_tokens").get(length, [])
            log_outcomes(solver, f"at {short(length)}", here)
        for rung in rungs_of(judged):
            is_exhausted = not self._cursors[solver, rung.length].coming
            rungs.append(dataclasses.replace(rung, is_exhausted=is_exhausted))
        return Climb(rungs, self._pass_rate)

    def _grid_cost(self, solver: Solver, lengths: list[int], estimator: Estimator) -> float | None:
        if not (solver.traits.may_cost and lengths):
            return 0.0
        mean = estimator.mean_cost(solver, [self._rounds[length][0][0] for length in lengths])
        return mean and GRID_CASES * len(lengths) * mean


def balanced_rounds(task: Task, length: int) -> Iterator[list[Plan]]:
    """Fresh cases of that length, as many for each depth and for each group as for any other."""
    planner = task.planner
    if not planner or not all(group.lengths for group in planner.spec.groups):
        raise UserError(f"The documents of {task.name} are fixed in length. Search the task grid.")
    if len(planner.spec.collections) > 1:
        raise UserError("A search needs independent cases, so give one of --collections.")
    if task.decide_by_skill:
        raise UserError(
            f"Each skill of {task.name} has a limit of its own. Search the task grid, and name "
            "one with --shape."
        )
    are_own = bool(planner.spec.questions)  # Then the first round has them all.
    if not any(planned.labels.per_document for planned in task.cases):
        for number in [0] if are_own else itertools.count():
            yield _of_each_cell(planner, length, number)
    elif are_own:
        yield [plan for plans in planner.stream(length) for plan in plans]
    else:  # A report counts the rounds by their cases' sample.
        for number, plans in enumerate(sample_rounds(planner, Row(length))):
            yield [
                replace(plan, cases=tuple(replace(case, sample=number) for case in plan.cases))
                for plan in plans
            ]


def _of_each_cell(planner: Planner, length: int, sample: int) -> list[Plan]:
    plans: list[Plan] = []
    for n, group in enumerate(planner.spec.groups):
        depths = _DEPTHS if None in group.depths else group.depths
        if len(planner.spec.groups) >= _LEAST_ROUND:
            depths = [depths[(n + sample) % len(depths)]]  # in turn, so that a round stays small
        for depth in depths:
            twins = planner.cell(n, length, depth, sample)
            scored = [plan for plan in twins if not plan.cases[0].labels.control]
            plans.append(scored[(sample + len(plans)) % len(scored)])  # A twin adds no evidence.
    return plans


def _has_room(rounds: Rounds) -> bool:
    """Whether their length holds the task's needles."""
    try:
        for plan in rounds[0]:
            plan.build()
    except NoRoom:
        return False
    return True
