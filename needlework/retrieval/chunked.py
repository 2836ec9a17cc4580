"""A built-in retriever, over semchunk's chunks."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING

from builder import tokens
from builder.case import Case, Document
from needlework.options import Options
from needlework.records import Trace
from needlework.retrieval import retrievers
from needlework.retrieval.pipeline import Pipeline
from needlework.retrieval.tracing import trace

if TYPE_CHECKING:
    from needlework.retrieval.embeddings import Embedder

_RANKS_FOLLOWED = 100


class ChunkedPipeline(Pipeline):
    def __init__(self, name: str, options: Options, embedder: Callable[[str], "Embedder"]) -> None:
        super().__init__(name, options.top_k)
        self._embedder: Embedder | None = None
        kind, _, model = name.partition(":")

        def use_embedder() -> "Embedder":
            self._embedder = embedder(model)
            self.paid_embeddings = self._embedder.encoder.listing
            self.setup.append(self._embedder.encoder.identity)
            return self._embedder

        self.setup += [options.chunk_size, options.overlap]
        self._ranker = retrievers.built_in(kind.lower(), use_embedder)
        self._split = partial(chunks, size=options.chunk_size, overlap=options.overlap)
        self._split_shared = cache(self._split)

    def _charged(self) -> float:
        return self._embedder.encoder.charged if self._embedder else 0.0

    def _index(self, documents: Sequence[Document], target: str) -> None:
        self._own = self._split(target)
        split = (self._own if d.text == target else self._split_shared(d.text) for d in documents)
        self._chunks = [chunk for each in split for chunk in each]
        self._rank = self._ranker(self._chunks)

    def _search(self, case: Case) -> Trace:
        best = self._rank(case.question)[: max(self.top_k, _RANKS_FOLLOWED)]
        return trace(case, [self._chunks[n] for n in best], self.top_k, self._own)


def chunks(text: str, size: int, overlap: int) -> list[str]:
    import semchunk

    return list(semchunk.chunk(text, size, tokens.count, memoize=False, overlap=overlap or None))
