"""The built-in ways to rank chunks: BM25, dense and hybrid."""

import logging
import sys
import unicodedata
from collections.abc import Callable
from functools import lru_cache
from operator import attrgetter
from typing import Any, NamedTuple, TypeAlias

import regex
from cachetools import LRUCache, cachedmethod

from needlework.context import timed
from needlework.retrievers.embeddings import Embed, Vectors

# From a query to the numbers of the chunks, best first.
Rank: TypeAlias = Callable[[str, Embed | None], list[int]]

_DAMPING = 60  # the usual constant of reciprocal rank fusion
# Russian words change their endings, so the first five letters stand for a word.
_CYRILLIC_ENDING = regex.compile(r"(?<=\p{Cyrillic}{5})\p{Cyrillic}+")
# Korean has spaces, but writes its particles as part of the word before.
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}]+")


class Indexes:
    """Each ranker's index of the same chunks, built when it is first needed."""

    def __init__(self, chunks: list[str]) -> None:
        self.chunks = chunks
        self._built: dict[Any, Rank] = {}
        self._rankings: LRUCache[Any, tuple[list[int], float]] = LRUCache(16)

    @cachedmethod(attrgetter("_built"))
    def of(self, ranker: str, embed: Embed | None) -> Rank:
        return RANKERS[ranker].build_index(self, embed)

    @cachedmethod(attrgetter("_rankings"))
    def search(self, ranker: str, query: str, embed: Embed | None) -> tuple[list[int], float]:
        """The numbers of the chunks, best first, and the seconds that ranking them took."""
        return timed(self.of(ranker, embed), query, embed)


class Ranker(NamedTuple):
    build_index: Callable[[Indexes, Embed | None], Rank]
    embeds: bool = False  # If not, it gets None in place of an `Embed`.


def bm25(indexes: Indexes, embed: Embed | None) -> Rank:
    """Over words, with English stop words left out."""
    import bm25s

    logging.getLogger("bm25s").setLevel(logging.WARNING)
    scorer = bm25s.BM25()
    scorer.index(list(map(_words, indexes.chunks)), show_progress=False)
    return lambda query, embed: _best_first(scorer.get_scores(_words(query)))


def dense(indexes: Indexes, embed: Embed | None) -> Rank:
    """Cosine similarity of embeddings."""
    assert embed
    vectors = embed(indexes.chunks)

    def rank(query: str, embed: Embed | None) -> list[int]:
        assert embed
        return _best_first(vectors @ embed([query], query=True)[0])

    return rank


def hybrid(indexes: Indexes, embed: Embed | None) -> Rank:
    """Reciprocal rank fusion of BM25 and dense."""
    import numpy as np

    parts = indexes.of("bm25", None), indexes.of("dense", embed)
    n_chunks = len(indexes.chunks)

    def rank(query: str, embed: Embed | None) -> list[int]:
        scores: Any = np.zeros(n_chunks)
        for part in parts:
            scores[part(query, embed)] += 1 / (_DAMPING + np.arange(1, n_chunks + 1))
        return _best_first(scores)

    return rank


RANKERS = {
    "bm25": Ranker(bm25),
    "dense": Ranker(dense, embeds=True),
    "hybrid": Ranker(hybrid, embeds=True),
}


def split_unspaced(text: str) -> tuple[str, list[str]]:
    """The text without scripts that have no spaces; and their characters, alone and in pairs."""
    if text.isascii():
        return text, []
    runs = _UNSPACED.findall(text)
    pairs = [run[n : n + 2] for run in runs for n in range(len(run) - 1)]
    return _UNSPACED.sub(" ", text), [*"".join(runs), *pairs]


def _best_first(scores: Vectors) -> list[int]:
    order: list[int] = (-scores).argsort(kind="stable").tolist()
    return order


@lru_cache(maxsize=150_000)
def _words(text: str) -> list[str]:
    import bm25s

    pieces: list[str] = []
    if not text.isascii():
        text, pieces = split_unspaced(unicodedata.normalize("NFC", text))
        text = _CYRILLIC_ENDING.sub("", text)
    [words] = bm25s.tokenize([text], stopwords="en", return_ids=False, show_progress=False)
    return list(map(sys.intern, words + pieces)) or ["<no words>"]
