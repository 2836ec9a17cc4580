"""What a solver may ask of the run while it makes one reply. Above all, it pays through it."""

import threading
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

from builder.case import Message
from needlework.prompt import Prompt
from needlework.records import Reply

_T = TypeVar("_T")

TOKEN_MARGIN = 1.5  # a provider's count over ours, until a reply shows that it is more


class Failed(Exception):
    """Ends a question with this reply. With `stop`, the solver is asked nothing more."""

    def __init__(self, reply: Reply, *, stop: bool = False) -> None:
        super().__init__(reply.reason)
        self.reply, self.stop = reply, stop


@dataclass(frozen=True)
class Receipt(Generic[_T]):
    """What came of a call, and what it cost. An unknown cost is charged at the call's most."""

    result: _T
    cost_usd: float | None
    unpriced_tokens: int = 0  # sent to a hosted model whose price is unknown
    request_hash: str | None = None  # The meter sets it, and it names the stored request.


@dataclass(frozen=True)
class Call(Generic[_T]):
    """One request that may cost money. `send` and `max_cost` take the output limit."""

    send: Callable[[int], Receipt[_T]]
    max_cost: Callable[[int], float]
    request: Sequence[Message] = ()
    output_limit: int = 0
    least_output_limit: int = 0  # how far the limit may be lowered to fit under the cap
    # How much more than `max_cost` it could conceivably cost. Infinity makes it go alone.
    headroom: Callable[[], float] = lambda: 0.0


class Context(Protocol):
    stopping: threading.Event  # Once it is set, no more is to be sent.
    earlier: Sequence[Reply]  # the stored replies to this very case, if it is asked every time

    def pay(self, call: Call[_T]) -> Receipt[_T]:
        """Reserves the cost, stores the request, sends it and settles. Raises `Failed`."""

    def once(self, prompt: Prompt, ask: Callable[[], Reply]) -> Reply:
        """For a request on the way to the reply, such as a summary: the stored one, or a new."""

    def status(self, text: str) -> AbstractContextManager[None]:
        """Shows the user, for as long as it lasts, why nothing is being sent."""

    def cleanup(self, end: Callable[[], None]) -> AbstractContextManager[None]:
        """`end` is called if the run is interrupted while this lasts."""

    def on_main_thread(self, step: Callable[[], _T]) -> _T:
        """For code that is not safe in threads. Steps run one at a time, in the order asked."""


def timed(step: Callable[..., _T], *arguments: object) -> tuple[_T, float]:
    """Its result, and its latency in seconds."""
    started = time.monotonic()
    return step(*arguments), round(time.monotonic() - started, 4)
