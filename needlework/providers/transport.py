"""Sends one request through litellm, and gets back what the server really said."""

import json
import re
import socket
import threading
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any

from msgspec import Struct

from needlework.providers import quirks
from needlework.providers.catalog import library
from needlework.providers.failures import Failure, Refusal, Sent, classify
from needlework.providers.redaction import redacted

_LONGEST_BODY = 20_000  # characters of an error that are read
_LONGEST_PREPARATION = 60  # seconds
_KEEP_ALIVE = 30  # seconds of silence before each probe
_LATE = 1  # seconds, after which a gateway has been waiting for the model
_LITELLM_PREFIX = re.compile(r"^(?:(?:litellm\.)?\w+(?:Error|Exception)(?::| -) )+")
_setting_up = threading.Lock()


class Response(Struct, frozen=True):
    body: dict[str, Any]  # in OpenAI's form
    raw: dict[str, Any]  # as the server sent it, where litellm tells
    headers: Mapping[str, str]
    latency_s: float


class _KeepAlive:
    """A NAT forgets a connection that is silent while a model thinks.

    litellm has no setting for this, and the type of `client` that it takes differs by route. So
    `socket.create_connection`, which all its clients call, is wrapped while a call of ours is
    under way. Other threads' connections pass through unchanged.
    """

    def __init__(self) -> None:
        self._threads: set[int] = set()
        self._lock = threading.Lock()

    @contextmanager
    def on_this_thread(self) -> Iterator[None]:
        with self._lock:
            if not self._threads and socket.create_connection != self._connect:
                self._unwrapped, socket.create_connection = socket.create_connection, self._connect
            self._threads.add(threading.get_ident())
        try:
            yield
        finally:
            with self._lock:
                self._threads.remove(threading.get_ident())
                if not self._threads:
                    socket.create_connection = self._unwrapped

    def _connect(self, *arguments: Any, **keywords: Any) -> socket.socket:
        connection = self._unwrapped(*arguments, **keywords)
        if threading.get_ident() in self._threads:
            with suppress(OSError):  # A system may name an option that it does not have.
                connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
                for name in ("TCP_KEEPIDLE", "TCP_KEEPALIVE", "TCP_KEEPINTVL"):  # by system
                    if option := getattr(socket, name, None):
                        connection.setsockopt(socket.IPPROTO_TCP, option, _KEEP_ALIVE)
        return connection


_keep_alive = _KeepAlive()


class _Exchange(threading.Thread):
    """One call. The clients' timeout starts again with each byte, and ours covers the reply."""

    def __init__(self, function: str, arguments: dict[str, Any]) -> None:
        super().__init__(daemon=True)
        self._function, self._arguments = function, arguments
        self.outcome: Future[Any] = Future()
        self.prepared = threading.Event()
        self.sent_at: float | None = None
        self.raw: dict[str, Any] = {}

    def run(self) -> None:
        try:
            with _keep_alive.on_this_thread():
                result = getattr(library(), self._function)(**self._arguments)
            self.outcome.set_result(result)
        except Exception as error:  # litellm's have no common base of their own.
            self.outcome.set_exception(error)
        finally:
            self.prepared.set()


def send(function: str, arguments: dict[str, Any], sent: Sent) -> Response:
    """`function` is litellm's `completion`, `embedding` or `rerank`. Raises `Failure`."""
    with _setting_up:
        _watch_exchanges()
    if arguments["model"].startswith("ollama"):
        # Unless it is listed, litellm asks an Ollama server about the model, and not always ours.
        entry = {"litellm_provider": "ollama", "mode": "chat"}
        library().model_cost.setdefault(arguments["model"], entry)
    exchange, called_at = _Exchange(function, arguments), time.monotonic()
    exchange.start()
    # On its first call litellm imports a good deal more. That is none of the server's time.
    exchange.prepared.wait(_LONGEST_PREPARATION)
    try:
        error = exchange.outcome.exception(arguments["timeout"])
    except TimeoutError:
        raise _timeout() from None
    latency, raw = round(time.monotonic() - (exchange.sent_at or called_at), 4), exchange.raw
    if error is None:
        return _response(exchange.outcome.result(), raw, latency)
    if raw.get("choices") or "prompt_tokens" in str(raw.get("usage")):
        return Response(raw, raw, {}, latency)  # It was billed, in a form that litellm rejects.
    raise _failure(error, raw, arguments, sent, latency if exchange.sent_at else None)


