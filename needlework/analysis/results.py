"""A run's stored replies, priced and judged again."""

from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct, field
from msgspec.structs import replace

from builder.case import Expected, Labels, Message
from builder.recipe import Recipe
from judges import UNFINISHED, UNMEASURED, Verdict
from needlework.judging import Judgement, final_verdict
from needlework.records import CaseInfo, Reply, SolverInfo, total_usd
from needlework.store.description import ChoiceSettings, SearchSettings, SolverRun
from needlework.store.folder import RunFolder
from needlework.store.prompts import stored_prompt
from needlework.verdicts import NOTHING_TO_KEEP

NOT_SENT = Reply(failure="skipped", reason="the run stopped before it")
NOT_GIVEN = Reply(failure="skipped", reason="no reply was given for it")  # to `score`
_UNKNOWN = Expected(matchers=[])


class Result(Struct, frozen=True, gc=False):
    """One planned reply. A case that was never built has no fingerprint."""

    case: CaseInfo
    labels: Labels
    reply: Reply
    verdict: Verdict
    cluster: str  # Results that share it are not independent evidence.
    repeat: int = 0
    sample: int = 0
    charged_usd: float = 0.0
    key: str = ""
    judgement: Judgement | None = None  # where the rules were uncertain, and a judge was asked

    @property
    def measured(self) -> bool:
        return self.verdict.outcome not in UNMEASURED

    @property
    def finished(self) -> bool:
        """If not, its call failed or was never made."""
        return self.verdict.outcome not in UNFINISHED


class SolverResults(Struct, frozen=True, dict=True):
    """One solver's judged replies."""

    info: SolverInfo
    results: list[Result]
    search: SearchSettings | None = None
    choosing: ChoiceSettings | None = None

    @cached_property
    def scored(self) -> list[Result]:
        """All but the control cases."""
        return [result for result in self.results if not result.labels.control]


class Results(Struct, frozen=True, dict=True):
    """All that a report is computed from."""

    task: str | None
    pass_rate: float
    solvers: list[SolverResults]
    subjects: frozenset[str] = frozenset()  # what is tested; empty if that is not known
    recipe: Recipe | None = None  # of the task, where all that is reported has the same
    folders: list[Path] = field(default_factory=list)  # of the runs that are our own
    decide_by_skill: bool = False
    notes: list[str] = field(default_factory=list)  # on replies left out, or costs not recorded

    @property
    def method(self) -> Literal["run", "choose", "limit"]:
        """The command that picked the cases."""
        if any(solver.search for solver in self.solvers):
            return "limit"
        return "choose" if any(solver.choosing for solver in self.solvers) else "run"

    @cached_property
    def cases(self) -> list[Result]:
        """One result for each case that was asked with its document."""
        readers = (solver for solver in self.solvers if solver.info.reads)
        return [*{r.case.id: r for solver in readers for r in solver.results}.values()]

    def values_of(self, label: str) -> list[Any]:
        """Those that its cases have, in order."""
        return sorted(filter(None, {getattr(case.labels, label) for case in self.cases}))

    @cached_property
    def period(self) -> list[str]:
        """The times of its first and last replies, in ISO form. Empty if none was stored."""
        times = [r.reply.time for solver in self.solvers for r in solver.results if r.reply.time]
        return [min(times), max(times)] if times else []

    @property
    def seed(self) -> object:
        return self.recipe.fields.get("seed") if self.recipe else None

    @property
    def commands(self) -> list[tuple[str, ...]]:
        return [*dict.fromkeys(tuple(s.info.command) for s in self.solvers if s.info.command)]

    def stored_prompt(self, prompt_hash: str) -> list[Message]:
        """Read on demand, since a run's prompts may not fit in memory. Empty if it is gone."""
        stored = (stored_prompt(folder, prompt_hash, "") for folder in self.folders)
        return next(filter(None, stored), [])


def solver_results(folder: RunFolder, solver_run: SolverRun) -> SolverResults:
    info, results = solver_run.solver, []
    for planned in solver_run.schedule.cases:
        case = folder.case_of(planned) or CaseInfo(planned.id, "", "", _UNKNOWN)
        cluster = planned.cluster or case.fingerprint or case.id
        labels, sample = planned.labels, planned.sample
        for repeat in range(info.repeats):
            key = info.key(case.fingerprint, repeat)
            reply = _with_reranking(_repriced(folder.replies.get(key, NOT_SENT), info))
            verdict, judgement = final_verdict(folder, case, reply, info)
            if verdict.outcome == NOTHING_TO_KEEP:
                continue
            charged = folder.charged(key, info)
            result = Result(
                case, labels, reply, verdict, cluster, repeat, sample, charged, key, judgement
            )
            results.append(result)
    return SolverResults(info, results, solver_run.schedule.search, solver_run.schedule.choosing)


def _with_reranking(reply: Reply) -> Reply:
    """Every question pays for its reranking, so that is part of what an answer costs."""
    if reply.reranking is None:
        return reply
    added = reply.reranking.cost_usd
    cost, list_cost = total_usd([reply.cost_usd, added]), total_usd([reply.list_cost_usd, added])
    return replace(reply, cost_usd=cost, list_cost_usd=list_cost)


def _repriced(reply: Reply, solver: SolverInfo) -> Reply:
    """The user's latest price holds for the replies that were bought before it too."""
    if not (solver.price and reply.prompt_tokens) or reply.completion_tokens is None:
        return reply
    repriced = reply.repriced(solver.price)
    if not reply.cost_is_stated:
        return repriced
    if reply.list_cost_usd is None:
        return replace(reply, list_cost_usd=repriced.list_cost_usd)
    return reply
