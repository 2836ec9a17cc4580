"""The spend cap, held across every request in flight."""

import math
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

TOKEN_MARGIN = 1.5  # a provider's count over ours, until a reply shows that it is more


class OverBudget(Exception):
    pass


@dataclass
class Grant:
    """Leave to send one request. `cost` stays at the most that it can cost until that is known."""

    output_limit: int
    cost: float


class Budget:
    def __init__(self, cap: float | None) -> None:
        self.capped = cap is not None
        self._cap = math.inf if cap is None else cap
        self._spent = 0.0
        self._held: list[float] = []
        self._changed = threading.Condition()

    def charge(self, cost: float) -> None:
        with self._changed:
            self._spent += cost

    @contextmanager
    def grant(
        self, most_at: Callable[[int], float], output_limit: int, least: int
    ) -> Iterator[Grant]:
        """Holds the most that a request can cost, given its output limit, while it is in flight.

        Waits for other requests to settle first. Only then is the output limit lowered to fit, as
        far as `least`.
        """
        most = most_at(output_limit) if self.capped else 0.0
        with self._changed:
            self._changed.wait_for(lambda: self._fits(most) or not self._held)
            while not self._fits(most):
                if output_limit <= least:
                    raise OverBudget
                output_limit = max(output_limit // 2, least)
                most = most_at(output_limit)
            self._held.append(most)
        grant = Grant(output_limit, most)
        try:
            yield grant
        finally:
            with self._changed:
                self._held.remove(most)
                self._spent += grant.cost
                self._changed.notify_all()

    def _fits(self, cost: float) -> bool:
        return not cost or self._spent + math.fsum(self._held) + cost <= self._cap
