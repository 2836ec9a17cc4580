"""Cosine similarity of embeddings."""

from collections.abc import Callable

import numpy as np

from needlework.retrieval.embeddings import Embedder
from needlework.retrieval.retrievers import Ranker


def ranker(embedder: Callable[[], Embedder]) -> Ranker:
    embed = embedder().embed

    def index(chunks: list[str]) -> Callable[[str], list[int]]:
        vectors = embed(chunks)
        return lambda query: np.argsort(-(vectors @ embed([query])[0]), kind="stable").tolist()

    return index
