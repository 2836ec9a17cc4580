"""`--judge`: a policy around another, which has a solver settle each uncertain verdict."""

from collections.abc import Collection, Iterator, Sequence

from builder.case import Expected
from needlework.judging import JUDGE_SUFFIX, judge_prompt, request_id
from needlework.records import CaseInfo, Reply
from needlework.runner.policy import Policy
from needlework.runner.work import Pending, Work, one_question, own_workload
from needlework.solvers.base import Solver
from needlework.store.description import SolverRun
from needlework.store.folder import RunFolder
from needlework.store.solver_runs import stored_replies
from needlework.verdicts import verdict_on

_TYPICAL = judge_prompt(
    CaseInfo("", "", "word " * 30, Expected([], "word", evidence=["word " * 60])),
    Reply("word " * 150),
)


class WithJudge(Policy):
    """The inner policy picks again only once the replies so far are judged.

    `stored` are earlier commands' solver runs, which are judged too.
    """

    def __init__(
        self, inner: Policy, folder: RunFolder, judge: Solver, stored: Sequence[SolverRun] = ()
    ) -> None:
        judge.rename(judge.info.name + JUDGE_SUFFIX)
        self._inner, self._folder, self._judge, self._stored = inner, folder, judge, stored
        self._work = own_workload(folder.judging, judge)
        self.work = inner.work | {judge: self._work}
        self._seen: set[tuple[str, str | None]] = set()
        self._requested: set[str] = set()
        self._waiting = self._uncertain(busy=())
        if inner.work:
            at_most = "The judge is priced as if it had to read every reply in free text."
            self.assumption = " ".join(filter(None, [at_most, inner.assumption]))

    @property
    def solver_runs(self) -> list[SolverRun]:
        return [*self._stored, *self._inner.solver_runs]

    def expected(self) -> Work:
        expected = self._inner.expected()
        coming = [each for documents in expected.values() for each in documents]
        labels = (each.plan.cases[n].labels for each in coming for n in each.numbers)
        n_free_text = sum(each.own_question or each.shape == "fact" for each in labels)
        typical = [Pending(one_question(_TYPICAL), [0])] * max(n_free_text, bool(coming))
        return {**expected, self._judge: [*self._waiting, *typical]}

    def next(self, busy: Collection[Solver]) -> Work:
        uncertain, self._waiting = [*self._waiting, *self._uncertain(busy)], []
        if uncertain:
            return {self._judge: uncertain}
        return {} if self._judge in busy else self._inner.next(busy)

    def _uncertain(self, busy: Collection[Solver]) -> list[Pending]:
        plans = []
        for case, reply in self._new_uncertain_replies({each.info.series for each in busy}):
            if (name := request_id(case, reply)) not in self._requested:
                self._requested.add(name)
                plans.append(one_question(judge_prompt(case, reply), name=name))
        return self._work.pending(plans)

    def _new_uncertain_replies(self, busy: Collection[str]) -> Iterator[tuple[CaseInfo, Reply]]:
        for solver_run in self.solver_runs:
            solver = solver_run.solver
            if solver.series in busy:
                continue
            repeats = range(solver.repeats)
            cases = (self._folder.case_of(c) for c in solver_run.schedule.cases for _ in repeats)
            for case, row in zip(cases, stored_replies(self._folder, solver_run), strict=True):
                if case and row and (row.key, row.time) not in self._seen:
                    self._seen.add((row.key, row.time))
                    if not verdict_on(row, case.expected, solver, case.question).certain:
                        yield case, row
