"""`--judge`: a policy around another, which has a solver settle each uncertain verdict."""

from collections.abc import Collection, Iterable, Iterator

from builder.case import Expected, Plan
from needlework.judging import JUDGE_SUFFIX, judge_prompt, request_id
from needlework.records import CaseInfo, Reply
from needlework.runner.policy import Policy
from needlework.runner.work import Pending, Work, one_question, own_workload
from needlework.solvers.base import Solver
from needlework.store.description import SolverRun
from needlework.store.folder import RunFolder
from needlework.store.solver_runs import stored_replies
from needlework.verdicts import verdict_on

_AT_MOST = "The judge is priced as if it had to read every reply in free text."
_TYPICAL = judge_prompt(
    CaseInfo("", "", "word " * 30, Expected([], "word", evidence=["word " * 60])),
    Reply("word " * 150),
)


class Judge:
    """A solver that judges one folder's replies."""

    def __init__(self, solver: Solver, folder: RunFolder) -> None:
        solver.rename(solver.info.name + JUDGE_SUFFIX)
        self.work, self._folder = own_workload(folder.judging, solver), folder
        self._seen: set[tuple[str, str | None]] = set()
        self._requested: set[str] = set()

    def new_requests(self, solver_runs: Iterable[SolverRun]) -> list[Plan]:
        """For their uncertain replies. Each request is given once."""
        plans = []
        for case, reply in (each for run in solver_runs for each in self._newly_uncertain(run)):
            if (name := request_id(case, reply)) not in self._requested:
                self._requested.add(name)
                plans.append(one_question(judge_prompt(case, reply), name=name))
        return plans

    def _newly_uncertain(self, solver_run: SolverRun) -> Iterator[tuple[CaseInfo, Reply]]:
        solver, repeats = solver_run.solver, range(solver_run.solver.repeats)
        cases = (self._folder.case_of(c) for c in solver_run.schedule.cases for _ in repeats)
        for case, row in zip(cases, stored_replies(self._folder, solver_run), strict=True):
            if case and row and (row.key, row.time) not in self._seen:
                self._seen.add((row.key, row.time))
                if not verdict_on(row, case.expected, solver, case.question).certain:
                    yield case, row


class WithJudge(Policy):
    """The inner policy picks again only once the replies so far are judged."""

    def __init__(self, inner: Policy, judge: Judge) -> None:
        self._inner, self._judge, self._solver = inner, judge, judge.work.solver
        self.work = inner.work | {self._solver: judge.work}
        self._waiting = self._uncertain(busy=())
        self.assumption = f"{_AT_MOST} {inner.assumption}".strip()

    @property
    def solver_runs(self) -> list[SolverRun]:
        return self._inner.solver_runs

    def expected(self) -> Work:
        expected = self._inner.expected()
        coming = [each for documents in expected.values() for each in documents]
        labels = (each.plan.cases[n].labels for each in coming for n in each.numbers)
        n_free_text = sum(each.own_question or each.shape == "fact" for each in labels)
        typical = [Pending(one_question(_TYPICAL), [0])] * max(n_free_text, bool(coming))
        return {**expected, self._solver: [*self._waiting, *typical]}

    def next(self, busy: Collection[Solver]) -> Work:
        uncertain, self._waiting = [*self._waiting, *self._uncertain(busy)], []
        if uncertain:
            return {self._solver: uncertain}
        picked = {} if self._solver in busy else self._inner.next(busy)
        self.work |= self._inner.work  # It may have made new workloads.
        return picked

    def _uncertain(self, busy: Collection[Solver]) -> list[Pending]:
        idle = [work.solver_run for solver, work in self._inner.work.items() if solver not in busy]
        return self._judge.work.pending(self._judge.new_requests(idle))
