"""Drives the search for an effective length through the ordinary runner and run folder."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import partial

from builder.case import Plan
from builder.errors import UserError, log
from builder.placement import NoRoom
from builder.planner import Planner
from builder.quantities import short
from builder.task import Task
from needlework.options import Options
from needlework.records import verdict_on
from needlework.report.searches import GRID_CASES
from needlework.runner import estimates
from needlework.runner.budget import Budget
from needlework.runner.engine import Runner
from needlework.runner.solvers import Solver
from needlework.runner.work import Work, missing, record
from needlework.search import doublings, search, within
from needlework.store.description import Assignment, Schedule, SearchSettings
from needlework.store.folder import RunFolder

_DEPTHS = (10, 30, 50, 70, 90)  # for a task that sets none
_LEAST_ROUND = 5
_CASES_TO_PASS = 15  # at one length, with no miss


def run_searches(
    folder: RunFolder,
    task: Task,
    solvers: Sequence[Solver],
    max_length: int,
    options: Options,
    budget: Budget,
) -> None:
    assert task.planner
    planner, runner = task.planner, Runner(folder, budget, options.concurrency)
    lengths = _that_fit(planner, doublings(max_length))
    round_size = len(_round(planner, max_length, 0))
    to_pass = math.ceil(_CASES_TO_PASS / round_size) * round_size
    estimates.approve([_priced(s, lengths, to_pass) for s in solvers if s.model], options)
    schedules = [_resumed(folder, task, solver) for solver in solvers]
    for solver, schedule in zip(solvers, schedules, strict=True):
        schedule["search"] = SearchSettings(
            lengths=lengths,
            round_size=round_size,
            grid_cost_usd=_priced(solver, lengths, GRID_CASES).cost_usd,
        )
        # What earlier commands spent counts from the start, before any search is played again.
        built = filter(None, map(folder.record_of, schedule["cases"]))
        budget.charge(sum(folder.charged.get(solver.info.key(c.fingerprint, 0), 0) for c in built))
        folder.assign([Assignment(solver.info, schedule)])
    reused = 0

    def ask(solver: Solver, schedule: Schedule, length: int, number: int) -> list[str]:
        nonlocal reused
        if runner.interrupted.is_set():
            return ["skipped"]
        work = missing(folder, _round(planner, length, number), [solver])
        cases = (*schedule["cases"], *work.schedule(task)["cases"])
        schedule["cases"] = list({planned["id"]: planned for planned in cases}.values())
        record(folder, work, schedule, [solver])
        runner.send(work.jobs)
        reused += work.reused
        outcomes = [_outcome(folder, plan, solver) for plan in work.plans]
        if work.jobs:
            counts = ", ".join(f"{n} {outcome}" for outcome, n in Counter(outcomes).items())
            log.info(f"{solver.info.name} at {short(length)}: {counts}")
        return outcomes

    for solver, schedule in zip(solvers, schedules, strict=True):
        search(lengths, solver.info.window, task.pass_rate, partial(ask, solver, schedule))
    if reused:
        log.info(f"Reused {reused:,} stored replies.")


def _resumed(folder: RunFolder, task: Task, solver: Solver) -> Schedule:
    """The solver's earlier search of this very task, or else a schedule with no cases yet."""
    earlier = (
        each.schedule for each in folder.assignments if each.solver.setup == solver.info.setup
    )
    same = (
        schedule for schedule in earlier if schedule["task"] == task.recipe and "search" in schedule
    )
    return next(same, Work([]).schedule(task)).copy()


def check_searchable(task: Task, options: Options) -> None:
    if not task.planner or any(group.documents for group in task.planner.spec.groups):
        raise UserError(f"The documents of {task.name} are fixed in length. Search the task grid.")
    for name in ("lengths", "samples", "tags", "closed_book"):
        if getattr(options, name):
            raise UserError(f"A search chooses its own cases, so drop --{name.replace('_', '-')}.")
    if options.repeats > 1 or len(task.planner.spec.collections) > 1:
        raise UserError("A search needs independent cases: no --repeats, and one of --collections.")


def _that_fit(planner: Planner, lengths: list[int]) -> list[int]:
    """From the first length that has room for the task's needles."""
    for n, length in enumerate(lengths[:-1]):
        try:
            for plan in _round(planner, length, 0):
                plan.build()
        except NoRoom:
            continue
        return lengths[n:]
    return lengths[-1:]


def _round(planner: Planner, length: int, number: int) -> list[Plan]:
    """Fresh cases, as many for each depth and for each group as for any other."""
    groups = planner.spec.groups
    cells = []
    for n, group in enumerate(groups):
        depths = _DEPTHS if None in group.depths else group.depths
        # With many groups, each takes its depths in turn, so that a round stays small.
        many = len(groups) >= _LEAST_ROUND
        cells += [(n, depths[(n + number) % len(depths)])] if many else [(n, d) for d in depths]
    plans: list[Plan] = []
    for n, depth in cells:
        scored = [p for p in planner.cell(n, length, depth, number) if not p.labels.get("control")]
        plans.append(scored[(number + len(plans)) % len(scored)])  # Twins are no fresh evidence.
    return plans


def _outcome(folder: RunFolder, plan: Plan, solver: Solver) -> str:
    fingerprint = folder.fingerprints.get(plan.id, "")
    reply = folder.replies.get(solver.info.key(fingerprint, 0))
    return (
        verdict_on(reply, folder.cases[fingerprint].expected, solver.info).outcome
        if reply
        else "skipped"
    )


def _priced(solver: Solver, lengths: list[int], cases: int) -> estimates.Estimate:
    """So many cases at every length in reach."""
    lengths = within(solver.info.window, lengths)
    costs = [solver.model.cost(length, 10) if solver.model else 0.0 for length in lengths]
    total = None if None in costs else cases * sum(filter(None, costs))
    name = f"{solver.info.name}, if it passes everywhere"
    return estimates.Estimate(
        name, solver.info.window, total, cases * len(lengths), cases * sum(lengths)
    )
