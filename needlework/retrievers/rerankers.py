"""Reranking: a cross-encoder on this machine, or a hosted one, reorders a retriever's best."""

import importlib.util
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from builder.case import Message
from builder.support.errors import UserError, log
from builder.support.hashes import digest
from builder.support.textfiles import home_expanded
from needlework.context import Call, Context, Receipt, timed
from needlework.providers.retrieval_models import HostedReranker, Ordering
from needlework.records import Reranking, Retrieved
from needlework.retrievers.cache import ORDERINGS, DiskCache
from needlework.settings import RetrieverSettings

_LOCAL = "local:"


class LocalReranker:
    """A cross-encoder through sentence-transformers, by its name on the hub or from a folder."""

    def __init__(self, source: str | Path) -> None:
        self.identity: list[Any] = [source]
        if isinstance(source, Path):
            if not (source / "config.json").is_file():
                raise UserError(f"{source} has no config.json. Give a cross-encoder's folder.")
            changed = max(file.stat().st_mtime_ns for file in source.iterdir() if file.is_file())
            self.identity = [str(source.resolve()), changed]
        self._source, self._warned = str(source), False

    def check(self, *, capped: bool) -> None:
        if not importlib.util.find_spec("sentence_transformers"):
            raise UserError("A local reranker needs a package: pip install sentence-transformers")

    def ordered(self, query: str, candidates: list[str], run: Context) -> Ordering:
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


class Reranker:
    """Either kind, behind the cache, so that the same candidates are paid for once."""

    def __init__(self, name: str, settings: RetrieverSettings) -> None:
        bare = name.removeprefix(_LOCAL)
        folder = settings.rerank_folder / home_expanded(bare)
        self._model: LocalReranker | HostedReranker
        if folder.is_dir() or bare.startswith((".", "/", "~")):
            self._model = LocalReranker(folder)
        elif name.startswith((_LOCAL, "cross-encoder/")):
            self._model = LocalReranker(bare)
        else:
            self._model = HostedReranker(name, settings)
        self.name, self.identity, self.check = name, self._model.identity, self._model.check
        self.hosted = self._model if isinstance(self._model, HostedReranker) else None
        self._on_disk = DiskCache(ORDERINGS, self.identity, fresh=settings.fresh)

    def reranked(self, found: Retrieved, query: str, top_k: int, run: Context) -> Retrieved:
        if not (candidates := found.passages):
            return replace(found, top_k=top_k)
        request_hash = None
        if self.hosted:  # Each run stores its request, though the cache may answer it for nothing.
            request = [Message(role="candidate", content=text) for text in candidates]
            request.insert(0, Message(role="query", content=query))
            stored = run.pay(Call(lambda _: Receipt(None, 0.0), lambda _: 0.0, request))
            request_hash = stored.request_hash
        ordering = self._ordered(query, candidates, run)
        cost = self.hosted.cost(ordering) if self.hosted else 0.0
        order = [*ordering.order, *range(len(candidates), len(found.ranked))]
        return replace(
            found,
            ranked=[found.ranked[n] for n in order],
            sources=found.sources and [found.sources[n] for n in order],
            top_k=top_k,
            latency_s=round(found.latency_s + ordering.latency_s, 4),
            reranking=Reranking(ordering.order, cost, request_hash),
        )

    def _ordered(self, query: str, candidates: list[str], run: Context) -> Ordering:
        key = digest([self.identity, query, candidates])
        if stored := self._on_disk.get([key]):
            return msgspec.json.decode(stored[key], type=Ordering)
        ordering = self._model.ordered(query, candidates, run)
        self._on_disk.put({key: msgspec.json.encode(ordering)})
        return ordering
