"""A run's stored replies, judged again."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from builder.case import Labels
from judges import UNMEASURED, Verdict
from needlework.records import CaseInfo, Reply, SolverInfo, cost_at, verdict_on
from needlework.store.description import Assignment, SearchSettings
from needlework.store.folder import RunFolder

_NOT_SENT = Reply(failure="skipped", reason="the run stopped before it")


@dataclass(frozen=True)
class Result:
    """One planned reply. A case that was never built has no fingerprint."""

    case: CaseInfo
    labels: Labels
    reply: Reply
    verdict: Verdict
    repeat: int = 0
    sample: int = 0
    charged_usd: float = 0.0

    @property
    def measured(self) -> bool:
        return self.verdict.outcome not in UNMEASURED

    @property
    def unit(self) -> str:
        """Results that share it are repeats or twins, and count as one piece of evidence."""
        return self.labels.get("draw") or self.case.fingerprint or self.case.id


@dataclass(frozen=True)
class Entry:
    solver: SolverInfo
    results: list[Result]
    search: SearchSettings | None = None

    @property
    def scored(self) -> list[Result]:
        """All but the control cases."""
        return [result for result in self.results if not result.labels.get("control")]


@dataclass(frozen=True)
class Results:
    task: str | None
    pass_rate: float
    entries: list[Entry]


def from_folder(folder: RunFolder, only: Sequence[str] | None = None) -> Results:
    """The named solvers, or all that have replied to any of the run's cases."""
    current, entries = {each.solver.name: each for each in folder.current()}, []
    for assignment in (current[name] for name in only or current):
        results = list(_results(folder, assignment))
        if only or any(result.reply is not _NOT_SENT for result in results):
            entries.append(Entry(assignment.solver, results, assignment.schedule.get("search")))
    latest = folder.assignments[-1].schedule
    return Results(latest["name"], latest["pass_rate"], entries)


def _results(folder: RunFolder, assignment: Assignment) -> Iterator[Result]:
    solver = assignment.solver
    for planned in assignment.schedule["cases"]:
        case = folder.record_of(planned) or CaseInfo(planned["id"], "", "", {}, "")
        for repeat in range(solver.repeats):
            key = solver.key(case.fingerprint, repeat)
            reply, charged = folder.replies.get(key, _NOT_SENT), folder.charged.get(key, 0.0)
            if solver.price and reply.prompt_tokens:
                cost = cost_at(solver.price, reply.prompt_tokens, reply.completion_tokens or 0)
                reply = replace(reply, cost_usd=cost)
            verdict = verdict_on(reply, case.expected, solver)
            yield Result(
                case, planned["labels"], reply, verdict, repeat, planned["sample"], charged
            )
