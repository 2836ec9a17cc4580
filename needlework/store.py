"""The run folder. Its format is described in docs/run-formats.md."""

import codecs
import json
import os
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

from builder.errors import UserError, log
from judges import UNFINISHED
from needlework.records import CaseInfo, Reply, SolverInfo, Trace, verdict_on

FORMAT = 1
DESCRIPTION, CASES, RESULTS, PAGE = "run.json", "cases.jsonl", "results.jsonl", "report.html"
_FAILURES = ("too_long", *UNFINISHED)
_MEASURES = [f.name for f in fields(Reply) if f.name not in ("text", "failure", "reason", "trace")]


class RunFolder:
    """Rows are only ever added. The last one with a key is the one that counts."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.description = _read_description(path / DESCRIPTION)
        self.cases: dict[str, CaseInfo] = {}
        self.fingerprints: dict[str, str] = {}  # of each id, the latest
        self.replies: dict[str, Reply] = {}
        self.billed: defaultdict[str, float] = defaultdict(float)
        self._writing = threading.Lock()
        self._broken: OSError | None = None
        _read_rows(path / CASES, lambda row: self._keep_case(_made(CaseInfo, row)))
        _read_rows(path / RESULTS, lambda row: self._keep_reply(row["key"], _reply(row)))

    @property
    def solvers(self) -> list[SolverInfo]:
        return [_made(SolverInfo, solver) for solver in self.description.get("solvers", ())]

    def planned(self) -> Iterator[tuple[dict[str, Any], CaseInfo | None]]:
        """Each planned case's entry, and its record if the run got as far as building it."""
        for entry in self.description.get("cases", ()):
            fingerprint = entry["fingerprint"] or self.fingerprints.get(entry["id"], "")
            yield entry, self.cases.get(fingerprint)

    def describe(self, solvers: list[SolverInfo], **description: Any) -> None:
        """Replaces `run.json`. Solvers of earlier commands stay, unless one has taken the name."""
        named = {solver.name: asdict(solver) for solver in (*self.solvers, *solvers)}
        self.description = {"format": FORMAT, **description, "solvers": list(named.values())}
        temporary = self.path / f".{DESCRIPTION}"
        with temporary.open("w", encoding="utf-8") as file:
            file.write(json.dumps(self.description) + "\n")
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(self.path / DESCRIPTION)

    def add_case(self, case: CaseInfo) -> None:
        if self.cases.get(case.fingerprint) != case:
            self._append(CASES, vars(case), paid=False)
        self._keep_case(case)

    def add_reply(self, case: CaseInfo, solver: SolverInfo, repeat: int, reply: Reply) -> None:
        key = solver.key(case.fingerprint, repeat)
        if self.replies.get(key) == reply:
            return
        verdict = verdict_on(reply, case.expected, solver)
        row = {"case": case.id, "solver": solver.name, "repeat": repeat, "reply": reply.text}
        row |= {"outcome": verdict.outcome, "reason": verdict.reason, "key": key}
        row |= {name: getattr(reply, name) for name in _MEASURES}
        if reply.trace:
            answered = solver.kind != "retrieval" and not reply.failure
            row |= {
                "answer_correct": bool(verdict.score) if answered else None,
                **vars(reply.trace),
            }
        self._append(RESULTS, row, paid=solver.kind == "model" and not reply.failure)
        self._keep_reply(key, reply)

    def _keep_case(self, case: CaseInfo) -> None:
        self.cases[case.fingerprint], self.fingerprints[case.id] = case, case.fingerprint

    def _keep_reply(self, key: str, reply: Reply) -> None:
        earlier = self.replies.get(key)
        carried_over = earlier and not earlier.failure and earlier.prompt_hash == reply.prompt_hash
        self.billed[key] += 0 if carried_over else reply.cost_usd or 0
        self.billed[key] += (reply.trace and reply.trace.embedding_cost_usd) or 0
        self.replies[key] = reply

    def _append(self, name: str, row: dict[str, Any], *, paid: bool) -> None:
        with self._writing:
            if self._broken:  # Another row would be glued to the torn one.
                raise self._broken
            try:
                with (self.path / name).open("ab") as file:
                    file.write(json.dumps(row).encode() + b"\n")
                    if paid:
                        file.flush()
                        os.fsync(file.fileno())
            except OSError as error:
                self._broken = error
                raise


def opened(path: Path) -> RunFolder:
    """A run folder to read, named by its path or by that of a file in it."""
    folder = path.parent if path.is_file() else path
    if not (folder / DESCRIPTION).is_file():
        raise UserError(f"{path} is no run: it has no {DESCRIPTION}. Give a run's --out folder.")
    return RunFolder(folder)


@contextmanager
def locked(path: Path) -> Iterator[RunFolder]:
    """A run folder to add to, which no other process may use meanwhile."""
    import filelock

    if not (path / DESCRIPTION).exists() and any(
        (path / n).exists() for n in (CASES, RESULTS, PAGE)
    ):
        raise UserError(f"{path} has results but no {DESCRIPTION}. Choose another --out.")
    path.mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(path / ".lock").acquire(timeout=0)
    except filelock.Timeout:
        raise UserError(f"Another run is using {path}. Wait, or choose another --out.") from None
    with lock:
        folder = RunFolder(path)
        for name in (CASES, RESULTS):
            _mend_last_row(path / name)
        yield folder


def _read_description(path: Path) -> dict[str, Any]:
    if not path.exists():
        return {}
    try:
        description: dict[str, Any] = json.loads(path.read_bytes())
        if description["format"] > FORMAT:
            raise UserError(f"{path} comes from a later Needlework. Upgrade to open it.")
        whole = description.keys() >= {"task", "name", "pass_rate", "cases", "solvers"}
    except (ValueError, KeyError, TypeError):
        whole = False
    if not whole:
        raise UserError(
            f"{path} is damaged or is not Needlework's. Restore it, or use another folder."
        )
    return description


def _read_rows(path: Path, keep: Any) -> None:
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
                log.warning(
                    f"{path}, line {number} is torn or damaged; the next run makes it again."
                )


def _mend_last_row(path: Path) -> None:
    """Ends a last row that lacks only its line break, and takes off one that is torn."""
    if not path.exists():
        return
    with path.open("r+b") as file:
        last = b"\n"
        for last in file:  # noqa: B007
            pass
        if last.endswith(b"\n"):
            return
        try:
            json.loads(last)
            file.write(b"\n")
        except ValueError:
            file.truncate(file.tell() - len(last))


def _reply(row: dict[str, Any]) -> Reply:
    failure = row["outcome"] if row["outcome"] in _FAILURES else None
    return Reply(
        text=row["reply"] + "",
        failure=failure,
        reason=row["reason"] if failure else "",
        trace=_made(Trace, row) if "passages" in row else None,
        **{name: row.get(name) for name in _MEASURES},
    )


def _made(kind: Any, row: dict[str, Any]) -> Any:
    return kind(**{each.name: row[each.name] for each in fields(kind) if each.name in row})
