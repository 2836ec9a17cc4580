"""The engine: has each solver open the documents that a policy picks, and stores the replies.

Documents are built on the calling thread, and each question has a thread of its own. With no event
loop here, it runs as well inside a notebook's.
"""

import itertools
import signal
import sys
import threading
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError, Future
from contextlib import AbstractContextManager, contextmanager, redirect_stdout, suppress
from contextvars import copy_context
from functools import partial
from queue import Empty, SimpleQueue
from typing import TypeAlias, TypeVar

from msgspec.structs import replace

from builder.case import Case
from builder.support.commands import Advance, progress
from builder.support.errors import log
from builder.support.hashes import digest
from needlework.context import Call, Failed, Receipt
from needlework.prompt import Prompt
from needlework.records import CaseInfo, Reply
from needlework.runner.meter import Account, Meter
from needlework.runner.queues import Documents, OpenDocument, Queue, next_queue
from needlework.runner.tracing import traced
from needlework.runner.work import Pending, Work
from needlework.solvers.base import Session, Solver
from needlework.store.folder import RunFolder
from needlework.store.jsonlines import CannotStore
from needlework.verdicts import verdict_on
from needlework.wording import dollars

_T = TypeVar("_T")
_WAIT_AFTER_INTERRUPT = 5  # seconds
_TICK = 0.015
_AHEAD = 32  # documents of each queue that are built while the engine waits

# From the solvers that are still busy to more documents for the others. Nothing ends the run.
Picker: TypeAlias = Callable[[Collection[Solver]], Work]
# Sees each reply once it is stored, and whether the provider could have had its document cached.
Watcher: TypeAlias = Callable[[Solver, Pending, Reply, bool], None]
_STOP_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


class Engine:
    """`folders` says where each solver's replies are stored."""

    def __init__(
        self,
        meter: Meter,
        folders: Mapping[Solver, RunFolder],
        concurrency: int | None = None,
        watch: Watcher | None = None,
    ) -> None:
        self.meter = meter
        self.stopping = threading.Event()
        self.thread = threading.current_thread()
        self.inbox: SimpleQueue[Callable[[], None]] = SimpleQueue()  # steps for that thread
        self.statuses: list[str] = []
        self.cleanups: list[Callable[[], None]] = []
        documents = {folder: Documents(folder) for folder in folders.values()}
        self._queues = {solver: Queue(solver, documents[folders[solver]]) for solver in folders}
        self._concurrency, self._watch = concurrency, watch
        self._errors: list[Exception] = []
        self._started_at = 0.0
        self._may_pick = True

    def run(self, pick: Picker, total: int | None) -> None:
        """An interrupt or an error stops it early, with every stored reply whole."""
        # Standard output is for results, whatever users' code prints.
        with redirect_stdout(sys.stderr), _signals_as_interrupts():
            try:
                with progress("Replies", total) as advance:
                    while self._step(pick, advance):
                        advance(0, self._status())
            except KeyboardInterrupt:
                self._wind_down(pick)
            finally:
                for cleanup in list(self.cleanups):
                    cleanup()
        if self._errors:
            raise self._errors[0]

    def _step(self, pick: Picker, advance: Advance) -> bool:
        """False once nothing is left to start or to wait for."""
        has_more = False
        with self._stopping_on_errors():
            self._refill(pick)
            has_more = not self.stopping.is_set() and (self._start(advance) or self._build_ahead())
        if not (has_more or self._in_flight):
            return False
        self._serve(0 if has_more else _TICK)
        return True

    def _serve(self, wait: float) -> None:
        """Takes every step in the inbox, after waiting up to so many seconds for the first."""
        with suppress(Empty):
            self.inbox.get(timeout=wait)()
            while True:
                self.inbox.get_nowait()()

    def _refill(self, pick: Picker) -> None:
        while self._may_pick and not self._errors:
            picked = pick([solver for solver, queue in self._queues.items() if queue.is_busy])
            self._may_pick = bool(picked)
            for solver, documents in picked.items():
                self._queues[solver].add(documents)

    def _start(self, advance: Advance) -> bool:
        queue = next_queue([*self._queues.values()], self._concurrency, capped=self.meter.capped)
        if queue is None:
            return False
        arguments = queue, *queue.start(), advance
        if queue.solver.traits.instant:
            self._answer(*arguments)
        else:
            answer = partial(copy_context().run, self._answer, *arguments)  # It has the tokenizer.
            threading.Thread(target=answer, daemon=True).start()
        self._started_at = time.monotonic()
        return True

    def _build_ahead(self) -> bool:
        if time.monotonic() - self._started_at < _TICK:
            return False  # Building would slow a request that is still on its way out.
        return any(
            queue.documents.build_ahead(itertools.islice(queue.unopened, _AHEAD))
            for queue in self._queues.values()
        )

    def _answer(
        self, queue: Queue, document: OpenDocument, case: Case, stored: CaseInfo, advance: Advance
    ) -> None:
        """One case, from its question to its stored reply."""
        solver, folder, repeat = queue.solver, queue.documents.folder, document.pending.repeat
        account = Account(folder, solver.info, stored, repeat)
        reply, stop, was_cached = None, False, document.is_cached

        def finished() -> None:
            if stop:
                queue.stop()
            queue.finish(document, answered=bool(reply and not reply.failure))
            self._may_pick = self._may_pick or not queue.is_busy
            advance(1, self._status())
            if reply and self._watch:
                self._watch(solver, document.pending, reply, was_cached)

        try:
            with self._stopping_on_errors():
                said, stop = self._ask(solver, document, case, _Context(self, account))
                said = traced(said, case, solver.info, folder.path)
                said = replace(said, charged_usd=account.charged_usd)
                verdict = verdict_on(said, stored.expected, solver.info, stored.question)
                folder.add_reply(stored, solver.info, repeat, said, verdict, account.ticket)
                reply = said
                if next(document.n_done) == len(document.pending.numbers):
                    document.closing.close()
        finally:
            self.inbox.put(finished)

    def _ask(
        self, solver: Solver, document: OpenDocument, case: Case, run: "_Context"
    ) -> tuple[Reply, bool]:
        """The reply, and whether the solver is to be stopped. The first question opens."""
        try:
            if document.session is None:
                document.closing.enter_context(run.cleanup(document.closing.close))
                opening = solver.open(document.material, run)
                document.session = document.closing.enter_context(opening)
            return document.session.ask(case.question.text, run), False
        except Failed as failure:
            reply, stop = failure.reply, failure.stop
        except CannotStore:
            raise
        except OSError as error:
            reply, stop = Reply(failure="error", reason=f"{type(error).__name__}: {error}"), False
        # What could not be opened fails all of its questions alike.
        document.session = document.session or Session(lambda question, run: reply)
        return reply, stop

    @contextmanager
    def _stopping_on_errors(self) -> Iterator[None]:
        try:
            yield
        except CancelledError:
            pass  # The run stopped before anything was sent.
        except Exception as error:
            self._errors.append(error)
            self.stopping.set()

    @property
    def _in_flight(self) -> bool:
        return any(queue.in_flight for queue in self._queues.values())

    def _status(self) -> str:
        spent = self.meter.spent_usd
        return "; ".join([*([f"{dollars(spent)} spent"] if spent else []), *self.statuses[:1]])

    def _wind_down(self, pick: Picker) -> None:
        self.stopping.set()
        log.warning("Interrupted. Replies in flight get a few seconds, and all of them are kept.")
        deadline = time.monotonic() + _WAIT_AFTER_INTERRUPT
        while self._in_flight and time.monotonic() < deadline:
            self._serve(_TICK)
        with self._stopping_on_errors():
            self._refill(pick)  # Cases that are picked and not asked show a search as unfinished.


