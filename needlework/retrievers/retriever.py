"""From a prompt to the passages that may answer it: a first stage, and then any reranker."""

from operator import attrgetter
from typing import Any

from cachetools import LRUCache, cachedmethod
from msgspec.structs import replace

from needlework.context import Context
from needlework.prompt import Prompt
from needlework.providers.pricing import Spend, Usage
from needlework.records import Retrieved
from needlework.retrievers.built_in import BuiltInIndex, collection_of
from needlework.retrievers.own import OwnIndex
from needlework.retrievers.rerankers import HostedReranker, Reranker

_CANDIDATES = 50  # for a reranker; or --top-k, where that is more


class Retriever:
    """Used from the main thread. Prompts in a row that have one collection share its index."""

    def __init__(
        self, index: BuiltInIndex | OwnIndex, reranker: Reranker | None, top_k: int
    ) -> None:
        self.index, self._reranker, self.top_k = index, reranker, top_k
        self.stopped = False  # after an error that every later search would meet too
        self.is_users_code = isinstance(index, OwnIndex)
        self.is_a_service = index.is_a_service
        self.paid_embedder = index.paid_embedder
        self.paid_reranker = reranker if isinstance(reranker, HostedReranker) else None
        self._n_candidates = max(_CANDIDATES, top_k) if reranker else top_k
        self._recent: LRUCache[Any, Retrieved] = LRUCache(128)  # for the other solvers behind it

        self.name = index.name
        self.setup: list[Any] = [index.name, self._n_candidates, *index.setup]
        self.settings: dict[str, Any] = {"retriever": index.name, "top_k": top_k, **index.settings}
        if reranker:
            self.name = f"{index.name}, reranked"
            self.setup = [self.name, top_k, self.setup, reranker.identity]
            self.settings["rerank"] = reranker.name

    def retrieve(self, prompt: Prompt, run: Context) -> Retrieved:
        found = self._candidates(prompt, run)
        if self._reranker and found.passages:
            found = self._reranker.reranked(found, prompt.query, run)
        return replace(found, top_k=self.top_k)

    def check(self, *, capped: bool) -> None:
        """Raises `UserError` if the run cannot go well."""
        if self.paid_embedder:
            self.paid_embedder.check_price(capped=capped)
        if self._reranker:
            self._reranker.check(capped=capped)

    def embedding_costs(self, n_tokens: int) -> dict[tuple[str, int, int], Spend]:
        """Of indexing so much text, by the embedder's name and the way that it is chunked."""
        if not (client := self.paid_embedder):
            return {}
        size, overlap = self.settings["chunk_size"], self.settings["overlap"]
        usage = Usage(round(n_tokens * size / (size - overlap)))
        return {(client.model.name, size, overlap): client.spend(usage, requests=0)}

    def query_cost(self, prompt: Prompt) -> Spend:
        if not self.paid_reranker:
            return Spend()
        return self.paid_reranker.estimate(prompt.query, self.typical_candidates(prompt))

    def typical_candidates(self, prompt: Prompt) -> list[str]:
        """Passages as long as those that the first stage will find, for an estimate."""
        if isinstance(self.index, BuiltInIndex):
            return self.index.typical_passages(prompt, self._n_candidates)
        try:  # Only running the user's code can tell.
            return self._candidates(prompt, None).passages
        except (Exception, SystemExit):  # The run itself reports that, case by case.
            return [prompt.document or ""]

    @cachedmethod(attrgetter("_recent"), key=lambda _, prompt, run: _what_is_searched(prompt))
    def _candidates(self, prompt: Prompt, run: Context | None) -> Retrieved:
        """With no `run`, nothing may be spent."""
        return self.index.search(prompt, self._n_candidates, run)


def _what_is_searched(prompt: Prompt) -> tuple[str, int, str]:
    """A wrapper may have changed the text, which is too long to keep in a key."""
    return prompt.id, hash(collection_of(prompt)), prompt.query