@cache
def _watch_exchanges() -> None:
    """A call's own `logger_fn` is lost on the way to the Responses API, so this is for all."""
    litellm = library()
    from litellm.integrations.custom_logger import CustomLogger

    class Watcher(CustomLogger):  # type: ignore[misc]
        def log_pre_api_call(self, *_: Any, **__: Any) -> None:
            if isinstance(exchange := threading.current_thread(), _Exchange):
                exchange.sent_at = exchange.sent_at or time.monotonic()
                exchange.prepared.set()

        def log_post_api_call(self, kwargs: dict[str, Any], *_: Any, **__: Any) -> None:
            if isinstance(exchange := threading.current_thread(), _Exchange):
                exchange.raw = exchange.raw or _parsed(kwargs.get("original_response"))

    litellm.input_callback.append(Watcher())


def _response(result: Any, raw: dict[str, Any], latency: float) -> Response:
    given = result._hidden_params.get("additional_headers") or {}
    headers = {
        name.removeprefix("llm_provider-").lower(): str(value)
        for name, value in given.items()
        if name.startswith("llm_provider-")
    }
    return Response(result.model_dump(), raw, headers, latency)


def _failure(
    error: BaseException,
    raw: dict[str, Any],
    arguments: dict[str, Any],
    sent: Sent,
    latency: float | None,
) -> Failure:
    """`latency` is None if litellm never got as far as sending."""
    causes = list(_causes(error))
    names = {type(cause).__name__ for cause in causes}
    if names & {"ConnectError", "ConnectTimeout"}:
        reason = "cannot reach the server: check that it is up, and --api-base"
        return Failure("unreachable", reason)
    if names & {"ReadTimeout", "WriteTimeout"}:
        return _timeout()

    def refused(status: int, text: str, headers: Mapping[str, str]) -> Failure:
        if status in quirks.GATEWAY_TIMEOUTS and (latency or 0) >= _LATE:
            reason = f"status {status} after {latency:.0f} s: raise the gateway's own timeout"
            return Failure("timeout", reason, cost_usd=None)
        return classify(Refusal(status, redacted(text[:_LONGEST_BODY], arguments), headers), sent)

    for cause in reversed(causes):
        if type(cause).__name__.endswith("HTTPStatusError"):
            response = vars(cause)["response"]
            return refused(response.status_code, response.text, dict(response.headers))

    # The server sent no error status: litellm objected, the line dropped, or a 200 held an error.
    said = redacted(_LITELLM_PREFIX.sub("", str(error)).split("Traceback")[0], arguments).strip()
    if "UnsupportedParamsError" in names:
        return Failure("fatal", f"change --param ({said[:300]})")
    if latency is None:
        return Failure("unsent", f"litellm could not send the request: {said[:300]}")
    status = getattr(error, "status_code", None) or 500
    failure = refused(status, json.dumps(raw) if raw.get("error") else said, {})
    failure.cost_usd = None if failure.kind in ("transient", "timeout") else 0.0
    return failure


def _timeout() -> Failure:
    reason = "no reply in time: check the server, or raise --timeout"
    return Failure("timeout", reason, cost_usd=None)


def _parsed(logged: object) -> dict[str, Any]:
    try:
        body = json.loads(logged) if isinstance(logged, str) else logged
    except (ValueError, RecursionError):
        return {}
    return body if isinstance(body, dict) else {}


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    for _ in range(20):
        if error is None:
            return
        yield error
        error = error.__cause__ or error.__context__
