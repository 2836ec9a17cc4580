"""A built-in retriever: it cuts a collection into chunks, and has a ranker put them in order."""

from collections.abc import Sequence
from functools import cache, lru_cache, partial

from builder.case import CollectionItem
from builder.support import tokens
from builder.support.errors import log
from needlework.context import Context
from needlework.prompt import Prompt
from needlework.records import Retrieved
from needlework.retrievers.embeddings import Embed, Embedder
from needlework.retrievers.rankers import Indexes

_RANKS_FOLLOWED = 100


def chunks(text: str, size: int, overlap: int) -> list[str]:
    import semchunk

    return list(
        semchunk.chunk(text, size, tokens.O200K.count, memoize=False, overlap=overlap or None)
    )


class Chunker:
    """Retrievers with the same chunks have one of these, and so share their indexes."""

    def __init__(self, size: int, overlap: int) -> None:
        self.size, self.overlap = size, overlap
        split = partial(chunks, size=size, overlap=overlap)
        # A case's own document is soon done with. The others come back in every collection.
        self.split_own = lru_cache(16)(split)
        self._split_other = cache(split)
        self._collection: Sequence[CollectionItem] = ()
        self._indexes = Indexes([])

    def indexes(self, collection: Sequence[CollectionItem], own: str) -> Indexes:
        if collection != self._collection:
            pieces: list[str] = []
            for item in collection:
                pieces += self.split_own(own) if item.text == own else self._split_other(item.text)
            self._collection, self._indexes = collection, Indexes(pieces)
        return self._indexes


class BuiltInIndex:
    is_a_service = answers = False

    def __init__(self, name: str, ranker: str, chunker: Chunker, embedder: Embedder | None) -> None:
        self.name, self._ranker, self._chunker, self._embedder = name, ranker, chunker, embedder
        self.paid_embedder = paid = embedder.client if embedder else None
        # Other tokenizers cut English into up to a fifth more pieces than ours.
        if paid and (reads := paid.model.window) and 1.2 * chunker.size > reads:
            log.warning(
                f"The embedder reads {reads} of its own tokens and drops the rest, so chunks of "
                f"{chunker.size} may lose a needle. Lower --chunk-size."
            )
        self.settings = {"chunk_size": chunker.size, "overlap": chunker.overlap}
        self.setup = [chunker.size, chunker.overlap, *([embedder.identity] if embedder else [])]

    def typical_passages(self, prompt: Prompt, n: int) -> list[str]:
        texts = [item.text for item in collection_of(prompt)]
        returns_everything = n * self._chunker.size > sum(map(len, texts))
        return texts if returns_everything else [" a" * self._chunker.size] * n

    def search(self, prompt: Prompt, k: int, run: Context | None) -> Retrieved:
        own = prompt.document or ""
        indexes = self._chunker.indexes(collection_of(prompt), own)
        embed = Embed(self._embedder, run) if self._embedder and run else None
        order, latency = indexes.search(self._ranker, prompt.query, embed)
        ranked = [indexes.chunks[n] for n in order[: max(k, _RANKS_FOLLOWED)]]
        return Retrieved(ranked, k, latency, self._chunker.split_own(own))


def collection_of(prompt: Prompt) -> tuple[CollectionItem, ...]:
    return prompt.collection or (CollectionItem("document", prompt.document or ""),)
