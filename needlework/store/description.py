"""`run.json`: the solvers of a run, and the cases that each was last asked."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NotRequired, TypedDict

from builder.case import Labels
from builder.errors import UserError
from needlework.records import SolverInfo
from needlework.store.rows import made

FORMAT = 1


class Planned(TypedDict):
    """The fingerprint is None while the case may yet be built, and empty if it never was."""

    id: str
    fingerprint: str | None
    sample: int
    labels: Labels


class SearchSettings(TypedDict):
    lengths: list[int]
    round_size: int
    grid_cost_usd: float | None


class Schedule(TypedDict):
    """What one command set out to ask. `task` is the recipe that makes its cases."""

    name: str
    pass_rate: float
    task: dict[str, Any]
    cases: list[Planned]
    search: NotRequired[SearchSettings]


@dataclass(frozen=True)
class Assignment:
    solver: SolverInfo
    schedule: Schedule


def read_description(path: Path) -> list[Assignment]:
    """Oldest first."""
    if not path.exists():
        return []
    try:
        described = json.loads(path.read_bytes())
        if described["format"] > FORMAT:
            raise UserError(f"{path} comes from a later Needlework. Upgrade to open it.")
        schedules = list(map(_checked, described["schedules"]))
        return [
            Assignment(made(SolverInfo, s), schedules[s["schedule"]]) for s in described["solvers"]
        ]
    except (ValueError, LookupError, TypeError):
        raise UserError(
            f"{path} is damaged or is not Needlework's. Restore it, or use another folder."
        ) from None


def write_description(path: Path, assignments: Sequence[Assignment]) -> None:
    schedules: list[Schedule] = []
    for each in assignments:
        if each.schedule not in schedules:
            schedules.append(each.schedule)
    solvers = [vars(a.solver) | {"schedule": schedules.index(a.schedule)} for a in assignments]
    described = {"format": FORMAT, "task": assignments[-1].schedule["task"], "solvers": solvers}
    temporary = path.with_name(f".{path.name}")
    with temporary.open("w", encoding="utf-8") as file:
        file.write(json.dumps(described | {"schedules": schedules}) + "\n")
        file.flush()
        os.fsync(file.fileno())
    temporary.replace(path)


def _checked(given: Any) -> Schedule:
    """Raises one of the usual errors if a field is missing or of the wrong kind."""
    cases = [
        Planned(
            id=str(c["id"]),
            fingerprint=c["fingerprint"],
            sample=int(c["sample"]),
            labels=c["labels"],
        )
        for c in given["cases"]
    ]
    schedule = Schedule(
        name=str(given["name"]),
        pass_rate=float(given["pass_rate"]),
        task=dict(given["task"]),
        cases=cases,
    )
    if search := given.get("search"):
        schedule["search"] = SearchSettings(
            lengths=list(map(int, search["lengths"])),
            round_size=int(search["round_size"]),
            grid_cost_usd=search["grid_cost_usd"],
        )
    return schedule
