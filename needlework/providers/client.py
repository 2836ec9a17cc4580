"""The one loop that sends a request: in its turn, through the meter, and again if that may help."""

import random
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, TypeAlias, TypeVar

from needlework.context import Call, Context, Failed, Receipt
from needlework.providers import transport
from needlework.providers.arguments import merged
from needlework.providers.catalog import ModelInfo, check_price, warn_if_retired
from needlework.providers.endpoint import NO_KEY, Endpoint
from needlework.providers.failures import Failure, Sent
from needlework.providers.pricing import Pricing, Spend, Usage
from needlework.providers.rate_limit import RateLimiter
from needlework.providers.transport import Response
from needlework.records import INTERRUPTED, Reply
from needlework.settings import RetrieverSettings, SolverSettings

_T = TypeVar("_T")
Post: TypeAlias = Callable[[dict[str, Any], Sent], Response]  # takes litellm's arguments
# Makes one try. Its `send` calls the `Post`, and reads the response or raises `Failure`.
NextTry: TypeAlias = Callable[[Post], Call[_T]]

STOPPED = Reply(failure="skipped", reason="the model was stopped after an error")
# A timeout takes minutes and may be billed, so it gets one more try only.
_TRIES = {"transient": 5, "unreachable": 5, "timeout": 2, "context_full": 2, "unsent": 2}
_LONGEST_BACKOFF = 20  # seconds
_NO_KEY_WAS_SENT = "no key goes to --api-base unless --api-key-env or api_key_env names one"


class Client:
    """For one model, and one of litellm's functions: `completion`, `embedding` or `rerank`."""

    def __init__(
        self,
        function: str,
        model: ModelInfo,
        settings: SolverSettings | RetrieverSettings,
        params: Mapping[str, Any],
        timeout: float | None = None,
    ) -> None:
        warn_if_retired(model)
        self._function, self.model, self._timeout = function, model, timeout
        self.endpoint = Endpoint(model, settings.api_base, settings.api_key_env, params)
        self.pricing = Pricing.of(model, self.endpoint.address, params)
        self.limiter = RateLimiter()
        self.stopped = False  # Once it is set, no more is sent.

    @cached_property
    def connection(self) -> dict[str, Any]:
        """Made late, since an estimate and replies that are in a cache need no key."""
        return self.endpoint.connection(self._function, self._timeout)

    def check_price(self, *, capped: bool) -> None:
        check_price(self.model, capped=capped, own_server=bool(self.endpoint.address))

    def spend(self, usage: Usage, requests: int = 1) -> Spend:
        return Spend(
            requests=requests,
            input_tokens=usage.read,
            output_tokens=usage.written,
            cost_usd=self.pricing.cost(usage),
            cached_tokens=usage.cached,
            unpriced_tokens=(usage.read + usage.written) * self.endpoint.bills_an_unknown_price,
        )

    def send(
        self,
        run: Context,
        tokens: Callable[[], int],
        next_try: NextTry[_T],
        adapt: Callable[[Failure], bool] = lambda failure: False,
    ) -> Receipt[_T]:
        """Raises `Failure` or `Failed`.

        `tokens` is the prompt's size as the provider is expected to count it, and `adapt` says
        whether the next try will differ.
        """
        limiter, came_at, n_failures = self.limiter, time.monotonic(), 0
        while True:
            attempt = limiter.admit(tokens(), came_at, run, lambda: self._check(run))
            try:
                # It is made only now, since much may have been learned while it waited.
                receipt, headers = self._pay(run, tokens(), next_try)
            except BaseException as error:
                if limiter.failed(attempt, error):
                    continue
                if not isinstance(error, Failure):
                    raise
                if adapt(error):
                    continue
                n_failures += 1
                if n_failures >= _TRIES.get(error.kind, 1):
                    raise
                backoff = random.uniform(0.1, min(2 ** (n_failures - 1), _LONGEST_BACKOFF))
                with run.status("waiting to try again after an error"):
                    run.stopping.wait(backoff + (error.wait or 0))
            else:
                limiter.answered(attempt, headers)
                return receipt

    def send_plain(
        self,
        run: Context,
        arguments: dict[str, Any],
        size: int,
        max_cost: float,
        read: Callable[[Response], Receipt[_T]],
    ) -> _T:
        """For a request that is the same on every try, as to an embedder or a reranker."""

        def next_try(post: Post) -> Call[_T]:
            return Call(lambda _: read(post(arguments, Sent(size))), lambda _: max_cost)

        return self.send(run, lambda: size, next_try).result

    def _check(self, run: Context) -> None:
        if self.stopped:
            raise Failed(STOPPED, stop=True)
        if run.stopping.is_set():
            raise Failed(INTERRUPTED)

    def _pay(
        self, run: Context, tokens: int, next_try: NextTry[_T]
    ) -> tuple[Receipt[_T], Mapping[str, str]]:
        """A failure passes through the meter as a result, so that it is charged what it cost."""
        headers: dict[str, str] = {}
        connection = self.connection

        def post(arguments: dict[str, Any], sent: Sent) -> Response:
            self._check(run)  # It may have waited long for room under the cap.
            response = transport.send(self._function, merged(connection, arguments), sent)
            headers.update(response.headers)
            return response

        def send(output_limit: int) -> Receipt[Any]:
            try:
                receipt = call.send(output_limit)
            except Failed as ended:
                return Receipt(ended, 0.0)
            except Failure as failure:
                if failure.kind == "filtered" and failure.cost_usd is None:
                    failure.cost_usd = self.pricing.cost(Usage(tokens))
                receipt = Receipt(failure, failure.cost_usd)
            if receipt.cost_usd is None and self.endpoint.bills_an_unknown_price:
                return replace(receipt, unpriced_tokens=receipt.unpriced_tokens or tokens)
            return replace(receipt, unpriced_tokens=0)

        call: Call[Any] = next_try(post)
        receipt = run.pay(replace(call, send=send))
        if isinstance(failure := receipt.result, Failure):
            failure.request_hash = receipt.request_hash
            if failure.kind == "unauthorized" and connection.get("api_key") == NO_KEY:
                failure.reason = f"{_NO_KEY_WAS_SENT}, and {failure.reason}"
        if isinstance(failure, Failure | Failed):
            raise failure
        return receipt, headers
