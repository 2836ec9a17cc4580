"""Reranking: a cross-encoder on this machine, or a hosted one, reorders a retriever's best."""

import dataclasses
import importlib.util
import math
from abc import ABC, abstractmethod
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from builder.case import Message
from builder.support import tokens
from builder.support.errors import UserError, log
from builder.support.hashes import digest
from builder.support.textfiles import home_expanded
from needlework.context import TOKEN_MARGIN, Call, Context, Receipt, timed
from needlework.providers.catalog import look_up
from needlework.providers.client import Client
from needlework.providers.failures import Failure
from needlework.providers.pricing import Spend, Usage, count
from needlework.providers.transport import Response
from needlework.records import Reranking, Retrieved
from needlework.retrievers.cache import ORDERINGS, DiskCache
from needlework.settings import RetrieverSettings

_LOCAL = "local:"
_HOSTED_PARAMS = ("api_key", "timeout")  # The user's others are for a chat model.
# Cohere bills a search for each 100 texts, and counts a text once for each 500 tokens.
_TEXTS_A_SEARCH, _TOKENS_A_TEXT = 100, 500


class Ordering(msgspec.Struct, frozen=True):
    """A reranker's reply."""

    order: list[int]  # the numbers of the candidates, best first
    latency_s: float
    tokens: int = 0  # as billed, like the next
    searches: int = 0


class Reranker(ABC):
    """Its orderings are cached by its `identity`, so that the same candidates are paid for once."""

    may_cost = False

    def __init__(self, name: str, identity: list[Any], *, fresh: bool) -> None:
        self.name, self.identity = name, identity
        self._on_disk = DiskCache(ORDERINGS, identity, fresh=fresh)

    def reranked(self, found: Retrieved, query: str, run: Context) -> Retrieved:
        request_hash = None
        if self.may_cost:  # Each run stores its request, even if it is cached.
            request = [Message(role="candidate", content=text) for text in found.passages]
            request.insert(0, Message(role="query", content=query))
            stored = run.pay(Call(lambda _: Receipt(None, 0.0), lambda _: 0.0, request))
            request_hash = stored.request_hash
        key = digest([self.identity, query, found.passages])
        if cached := self._on_disk.get([key]):
            ordering = msgspec.json.decode(cached[key], type=Ordering)
        else:
            ordering = self._ordered(query, found.passages, run)
            self._on_disk.put({key: msgspec.json.encode(ordering)})
        order = [*ordering.order, *range(len(found.passages), len(found.ranked))]
        return replace(
            found,
            ranked=[found.ranked[n] for n in order],
            sources=found.sources and [found.sources[n] for n in order],
            latency_s=round(found.latency_s + ordering.latency_s, 4),
            reranking=Reranking(ordering.order, self._cost(ordering), request_hash),
        )

    @abstractmethod
    def check(self, *, capped: bool) -> None:
        """Raises `UserError` if the run cannot go well."""

    @abstractmethod
    def _ordered(self, query: str, candidates: list[str], run: Context) -> Ordering: ...

    def _cost(self, ordering: Ordering) -> float | None:
        return 0.0


class LocalReranker(Reranker):
    """A cross-encoder through sentence-transformers, by its name on the hub or from a folder."""

    def __init__(self, name: str, source: str | Path, *, fresh: bool) -> None:
        identity: list[Any] = [source]
        if isinstance(source, Path):
            if not (source / "config.json").is_file():
                raise UserError(f"{source} has no config.json. Give a cross-encoder's folder.")
            changed = max(file.stat().st_mtime_ns for file in source.iterdir() if file.is_file())
            identity = [str(source.resolve()), changed]
        super().__init__(name, identity, fresh=fresh)
        self._source, self._warned = str(source), False

    def check(self, *, capped: bool) -> None:
        if not importlib.util.find_spec("sentence_transformers"):
            raise UserError("A local reranker needs a package: pip install sentence-transformers")

    def _ordered(self, query: str, candidates: list[str], run: Context) -> Ordering:
        model = self._model
        ranked, latency = timed(
            lambda: model.rank(query, candidates, batch_size=8, show_progress_bar=False)
        )
        longest = model.tokenizer(query, max(candidates, key=len), verbose=False)["input_ids"]
        if len(longest) > model.tokenizer.model_max_length and not self._warned:
            self._warned = True
            log.warning("Some passages are longer than the reranker reads. Lower --chunk-size.")
        return Ordering([int(each["corpus_id"]) for each in ranked], latency)

    @cached_property
    def _model(self) -> Any:
        from sentence_transformers import CrossEncoder

        try:
            return CrossEncoder(self._source)
        except Exception as error:  # The hub, the tokenizer and torch each raise their own.
            cause = str(error).partition("\n")[0][:200]
            raise UserError(
                f"Cannot load the reranker {self._source} ({cause}). "
                "Check its name and the connection, or give a whole copy with --rerank FOLDER."
            ) from None


