"""What a solver has still to answer: which documents, which of their questions, in which order."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import partial
from typing import NamedTuple, TypeAlias

from msgspec.structs import replace

from builder.case import Document, Expected, Labels, Plan, PlannedCase, Question
from builder.recipe import Recipe
from builder.support.errors import log
from builder.support.hashes import digest, opaque_name
from builder.task import Task
from needlework.records import CaseInfo, Reply
from needlework.solvers.base import Solver
from needlework.store.description import Schedule, SolverRun
from needlework.store.folder import RunFolder
from needlework.store.solver_runs import (
    add_solver_runs,
    is_finished,
    stored_replies,
    with_new_series,
    with_stored_series,
)


class Pending(NamedTuple):
    """The unit of work: a document, and the questions on it that one solver has yet to answer."""

    plan: Plan
    numbers: Sequence[int]  # among the plan's cases
    repeat: int = 0
    failed_before: bool = False

    @property
    def first(self) -> PlannedCase:
        return self.plan.cases[self.numbers[0]]


Work: TypeAlias = Mapping[Solver, Sequence[Pending]]


class Workload:
    """One solver's part in a command: the cases that it is set, and what the folder has of them."""

    def __init__(self, folder: RunFolder, solver: Solver, schedule: Schedule) -> None:
        self.folder, self.solver = folder, solver
        self.solver_run = SolverRun(solver.info, schedule)
        self._keys: set[str] = set()  # of the replies that have been looked for

    @property
    def spent_usd(self) -> float:
        """What earlier commands spent on the cases that have been looked up."""
        return sum(self.folder.charged(key, self.solver.info) for key in self._keys)

    @property
    def stored(self) -> list[Reply]:
        return list(filter(None, map(self.folder.replies.get, self._keys)))

    def look_up(self, planned: PlannedCase, repeat: int = 0) -> Reply | None:
        if not (case := self.folder.case_of(planned)):
            return None
        self._keys.add(key := self.solver.info.key(case.fingerprint, repeat))
        return self.folder.replies.get(key)

    def pending(self, plans: Sequence[Plan]) -> list[Pending]:
        documents = []
        for plan in plans:
            _recognise(self.folder, plan)
            for repeat in range(self.solver.info.repeats):
                replies = [self.look_up(planned, repeat) for planned in plan.cases]
                numbers = [n for n, reply in enumerate(replies) if not self._is_reused(reply)]
                failed = any(reply and reply.failure == "error" for reply in replies)
                if numbers:
                    documents.append(Pending(plan, numbers, repeat, failed))
        return _spread(documents)

    def extend(self, plans: Sequence[Plan]) -> None:
        self.solver_run = self.solver_run.with_cases(case for plan in plans for case in plan.cases)

    def _is_reused(self, reply: Reply | None) -> bool:
        return bool(reply and reply.settled and not self.solver.traits.always_asked)


def plans_for(solver: Solver, task: Task) -> list[Plan]:
    """With no document, a user's question is asked once, unless its value is fresh."""
    if solver.info.reads or not task.has_own_questions:
        return task.plans
    plans = {}
    for plan in sorted(task.plans, key=lambda each: each.cases[0].labels.target_tokens or 0):
        for case in plan.cases:
            name, labels = opaque_name("closed book", case.labels.draw), case.labels
            if not (labels.fresh_value or name in plans):
                labels = Labels(labels.category, labels.shape, draw=labels.draw, own_question=True)
                alone = PlannedCase(name, labels, case.cluster, case.origin, tags=case.tags)
                build = partial(_question_alone, plan.only({case.id}), name)
                plans[name] = Plan((alone,), "closed book", build)
    return list(plans.values())


def _question_alone(plan: Plan, name: str) -> Document:
    """It is the same at every length and depth, so its reply serves every command."""
    document = plan.build()
    [asked] = document.questions
    question = Question(name, asked.text, replace(asked.expected, tokens=None, depth=None))
    return Document("", (question,), instruction=document.instruction)


def everything(plans: Sequence[Plan], solver: Solver) -> list[Pending]:
    """What is pending where nothing is stored."""
    repeats = range(solver.info.repeats)
    return _spread([Pending(plan, range(len(plan.cases)), n) for plan in plans for n in repeats])


def n_questions(documents: Iterable[Pending]) -> int:
    return sum(len(each.numbers) for each in documents)