class _Context:
    """The `Context` of one reply."""

    def __init__(self, engine: Engine, account: Account) -> None:
        self._engine, self._account = engine, account
        self.stopping = engine.stopping
        rows = account.folder.rows_of(account.key)
        self.earlier: Sequence[Reply] = [row for row in rows if row.settled]

    def pay(self, call: Call[_T]) -> Receipt[_T]:
        return self._engine.meter.pay(call, self._account)

    def once(self, prompt: Prompt, ask: Callable[[], Reply]) -> Reply:
        account = self._account
        key = account.solver.key(digest(prompt.messages), account.repeat)
        if stored := account.folder.side_requests.get(key):
            return stored
        reply = ask()
        if reply.prompt_hash:
            account.folder.add_side_request(key, account.solver, account.case, reply)
        return reply

    def status(self, text: str) -> AbstractContextManager[None]:
        return _listed(f"{self._account.solver.name}: {text}", self._engine.statuses)

    def cleanup(self, end: Callable[[], None]) -> AbstractContextManager[None]:
        return _listed(end, self._engine.cleanups)

    def on_main_thread(self, step: Callable[[], _T]) -> _T:
        """Waits for the step's result. Raises `CancelledError` if the run stops first."""
        if threading.current_thread() is self._engine.thread:
            return step()
        outcome: Future[_T] = Future()

        def take() -> None:
            try:
                if not self.stopping.is_set():
                    outcome.set_result(step())
            except Exception as error:
                outcome.set_exception(error)
            finally:
                outcome.cancel()  # This does nothing to one that has its result.

        self._engine.inbox.put(take)
        return outcome.result()


@contextmanager
def _signals_as_interrupts() -> Iterator[None]:
    """A scheduler's SIGTERM and a closed terminal's SIGHUP stop the run as gently as Ctrl-C."""
    signals = _STOP_SIGNALS if threading.current_thread() is threading.main_thread() else []
    # One that is ignored, as under nohup, or that the calling program handles, is left alone.
    ours = [number for number in signals if signal.getsignal(number) == signal.SIG_DFL]
    for number in ours:
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        for number in ours:
            signal.signal(number, signal.SIG_DFL)


@contextmanager
def _listed(item: _T, items: list[_T]) -> Iterator[None]:
    items.append(item)
    try:
        yield
    finally:
        items.remove(item)
