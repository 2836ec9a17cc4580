"""Embedding and reranking by a litellm provider."""

import math
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

from msgspec import Struct

from builder.support import tokens
from builder.support.errors import UserError, log
from needlework.context import TOKEN_MARGIN, Call, Context, Receipt
from needlework.providers import quirks
from needlework.providers.catalog import look_up
from needlework.providers.client import Client, Post
from needlework.providers.failures import Failure, Sent
from needlework.providers.pricing import Spend, Usage, count, read_usage, stated_cost
from needlework.settings import RetrieverSettings

_MAY_BE_TOO_MANY = ("rejected", "overflow", "too_long", "over_quota")
# Cohere bills a search for each 100 texts, and counts a text once for each 500 tokens.
_TEXTS_A_SEARCH, _TOKENS_A_TEXT = 100, 500


class HostedEncoder:
    def __init__(self, name: str, settings: RetrieverSettings) -> None:
        marks = quirks.QUERY_EMBEDDING.items()
        self.as_a_query = next((mark for family, mark in marks if re.match(family, name)), {})
        self._model = look_up(name, settings.prices.get(name), settings.windows.get(name))
        self._params = _only(settings.params, "api_key", "dimensions", "timeout")
        self.client = Client("embedding", self._model, settings, self._params | self.as_a_query)
        self.identity = self.client.endpoint.identity
        self.batch = 64  # until the server refuses so many

    def warn_if_clipped(self, chunk_size: int) -> None:
        # Other tokenizers cut English into up to a fifth more pieces than ours.
        if (reads := self._model.window) and 1.2 * chunk_size > reads:
            log.warning(
                f"The embedder reads {reads} of its own tokens and drops the rest, so chunks of "
                f"{chunk_size} may lose a needle. Lower --chunk-size."
            )

    def encode(self, texts: list[str], run: Context, *, query: bool) -> list[Any]:
        """Vectors for as many of the texts, from the first, as the server takes in one request."""

        def takes_fewer(failure: Failure) -> bool:
            n_sent = min(len(texts), self.batch)
            if failure.kind not in _MAY_BE_TOO_MANY or n_sent == 1:
                return False
            # Its words often name the most that it takes.
            named = [int(n) for n in re.findall(r"(?<= )\d{1,2}\b", failure.reason)]
            self.batch = max((n for n in named if 0 < n < n_sent), default=n_sent // 2)
            return True

        def next_try(post: Post) -> Call[list[Any]]:
            return self._call(texts[: self.batch], size(), query, post)

        def size() -> int:
            return sum(map(tokens.O200K.count, texts[: self.batch]))

        with _stopping_on_refusals(f"{self._model.name} cannot embed"):
            return self.client.send(run, size, next_try, takes_fewer).result

    def _call(self, texts: list[str], size: int, query: bool, post: Post) -> Call[list[Any]]:
        model, pricing = self._model, self.client.pricing
        arguments = self._params | {"model": model.name, "input": texts}
        if "dimensions" in arguments and model.provider == "openai":
            arguments["allowed_openai_params"] = ["dimensions"]  # or only OpenAI's own may have it
        if query:
            arguments |= self.as_a_query

        def send(_: int) -> Receipt[list[Any]]:
            response = post(arguments, Sent(size))
            usage, cost = read_usage(response.body), stated_cost(response.body, model)
            if usage and cost is None:
                cost = pricing.cost(usage, now=True)
            items = sorted(response.body.get("data") or [], key=lambda item: item["index"])
            if len(items) != len(texts):
                reason = f"it gave {len(items)} vectors for {len(texts)} texts"
                raise Failure("transient", reason, cost_usd=cost)
            return Receipt([item["embedding"] for item in items], cost)

        return Call(send, lambda _: pricing.most(round(size * TOKEN_MARGIN), 0))


class Ordering(Struct, frozen=True):
    """A reranker's reply."""

    order: list[int]  # the numbers of the candidates, best first
    latency_s: float
    tokens: int = 0  # as billed, like the next
    searches: int = 0


class HostedReranker:
    def __init__(self, name: str, settings: RetrieverSettings) -> None:
        try:
            self._model = look_up(name, settings.prices.get(name))
        except UserError:
            raise UserError(
                f"There is no reranker {name}. Give a litellm one such as cohere/rerank-v3.5, "
                "hosted_vllm/NAME for your own server, or local:NAME for a cross-encoder."
            ) from None
        if self._model.entry.get("mode", "rerank") != "rerank":
            raise UserError(f"{name} is no reranker. Give one such as cohere/rerank-v3.5.")
        self._params = _only(settings.params, "api_key", "timeout")
        self._client = Client("rerank", self._model, settings, self._params)
        self.identity = self._client.endpoint.identity

    def check(self, *, capped: bool) -> None:
        self._client.endpoint.connection("rerank")
        self._client.check_price(capped=capped)

    def estimate(self, query: str, candidates: list[str]) -> Spend:
        expected = _expected(query, candidates)
        return replace(self._client.spend(Usage(expected.tokens)), cost_usd=self.cost(expected))

    def ordered(self, query: str, candidates: list[str], run: Context) -> Ordering:
        size, next_try = _expected(query, candidates).tokens, partial(self._call, query, candidates)
        with _stopping_on_refusals(f"{self._model.name} cannot rerank"):
            return self._client.send(run, lambda: size, next_try).result

    def cost(self, ordering: Ordering) -> float | None:
        usd_a_search = self._model.entry.get("input_cost_per_query")
        if usd_a_search and self._model.price is None:
            return float(usd_a_search) * ordering.searches
        return self._client.pricing.cost(Usage(ordering.tokens))

    def _call(self, query: str, candidates: list[str], post: Post) -> Call[Ordering]:
        arguments = self._params | {"model": self._model.name, "query": query}
        arguments |= {"documents": candidates, "top_n": len(candidates), "return_documents": False}
        expected = _expected(query, candidates)

        def send(_: int) -> Receipt[Ordering]:
            response = post(arguments, Sent(expected.tokens))
            billed = (response.body.get("meta") or {}).get("billed_units") or {}
            results = response.body.get("results") or []
            ordering = Ordering(
                [each["index"] for each in sorted(results, key=lambda r: -r["relevance_score"])],
                response.latency_s,
                count(billed, "total_tokens") or count(billed, "input_tokens") or expected.tokens,
                count(billed, "search_units") or expected.searches,
            )
            if sorted(ordering.order) != list(range(len(candidates))):
                reason = f"it did not rank each of the {len(candidates)} passages once"
                raise Failure("fatal", reason, cost_usd=self.cost(ordering))
            return Receipt(ordering, self.cost(ordering))

        most = self.cost(_expected(query, candidates, TOKEN_MARGIN)) or 0.0
        return Call(send, lambda _: most)


def _expected(query: str, candidates: list[str], margin: float = 1) -> Ordering:
    """What will be billed. The query is read again with each candidate."""
    asked = tokens.O200K.count(query)
    sizes = [margin * (asked + tokens.O200K.count(text)) for text in candidates]
    n_texts = sum(math.ceil(size / _TOKENS_A_TEXT) for size in sizes)
    return Ordering([], 0.0, round(sum(sizes)), math.ceil(n_texts / _TEXTS_A_SEARCH))


def _only(params: Mapping[str, Any], *names: str) -> dict[str, Any]:
    """The user's other settings are for a chat model."""
    return {name: value for name, value in params.items() if name in names}


@contextmanager
def _stopping_on_refusals(what: str) -> Iterator[None]:
    """A passing failure costs one search. Any other would be met by every later one too."""
    try:
        yield
    except Failure as failure:
        if failure.kind == "transient":
            raise
        raise UserError(f"{what}: {failure}") from None