def build_into(folder: RunFolder, plan: Plan) -> tuple[Document, list[CaseInfo]]:
    """The document, and its cases as the folder now has them."""
    document, cases = plan.build(), []
    for case, planned in zip(document.cases, plan.cases, strict=True):
        cases.append(CaseInfo.of(case, planned.origin))
        folder.add_case(cases[-1])
    return document, cases


def store_schedules(workloads: Collection[Workload]) -> None:
    """Stores what the run is to hold, so that a report can tell what is missing."""
    for folder in dict.fromkeys(each.folder for each in workloads):
        add_solver_runs(folder, [each.solver_run for each in workloads if each.folder is folder])


def one_question(question: str, document: str = "", name: str = "") -> Plan:
    """A request that is no case of a task, such as one for a judge. It is known by its text."""
    origin = digest(question, document)
    asked = Question(name or origin, question, Expected(matchers=[], answer_line=True))
    planned = PlannedCase(asked.id, Labels("request"), cluster=asked.id, origin=origin)
    size_class = round(math.log(len(question) + len(document), 1.2))
    return Plan((planned,), size_class, lambda: Document(document, (asked,)))


def own_workload(folder: RunFolder, solver: Solver) -> Workload:
    """For such requests. Their replies are reused until one of the solver's files is edited."""
    solver.info, latest = with_stored_series(folder, solver.info, [])
    last_answered = max((row.time or "" for row in folder.replies.values()), default="")
    if latest and solver.edited_files(latest.solver, last_answered):
        solver.info = with_new_series(solver.info)
    return Workload(folder, solver, Schedule("requests", 1.0, Recipe(), []))


def pick_series(
    folder: RunFolder, solvers: Sequence[Solver], command: list[str], *, fresh: bool
) -> None:
    """Gives each solver the series of replies that it goes on with, or a new one."""
    folder.hides_answers = any(solver.traits.users_code for solver in solvers)
    earlier: dict[Solver, SolverRun] = {}
    for solver in solvers:
        others = [each.info for each in solvers if each is not solver]
        solver.info, latest = with_stored_series(
            folder, replace(solver.info, command=command), others
        )
        if latest:
            earlier[solver] = latest

    for solver, latest in earlier.items():
        name = solver.info.name
        if fresh:
            solver.info = with_new_series(solver.info)
        elif edited := solver.edited_files(latest.solver, _last_answered(folder, latest)):
            solver.info = with_new_series(solver.info)
            log.info(f"{name} is asked again, as {edited[0]} has changed.")
        elif solver.traits.changes_unseen and _is_over(folder, latest, earlier.values()):
            solver.info = with_new_series(solver.info)
            log.info(
                f"{name} is asked again, as its code may have changed. To reuse its replies, give "
                "it a version in a config."
            )


def _last_answered(folder: RunFolder, solver_run: SolverRun) -> str:
    if not solver_run.solver.code:
        return ""
    return max((row.time or "" for row in stored_replies(folder, solver_run) if row), default="")


def _is_over(folder: RunFolder, own: SolverRun, everyones: Iterable[SolverRun]) -> bool:
    """The solvers of `choose` take turns, so none of them is done before all are."""
    rivals = [each for each in everyones if own.schedule.choosing and each.schedule.choosing]
    return all(is_finished(folder, each) for each in rivals or [own])


def _recognise(folder: RunFolder, plan: Plan) -> None:
    """Builds the cases whose id the folder knows from another origin, as they may be the same."""

    def in_doubt(planned: PlannedCase) -> bool:
        case = folder.case_of(planned)
        return case.origin != planned.origin if case else planned.id in folder.latest_fingerprints

    if any(map(in_doubt, plan.cases)):
        build_into(folder, plan)


def _spread(documents: list[Pending]) -> list[Pending]:
    """Sample by sample, with the categories in turn, so that a run cut short covers the task.

    Twins stay together, so that they can share a retriever's index. What failed before goes last,
    so that it cannot stop the solver again before the rest has had its turn.
    """
    twins: dict[str, list[Pending]] = {}
    for document in documents:
        twins.setdefault(document.first.twins, []).append(document)
    turns: Counter[tuple[int, str]] = Counter()
    places = {}
    for name in sorted(twins, key=opaque_name):
        first = twins[name][0].first
        queue = first.sample, first.labels.category
        places[name] = all(each.failed_before for each in twins[name]), first.sample, turns[queue]
        turns[queue] += 1
    return [each for name in sorted(places, key=places.__getitem__) for each in twins[name]]
