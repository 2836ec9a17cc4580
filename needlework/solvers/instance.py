"""Calls a user's Python code on a thread of its own, so that a hang or a crash costs one reply."""

import queue
import sys
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from typing import Any

import msgspec

from builder.case import Message
from builder.support.user_code import awaited
from needlework.solvers.agent import AgentFailed, AgentPrompt, Answer

SECONDS_TO_CLOSE = 5
_GRACE = 0.1  # seconds between giving up on async code and cancelling it


class Instance:
    """A function for one call, or a memory for one conversation. Raises `AgentFailed`.

    All its steps run on one thread, since such things as SQLite's connections must. A step that
    overruns cannot be ended, only left.
    """

    def __init__(self, make: Callable[[], object], timeout: float) -> None:
        self._timeout = timeout
        self._steps: queue.SimpleQueue[Callable[[], None] | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._take_steps, daemon=True)
        self._thread.start()
        try:
            self._code = self._run("making the memory", make)
        except AgentFailed:
            self.close()
            raise

    def call(self, prompt: AgentPrompt) -> Answer:
        return _as_answer(self._run("the function", self._code, prompt), "the function")

    def tell(self, message: Message) -> Answer | None:
        returned = self._run("tell", lambda: self._code.tell(message))
        return _as_answer(returned, "tell") if isinstance(returned, Answer) else None

    def ask(self, question: str) -> Answer:
        asked = self._run("fork", self._code.fork) if hasattr(self._code, "fork") else self._code
        return _as_answer(self._run("ask", lambda: asked.ask(question)), "ask")

    def close(self, gently: bool = False) -> None:
        if gently and hasattr(self._code, "close"):
            self._timeout = SECONDS_TO_CLOSE
            with suppress(AgentFailed):  # Its answers are in, and stand.
                self._run("close", self._code.close)
        self._steps.put(None)

    def _take_steps(self) -> None:
        while step := self._steps.get():
            step()

    def _run(self, what: str, step: Callable[..., object], *arguments: object) -> Any:
        outcome: Future[object] = Future()

        def contained() -> None:
            try:
                outcome.set_result(awaited(step(*arguments), self._timeout + _GRACE))
            except BaseException as error:  # Even sys.exit() ends this one call alone.
                outcome.set_exception(error)

        self._steps.put(contained)
        if not wait([outcome], self._timeout).done:
            frame = sys._current_frames().get(self._thread.ident or 0)
            stack = "".join(traceback.format_stack(frame)) if frame else ""
            reason = f"{what} timed out after {self._timeout:g} s; raise --timeout to allow more"
            raise AgentFailed(reason, stack, timed_out=True)
        if error := outcome.exception():
            reason = f"{what} raised {type(error).__name__}: {error}"
            raise AgentFailed(reason, "".join(traceback.format_exception(error)))
        return outcome.result()


def _as_answer(returned: object, what: str) -> Answer:
    if isinstance(returned, str):
        return Answer(returned)
    if not isinstance(returned, Answer):
        reason = f"{what} must return a string or a needlework.Answer, not {returned!r:.80}"
        raise AgentFailed(reason)
    try:
        return msgspec.convert(msgspec.structs.asdict(returned), Answer, strict=False)
    except msgspec.ValidationError as error:
        raise AgentFailed(f"{what}'s Answer is not valid: {error}") from None
