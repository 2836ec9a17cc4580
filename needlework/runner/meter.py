"""The one way in which money is spent: reserve, store the request, send, settle."""

import math
import secrets
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from needlework.context import Call, Failed, Receipt
from needlework.records import CAPPED, NO_CONSENT, CaseInfo, SolverInfo
from needlework.store.folder import RunFolder
from needlework.store.prompts import keep_prompt
from needlework.store.rows import Reservation

_T = TypeVar("_T")


@dataclass(frozen=True)
class Allowance:
    """What the user has agreed to.

    `cap_usd` is never passed, and counts earlier commands. The other two count this command alone,
    and stop it once they are reached, so that they never hold back a run that stays under them.
    """

    cap_usd: float = math.inf
    new_usd: float = math.inf
    unpriced_tokens: float = math.inf


class Account:
    """What one reply has been charged, over all its requests."""

    def __init__(self, folder: RunFolder, solver: SolverInfo, case: CaseInfo, repeat: int) -> None:
        self.folder, self.solver, self.case, self.repeat = folder, solver, case, repeat
        self.key = solver.key(case.fingerprint, repeat)
        self.charged_usd = 0.0
        self.ticket: str | None = None  # ties the reply's row to its reservations

    def reserve(self, usd: float) -> None:
        self.ticket = self.ticket or secrets.token_hex(8)
        self.folder.add_reservation(Reservation(self.ticket, self.key, self.charged_usd + usd))


class Meter:
    def __init__(self, allowance: Allowance, earlier_usd: float = 0.0) -> None:
        self.allowance = allowance
        self.new_usd = 0.0
        self.refused_for_consent = False
        self._earlier_usd = earlier_usd
        self._unpriced_tokens = 0
        self._reserved: list[float] = []
        self._changed = threading.Condition()
        self._writer = ThreadPoolExecutor(max_workers=1)

    @property
    def capped(self) -> bool:
        return self.allowance.cap_usd < math.inf

    @property
    def spent_usd(self) -> float:
        return self._earlier_usd + self.new_usd

    def pay(self, call: Call[_T], account: Account) -> Receipt[_T]:
        """The most that it may cost is on disk first, so that a kill leaves a true account."""
        output_limit, most, reserved = self._reserve(call)
        cost, unpriced_tokens = 0.0, 0
        try:
            if most:
                account.reserve(most)
            # It is compressed and written while the request is out.
            stored = call.request and self._writer.submit(
                keep_prompt, account.folder.path, call.request, account.case.question
            )
            cost = most
            receipt = call.send(output_limit)
            cost = most if receipt.cost_usd is None else receipt.cost_usd
            unpriced_tokens = receipt.unpriced_tokens
            if cost != most:  # The reply's row may be a long way off, behind other requests.
                account.reserve(cost)
            return replace(receipt, request_hash=stored.result()) if stored else receipt
        finally:
            account.charged_usd += cost
            with self._changed:
                self._reserved.remove(reserved)
                self.new_usd += cost
                self._unpriced_tokens += unpriced_tokens
                self._changed.notify_all()

    def _reserve(self, call: Call[Any]) -> tuple[int, float, float]:
        """The output limit, the most that the call can cost with it, and what is set aside.

        It goes beside others only if there is headroom for all of them to cost more than that.
        Otherwise it waits for them to settle. Only then is the output limit lowered to fit.
        """
        limit = call.output_limit

        def headroom() -> float:
            return call.headroom() if self.capped else 0.0

        with self._changed:
            self._changed.wait_for(
                lambda: not self._reserved or self._fits(call.max_cost(limit) + headroom())
            )
            allowed = self.allowance
            if self.new_usd >= allowed.new_usd or self._unpriced_tokens >= allowed.unpriced_tokens:
                self.refused_for_consent = True
                raise Failed(NO_CONSENT, stop=True)
            while not self._fits(most := call.max_cost(limit)):
                if limit <= call.least_output_limit:
                    raise Failed(CAPPED)
                limit = max(limit // 2, call.least_output_limit)
            self._reserved.append(most + headroom())
            return limit, most, self._reserved[-1]

    def _fits(self, cost: float) -> bool:
        total = self.spent_usd + math.fsum(self._reserved) + cost
        return not cost or total <= self.allowance.cap_usd
