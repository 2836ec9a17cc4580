"""Reciprocal rank fusion of BM25 and dense."""

from collections.abc import Callable

import numpy as np

from needlework.retrieval.embeddings import Embedder
from needlework.retrieval.retrievers import Ranker, bm25, dense

_DAMPING = 60  # the usual constant


def ranker(embedder: Callable[[], Embedder]) -> Ranker:
    rankers = bm25.ranker(embedder), dense.ranker(embedder)

    def index(chunks: list[str]) -> Callable[[str], list[int]]:
        indexes = [each(chunks) for each in rankers]

        def rank(query: str) -> list[int]:
            scores = np.zeros(len(chunks))
            for each in indexes:
                scores[each(query)] += 1 / (_DAMPING + np.arange(1, len(chunks) + 1))
            order: list[int] = np.argsort(-scores, kind="stable").tolist()
            return order

        return rank

    return index
