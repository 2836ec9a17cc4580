"""One model behind litellm: its requests, their cost, and when to give up on it."""

import re
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from builder.case import Message
from builder.errors import UserError, log
from needlework.options import Options
from needlework.records import Reply
from needlework.runner import endpoint
from needlework.runner.budget import TOKEN_MARGIN, Budget, Grant, OverBudget
from needlework.runner.catalog import library, look_up, suggestion
from needlework.runner.failures import Failure, classify, retrying
from needlework.runner.responses import read_response

CAPPED = Reply(failure="skipped", reason="it did not fit under --max-cost")
_OUTPUT_LIMIT = 16_384  # room to think
_LEAST_OUTPUT_LIMIT = 64
_TIMEOUT = 600
_FAILURES_IN_A_ROW = 5
_OURS_TO_SET = ("model", "messages", "stream", "n", "api_base", "num_retries", "max_retries")
_NO_ROOM_TO_WRITE = re.compile(r"max.(?:new.|completion.)?tokens|in the completion|output tokens")


@dataclass
class _Call:
    """One request, over all its attempts."""

    chat: Sequence[Message]
    size: int
    limit: int
    budget: Budget
    interrupted: threading.Event
    grants: list[Grant] = field(default_factory=list)


class Model:
    def __init__(self, name: str, options: Options) -> None:
        for param in options.params.keys() & set(_OURS_TO_SET):
            raise UserError(f"--param {param} is Needlework's to set. Leave it out.")
        self.listing = look_up(name, options.prices.get(name), options.windows.get(name))
        self.identity = endpoint.identity(self.listing, options.api_base, options.params)
        self.params = dict(options.params)
        asked = [self.params.pop(key, None) for key in ("max_tokens", "max_completion_tokens")]
        self._asked_limit = asked[0] or asked[1]
        if any(each is not None and (not isinstance(each, int) or each < 1) for each in asked):
            raise UserError("--param max_tokens must be a whole number above 0.")
        most = self.listing.entry.get("max_output_tokens") or _OUTPUT_LIMIT
        self.output_limit: int = self._asked_limit or min(most, _OUTPUT_LIMIT)
        self.stopped: str | None = None
        self._api_base = options.api_base
        self._connection: dict[str, Any] = {}
        self._margin = TOKEN_MARGIN
        self._least_under_the_cap = 4 * _LEAST_OUTPUT_LIMIT
        self._answers = self._failures_in_a_row = 0
        self._stopping = threading.Lock()

    @property
    def takes_prefill(self) -> bool:
        thinks = self.params.keys() & {"thinking", "reasoning_effort"}
        return bool(self.listing.entry.get("supports_assistant_prefill")) and not thinks

    def connect(self) -> None:
        self._connection = endpoint.connection(self.listing, self._api_base, self.params)

    def cost(self, read: int, written: int, cached: int = 0) -> float | None:
        return self.listing.cost(
            read, written, cached, str(self.params.get("service_tier", "")) or None
        )

    def over_the_window(self, size: int) -> Reply | None:
        if self.listing.window and size > self.listing.window:
            reason = f"{size:,} tokens are over the window of {self.listing.window:,}, so not sent"
            return Reply(failure="too_long", reason=reason)
        return None

    def output_limit_after(self, size: int) -> int:
        """For a request with no second try: some servers count output against the window."""
        if self._asked_limit or not self.listing.window or self.listing.entry:
            return self.output_limit
        return max(
            min(self.output_limit, self.listing.window - round(1.2 * size)), _LEAST_OUTPUT_LIMIT
        )

    def ask(
        self, chat: Sequence[Message], size: int, budget: Budget, interrupted: threading.Event
    ) -> Reply:
        call, answers_before = (
            _Call(chat, size, self.output_limit, budget, interrupted),
            self._answers,
        )
        while True:
            try:
                reply = retrying(interrupted)(self._attempt, call)
            except OverBudget:
                reply = CAPPED
            except Failure as failure:
                # Some servers count the output limit against the window: try with less.
                if self._crowded_out(failure) and call.limit > _LEAST_OUTPUT_LIMIT:
                    call.limit = max(call.limit // 4, _LEAST_OUTPUT_LIMIT)
                    continue
                reply = self._failed(failure, size, alone=self._answers == answers_before)
            return replace(reply, sent_tokens=size, charged_usd=sum(g.cost for g in call.grants))

    def _attempt(self, call: _Call) -> Reply:
        def most_at(written: int) -> float:
            return self.cost(round(call.size * self._margin), written) or 0.0

        with call.budget.grant(most_at, call.limit, self._least_under_the_cap) as grant:
            call.grants.append(grant)
            if self.stopped or call.interrupted.is_set():
                grant.cost = 0.0
                return Reply(failure="skipped", reason=self.stopped or "the run was interrupted")
            arguments = self._arguments(call.chat, call.size, grant.output_limit)
            started = time.monotonic()
            try:
                response = library().completion(**arguments)
            except Exception as error:  # litellm's have no common base of their own.
                failure = classify(error, arguments)
                grant.cost = (self.cost(call.size, 0) or 0.0) if failure.maybe_billed else 0.0
                raise failure from None
            reply = read_response(response.model_dump(), self.cost)
            grant.cost = grant.cost if reply.cost_usd is None else reply.cost_usd
            if reply.failure:
                raise Failure("passing", reply.reason)
            self._learn_from(reply, call.size)
            if reply.finish_reason == "length" and grant.output_limit < call.limit:
                self._least_under_the_cap = call.limit  # A lower limit only wastes money here.
                return replace(CAPPED, text=reply.text)
        return replace(reply, latency_s=round(time.monotonic() - started, 4))

    def _learn_from(self, reply: Reply, size: int) -> None:
        self._answers, self._failures_in_a_row = self._answers + 1, 0
        if size > 400:  # In a shorter prompt, the chat template weighs too much.
            self._margin = max(self._margin, 1.1 * (reply.prompt_tokens or 0) / size)
        self._least_under_the_cap = max(self._least_under_the_cap, reply.completion_tokens or 0)

    def _arguments(self, chat: Sequence[Message], size: int, limit: int) -> dict[str, Any]:
        messages: list[dict[str, Any]] = [dict(message) for message in chat]
        if messages[-1]["role"] == "assistant" and self.listing.provider in ("mistral", "deepseek"):
            messages[-1]["prefix"] = True
        arguments = {"model": self.listing.name, "messages": messages, "max_tokens": limit}
        if self.listing.provider.startswith("ollama"):
            # Ollama cuts what is over num_ctx in silence. Powers of two spare it most reloads.
            room = round(size * self._margin) + min(limit, 4_096)
            arguments["model"] = f"ollama_chat/{self.listing.bare_name}"
            arguments["num_ctx"] = 1 << room.bit_length()
        if self.listing.provider == "openrouter":
            arguments["transforms"] = []  # or it drops the middle of a long prompt
        return arguments | {"timeout": _TIMEOUT, "max_retries": 0} | self._connection | self.params

    def _crowded_out(self, failure: Failure) -> bool:
        by_our_limit = not self._asked_limit and _NO_ROOM_TO_WRITE.search(failure.reason)
        return failure.kind in ("too_long", "rejected") and bool(by_our_limit)

    def _failed(self, failure: Failure, size: int, *, alone: bool) -> Reply:
        """`alone` is whether no other request was answered while this one was tried."""
        if failure.kind == "too_long":
            return Reply(failure="too_long", reason=failure.reason)
        if failure.kind == "refused":
            return Reply(finish_reason="content_filter", cost_usd=self.cost(size, 0))
        if failure.kind == "rejected":  # It is about this request, so the model goes on.
            hint = f"if {size:,} tokens are over its window, say so with --window MODEL=N"
            return Reply(failure="error", reason=f"{failure.reason} ({hint})")
        reason = failure.reason
        if failure.kind == "fatal" and "no such model" in reason:
            reason = f"{reason}. {suggestion(self.listing.name)}".strip()
        with self._stopping:
            if self.stopped:
                return Reply(failure="skipped", reason=self.stopped)
            self._failures_in_a_row += 1
            dead = failure.kind in ("unreachable", "silent") and alone
            if dead or failure.kind == "fatal" or self._failures_in_a_row >= _FAILURES_IN_A_ROW:
                self.stopped = "the model was stopped after an error"
                log.error(f"{self.listing.name} is stopped: {reason}")
        return Reply(failure="error", reason=reason)