class HostedReranker(Reranker):
    may_cost = True

    def __init__(self, name: str, settings: RetrieverSettings) -> None:
        try:
            model = look_up(name, settings.prices.get(name))
        except UserError:
            raise UserError(
                f"There is no reranker {name}. Give a litellm one such as cohere/rerank-v3.5, "
                "hosted_vllm/NAME for your own server, or local:NAME for a cross-encoder."
            ) from None
        if model.entry.get("mode", "rerank") != "rerank":
            raise UserError(f"{name} is no reranker. Give one such as cohere/rerank-v3.5.")
        params = {k: value for k, value in settings.params.items() if k in _HOSTED_PARAMS}
        self._client = Client("rerank", model, settings, params)
        self._arguments = params | {"model": name, "return_documents": False}
        super().__init__(name, self._client.endpoint.identity, fresh=settings.fresh)

    def check(self, *, capped: bool) -> None:
        self._client.endpoint.connection("rerank")
        self._client.check_price(capped=capped)

    def estimate(self, query: str, candidates: list[str]) -> Spend:
        expected = _expected(query, candidates)
        spend = self._client.spend(Usage(expected.tokens))
        return dataclasses.replace(spend, cost_usd=self._cost(expected))

    def _ordered(self, query: str, candidates: list[str], run: Context) -> Ordering:
        request = self._arguments | {"query": query, "documents": candidates}
        request["top_n"] = len(candidates)
        expected = _expected(query, candidates)
        most = self._cost(_expected(query, candidates, TOKEN_MARGIN)) or 0.0
        read = partial(self._read, expected)
        try:
            return self._client.send_plain(run, request, expected.tokens, most, read)
        except Failure as failure:
            raise failure.for_a_retriever(f"{self.name} cannot rerank") from None

    def _read(self, expected: Ordering, response: Response) -> Receipt[Ordering]:
        billed = (response.body.get("meta") or {}).get("billed_units") or {}
        results = response.body.get("results") or []
        ordering = Ordering(
            [each["index"] for each in sorted(results, key=lambda r: -r["relevance_score"])],
            response.latency_s,
            count(billed, "total_tokens") or count(billed, "input_tokens") or expected.tokens,
            count(billed, "search_units") or expected.searches,
        )
        if sorted(ordering.order) != expected.order:
            reason = f"it did not rank each of the {len(expected.order)} passages once"
            raise Failure("fatal", reason, cost_usd=self._cost(ordering))
        return Receipt(ordering, self._cost(ordering))

    def _cost(self, ordering: Ordering) -> float | None:
        model = self._client.model
        if (usd_a_search := model.entry.get("input_cost_per_query")) and model.price is None:
            return float(usd_a_search) * ordering.searches
        return self._client.pricing.cost(Usage(ordering.tokens))


def reranker_named(name: str, settings: RetrieverSettings) -> Reranker:
    bare = name.removeprefix(_LOCAL)
    folder = settings.rerank_folder / home_expanded(bare)
    if folder.is_dir() or bare.startswith((".", "/", "~")):
        return LocalReranker(name, folder, fresh=settings.fresh)
    if name.startswith((_LOCAL, "cross-encoder/")):
        return LocalReranker(name, bare, fresh=settings.fresh)
    return HostedReranker(name, settings)


def _expected(query: str, candidates: list[str], margin: float = 1) -> Ordering:
    """What will be billed. The query is read again with each candidate."""
    asked = tokens.O200K.count(query)
    sizes = [margin * (asked + tokens.O200K.count(text)) for text in candidates]
    n_texts = sum(math.ceil(size / _TOKENS_A_TEXT) for size in sizes)
    order = list(range(len(candidates)))
    return Ordering(order, 0.0, round(sum(sizes)), math.ceil(n_texts / _TEXTS_A_SEARCH))
