"""The policy of `needlework choose`: a round at a time, for whichever solver is to be settled."""

import dataclasses
from collections.abc import Collection, Sequence

from msgspec.structs import replace

from builder.case import Plan
from builder.support.errors import UserError, log
from builder.task import Task
from needlework.analysis.choices import Contender, Row, contenders_of, rows_of
from needlework.analysis.contest import Contest
from needlework.analysis.results import solver_results
from needlework.analysis.sequential import Rule, default_margin
from needlework.options import Options
from needlework.runner.estimates import Estimator
from needlework.runner.policy import Policy
from needlework.runner.rounds import Cursor, Rounds, log_outcomes, sample_rounds
from needlework.runner.work import Work, Workload
from needlework.solvers.base import Solver
from needlework.store.description import ChoiceSettings, Schedule
from needlework.store.folder import RunFolder
from needlework.wording import percent

# After so many rounds they go several at a time, since each step weighs all the replies again.
_SINGLE_ROUNDS = 40


class Choose(Policy):
    assumption = (
        "A close call takes more, and a solver that is not needed takes nothing. If every solver "
        "is tried at every length, and always right:"
    )

    def __init__(
        self,
        folder: RunFolder,
        task: Task,
        solvers: Sequence[Solver],
        estimator: Estimator,
        options: Options,
    ) -> None:
        scored = [each.labels for each in task.cases if not each.labels.control]
        if not (task.planner and scored):
            raise UserError(
                f"{task.name} has no spec to make fresh cases from. Use needlework run."
            )
        schedule, margin = Schedule.of(task, []), options.margin or default_margin(task.pass_rate)
        self._rule = Rule(task.pass_rate, margin, sum(not each.info.control for each in solvers))
        self._rows = rows_of(scored, by_skill=task.decide_by_skill)
        self._rounds = {r: Rounds(sample_rounds(task.planner, r, options.tags)) for r in self._rows}
        self._cursors: dict[tuple[Solver, Row], Cursor] = {}
        self._contenders: dict[Solver, dict[Row, Contender]] = {}
        self._asking: list[tuple[Solver, Row]] = []
        self.work = {}
        lengths = list(dict.fromkeys(row.length for row in self._rows))
        first_rounds = {row.length: self._rounds[row][0] for row in reversed(self._rows)}
        for solver in solvers:
            # For one request in use. The solvers take their turns by it.
            quotes = [estimator.mean_cost(solver, first_rounds[length]) for length in lengths]
            choosing = ChoiceSettings(lengths, quotes, margin)
            self.work[solver] = Workload(folder, solver, replace(schedule, choosing=choosing))
            for row, rounds in self._rounds.items():
                self._cursors[solver, row] = Cursor(self.work[solver], rounds)
            self._weigh(solver)
        if scored[0].own_question:
            self._warn_of_too_few_questions()

    def expected(self) -> Work:
        steps = self._next_steps()
        rows, enough = self._rows if steps else [], self._rule.cases_to_settle()
        plans = [plan for row in rows for plan in self._rounds[row].first(enough)]
        expected = {solver: work.pending(plans) for solver, work in self.work.items()}
        for solver, row in steps:  # A close call may be past those rounds.
            coming = self._cursors[solver, row].coming
            expected[solver] = expected[solver] or self.work[solver].pending(coming)
        return expected

    def next(self, busy: Collection[Solver]) -> Work:
        if busy:
            return {}  # Any solver's replies may decide who is asked next.
        # At first all of them, since a judge may have settled stored replies meanwhile.
        for solver in dict.fromkeys(solver for solver, _ in self._asking) or self.work:
            self._weigh(solver)
        for solver, row in self._asking:
            log_outcomes(solver, str(row), self._contenders[solver][row].results)
        self._asking = self._next_steps()
        plans: dict[Solver, list[Plan]] = {}
        for solver, row in self._asking:
            cursor = self._cursors[solver, row]
            for _ in range(1 + cursor.n_taken // _SINGLE_ROUNDS):
                plans.setdefault(solver, []).extend(cursor.take())
        return {solver: self.work[solver].pending(coming) for solver, coming in plans.items()}

    def _next_steps(self) -> list[tuple[Solver, Row]]:
        """A solver whose calls failed holds up its rows, and no money goes to costlier ones."""
        solvers, table = [*self._contenders], [*self._contenders.values()]
        return [
            (solvers[n], row)
            for n, row in Contest(table, self._rule).next_steps()
            if all(each.rate.n_scored == each.rate.n_total for each in table[n].values())
        ]

    def _weigh(self, solver: Solver) -> None:
        work = self.work[solver]
        contenders = contenders_of(solver_results(work.folder, work.solver_run), self._rows)
        self._contenders[solver] = {
            row: dataclasses.replace(each, is_exhausted=not self._cursors[solver, row].coming)
            for row, each in contenders.items()
        }

    def _warn_of_too_few_questions(self) -> None:
        least, good = self._rule.cases_to_settle(), (1 + self._rule.pass_rate) / 2
        plans = self._rounds[self._rows[0]].first(least)
        if len(plans) >= least:
            return
        n_questions, sharing = sum(len(plan.cases) for plan in plans), ""
        if (each := plans[0].cases[0].labels.per_document or 1) > 1:
            sharing = f" With --per-document 1, {least:,} would do, as a document counts once."
        log.warning(
            f"Too few questions to be sure of a pass: there are {n_questions:,}. It takes "
            f"{each * least:,} if every answer is right, and about "
            f"{max(each * least, self._rule.cases_to_settle(good)):,} to settle a score of "
            f"{percent(good)}.{sharing}"
        )
