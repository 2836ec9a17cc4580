"""A retriever as the runner uses it: from a case to the passages, and never an exception."""

import contextlib
import sys
import time
import traceback
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from builder.case import Case, Document
from builder.errors import UserError
from needlework.records import Reply, SolverInfo, Trace
from needlework.runner.budget import OverBudget
from needlework.runner.catalog import Listing
from needlework.runner.endpoint import redacted
from needlework.runner.model import CAPPED


class Pipeline(ABC):
    """A collection is indexed once for all the cases in a row that have it."""

    volatile = False  # whether results can change while the setup stays the same
    answers = False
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
            self._last = case, guarded(partial(self._retrieved, case))
        found = replace(self._last[1], charged_usd=self._charged() - before)
        if found.trace and solver.kind == "retrieval" and found.trace.needle_retrieved is None:
            raise UserError(f"The case {case.id} has no needle to retrieve. Name a solver with -m.")
        return found

    def _charged(self) -> float:
        return 0.0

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

    @abstractmethod
    def _index(self, documents: Sequence[Document], target: str) -> None:
        """`target` is the text of the document that has the needle."""

    @abstractmethod
    def _search(self, case: Case) -> Trace: ...


def guarded(step: Callable[[], Reply]) -> Reply:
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
