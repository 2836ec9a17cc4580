"""Which question starts next. Each solver has a queue of documents, so none waits for another."""

import itertools
import math
import time
from collections import Counter, deque
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from typing import TypeAlias

from builder.case import Case
from needlework.prompt import Material
from needlework.records import CaseInfo
from needlework.runner.work import Pending, build_into
from needlework.solvers.base import Session, Solver
from needlework.store.folder import RunFolder

DEFAULT_CONCURRENCY = 8
# A solver's first request goes alone for this long, so that a bad key fails once, not many times.
_HEAD_START = 0.4
# Past this, a solver that is far behind the others has its documents built again.
_MOST_CHARACTERS_KEPT = 16_000_000
_LONGEST_BUILT_AHEAD = 200_000  # tokens

_Case: TypeAlias = tuple[Case, CaseInfo]  # as it was built, and as the run folder has it


class OpenDocument:
    """A document whose questions one solver is answering.

    They go one at a time until one is answered, since only then does a provider's cache hold it.
    """

    def __init__(self, pending: Pending, material: Material, cases: Sequence[_Case]) -> None:
        self.pending, self.material = pending, material
        self.waiting = deque(cases[number] for number in pending.numbers)
        self.session: Session | None = None
        self.closing = ExitStack()
        self.in_flight = 0
        self.is_cached = False
        self.n_done = itertools.count(1)

    @property
    def is_serial(self) -> bool:
        return bool(self.session and not self.session.parallel)

    @property
    def is_ready(self) -> bool:
        has_room = not self.in_flight or (self.is_cached and not self.is_serial)
        return bool(self.waiting) and has_room


class Queue:
    """One solver's documents. Those that are open go first, while the provider's cache is warm."""

    def __init__(self, solver: Solver, documents: "Documents") -> None:
        self.solver, self.documents = solver, documents
        self.unopened: deque[Pending] = deque()
        self.open: list[OpenDocument] = []
        self.in_flight = self.n_started = 0
        self.stopped = False
        self._first_started_at = 0.0

    @property
    def is_busy(self) -> bool:
        return bool(self.unopened or self.open)

    @property
    def own_limit(self) -> int | None:
        return 1 if self.solver.traits.instant else self.solver.traits.concurrency

    def is_ready(self, limit: int, *, capped: bool) -> bool:
        first_is_out = self.n_started == self.in_flight == 1
        # Under a cap it goes alone to the end, to show what a reply really costs.
        if first_is_out and (capped or time.monotonic() - self._first_started_at < _HEAD_START):
            return False
        if self.in_flight >= limit:
            return False
        if any(document.is_ready for document in self.open):
            return True
        # Another document is opened only if those that are open cannot fill the limit.
        n_coming = sum(len(each.waiting) for each in self.open if not each.is_serial)
        return bool(self.unopened) and n_coming < limit

    def start(self) -> tuple[OpenDocument, Case, CaseInfo]:
        document = next((each for each in self.open if each.is_ready), None)
        if document is None:
            document = self.documents.open(self.unopened[0])
            self.open.append(document)
            self.unopened.popleft()
        self._first_started_at = self._first_started_at or time.monotonic()
        self.in_flight += 1
        self.n_started += 1
        document.in_flight += 1
        return document, *document.waiting.popleft()

    def finish(self, document: OpenDocument, *, answered: bool) -> None:
        self.in_flight -= 1
        document.in_flight -= 1
        document.is_cached = document.is_cached or answered
        self.open = [each for each in self.open if each.waiting or each.in_flight]

    def add(self, documents: Sequence[Pending]) -> None:
        if not self.stopped:
            self.unopened.extend(documents)
            self.documents.expect(documents)

    def stop(self) -> None:
        """Drops all that is not yet started."""
        self.stopped = True
        self.unopened.clear()
        for document in self.open:
            document.waiting.clear()


def next_queue(queues: Sequence[Queue], concurrency: int | None, *, capped: bool) -> Queue | None:
    """Of the queues that may start a question now, the one that is furthest behind.

    Those with no concurrency of their own have equal shares of the run's.
    """
    busy = [queue for queue in queues if queue.is_busy]
    sharing = [queue for queue in busy if queue.own_limit is None]
    total = concurrency or max(DEFAULT_CONCURRENCY, len(sharing))
    is_full = sum(queue.in_flight for queue in sharing) >= total
    share = 0 if is_full or not sharing else math.ceil(total / len(sharing))
    ready = [queue for queue in busy if queue.is_ready(queue.own_limit or share, capped=capped)]
    return min(ready, key=lambda queue: (queue.in_flight, queue.n_started), default=None)


class Documents:
    """Builds each document when it is first needed, and keeps it while other queues hold it."""

    def __init__(self, folder: RunFolder) -> None:
        self.folder = folder
        self._wanted: Counter[str] = Counter()
        self._kept: dict[str, tuple[Material, list[_Case]]] = {}
        self._characters = 0

    def expect(self, documents: Iterable[Pending]) -> None:
        self._wanted.update(map(_name, documents))

    def open(self, pending: Pending) -> OpenDocument:
        if (name := _name(pending)) not in self._kept:
            self._build(pending)
        document = OpenDocument(pending, *self._kept[name])
        self._wanted[name] -= 1
        if not self._wanted[name] or self._characters > _MOST_CHARACTERS_KEPT:
            self._characters -= len(document.material.document or "")
            del self._kept[name]
        return document

    def build_ahead(self, coming: Iterable[Pending]) -> bool:
        """Builds one that is soon needed, so that no request waits. False if none is left."""
        if self._characters > _MOST_CHARACTERS_KEPT // 2:
            return False
        for pending in coming:
            labels = pending.first.labels
            is_short = (labels.target_tokens or 0) <= _LONGEST_BUILT_AHEAD and not labels.collection
            if is_short and _name(pending) not in self._kept:
                self._build(pending)
                return True
        return False

    def _build(self, pending: Pending) -> None:
        document, stored = build_into(self.folder, pending.plan)
        cases = list(zip(document.cases, stored, strict=True))
        self._kept[_name(pending)] = Material.of(document), cases
        self._characters += len(document.text)


def _name(pending: Pending) -> str:
    return pending.plan.cases[0].id
