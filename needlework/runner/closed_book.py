"""The closed-book control in a search: it goes first, to show which questions are worth asking."""

from collections.abc import Collection, Sequence

from msgspec.structs import replace

from builder.task import Task
from needlework.analysis.own_questions import known_questions
from needlework.analysis.results import solver_results
from needlework.runner.policy import MakePolicy, Policy, all_cases
from needlework.runner.work import Work
from needlework.solvers.base import Solver
from needlework.store.folder import RunFolder


class ClosedBookFirst(Policy):
    """`search` makes the inner policy. It is made again once the controls have answered."""

    def __init__(
        self, folder: RunFolder, task: Task, solvers: Sequence[Solver], search: MakePolicy
    ) -> None:
        self._folder, self._task, self._search = folder, task, search
        self._readers = [solver for solver in solvers if solver.info.reads]
        self._inner, self._known = search(folder, task, self._readers), set[str | None]()
        self._is_nothing_left = self._has_begun = False
        self.assumption = self._inner.assumption
        schedule = replace(self._inner.solver_runs[0].schedule, cases=[])
        controls = [solver for solver in solvers if not solver.info.reads]
        self._controls = all_cases(folder, task, controls, schedule)
        self._set_apart()

    def expected(self) -> Work:
        searching = {} if self._is_nothing_left else self._inner.expected()
        return {**searching, **self._controls.expected()}

    def next(self, busy: Collection[Solver]) -> Work:
        if busy:
            return {}
        if picked := self._controls.next(busy):
            return picked
        if not self._has_begun:
            self._set_apart()
            self._has_begun = True
        return {} if self._is_nothing_left else self._inner.next(busy)

    def _set_apart(self) -> None:
        known = known_questions(solver_results(self._folder, r) for r in self._controls.solver_runs)
        if known != self._known:
            assert self._task.planner
            cases = [each.labels for each in self._task.cases]
            left = {each.target_tokens for each in cases if not each.is_among(known)}
            self._known, self._is_nothing_left = known, left != {c.target_tokens for c in cases}
            if not self._is_nothing_left:
                task = replace(self._task, planner=self._task.planner.without(known))
                self._inner = self._search(self._folder, task, self._readers)
        self.work = self._inner.work | self._controls.work
