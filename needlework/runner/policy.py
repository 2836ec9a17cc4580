"""A policy picks the documents that come next. `run`, `limit` and `choose` are three of them."""

import math
import shlex
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import TypeAlias

from builder.case import Plan
from builder.support.errors import log
from builder.task import Task
from needlework.options import Options
from needlework.runner.batches import PendingRequests
from needlework.runner.engine import Engine
from needlework.runner.estimates import EstimateCheck, Estimator, consent
from needlework.runner.meter import Meter
from needlework.runner.work import Work, Workload, n_questions, plans_for, store_schedules
from needlework.solvers.base import Solver
from needlework.store.description import Schedule, SolverRun
from needlework.store.folder import RunFolder
from needlework.store.jsonlines import CannotStore
from needlework.wording import dollars


class Policy(ABC):
    """It starts from what the run folder holds, so that every command resumes."""

    work: dict[Solver, Workload]
    assumption = ""  # on which `expected` rests. With none, it is exact.

    @property
    def solver_runs(self) -> list[SolverRun]:
        """What is to be reported on."""
        return [work.solver_run for work in self.work.values()]

    @abstractmethod
    def expected(self) -> Work:
        """What it is likely to pick, for the estimate."""

    @abstractmethod
    def next(self, busy: Collection[Solver]) -> Work:
        """More documents for solvers that are not busy. It adds them to their workloads."""


MakePolicy: TypeAlias = Callable[[RunFolder, Task, Sequence[Solver]], Policy]


class Fixed(Policy):
    """Asks each solver for its documents, and for no more."""

    def __init__(self, plans: Mapping[Workload, Sequence[Plan]]) -> None:
        self.work = {work.solver: work for work in plans}
        self._left = {work.solver: work.pending(plans[work]) for work in plans}

    def expected(self) -> Work:
        return self._left

    def next(self, busy: Collection[Solver]) -> Work:
        """A closed book goes first, so that a cap cannot leave guessed answers in a score."""
        first = [solver for solver, left in self._left.items() if left and not solver.info.reads]
        return {} if busy else {each: self._left.pop(each) for each in first or [*self._left]}


def all_cases(
    folder: RunFolder, task: Task, solvers: Sequence[Solver], schedule: Schedule | None = None
) -> Fixed:
    """`needlework run`: every case of the task, for every solver."""
    schedule = schedule or Schedule.of(task, [])
    plans = {Workload(folder, each, schedule): plans_for(each, task) for each in solvers}
    for work in plans:
        work.extend(plans[work])
    return Fixed(plans)


def run_policy(policy: Policy, estimator: Estimator, options: Options) -> list[SolverRun]:
    """Estimates what the policy will ask, gets consent to that, and has the engine ask it."""
    workloads = list(policy.work.values())
    folder = workloads[0].folder
    exported = PendingRequests(folder, policy.work, resend=options.resend)
    expected = exported.left_out_of(policy.expected())
    reusing = [each for each in workloads if not each.solver.traits.always_asked]
    if reused := sum(reply.settled for each in reusing for reply in each.stored):
        log.info(f"Reused {reused:,} stored replies from {folder.path}.")
    unprepared = dict(policy.work)

    def prepared(picked: Work) -> Work:
        """Only a solver that has work needs its key. A judge's verdicts may bring it some."""
        for solver in [each for each in unprepared if picked.get(each)]:
            solver.prepare(unprepared.pop(solver).stored, capped=options.max_cost is not None)
        return picked

    def pick(busy: Collection[Solver]) -> Work:
        picked = policy.next(busy)
        if picked or not busy:
            store_schedules(policy.work.values())
        return prepared(exported.left_out_of(picked))

    estimates = estimator.estimates(prepared(expected))
    shown = [*estimates.values(), *estimator.indexing(expected)]
    allowance = consent(shown, options.max_cost, yes=options.yes, assumption=policy.assumption)

    store_schedules(workloads)
    earlier_usd = math.fsum(each.spent_usd for each in workloads) + exported.max_cost_usd
    meter = Meter(allowance, earlier_usd)
    folders = {solver: work.folder for solver, work in policy.work.items()}
    engine = Engine(meter, folders, options.concurrency, EstimateCheck(estimates, estimator).see)
    total = None if policy.assumption else sum(map(n_questions, expected.values()))
    try:
        engine.run(pick, total)
        folder.reveal_answers([each.solver for each in policy.solver_runs])
    except CannotStore as error:
        log.error(f"Cannot write to {folder.path}: {error.strerror}. Fix that and run again.")
    if meter.refused_for_consent:
        spent = dollars(meter.new_usd)
        if meter.new_usd < allowance.new_usd:
            spent = f"{allowance.unpriced_tokens:,.0f} tokens"
        command = shlex.join(workloads[0].solver.info.command_to_resume(yes=True))
        log.error(
            f"Stopped after spending {spent}, as no more was agreed to. Every reply is kept. To go "
            f"on, {f'run: {command}' if command else 'add yes=True or max_cost'}"
        )
    return policy.solver_runs
