"""Anyone's replies: read, matched with their cases, and stored in a run folder as one more solver.

Whatever could give a wrong score is refused.
"""

import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from numbers import Real
from typing import Any, NamedTuple, TypeAlias

import msgspec
from msgspec.structs import replace

from builder.support.errors import UserError, log
from builder.support.hashes import digest
from builder.support.tables import Columns, read_table
from builder.support.textfiles import home_expanded
from builder.task import Task
from needlework.analysis.results import NOT_GIVEN
from needlework.interop.cases import Line
from needlework.providers import quirks
from needlework.providers.catalog import library
from needlework.records import CaseInfo, Reply, SolverInfo
from needlework.store.description import Schedule, SolverRun
from needlework.store.folder import RunFolder
from needlework.store.solver_runs import add_solver_runs
from needlework.verdicts import verdict_on

# A file; a mapping of ids to replies; or rows, each a mapping with `id` and `reply`.
Replies: TypeAlias = str | os.PathLike[str] | Mapping[str, Any] | Iterable[Mapping[str, Any]]
_COLUMNS = Columns(
    ("id", "reply"),
    ("cost_usd", "finish_reason", "prompt_tokens", "completion_tokens", "latency_s"),
)


class Given(NamedTuple):
    place: str  # for a message
    id: str
    reply: Reply | None  # None if the row has none


def read_replies(replies: Replies) -> list[Given]:
    given = [_given(place, cells) for place, cells in _rows(replies)]
    if not any(each.reply for each in given):
        source = replies if isinstance(replies, str | os.PathLike) else "The list"
        raise UserError(f"{source} holds no reply. Give a row for each case, with id and reply.")
    return given


def store(
    folder: RunFolder, task: Task, name: str, replies: Sequence[tuple[CaseInfo, Reply]]
) -> SolverRun:
    """Each set of replies is a series of its own, so an earlier set never fills this one's gaps."""
    setup = digest(["replies", name])
    contents = [[case.fingerprint, msgspec.to_builtins(reply)] for case, reply in replies]
    series = digest([setup, contents])
    solver = SolverInfo(name, "solver", setup, series=series)
    earlier = {each.solver.series for each in folder.solver_runs if each.solver.setup == setup}
    if earlier - {series}:
        log.warning(
            f"These replies take the place of the earlier ones of {name} in {folder.path}. To see "
            "both, give each its own --name."
        )
    solver_run = SolverRun(solver, Schedule.of(task, task.cases))
    add_solver_runs(folder, [solver_run])
    for case, reply in replies:
        folder.add_case(case)
        verdict = verdict_on(reply, case.expected, solver, case.question)
        folder.add_reply(case, solver, 0, reply, verdict)
    return solver_run


def with_finish_reason(reply: Reply, given: str) -> Reply:
    """Any provider's word for how a reply ended is taken as `run` would take it."""
    word = given.strip().lower().rpartition(".")[2]  # Python prints FinishReason.MAX_TOKENS.
    if word in (*quirks.BROKEN_OFF, *quirks.TOOL_CALL_ENDINGS):
        return replace(reply, failure="error", reason=f"the reply ended with no answer ({word})")
    if word in quirks.OUT_OF_TOKENS:
        word = "length"
    elif word not in ("stop", ""):  # litellm takes seconds to load.
        in_openais_words = library().litellm_core_utils.core_helpers.map_finish_reason
        word = next(filter("stop".__ne__, map(in_openais_words, (word, word.upper()))), word)
    return replace(reply, finish_reason=word or None)


