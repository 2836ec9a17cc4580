"""What `show` prints: a case's prompts, made again from the run's recipe, and its replies."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from builder.case import Case
from builder.errors import UserError, log, nearest
from builder.task import from_recipe
from needlework import store
from needlework.report.results import from_folder
from needlework.runner import prompts


def transcript(run: Path, case_id: str) -> Iterator[str]:
    folder = store.opened(run)
    planned = {entry["id"]: (entry, record) for entry, record in folder.planned()}
    if case_id not in planned:
        raise UserError(f"{run} has no case {case_id}. {nearest(case_id, planned)}")
    entry, record = planned[case_id]
    case = _rebuilt(folder.description["task"], entry)
    if case and record and case.fingerprint != record.fingerprint:
        case = None
    if case is None:
        log.warning(
            "The task, its corpus or Needlework has changed, so the prompt cannot be shown."
        )
    shown = None
    for each in from_folder(folder).entries:
        for result in (result for result in each.results if result.case.id == case_id):
            passages = result.reply.trace.passages if result.reply.trace else None
            chat = prompts.messages(case, each.solver, passages) if case else []
            if chat != shown:
                yield from (f"=== {message['role']}\n{message['content']}\n" for message in chat)
                shown = chat
            verdict = result.verdict
            yield f"=== {each.solver.name}: {verdict.outcome}, {verdict.reason}".rstrip(", ")
            yield f"{result.reply.traceback or result.reply.text}\n"
    if record:
        yield f"=== expected\n{record.expected.get('answer')}"


def _rebuilt(recipe: dict[str, Any], entry: dict[str, Any]) -> Case | None:
    labels = entry["labels"]
    try:
        task = from_recipe({"spec": recipe["built_from"]} if "built_from" in recipe else recipe)
        plans = list(task.plans)
        if task.planner and "target_tokens" in labels:  # A search's cases are in no spec's list.
            cell = labels["target_tokens"], labels.get("target_depth"), entry["sample"]
            groups = range(len(task.planner.spec.groups))
            plans += (plan for number in groups for plan in task.planner.cell(number, *cell))
        return next((plan.build() for plan in plans if plan.id == entry["id"]), None)
    except UserError:
        return None
