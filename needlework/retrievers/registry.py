"""From what the user named to retrievers: one for each combination of the settings."""

from collections.abc import Hashable
from dataclasses import replace
from functools import cache
from itertools import product

from cachetools import cached

from builder.support.errors import UserError, nearest
from needlework.retrievers.built_in import BuiltInIndex, Chunker
from needlework.retrievers.embeddings import embedder_named
from needlework.retrievers.own import OwnIndex
from needlework.retrievers.rankers import RANKERS
from needlework.retrievers.rerankers import reranker_named
from needlework.retrievers.retriever import Retriever
from needlework.settings import RetrieverSettings

_MOST_COMBINATIONS = 48


def combinations(
    settings: RetrieverSettings, *, chunk_size: list[int], overlap: list[int], top_k: list[int]
) -> list[RetrieverSettings]:
    sizes, overlaps, top_ks = (sorted(set(values)) for values in (chunk_size, overlap, top_k))
    count = len(sizes) * len(overlaps) * len(top_ks)
    if count == 0:
        raise UserError("--chunk-size, --overlap or --top-k is empty. Give numbers, as in 128,256.")
    if count > _MOST_COMBINATIONS:
        raise UserError(
            f"--chunk-size, --overlap and --top-k make {count:,} combinations, and the limit is "
            f"{_MOST_COMBINATIONS}. Give fewer values."
        )
    if overlaps[-1] >= sizes[0]:
        raise UserError(
            f"--overlap must be under --chunk-size, in tokens, and {overlaps[-1]:,} is not under "
            f"{sizes[0]:,}. Lower it."
        )
    return [
        replace(settings, chunk_size=size, overlap=shared, top_k=k)
        for size, shared, k in product(sizes, overlaps, top_ks)
    ]


def own_index(settings: RetrieverSettings) -> OwnIndex | None:
    """The user's code, if that is what the settings name."""
    return OwnIndex(settings) if _is_own(settings.source) else None


def _is_own(source: object) -> bool:
    if not isinstance(source, str):
        return True
    return ":" in source and source.partition(":")[0].lower() not in RANKERS


class Retrievers:
    """Makes each retriever, index, embedder and reranker once, however many solvers use it."""

    def __init__(self) -> None:
        self._embedder = cached({}, _name_and_server)(embedder_named)
        self._reranker = cached({}, _name_and_server)(reranker_named)
        self._own_index = cached({}, _code_and_folder)(OwnIndex)
        self._built_in_index, self._chunker = cache(BuiltInIndex), cache(Chunker)
        self._retriever = cache(Retriever)

    def made(self, settings: RetrieverSettings) -> Retriever:
        reranker = self._reranker(settings.rerank, settings) if settings.rerank else None
        return self._retriever(self._index(settings), reranker, settings.top_k)

    def _index(self, settings: RetrieverSettings) -> BuiltInIndex | OwnIndex:
        if _is_own(settings.source):
            return self._own_index(settings)
        name = str(settings.source)
        if "/" in name and ":" not in name and not name.endswith(".py"):
            name = f"dense:{name}"
        ranker, _, model = name.partition(":")
        if (ranker := ranker.lower()) not in RANKERS:
            advice = nearest(name, RANKERS)
            raise UserError(f"There is no retriever {name}. {advice} Your own is FILE.py:Class.")
        embedder = self._embedder(model, settings) if RANKERS[ranker].embeds else None
        chunker = self._chunker(settings.chunk_size, settings.overlap)
        return self._built_in_index(name, ranker, chunker, embedder)


def _name_and_server(name: str, settings: RetrieverSettings) -> Hashable:
    return name, settings.api_base


def _code_and_folder(settings: RetrieverSettings) -> Hashable:
    source = settings.source
    return source if isinstance(source, str) else id(source), settings.folder
