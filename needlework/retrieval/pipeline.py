"""A retriever as the runner uses it: from a case to the passages, and never an exception."""

import contextlib
import sys
import time
import traceback
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import TYPE_CHECKING, Any

from builder import tokens
from builder.case import Case, Document
from builder.errors import UserError, nearest
from needlework.options import Options
from needlework.records import Reply, SolverInfo, Trace
from needlework.retrieval import own, retrievers
from needlework.retrieval.tracing import trace
from needlework.runner.budget import Budget, OverBudget
from needlework.runner.catalog import Listing
from needlework.runner.endpoint import redacted
from needlework.runner.model import CAPPED

if TYPE_CHECKING:
    from needlework.retrieval.embeddings import Embedder

_RANKS_FOLLOWED = 100


class Pipeline:
    """A collection is indexed once for all the cases in a row that have it."""

    volatile = False  # whether results can change while the setup stays the same
    answers = False
    embedder: "Embedder | None" = None
    paid_embeddings: Listing | None = None

    def __init__(self, name: str, top_k: int) -> None:
        self.name, self.top_k = name, top_k
        self.setup: list[Any] = [name, top_k]
        self._indexed: tuple[Document, ...] = ()
        self._last: tuple[Case, Reply] | None = None

    def retrieve(self, case: Case, solver: SolverInfo) -> Reply:
        """The passages, in a reply that has text only if the pipeline is the one to answer."""
        before = self._charged()
        if not self._last or self._last[0] is not case:
            self._last = case, _guarded(partial(self._retrieved, case))
        found = replace(self._last[1], charged_usd=self._charged() - before)
        if found.trace and solver.kind == "pipeline":
            answered = _guarded(partial(self._answered, case, found.trace))
            return replace(answered, trace=found.trace)
        if found.trace and solver.kind == "retrieval" and found.trace.needle_retrieved is None:
            raise UserError(f"The case {case.id} has no needle to retrieve. Name a solver with -m.")
        return found

    def _charged(self) -> float:
        return self.embedder.encoder.charged if self.embedder else 0.0

    def _retrieved(self, case: Case) -> Reply:
        documents = case.collection or (Document(case.id, case.document),)
        if documents != self._indexed:
            self._indexed = ()
            self._index(documents, case.document)
            self._indexed = documents
        started = time.monotonic()
        found = self._search(case)
        latency = round(time.monotonic() - started, 4)
        # What hosted embeddings cost depends on the cache, so it is no ground for a comparison.
        cost = None if self.volatile or self.paid_embeddings else 0.0
        return Reply(trace=found, latency_s=latency, cost_usd=cost)

    def _index(self, documents: Sequence[Document], target: str) -> None:
        raise NotImplementedError

    def _search(self, case: Case) -> Trace:
        raise NotImplementedError

    def _answered(self, case: Case, found: Trace) -> Reply:
        raise NotImplementedError


class _BuiltIn(Pipeline):
    def __init__(self, name: str, options: Options, embedder: Callable[[str], "Embedder"]) -> None:
        super().__init__(name, options.top_k)
        kind, _, model = name.partition(":")

        def use_embedder() -> "Embedder":
            self.embedder = embedder(model)
            self.paid_embeddings = self.embedder.encoder.listing
            self.setup.append(self.embedder.encoder.identity)
            return self.embedder

        self.setup += [options.chunk_size, options.overlap]
        self._ranker = retrievers.built_in(kind.lower(), use_embedder)
        self._split = partial(chunks, size=options.chunk_size, overlap=options.overlap)
        self._split_shared = cache(self._split)

    def _index(self, documents: Sequence[Document], target: str) -> None:
        self._own = self._split(target)
        split = (self._own if d.text == target else self._split_shared(d.text) for d in documents)
        self._chunks = [chunk for each in split for chunk in each]
        self._rank = self._ranker(self._chunks)

    def _search(self, case: Case) -> Trace:
        best = self._rank(case.question)[: max(self.top_k, _RANKS_FOLLOWED)]
        return trace(case, [self._chunks[n] for n in best], self.top_k, self._own)


class _Own(Pipeline):
    volatile = True  # Its code and its services can change unseen, so it runs every time.

    def __init__(self, name: str, options: Options) -> None:
        super().__init__(name, options.top_k)
        with contextlib.redirect_stdout(sys.stderr):
            self._class = own.load_class(name)
        self.answers = callable(getattr(self._class, "answer", None))

    def _index(self, documents: Sequence[Document], target: str) -> None:
        self._retriever = self._class()
        self._retriever.index(list(documents))

    def _search(self, case: Case) -> Trace:
        texts = self._retriever.search(case.question, self.top_k)
        if not isinstance(texts, list | tuple) or not all(isinstance(t, str) for t in texts):
            raise TypeError(f"search must return a list of strings, not {texts!r:.80}")
        return trace(case, texts, self.top_k, None)

    def _answered(self, case: Case, found: Trace) -> Reply:
        started = time.monotonic()
        text = self._retriever.answer(case.question, list(found.passages))
        if not isinstance(text, str):
            raise TypeError(f"answer must return a string, not {text!r:.80}")
        return Reply(text, latency_s=round(time.monotonic() - started, 4))


def pipelines(names: Sequence[str], options: Options, budget: Budget) -> list[Pipeline]:
    @cache
    def embedder(model: str) -> "Embedder":
        from needlework.retrieval.embeddings import Embedder

        return Embedder(model, options, budget)

    made: list[Pipeline] = []
    for name in dict.fromkeys(name.strip() for name in names):
        if name.partition(":")[0].lower() in retrievers.NAMES:
            made.append(_BuiltIn(name, options, embedder))
        elif ":" in name:
            made.append(_Own(name, options))
        else:
            advice = nearest(name, retrievers.NAMES)
            raise UserError(f"There is no retriever {name}. {advice} Your own is FILE.py:Class.")
    return made


def chunks(text: str, size: int, overlap: int) -> list[str]:
    import semchunk

    return list(semchunk.chunk(text, size, tokens.count, memoize=False, overlap=overlap or None))


def _guarded(step: Callable[[], Reply]) -> Reply:
    try:
        with contextlib.redirect_stdout(sys.stderr):  # Standard output is for results.
            return step()
    except UserError:
        raise
    except OverBudget:
        return CAPPED
    except (Exception, SystemExit) as error:
        reason = redacted(f"the retriever raised {type(error).__name__}: {error}")[:300]
        return Reply(failure="error", reason=reason, traceback=redacted(traceback.format_exc()))
