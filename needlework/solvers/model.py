"""A model behind litellm: one reply at a time, within its window and under the cap."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from msgspec.structs import replace

from builder.support.errors import log
from builder.support.hashes import digest
from needlework.context import Call, Context, Failed, Receipt
from needlework.prompt import Material, Prompt
from needlework.providers import caching, quirks, redaction
from needlework.providers.arguments import Arguments
from needlework.providers.catalog import look_up, suggestion
from needlework.providers.client import STOPPED, Client, Post
from needlework.providers.failures import Failure, Sent
from needlework.providers.pricing import Spend
from needlework.providers.reserver import Reserver
from needlework.providers.responses import read_response
from needlework.providers.window import TokenCounts, Window
from needlework.records import CAPPED, Reply, SolverInfo
from needlework.settings import SolverSettings, named_in_errors
from needlework.solvers.base import BatchRequest, Kind, Solver, Traits
from needlework.solvers.wrappers import ANY_PROMPT

_FAILURES_IN_A_ROW = 5
# These leave the model's other requests alone.
_ABOUT_ONE_REQUEST = (
    "rejected over_quota overflow too_long filtered limit_name context_full".split()
)


@dataclass
class _Question:
    """One prompt, over all its tries."""

    prompt: Prompt
    highest_limit: int
    sent_limit: int = 0  # the output limit of the last try
    refused_limit: int | None = None
    renamed: bool = False


class Model(Solver):
    def __init__(self, settings: SolverSettings) -> None:
        params = dict(settings.params)
        if settings.retrievers:
            params.pop("dimensions", None)  # It is for the embedder.
        source, base_model = str(settings.source), params.get("base_model")
        self._model = model = look_up(source, settings.price, settings.window, base_model)
        self._arguments, self._place = Arguments(model, params), settings.place
        self._client = client = Client("completion", model, settings, params, settings.timeout)
        self._window, self._counts = Window(model), TokenCounts(model)
        self._reserver = Reserver(client.pricing, self._arguments.thinking_budget)
        self._served = model.provider, model.bare_name, client.endpoint.address
        self._n_answers = self._failures_in_a_row = 0
        self._lock = threading.Lock()

        identity = client.endpoint.identity
        info = SolverInfo(
            name=settings.name,
            kind=KIND.name,
            setup=digest([identity, ANY_PROMPT.messages]),
            source=model.name,
            endpoint=client.endpoint.address,
            settings=redaction.without_secrets(identity[2]),
            repeats=settings.repeats,
            window=model.window,
            price=settings.price,
            longest_reply_usd=client.pricing.most(0, self._arguments.output_limit),
        )
        thinks = params.keys() & {"thinking", "reasoning_effort"}
        is_serial = model.provider.startswith(quirks.ONE_AT_A_TIME) and not settings.run_concurrency
        traits = Traits(
            concurrency=settings.concurrency or (1 if is_serial else None),
            takes_prefill=bool(model.entry.get("supports_assistant_prefill")) and not thinks,
        )
        super().__init__(info, traits)

    @property
    def caches(self) -> bool:
        return caching.caches(self._model)

    def prepare(self, stored: Sequence[Reply], *, capped: bool) -> None:
        self._client.check_price(capped=capped)
        with named_in_errors(self._place):
            connection = self._client.connection
        self._secrets = redaction.known_secrets(connection | self._arguments.params)
        self._counts.recall(stored)
        for reply in stored if capped else ():
            self._reserver.learn(reply, Sent(reply.sent_tokens or 0))

    def share_limits(self, other: "Model") -> None:
        """Solvers that differ only in settings have one quota and one window between them."""
        if self._served == other._served:
            self._client.limiter, self._counts = other._client.limiter, other._counts
            if self._model.window == other._model.window:
                self._window = other._window

    def estimate(self, material: Material, question: str, n: int, reply_tokens: int) -> Spend:
        prompt = material.prompt(question)
        if self._counts.held_back(prompt, self._model.window):
            return Spend(over_window=n, cost_usd=0.0 if self._model.priced else None)
        read = self._counts.expected(prompt)
        written = min(reply_tokens, self._arguments.limit_for(prompt))
        first = caching.expected_usage(prompt, self._model, read, written, first=True)
        later = caching.expected_usage(prompt, self._model, read, written, first=False)
        return self._client.spend(first) + self._client.spend(later) * (n - 1)

    def batch_request(self, material: Material, question: str) -> BatchRequest:
        prompt = material.prompt(question)
        limit = self._window.fitted(self._counts.expected(prompt), self._arguments.output_limit)
        return prompt, redaction.without_secrets(self._arguments.for_a_batch(prompt, limit))

    def _answer(self, prompt: Prompt, run: Context) -> Reply:
        """A failure is a reply too. Raises `Failed` if the run or the model is to stop."""
        if too_long := self._counts.held_back(prompt, self._model.window):
            return too_long
        question = _Question(prompt, self._arguments.limit_for(prompt))
        answers_before = self._n_answers
        try:
            tokens = partial(self._counts.expected, prompt)
            next_try, adapt = partial(self._call, question), partial(self._adapt, question)
            receipt = self._client.send(run, tokens, next_try, adapt)
            reply = replace(receipt.result, prompt_hash=receipt.request_hash)
        except Failure as failure:
            reply = self._failed(failure, answers_before)
            reply = replace(reply, prompt_hash=failure.request_hash)
        reply = replace(reply, sent_tokens=prompt.size)
        if self._client.stopped and reply.failure:
            raise Failed(reply, stop=True)
        return reply

    def _call(self, question: _Question, post: Post) -> Call[Reply]:
        prompt, reserver = question.prompt, self._reserver
        tokens = self._counts.expected(prompt)
        limit = self._window.fitted(tokens, question.highest_limit)

        def send(output_limit: int) -> Receipt[Reply]:
            question.sent_limit = output_limit
            given = self._arguments.for_litellm(prompt, output_limit)
            sent = Sent(prompt.size, output_limit, caching.has_only_our_mark(given))
            response = post(given, sent)
            reply = read_response(response.body, self._client.pricing, sent, response.raw)
            reply = self._counts.checked(prompt, reply)
            reserver.learn(reply, sent)
            used = (reply.prompt_tokens or tokens) + (reply.completion_tokens or 0)
            if reply.failure:
                raise Failure("transient", reply.reason, cost_usd=reply.cost_usd)
            with self._lock:
                self._n_answers, self._failures_in_a_row = self._n_answers + 1, 0
            self._window.after_reply(tokens, output_limit, question.refused_limit)
            contents = [message["content"] for message in prompt.messages]
            text = redaction.without_echoes(self._secrets, reply.text, contents)
            if reply.finish_reason == "length" and sent.output_limit < limit:
                reserver.stop_lowering(limit)
                return Receipt(replace(CAPPED, text=text), reply.cost_usd, used)
            reply = replace(reply, text=text, latency_s=response.latency_s)
            return Receipt(reply, reply.cost_usd, used)

        return Call(
            send,
            max_cost=lambda output_limit: reserver.max_cost(prompt, output_limit),
            request=prompt.messages,
            output_limit=limit,
            least_output_limit=reserver.least_limit,
            headroom=lambda: reserver.headroom(prompt, limit),
        )

    def _adapt(self, question: _Question, failure: Failure) -> bool:
        """It is tried again for as long as it is our output limit that the server objects to."""
        if failure.kind == "limit_name" and not question.renamed:
            question.renamed = True
            return self._arguments.rename_limit(failure.reason)
        if failure.kind not in ("overflow", "over_quota", "too_long"):
            return False
        sent = Sent(question.prompt.size, question.sent_limit)
        read = self._counts.expected(question.prompt)
        lower = self._window.after_refusal(failure, sent, read, again=bool(question.refused_limit))
        question.highest_limit, question.refused_limit = lower or 0, question.sent_limit
        return lower is not None

    def _failed(self, failure: Failure, answers_before: int) -> Reply:
        """Gives up on the model if that is called for. The first failure that does so is told."""
        name, reason, kind = self._model.name, failure.reason, failure.kind
        if kind in _ABOUT_ONE_REQUEST:
            return failure.as_reply()
        with self._lock:
            if self._client.stopped:
                return STOPPED
            if kind == "no_model":
                reason = f"{reason}. {suggestion(name)}".strip()
            self._failures_in_a_row += 1
            none_since = self._n_answers == answers_before
            is_down = kind in ("unreachable", "timeout", "unsent") and none_since
            hopeless = is_down or kind in ("fatal", "unauthorized", "no_model")
            if hopeless or self._failures_in_a_row >= _FAILURES_IN_A_ROW:
                self._client.stopped = True
                log.error(f"{name} is stopped: {reason}")
        return Reply(failure="error", reason=reason)


_FIELDS = "api_base api_key_env params price window concurrency timeout system template".split()
KIND = Kind("model", lambda settings: True, Model, frozenset(_FIELDS))
