"""Turns what earlier releases stored into today's records, as it is read.

No file is rewritten for this, so it cannot be left half done, and a read-only folder opens too. A
folder that one release began and another added to has rows of both, so each is told by itself.
"""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from builder.case import Expected, Labels, PlannedCase
from builder.recipe import clusters, subjects
from judges import UNFINISHED
from needlework.providers import catalog
from needlework.providers.pricing import Pricing, Usage
from needlework.records import CaseInfo, SolverInfo
from needlework.store.description import Description, Schedule, SolverRun, damaged, decoded
from needlework.store.rows import Row


def solver_runs(path: Path, version: int, fingerprints: Mapping[str, str]) -> list[SolverRun]:
    """From a `run.json`, oldest first. `fingerprints` has, by id, that of the latest case built."""
    try:
        if version == 1:
            old = decoded(path, dict[str, Any])
            solvers = list(map(_solver_of_format_1, old["solvers"]))
            schedules = [_schedule_of_format_1(each, fingerprints) for each in old["schedules"]]
        else:
            stored = decoded(path, Description)
            solvers, schedules = stored.solvers, stored.schedules
        schedules = list(map(_with_subjects, schedules))
        return [SolverRun(_solver(each), schedules[each["schedule"]]) for each in solvers]
    except (LookupError, TypeError, AttributeError, msgspec.DecodeError) as error:
        raise damaged(path, error) from None


def case(stored: CaseInfo) -> CaseInfo:
    """What a case of format 1 was made from is not known, so its fingerprint stands for that."""
    return stored if stored.origin else replace(stored, origin=stored.fingerprint)


def row(stored: Row) -> Row:
    """A row of format 1 has no time, no `failure`, and only the cost that was billed."""
    if stored.time:
        return stored
    if stored.outcome in ("too_long", *UNFINISHED):
        stored = replace(stored, failure=stored.outcome)
    is_from_a_batch = stored.latency_s is None
    if not (stored.cost_usd and (stored.cached_tokens or is_from_a_batch)):
        return replace(stored, list_cost_usd=stored.cost_usd)
    usage = Usage(stored.prompt_tokens or 0, stored.completion_tokens or 0)
    return replace(stored, list_cost_usd=_pricing(stored.solver).cost(usage))


@cache
def _pricing(name: str) -> Pricing:
    """Of the model in a name such as `bm25 + openai/small (quote first)`."""
    return Pricing(catalog.look_up(name.rpartition(" + ")[2].partition(" (")[0]))


def _with_subjects(schedule: Schedule) -> Schedule:
    """Before 0.2.0, only the recipe said what was tested."""
    if schedule.subjects:
        return schedule
    return replace(schedule, subjects=sorted(subjects(schedule.task)))


def untyped_case(row: dict[str, Any]) -> CaseInfo:
    """In format 1 its `expected` was a whole `answer.json`, filled freely by its author."""
    expected = Expected.from_json(row["expected"]).as_json()
    return msgspec.convert(row | {"expected": expected}, CaseInfo)


def _solver(stored: dict[str, Any]) -> SolverInfo:
    """One that was begun in format 1 has no settings, or null."""
    return msgspec.convert(stored | {"settings": stored.get("settings") or {}}, SolverInfo)


def _solver_of_format_1(old: dict[str, Any]) -> dict[str, Any]:
    style = old.get("style", "plain")
    return old | {
        "series": old["setup"],
        "control": old["kind"] == "baseline" or style != "plain",
        "reads": style != "closed book",
        "answers": old["kind"] != "retrieval",
        "works_aloud": style == "quote first",
    }


def _schedule_of_format_1(old: dict[str, Any], fingerprints: Mapping[str, str]) -> Schedule:
    schedule = msgspec.convert(old | {"cases": []}, Schedule)
    twins = clusters(schedule.task)
    for each in old["cases"]:
        name, labels = each["id"], Labels.from_json(each["labels"], "all")
        # Its fingerprint is null while it might yet be built, and empty if it never was.
        origin = fingerprints.get(name, "") if each["fingerprint"] is None else each["fingerprint"]
        cluster = twins.get(name) or labels.draw or ""
        schedule.cases.append(PlannedCase(name, labels, cluster, origin, each["sample"]))
    return schedule
