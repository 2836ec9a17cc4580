"""What `show` prints: a case's prompts, and every reply to it that the folder holds."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from builder.case import Message, Plan, PlannedCase
from builder.recipe import Recipe
from builder.support.errors import UserError, log, nearest
from builder.task import Task, from_recipe
from needlework.analysis.results import NOT_SENT
from needlework.judging import final_verdict
from needlework.prompt import Material, text_of
from needlework.records import CaseInfo, Reply, SolverInfo
from needlework.solver_names import distinct_names
from needlework.solvers.wrappers import closed_book, quote_first, with_passages
from needlework.store.folder import RunFolder, opened
from needlework.store.prompts import stored_prompt


def transcript(run: Path, case_id: str) -> Iterator[str]:
    folder = opened(run)
    asked = _asked(folder, case_id)
    setups = {(solver.name, solver.setup): solver for solver, _, _ in asked}
    names = dict(zip(setups, distinct_names(list(setups.values())), strict=True))
    rebuilt: dict[str, Material | None] = {}
    shown = None
    for solver, recipe, planned in asked:
        case = folder.case_of(planned)
        if case is None:
            yield f"=== {solver.name}: skipped, {NOT_SENT.reason}\n"
            continue
        for repeat in range(solver.repeats):
            reply = folder.replies.get(solver.key(case.fingerprint, repeat), NOT_SENT)
            stored = reply.kept.prompt_hash if reply.kept else reply.prompt_hash
            messages = stored_prompt(folder.path, stored or "", case.question)
            if messages is None and _has_the_usual_prompt(solver):
                if reply.passages is not None:
                    material: Material | None = with_passages(Material(None), reply.passages)
                else:
                    if case.fingerprint not in rebuilt:
                        rebuilt[case.fingerprint] = _rebuilt(recipe, planned, case)
                    material = rebuilt[case.fingerprint]
                messages = _usual_prompt(material, case.question, solver) if material else None
            if messages and messages != shown:
                shown = messages
                yield from (f"=== {each['role']}\n{text_of(each)}\n" for each in messages)
            yield from _judged(folder, names[solver.name, solver.setup], solver, case, reply)


def _asked(folder: RunFolder, case_id: str) -> list[tuple[SolverInfo, Recipe, PlannedCase]]:
    asked = {}
    for each in folder.solver_runs:
        for planned in each.schedule.cases:
            if planned.id == case_id:
                case = folder.case_of(planned)
                place = each.solver.series, case.fingerprint if case else None
                asked[place] = each.solver, each.schedule.task, planned
    if not asked:
        known = {planned.id for each in folder.solver_runs for planned in each.schedule.cases}
        raise UserError(f"{folder.path} has no case {case_id}. {nearest(case_id, known)}")
    return list(asked.values())


def _judged(
    folder: RunFolder, name: str, solver: SolverInfo, case: CaseInfo, reply: Reply
) -> Iterator[str]:
    verdict, judgement = final_verdict(folder, case, reply, solver)
    by = f"judged by {judgement.name}" if judgement else ""
    by = by if verdict.certain else "uncertain"
    judged = ", ".join(filter(None, (verdict.outcome, by, verdict.reason)))
    when = f" at {reply.time}" if reply.time else ""
    yield f"=== {name}: {judged} (expected {case.expected.answer}){when}"
    yield f"{reply.traceback or reply.text}\n"


def _has_the_usual_prompt(solver: SolverInfo) -> bool:
    settings = solver.settings
    is_whole_text = "retriever" in settings and not solver.retriever
    return not (is_whole_text or settings.keys() & {"system", "template", "memory"})


def _usual_prompt(material: Material, question: str, solver: SolverInfo) -> list[Message]:
    """For what was not stored: a baseline's prompt, or one of a folder of format 1."""
    if not solver.reads:
        material = closed_book(material)
    if solver.works_aloud:
        material = quote_first(material, prefill=solver.prefill)
    return material.prompt(question).messages


def _rebuilt(recipe: Recipe, planned: PlannedCase, stored: CaseInfo) -> Material | None:
    try:
        for plan in _plans_near(from_recipe(recipe.rebuildable(), as_corrected=True), planned):
            if any(each.id == planned.id for each in plan.cases):
                for case in plan.build().cases:
                    if case.fingerprint == stored.fingerprint:
                        return Material.of(case.document)
    except UserError:
        pass  # Its corpus or its folder is gone.
    log.warning("The task or its corpus has changed, so a prompt that was not stored is not shown.")
    return None


def _plans_near(task: Task, planned: PlannedCase) -> Iterator[Plan]:
    """The task's own, and then those that a search may have added, which are in no spec's list."""
    yield from task.plans
    if not task.planner:
        return
    length, depth = planned.labels.target_tokens, planned.labels.target_depth
    if length:
        for group in range(len(task.planner.spec.groups)):
            yield from task.planner.cell(group, length, depth, planned.sample)
    else:
        yield from next(islice(task.planner.stream(), planned.sample, None))
