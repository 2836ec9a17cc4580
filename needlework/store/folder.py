"""A run folder in memory, and the only way to add to one."""

import json
import os
import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from builder.errors import UserError
from needlework.records import CaseInfo, Reply, SolverInfo, verdict_on
from needlework.store import rows
from needlework.store.description import Assignment, Planned, read_description, write_description

DESCRIPTION, CASES, RESULTS, PAGE = "run.json", "cases.jsonl", "results.jsonl", "report.html"


class RunFolder:
    """Rows are only ever added. The last one with a key is the one that counts."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.assignments = read_description(path / DESCRIPTION)
        self.cases: dict[str, CaseInfo] = {}  # by fingerprint
        self.fingerprints: dict[str, str] = {}  # of each id, the latest
        self.replies: dict[str, Reply] = {}
        self.paid_for: dict[tuple[str, str | None], Reply] = {}  # by key and prompt
        self.charged: defaultdict[str, float] = defaultdict(float)  # over all of a key's rows
        self._files: dict[str, BinaryIO] = {}
        self._writing = threading.Lock()
        self._broken: OSError | None = None
        rows.read_rows(path / CASES, lambda row: self._keep_case(rows.made(CaseInfo, row)))
        rows.read_rows(path / RESULTS, lambda row: self._keep_reply(row["key"], rows.as_reply(row)))

    def current(self) -> list[Assignment]:
        """Each solver in its latest setup, if it was asked the same task as the last one was."""

        def kind(assignment: Assignment) -> object:
            schedule = assignment.schedule
            return schedule["name"], schedule["pass_rate"], "search" in schedule

        latest = {each.solver.name: each for each in self.assignments}
        return [each for each in latest.values() if kind(each) == kind(self.assignments[-1])]

    def record_of(self, planned: Planned) -> CaseInfo | None:
        """None if the run did not get as far as building the case."""
        fingerprint = planned["fingerprint"]
        return self.cases.get(
            self.fingerprints.get(planned["id"], "") if fingerprint is None else fingerprint
        )

    def assign(self, assignments: Sequence[Assignment]) -> None:
        """Other solvers keep their own cases, so a narrower command cannot change their score."""
        replaced = {(each.solver.name, each.solver.setup) for each in assignments}
        kept = [a for a in self.assignments if (a.solver.name, a.solver.setup) not in replaced]
        for planned in (planned for each in kept for planned in each.schedule["cases"]):
            record = self.record_of(planned)  # From now on its id may come to mean another case.
            planned["fingerprint"] = record.fingerprint if record else planned["fingerprint"] or ""
        self.assignments = [*kept, *assignments]
        write_description(self.path / DESCRIPTION, self.assignments)

    def add_case(self, case: CaseInfo) -> None:
        if self.cases.get(case.fingerprint) != case:
            self._append(CASES, vars(case), paid=False)
        self._keep_case(case)

    def add_reply(self, case: CaseInfo, solver: SolverInfo, repeat: int, reply: Reply) -> None:
        key = solver.key(case.fingerprint, repeat)
        if reply.charged_usd or self.replies.get(key) != reply:
            row = {"case": case.id, "solver": solver.name, "repeat": repeat, "key": key}
            row |= rows.as_row(reply, verdict_on(reply, case.expected, solver), solver)
            self._append(RESULTS, row, paid=solver.kind == "model" and not reply.failure)
            self._keep_reply(key, reply)

    def close(self) -> None:
        """A reply that comes after this is dropped: the folder may be another run's by then."""
        with self._writing:
            self._broken = self._broken or OSError("the run has ended")
            for file in self._files.values():
                with suppress(OSError):  # A full disk has been reported already.
                    file.close()

    def _keep_case(self, case: CaseInfo) -> None:
        self.cases[case.fingerprint], self.fingerprints[case.id] = case, case.fingerprint

    def _keep_reply(self, key: str, reply: Reply) -> None:
        self.charged[key] += reply.charged_usd
        self.replies[key] = reply
        if reply.settled:
            self.paid_for[key, reply.prompt_hash] = reply

    def _append(self, name: str, row: dict[str, Any], *, paid: bool) -> None:
        with self._writing:
            if self._broken:  # Another row would be glued to the torn one.
                raise self._broken
            try:
                if name not in self._files:
                    self._files[name] = (self.path / name).open("ab")
                self._files[name].write(json.dumps(row).encode() + b"\n")
                self._files[name].flush()
                if paid:
                    os.fsync(self._files[name].fileno())
            except OSError as error:
                self._broken = error
                raise


def opened(path: Path) -> RunFolder:
    """A run folder to read, named by its path or by that of a file in it."""
    folder = RunFolder(path.parent if path.is_file() else path)
    if not folder.assignments:
        raise UserError(f"{path} is no run: it has no {DESCRIPTION}. Give a run's --out folder.")
    return folder


@contextmanager
def locked(path: Path) -> Iterator[RunFolder]:
    """A run folder to add to, which no other process may use meanwhile."""
    import filelock

    used = any((path / name).exists() for name in (CASES, RESULTS, PAGE))
    if used and not (path / DESCRIPTION).exists():
        raise UserError(f"{path} has results but no {DESCRIPTION}. Choose another --out.")
    path.mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(path / ".lock").acquire(timeout=0)
    except filelock.Timeout:
        raise UserError(f"Another run is using {path}. Wait, or choose another --out.") from None
    with lock, closing(RunFolder(path)) as folder:
        for name in (CASES, RESULTS):
            rows.mend_last_row(path / name)
        yield folder
