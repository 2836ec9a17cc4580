"""Append-only JSON Lines files, and a reply as a row of one."""

import codecs
import json
from collections import deque
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any

from builder.errors import UserError, log
from judges import UNFINISHED, Verdict
from needlework.records import Reply, SolverInfo, Trace

_FAILURES = ("too_long", *UNFINISHED)
_MEASURES = [f.name for f in fields(Reply) if f.name not in ("text", "failure", "reason", "trace")]


def as_row(reply: Reply, verdict: Verdict, solver: SolverInfo) -> dict[str, Any]:
    row: dict[str, Any] = {
        "reply": reply.text,
        "outcome": verdict.outcome,
        "reason": verdict.reason,
    }
    row |= {name: getattr(reply, name) for name in _MEASURES}
    if reply.trace:
        answered = solver.kind != "retrieval" and not reply.failure
        row |= {"answer_correct": bool(verdict.score) if answered else None, **vars(reply.trace)}
    return row


def as_reply(row: dict[str, Any]) -> Reply:
    """A row's outcome is kept only where there is no reply to judge again."""
    failure = row["outcome"] if row["outcome"] in _FAILURES else None
    return Reply(
        text=str(row["reply"]),
        failure=failure,
        reason=row["reason"] if failure else "",
        trace=made(Trace, row) if "passages" in row else None,
        **{name: row[name] for name in _MEASURES if name in row},
    )


def made(kind: Any, row: dict[str, Any]) -> Any:
    """A record from those of a row's fields that it has."""
    return kind(**{each.name: row[each.name] for each in fields(kind) if each.name in row})


def read_rows(path: Path, keep: Callable[[dict[str, Any]], None]) -> None:
    if not path.exists():
        return
    with path.open("rb") as file:
        if file.peek().startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            raise UserError(f"{path} has been saved as UTF-16. Save it as UTF-8.")
        for number, line in enumerate(file, 1):
            try:
                if line.strip():
                    keep(json.loads(line))
            except (ValueError, KeyError, TypeError, AttributeError):
                log.warning(f"{path}, line {number} is torn or damaged, so it is passed over.")


def mend_last_row(path: Path) -> None:
    """Ends a last row that lacks only its line break, and takes off one that is torn."""
    if not path.exists():
        return
    with path.open("r+b") as file:
        last = b"".join(deque(file, maxlen=1))
        if not last or last.endswith(b"\n"):
            return
        try:
            json.loads(last)
            file.write(b"\n")
        except ValueError:
            file.truncate(file.tell() - len(last))
