"""`run.json`: the solvers of a run, and the cases that each was asked."""

import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import Struct
from msgspec.structs import asdict, replace

from builder.case import PlannedCase
from builder.recipe import Recipe, subjects
from builder.support.errors import UserError
from builder.support.textfiles import write_whole
from builder.task import Task
from needlework.records import SolverInfo

FORMAT = 2
_T = TypeVar("_T")


class SearchSettings(Struct, frozen=True):
    lengths: list[int]
    round_size: int
    grid_cost_usd: float | None


class ChoiceSettings(Struct, frozen=True):
    lengths: list[int | None]  # None alone, for a task that is no grid
    quotes_usd: list[float | None]  # what one request of each length was expected to cost
    margin: float | None = None  # in points; None is the default


class Schedule(Struct, frozen=True, omit_defaults=True):
    """What one command set out to ask."""

    name: str
    pass_rate: float
    task: Recipe
    cases: list[PlannedCase]
    source: str = ""  # the built-in task, spec or folder that was named
    search: SearchSettings | None = None  # for `limit`
    choosing: ChoiceSettings | None = None  # for `choose`
    subjects: list[str] = []  # a line on what each group tests; none for another author's task
    decide_by_skill: bool = False  # each category is a skill, which `choose` settles by itself

    @classmethod
    def of(cls, task: Task, cases: list[PlannedCase]) -> "Schedule":
        return cls(
            task.name,
            task.pass_rate,
            task.recipe,
            cases,
            task.source,
            subjects=sorted(subjects(task.recipe)),
            decide_by_skill=task.decide_by_skill,
        )

    @property
    def method(self) -> object:
        """How its cases were picked. Results of different methods never share a table."""
        return bool(self.search), self.choosing and self.choosing.lengths


class SolverRun(Struct, frozen=True):
    """One solver, and the cases that one command set it."""

    solver: SolverInfo
    schedule: Schedule

    def with_cases(self, more: Iterable[PlannedCase]) -> "SolverRun":
        cases = list({case.id: case for case in (*self.schedule.cases, *more)}.values())
        return SolverRun(self.solver, replace(self.schedule, cases=cases))


class Header(Struct):
    """What can be read of any format."""

    format: int
    source: Any = ""  # the task that the latest command named


class Description(Struct):
    format: int
    task: Recipe  # that of the latest command
    source: str
    solvers: list[dict[str, Any]]  # each a `SolverInfo`, with the number of its `schedule`
    schedules: list[Schedule]


def read_header(path: Path) -> Header:
    header = decoded(path, Header)
    if header.format > FORMAT:
        raise UserError(f"{path} comes from a later Needlework. Upgrade to open it.")
    return header


def latest_source(path: Path) -> str:
    """Empty unless the file is there and says."""
    return str(read_header(path).source) if path.is_file() else ""


def write_description(path: Path, solver_runs: Sequence[SolverRun]) -> None:
    schedules: list[Schedule] = []
    solvers = []
    for each in solver_runs:
        if each.schedule not in schedules:
            schedules.append(each.schedule)
        solvers.append(asdict(each.solver) | {"schedule": schedules.index(each.schedule)})
    latest = solver_runs[-1].schedule
    described = Description(FORMAT, latest.task, latest.source, solvers, schedules)
    try:
        text = msgspec.json.encode(described, enc_hook=str)
    except UnicodeEncodeError:  # A flag or a file's name has a byte that is not UTF-8.
        text = json.dumps(msgspec.to_builtins(described, enc_hook=str)).encode()
    write_whole(path, text + b"\n", sync=True)


def decoded(path: Path, kind: type[_T]) -> _T:
    with suppress(msgspec.DecodeError, UnicodeError):
        return msgspec.json.decode(path.read_bytes(), type=kind)
    try:  # Python's slower parser also takes such a byte's escape, and a byte order mark.
        return msgspec.convert(json.loads(path.read_bytes()), kind, str_keys=True)
    except (ValueError, RecursionError) as error:
        raise damaged(path, error) from None


def damaged(path: Path, cause: Exception) -> UserError:
    return UserError(
        f"{path} is damaged or is not Needlework's ({cause}). Restore it, or use another folder."
    )
