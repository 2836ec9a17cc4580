"""A run folder in memory, and the only way to add to one."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any

import filelock
from msgspec.structs import replace

from builder.case import PlannedCase
from builder.support.errors import UserError
from judges import Verdict
from needlework.records import CaseInfo, Reply, SolverInfo
from needlework.store import description, migrate
from needlework.store.description import SolverRun
from needlework.store.jsonlines import Appender, read_rows
from needlework.store.rows import Exported, PackedCase, Reservation, Row, SideRequest

DESCRIPTION = "run.json"
CASES = "cases.jsonl"
RESULTS = "results.jsonl"
SIDE_REQUESTS = "asides.jsonl"
CHARGES = "charges.jsonl"
PAGE = "report.html"
ROW_PROBLEMS = "row_problems.csv"
_UNANSWERED = "unanswered.jsonl"
_EXPORTED = "exported.jsonl"
_JUDGING = "judge"
_LOCK = ".lock"


class RunFolder:
    """Rows are only ever added. The last one with a key is the one that counts."""

    def __init__(self, path: Path) -> None:
        described = path / DESCRIPTION  # It comes first, so that a later format is refused unread.
        header = description.read_header(described) if described.exists() else None
        self.path = path
        self.hides_answers = False  # for a run of agents, which may search this folder
        self.cases: dict[str, CaseInfo] = {}  # by fingerprint
        self.latest_fingerprints: dict[str, str] = {}  # by id
        self.replies: dict[str, Row] = {}  # by key
        self._fingerprints: dict[tuple[str, str], str] = {}  # by origin and id
        self._superseded: defaultdict[str, list[Row]] = defaultdict(list)
        self._unsettled: defaultdict[str, float] = defaultdict(float)  # lost to a kill, by key
        self._appender = Appender(path)
        self._in_bulk = False

        for case in read_rows(path / CASES, CaseInfo, migrate.untyped_case):
            self._keep_case(migrate.case(case))
        packed = (each.case() for each in read_rows(path / _UNANSWERED, PackedCase))
        self._hidden = {c.fingerprint: c for c in packed if self.cases.get(c.fingerprint) != c}
        for case in self._hidden.values():
            self._keep_case(case)
        self._read_replies()
        self.side_requests = {
            row.key: row for row in read_rows(path / SIDE_REQUESTS, SideRequest) if not row.failure
        }
        self.solver_runs: list[SolverRun] = []  # oldest first
        if header:
            self.solver_runs = migrate.solver_runs(
                described, header.format, self.latest_fingerprints
            )

    @cached_property
    def judging(self) -> "RunFolder":
        """What judges were asked and said, in a run folder of its own."""
        return RunFolder(self.path / _JUDGING)

    @cached_property
    def exported(self) -> dict[str, Exported]:
        """By the keys of their replies."""
        return {row.custom_id: row for row in read_rows(self.path / _EXPORTED, Exported)}

    def pending_requests(self) -> list[Exported]:
        """Read from the file, since most of what was ever exported need not be held."""
        rows = filter(self.is_pending, read_rows(self.path / _EXPORTED, Exported))
        return list({row.custom_id: row for row in rows}.values())

    def is_pending(self, request: Exported) -> bool:
        return len(self.rows_of(request.custom_id)) <= request.n_replies

    def case_of(self, planned: PlannedCase) -> CaseInfo | None:
        """None if no command got as far as building it."""
        return self.cases.get(self._fingerprints.get((planned.origin, planned.id), ""))

    def rows_of(self, key: str) -> list[Row]:
        """Oldest first."""
        if key not in self.replies:
            return []
        return [*self._superseded.get(key, ()), self.replies[key]]

    def charged(self, key: str, solver: SolverInfo) -> float:
        """All that was spent on one reply. What was bought with no price counts at today's."""
        total = self._unsettled.get(key, 0.0)
        for row in self.rows_of(key):
            if row.cost_usd is None and solver.price and row.prompt_tokens:
                total += row.repriced(solver.price).cost_usd or 0.0
            total += row.charged_usd
        return total

    def describe(self, solver_runs: Sequence[SolverRun]) -> None:
        if list(solver_runs) != self.solver_runs:
            description.write_description(self.path / DESCRIPTION, solver_runs)
        self.solver_runs = list(solver_runs)  # even if equal, so that one copy of the cases is kept

    def add_case(self, case: CaseInfo) -> None:
        is_new = self.cases.get(case.fingerprint) != case
        if is_new and self.hides_answers:
            self._appender.append(_UNANSWERED, PackedCase.of(case))
            self._hidden[case.fingerprint] = case
        elif is_new:
            self._appender.append(CASES, case)
            self._hidden.pop(case.fingerprint, None)
        self._keep_case(case)

    def reveal_answers(self, solvers: Sequence[SolverInfo]) -> None:
        """Writes out in clear the hidden cases that none of these solvers has still to answer."""
        for fingerprint, case in list(self._hidden.items()):
            keys = (each.key(fingerprint, n) for each in solvers for n in range(each.repeats))
            replies = list(filter(None, map(self.replies.get, keys)))
            if replies and all(reply.settled for reply in replies):
                self._appender.append(CASES, case)
                del self._hidden[fingerprint]
        if not self._hidden and (self.path / _UNANSWERED).exists():
            self._appender.sync(CASES)
            (self.path / _UNANSWERED).unlink()

    def add_reservation(self, reservation: Reservation) -> None:
        self._appender.append(CHARGES, reservation)

    def add_exported(self, request: Exported) -> None:
        self._appender.append(_EXPORTED, request)
        self.exported[request.custom_id] = request

    def add_side_request(self, key: str, solver: SolverInfo, case: CaseInfo, reply: Reply) -> None:
        row = SideRequest(**_stamped(reply), case=case.id, solver=solver.name, key=key)
        self._appender.append(SIDE_REQUESTS, row, sync=True)
        if not row.failure:
            self.side_requests[key] = row

    def add_reply(
        self,
        case: CaseInfo,
        solver: SolverInfo,
        repeat: int,
        reply: Reply,
        verdict: Verdict,
        ticket: str | None = None,
    ) -> None:
        answered = (solver.retriever or solver.memory) and solver.answers and not reply.failure
        row = Row(
            **_stamped(replace(reply, reason=verdict.reason)),
            case=case.id,
            solver=solver.name,
            repeat=repeat,
            key=solver.key(case.fingerprint, repeat),
            ticket=ticket,
            outcome=verdict.outcome,
            answer_correct=bool(verdict.score) if answered else None,
        )
        if not row.adds_nothing_to(self.replies.get(row.key)):
            self._appender.append(RESULTS, row, sync=row.paid and not self._in_bulk)
            self._keep_reply(row)

    @contextmanager
    def in_bulk(self) -> Iterator[None]:
        """For replies that are safe elsewhere until all are added: the disk is waited for once."""
        self._in_bulk = True
        try:
            yield
        finally:
            self._in_bulk = False
        self._appender.sync(RESULTS)

    def close(self) -> None:
        self._appender.close()
        if "judging" in vars(self):
            self.judging.close()

    def _read_replies(self) -> None:
        open_tickets = {each.ticket: each for each in read_rows(self.path / CHARGES, Reservation)}
        for row in read_rows(self.path / RESULTS, Row):
            self._keep_reply(migrate.row(row))
            open_tickets.pop(row.ticket or "", None)
        for reservation in open_tickets.values():
            self._unsettled[reservation.key] += reservation.usd

    def _keep_case(self, case: CaseInfo) -> None:
        self.cases[case.fingerprint] = case
        self.latest_fingerprints[case.id] = case.fingerprint
        self._fingerprints[case.origin, case.id] = case.fingerprint

    def _keep_reply(self, row: Row) -> None:
        if row.key in self.replies:
            self._superseded[row.key].append(self.replies[row.key])
        self.replies[row.key] = row


