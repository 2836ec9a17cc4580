"""Works out which replies a run folder still lacks, and in which order to ask for them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from builder.case import Plan, opaque_name
from builder.task import Task
from needlework.records import CaseInfo, Reply
from needlework.runner.solvers import Solver
from needlework.store.description import Assignment, Planned, Schedule
from needlework.store.folder import RunFolder


@dataclass(frozen=True)
class Job:
    """One case, and each solver and repeat that has yet to answer it."""

    plan: Plan
    asks: list[tuple[Solver, int]]


@dataclass
class Work:
    plans: Sequence[Plan]
    jobs: list[Job] = field(default_factory=list)
    known: dict[str, CaseInfo] = field(default_factory=dict)  # the cases that had to be built
    reused: int = 0
    spent: float = 0.0  # on these cases and solvers, by earlier commands

    def schedule(self, task: Task) -> Schedule:
        """What the run is to hold, so that a report can tell what is missing."""
        known = {case_id: case.fingerprint for case_id, case in self.known.items()}
        cases = [
            Planned(
                id=plan.id, fingerprint=known.get(plan.id), sample=plan.sample, labels=plan.labels
            )
            for plan in self.plans
        ]
        return Schedule(name=task.name, pass_rate=task.pass_rate, task=task.recipe, cases=cases)


def missing(folder: RunFolder | None, plans: Sequence[Plan], solvers: Sequence[Solver]) -> Work:
    """A case that the folder has seen is built again: only its text tells if it is the same."""
    work = Work(plans)
    every = [(solver, repeat) for solver in solvers for repeat in range(solver.info.repeats)]
    for plan in _spread(plans):
        asks = every
        if folder and plan.id in folder.fingerprints:
            case = work.known[plan.id] = CaseInfo.of(plan.build())
            keys = [solver.info.key(case.fingerprint, repeat) for solver, repeat in every]
            stored = zip(every, map(folder.replies.get, keys), strict=True)
            asks = [ask for ask, reply in stored if not _stands(reply, ask[0])]
            work.reused += len(every) - len(asks)
            work.spent += sum(folder.charged.get(key, 0) for key in keys)
        if asks:
            work.jobs.append(Job(plan, asks))
    return work


def record(folder: RunFolder, work: Work, schedule: Schedule, solvers: Sequence[Solver]) -> None:
    folder.assign([Assignment(solver.info, schedule) for solver in solvers])
    for case in work.known.values():
        folder.add_case(case)


def _stands(reply: Reply | None, solver: Solver) -> bool:
    return bool(reply and reply.settled) and not (solver.pipeline and solver.pipeline.volatile)


def _spread(plans: Sequence[Plan]) -> list[Plan]:
    """Sample by sample, with the categories in turn, so that a run cut short covers the task.

    Twins stay together, so that they can share a retriever's index.
    """
    draws = {plan.draw: plan for plan in plans}
    turns: Counter[tuple[int, str]] = Counter()
    places: dict[str, tuple[int, int, int]] = {}
    for draw in sorted(draws, key=opaque_name):
        queue = draws[draw].sample, draws[draw].labels["category"]
        places[draw] = queue[0], turns[queue], len(places)
        turns[queue] += 1
    return sorted(plans, key=lambda plan: places[plan.draw])
