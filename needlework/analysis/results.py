"""A run's stored replies, priced and judged again, and what they cover."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from msgspec import Struct, field
from msgspec.structs import replace

from builder.case import Expected, Labels, Message
from builder.questions.rows import RowProblem
from builder.recipe import Recipe
from judges import UNFINISHED, UNMEASURED, Verdict
from needlework.judging import Judgement, final_verdict
from needlework.records import CaseInfo, Reply, SolverInfo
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


class LeftOut(Struct, frozen=True):
    """Paid replies that a folder holds and a report does not show."""

    folder: str
    solver: str
    n_replies: int
    in_full_report: bool  # whether `needlework report` on the folder has them


class Results(Struct, frozen=True):
    """All that a report is computed from."""

    task: str | None
    pass_rate: float
    solvers: list[SolverResults]
    subjects: frozenset[str] = frozenset()  # what is tested; empty if that is not known
    left_out: list[LeftOut] = field(default_factory=list)
    recipe: Recipe | None = None  # of the task, where all that is reported has the same
    folders: list[Path] = field(default_factory=list)  # of the runs that are our own
    decide_by_skill: bool = False
    notes: list[str] = field(default_factory=list)  # on what another harness did not record


class Scope(Struct, frozen=True):
    """What a report covers: its cases, when they were asked, and by which commands."""

    n_cases: int  # that are scored
    n_control_cases: int
    lengths: list[int]
    shapes: list[str]
    collections: list[int]
    per_document: int | None
    told_in_turns: bool
    n_own_questions: int
    repeats: int
    first_reply: str | None  # a time in ISO form, where the run stored one
    last_reply: str | None
    seed: str | None
    commands: list[list[str]]
    row_problems: Sequence[RowProblem]  # of a user's file of questions
    has_one_task: bool  # whether all the cases come from one task, with the same settings
    folders: list[Path]  # of the runs that are our own
    notes: list[str] = field(default_factory=list)  # on what another harness did not record

    def stored_prompt(self, prompt_hash: str) -> list[Message]:
        """Read on demand, since a run's prompts may not fit in memory. Empty if it is gone."""
        stored = (stored_prompt(folder, prompt_hash, "") for folder in self.folders)
        return next(filter(None, stored), [])


def solver_results(folder: RunFolder, solver_run: SolverRun) -> SolverResults:
    info, results = solver_run.solver, []
    for planned in solver_run.schedule.cases:
        case = folder.case_of(planned) or CaseInfo(planned.id, "", "", _UNKNOWN)
        cluster = planned.cluster or case.fingerprint or case.id
        for repeat in range(info.repeats):
            key = info.key(case.fingerprint, repeat)
            reply = _with_reranking(_repriced(folder.replies.get(key, NOT_SENT), info))
            verdict, judgement = final_verdict(folder, case, reply, info)
            if verdict.outcome == NOTHING_TO_KEEP:
                continue
            charged = folder.charged(key, info)
            results.append(
                Result(
                    case,
                    planned.labels,
                    reply,
                    verdict,
                    cluster,
                    repeat,
                    planned.sample,
                    charged,
                    key,
                    judgement,
                )
            )
    return SolverResults(info, results, solver_run.schedule.search, solver_run.schedule.choosing)


def scope_of(run: Results) -> Scope:
    solvers, recipe = run.solvers, run.recipe
    results = [result for solver in solvers for result in solver.results]
    cases = {r.case.id: r.labels for s in solvers if s.info.reads for r in s.results}.values()
    times = {result.reply.time for result in results if result.reply.time}
    spec = (recipe.spec or recipe.built_from) if recipe else None
    commands = dict.fromkeys(tuple(solver.info.command) for solver in solvers)
    return Scope(
        n_cases=sum(not labels.control for labels in cases),
        n_control_cases=sum(labels.control for labels in cases),
        lengths=sorted({labels.target_tokens for labels in cases if labels.target_tokens}),
        shapes=sorted({labels.shape for labels in cases if labels.shape}),
        collections=sorted({labels.collection for labels in cases if labels.collection}),
        per_document=next((labels.per_document for labels in cases if labels.per_document), None),
        told_in_turns=any(labels.told_in_turns for labels in cases),
        n_own_questions=len({r.cluster for r in results if r.labels.own_question}),
        repeats=max((solver.info.repeats for solver in solvers), default=1),
        first_reply=min(times, default=None),
        last_reply=max(times, default=None),
        seed=str(spec["seed"]) if spec and "seed" in spec else None,
        commands=[list(command) for command in commands if command],
        row_problems=recipe.row_problems if recipe else (),
        has_one_task=recipe is not None,
        folders=run.folders,
    )


def _with_reranking(reply: Reply) -> Reply:
    """Every question pays for its reranking, so that is part of what an answer costs."""
    if reply.reranking is None:
        return reply
    added = reply.reranking.cost_usd
    cost, list_cost = (
        None if usd is None or added is None else usd + added
        for usd in (reply.cost_usd, reply.list_cost_usd)
    )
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