def matched(
    lines: Iterable[Line], given: Sequence[Given], task: str
) -> list[tuple[CaseInfo, Reply]]:
    """Every case of the task, with its reply."""
    cases = {line.id: line.listed().case for line in lines}
    spellings = {each.casefold(): each for each in cases} | {each: each for each in cases}
    given = [
        each._replace(id=spellings.get(each.id) or spellings.get(each.id.casefold(), each.id))
        for each in given
    ]
    found: dict[str, Given] = {}
    for each in (each for each in given if each.reply):
        if (first := found.setdefault(each.id, each)).reply != each.reply:
            raise UserError(
                f"{each.place}: the case {each.id} has another reply at {first.place}. Keep one, "
                "or score each set of replies under a --name of its own."
            )
    if unknown := [each for each in given if each.id not in cases]:
        raise UserError(
            f"{unknown[0].place}: {task} has no case {unknown[0].id[:60]!r} with these options; "
            f"{len(unknown):,} of the {len(given):,} rows have such an id. Give `score` the very "
            "task and flags that `cases` had, or take those rows out."
        )
    if missing := [each for each in cases if each not in found]:
        log.warning(
            f"{len(missing):,} of the {len(cases):,} cases have no reply, such as {missing[0]}, "
            "so the run is not complete. Add their replies, or give `score` the very task and "
            "flags that `cases` had. An empty cell or a null is no reply."
        )
    replies = {case_id: each.reply for case_id, each in found.items() if each.reply}
    return [(case, replies.get(case_id, NOT_GIVEN)) for case_id, case in cases.items()]


def _rows(replies: Replies) -> Iterator[tuple[str, Mapping[str, Any]]]:
    """The place of each, and its cells."""
    if isinstance(replies, str | os.PathLike):
        path = home_expanded(os.fspath(replies))
        if not path.is_file():
            raise UserError(
                f"There is no file of replies {path}. Give JSON lines or CSV: id, reply."
            )
        for row in read_table(path, _COLUMNS, strict=True):
            if row.fault:
                raise UserError(f"{path}, line {row.line}: {row.fault}")
            yield f"{path}, line {row.line}", row.cells
        return
    if isinstance(replies, Mapping):
        replies = [{"id": case_id, "reply": reply} for case_id, reply in replies.items()]
    rows: Iterable[object] = replies if isinstance(replies, Iterable) else [replies]
    for number, fields in enumerate(rows, 1):
        if not isinstance(fields, Mapping):
            raise UserError(
                "Give the replies as a file, as a dict from ids to replies, or as a list of dicts "
                "with id and reply."
            )
        place = f"Reply {number}"
        yield place, _COLUMNS.cells(list(fields), list(fields.values()), place)


def _given(place: str, cells: Mapping[str, Any]) -> Given:
    for name in ("id", "reply"):
        if name not in cells:
            raise UserError(f"{place} has no field {name}. Give each row an id and a reply.")
    case_id, text = str(cells["id"] or "").strip(), cells["reply"]
    if not case_id:
        raise UserError(f"{place} has no id. Add the case's id, or take the row out.")
    if _is_missing(text):
        return Given(place, case_id, None)
    if isinstance(text, bool) or not isinstance(text, str | Real):
        raise UserError(f"{place}: the reply is not text. Give only what the solver said.")
    read, written = (_number(place, cells, name) for name in ("prompt_tokens", "completion_tokens"))
    cost, ending = _number(place, cells, "cost_usd"), cells.get("finish_reason")
    reply = Reply(
        str(text).encode(errors="replace").decode(),  # JSON can spell half of a character.
        latency_s=_number(place, cells, "latency_s"),
        prompt_tokens=None if read is None else round(read),
        completion_tokens=None if written is None else round(written),
        cost_usd=cost,
        list_cost_usd=cost,
        cost_is_stated=cost is not None,
    )
    ending = "" if _is_missing(ending) else str(ending)
    return Given(place, case_id, with_finish_reason(reply, ending))


def _is_missing(cell: object) -> bool:
    return cell is None or (isinstance(cell, float) and math.isnan(cell))  # as in a data frame


def _number(place: str, cells: Mapping[str, Any], column: str) -> float | None:
    cell: Any = cells.get(column)
    if _is_missing(cell) or cell == "":
        return None
    try:
        number = float(cell)
    except (ValueError, TypeError):
        number = math.nan
    is_a_count = column.endswith("_tokens")
    if not 0 <= number < math.inf or (is_a_count and not number.is_integer()):
        raise UserError(
            f"{place}: cannot read {str(cell)[:30]!r} as {column}. Write a plain number, such "
            f"as {1200 if is_a_count else 0.25}."
        )
    return number
