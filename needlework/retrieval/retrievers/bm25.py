"""BM25 over words, with English stop words left out."""

import logging
import sys
from collections.abc import Callable
from functools import lru_cache

import bm25s
import numpy as np

from needlework.retrieval.retrievers import Ranker


def ranker(embedder: object) -> Ranker:
    logging.getLogger("bm25s").setLevel(logging.WARNING)
    return _index


def _index(chunks: list[str]) -> Callable[[str], list[int]]:
    index = bm25s.BM25()
    index.index(list(map(_words, chunks)), show_progress=False)

    def rank(query: str) -> list[int]:
        order: list[int] = np.argsort(-index.get_scores(_words(query)), kind="stable").tolist()
        return order

    return rank


@lru_cache(maxsize=150_000)
def _words(text: str) -> list[str]:
    [words] = bm25s.tokenize([text], stopwords="en", return_ids=False, show_progress=False)
    return list(map(sys.intern, words)) or ["<no words>"]
