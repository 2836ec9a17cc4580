"""Turns what earlier releases stored into today's records, as it is read.

No file is rewritten for this, so it cannot be left half done, and a read-only folder opens too. A
folder that one release began and another added to has rows of both, so each is told by itself.
"""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from builder.case import Expected, Labels, PlannedCase
from builder.recipe import Recipe, clusters, subjects
from judges import UNFINISHED
from needlework.providers import catalog
from needlework.providers.pricing import Pricing, Usage
from needlework.records import CaseInfo, SolverInfo
from needlework.store import description
from needlework.store.description import Schedule, SearchSettings, SolverRun, damaged, decoded
from needlework.store.rows import Row


class _Case(Struct):
    id: str
    fingerprint: str | None  # None while the case might yet be built, and empty if it never was
    sample: int
    labels: dict[str, Any]


class _Schedule(Struct):
    name: str
    pass_rate: float
    task: Recipe
    cases: list[_Case]
    search: SearchSettings | None = None


class _Solver(Struct):
    name: str
    kind: str
    setup: str
    schedule: int
    repeats: int = 1
    style: str = "plain"
    retriever: str | None = None
    top_k: int | None = None
    prefill: bool = False
    window: int | None = None
    price: list[float] | None = None


class _Description(Struct):
    solvers: list[_Solver]
    schedules: list[_Schedule]


def solver_runs(path: Path, fingerprints: Mapping[str, str]) -> list[SolverRun]:
    """From a `run.json`. `fingerprints` has, for each id, that of the latest case to be built."""
    try:
        if description.read_format(path) == 1:
            stored = _of_format_1(decoded(path, _Description), fingerprints)
        else:
            stored = description.read_description(path)
    except (IndexError, msgspec.DecodeError) as error:  # A solver's schedule, or a case's labels.
        raise damaged(path, error) from None
    schedules = {id(each.schedule): each.schedule for each in stored}
    described = {name: _with_subjects(schedule) for name, schedule in schedules.items()}
    return [SolverRun(each.solver, described[id(each.schedule)]) for each in stored]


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
    if schedule.subjects or not (spec := schedule.task.outline()):
        return schedule
    return replace(schedule, subjects=sorted(subjects(schedule.task)), description=spec.description)


def _of_format_1(old: _Description, fingerprints: Mapping[str, str]) -> list[SolverRun]:
    schedules = [_schedule(each, fingerprints) for each in old.schedules]
    return [SolverRun(_solver(each), schedules[each.schedule]) for each in old.solvers]


def untyped_case(row: dict[str, Any]) -> CaseInfo:
    """In format 1 its `expected` was a whole `answer.json`, filled freely by its author."""
    expected = Expected.from_json(row["expected"]).as_json()
    return msgspec.convert(row | {"expected": expected}, CaseInfo)


def _schedule(old: _Schedule, fingerprints: Mapping[str, str]) -> Schedule:
    twins = clusters(old.task)
    cases = []
    for each in old.cases:
        labels = Labels.from_json(each.labels, "all")
        origin = fingerprints.get(each.id, "") if each.fingerprint is None else each.fingerprint
        cluster = twins.get(each.id) or labels.draw or ""
        cases.append(PlannedCase(each.id, labels, cluster, origin, each.sample))
    return Schedule(old.name, old.pass_rate, old.task, cases, search=old.search)


def _solver(old: _Solver) -> SolverInfo:
    return SolverInfo(
        name=old.name,
        kind=old.kind,
        setup=old.setup,
        series=old.setup,
        repeats=old.repeats,
        control=old.kind == "baseline" or old.style != "plain",
        reads=old.style != "closed book",
        answers=old.kind != "retrieval",
        works_aloud=old.style == "quote first",
        prefill=old.prefill,
        retriever=old.retriever,
        top_k=old.top_k,
        window=old.window,
        price=old.price,
    )
