"""The runner: builds each case as it is needed, asks the solvers, and stores what comes back.

Cases are built and retrieved on the calling thread, and each model request has a thread of its own.
With no event loop here, it runs as well inside a notebook's.
"""

import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import replace

from builder.case import Case, digest
from builder.errors import log
from needlework.progress import progress
from needlework.records import CaseInfo, Reply
from needlework.runner import prompts
from needlework.runner.budget import Budget
from needlework.runner.model import Model
from needlework.runner.solvers import Solver
from needlework.runner.work import Job
from needlework.store.folder import RunFolder

# A model's first request goes alone for this long, so that a bad key fails once, not many times.
# Under a cap it goes alone to the end, to learn how the provider counts tokens.
_HEAD_START = 0.4
_WAIT_AFTER_INTERRUPT = 5


class Runner:
    def __init__(self, folder: RunFolder, budget: Budget, concurrency: int) -> None:
        self.interrupted = threading.Event()
        self._folder, self._budget = folder, budget
        self._slots = threading.Semaphore(concurrency)
        self._in_flight: list[threading.Thread] = []
        self._started: set[Model] = set()
        self._errors: list[BaseException] = []

    def send(self, jobs: Sequence[Job]) -> None:
        """Stops early, with every stored reply whole, on Ctrl-C or a full disk."""
        try:
            with progress("Replies", sum(len(job.asks) for job in jobs)) as advance:
                try:
                    for job in jobs:
                        if not self.interrupted.is_set():
                            self._do(job, advance)
                except Exception as error:
                    self._errors.append(error)
                    self.interrupted.set()
                for thread in self._in_flight:
                    thread.join()
        except KeyboardInterrupt:
            self._wind_down()
        for problem in self._errors[:1]:
            if not isinstance(problem, OSError):
                raise problem
            log.error(
                f"Cannot write to {self._folder.path}: {problem.strerror}. Mend that and run again."
            )

    def _do(self, job: Job, advance: Callable[[int], None]) -> None:
        asks = [(s, repeat) for s, repeat in job.asks if not (s.model and s.model.stopped)]
        advance(len(job.asks) - len(asks))
        if not asks:
            return
        case = job.plan.build()
        self._folder.add_case(info := CaseInfo.of(case))
        for solver, repeat in asks:

            def store(reply: Reply, solver: Solver = solver, repeat: int = repeat) -> None:
                self._folder.add_reply(info, solver.info, repeat, reply)
                advance(1)

            self._ask(case, solver, solver.info.key(case.fingerprint, repeat), store)

    def _ask(self, case: Case, solver: Solver, key: str, store: Callable[[Reply], None]) -> None:
        found = solver.pipeline.retrieve(case, solver.info) if solver.pipeline else Reply()
        passages = found.trace.passages if found.trace else None
        if solver.model and not found.failure:
            model, chat = solver.model, prompts.messages(case, solver.info, passages)
            size, prompt_hash = prompts.size(chat), digest([case.fingerprint, passages])
            # The user's retriever runs each time, but the same passages are not paid for twice.
            earlier = self._folder.paid_for.get((key, prompt_hash))

            def answer() -> None:
                reply = (
                    replace(earlier, charged_usd=0.0) if earlier else model.over_the_window(size)
                )
                reply = reply or model.ask(chat, size, self._budget, self.interrupted)
                charged = reply.charged_usd + found.charged_usd
                store(
                    replace(reply, prompt_hash=prompt_hash, charged_usd=charged, trace=found.trace)
                )

            self._in_a_thread(answer, model)
        elif solver.baseline and not found.failure:
            started = time.monotonic()
            text = solver.baseline(prompts.context(case, solver.info, passages), case.question)
            latency = round(time.monotonic() - started, 4)
            store(replace(found, text=text, cost_usd=0.0, latency_s=latency))
        else:
            store(found)

    def _in_a_thread(self, answer: Callable[[], None], model: Model) -> None:
        def guarded() -> None:
            try:
                answer()
            except Exception as error:
                self._errors.append(error)
                self.interrupted.set()
            finally:
                self._slots.release()

        self._slots.acquire()
        thread = threading.Thread(target=guarded, daemon=True)
        thread.start()
        self._in_flight = [*filter(threading.Thread.is_alive, self._in_flight), thread]
        if model not in self._started:
            self._started.add(model)
            thread.join(None if self._budget.capped else _HEAD_START)

    def _wind_down(self) -> None:
        self.interrupted.set()
        log.warning("Interrupted. Replies in flight get a few seconds; the same command resumes.")
        deadline = time.monotonic() + _WAIT_AFTER_INTERRUPT
        for thread in self._in_flight:
            thread.join(max(deadline - time.monotonic(), 0))