def opened(path: Path) -> RunFolder:
    """A run folder to read, named by its path or by that of a file in it."""
    folder = RunFolder(path.parent if path.is_file() else path)
    if not folder.solver_runs:
        raise UserError(f"{path} is no run: it has no {DESCRIPTION}. Give a run's --out folder.")
    return folder


@contextmanager
def locked(path: Path) -> Iterator[RunFolder]:
    """A run folder to add to, which no other process may use meanwhile."""
    used = any((path / name).exists() for name in (CASES, RESULTS, PAGE))
    if used and not (path / DESCRIPTION).exists():
        raise UserError(f"{path} has results but no {DESCRIPTION}. Choose another --out.")
    new_folders = [each for each in (path, *path.parents) if not each.exists()]
    path.mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(path / _LOCK).acquire(timeout=0)
    except filelock.Timeout:
        raise UserError(f"Another run is using {path}. Wait, or choose another --out.") from None
    try:
        with lock, closing(RunFolder(path)) as folder:
            yield folder
    finally:
        if new_folders and not (path / DESCRIPTION).exists():  # A refused run leaves no trace.
            (path / _LOCK).unlink(missing_ok=True)
            with suppress(OSError):
                for each in new_folders:
                    each.rmdir()


def _stamped(reply: Reply) -> dict[str, Any]:
    fields = {name: getattr(reply, name) for name in Reply.__struct_fields__}
    return fields | {"time": datetime.now(UTC).isoformat(timespec="milliseconds")}
