"""What `show` prints: a case's prompts, made again from the run's recipe, and its replies."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from builder.case import Case
from builder.errors import UserError, log, nearest
from builder.task import from_recipe
from needlework.report.results import from_folder
from needlework.runner import prompts
from needlework.store.description import Planned
from needlework.store.folder import opened


def transcript(run: Path, case_id: str) -> Iterator[str]:
    folder = opened(run)
    asked = [(a, p) for a in folder.current() for p in a.schedule["cases"] if p["id"] == case_id]
    if not asked:
        known = {planned["id"] for each in folder.current() for planned in each.schedule["cases"]}
        raise UserError(f"{run} has no case {case_id}. {nearest(case_id, known)}")
    cases: dict[str | None, Case | None] = {}
    shown = None
    for assignment, planned in asked:
        record, solver = folder.record_of(planned), assignment.solver
        fingerprint = record.fingerprint if record else None
        if fingerprint not in cases:
            cases[fingerprint] = _rebuilt(assignment.schedule["task"], planned, fingerprint)
        [entry], case = from_folder(folder, [solver.name]).entries, cases[fingerprint]
        for result in (result for result in entry.results if result.case.id == case_id):
            passages = result.reply.trace.passages if result.reply.trace else None
            chat = prompts.messages(case, solver, passages) if case else []
            if chat != shown:
                yield from (f"=== {message['role']}\n{message['content']}\n" for message in chat)
                shown = chat
            judged = ", ".join(filter(None, (result.verdict.outcome, result.verdict.reason)))
            yield f"=== {solver.name}: {judged} (expected {result.case.expected.get('answer')})"
            yield f"{result.reply.traceback or result.reply.text}\n"


def _rebuilt(recipe: dict[str, Any], planned: Planned, fingerprint: str | None) -> Case | None:
    labels, case = planned["labels"], None
    with suppress(UserError):
        task = from_recipe({"spec": recipe["built_from"]} if "built_from" in recipe else recipe)
        plans = list(task.plans)
        if task.planner and "target_tokens" in labels:  # A search's cases are in no spec's list.
            cell = labels["target_tokens"], labels.get("target_depth"), planned["sample"]
            groups = range(len(task.planner.spec.groups))
            plans += (plan for number in groups for plan in task.planner.cell(number, *cell))
        case = next((plan.build() for plan in plans if plan.id == planned["id"]), None)
    if case and fingerprint in (None, case.fingerprint):
        return case
    log.warning("The task, its corpus or Needlework has changed, so the prompt cannot be shown.")
    return None
