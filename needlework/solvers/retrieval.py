"""A retriever in front of a solver, or by itself.

The index is built by the first search, since other solvers behind the retriever share its results.
"""

import traceback
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import partial
from typing import TypeVar

from builder.support.errors import UserError, log
from needlework.context import Context, Failed, timed
from needlework.prompt import Material, Prompt
from needlework.providers.pricing import Spend
from needlework.providers.redaction import redacted
from needlework.records import Reply, Retrieved, SolverInfo
from needlework.retrievers.own import OwnIndex
from needlework.retrievers.retriever import Retriever
from needlework.solvers.base import Session, Solver, SourcedReply, Traits
from needlework.solvers.wrappers import Wrapper, ask_alone, with_passages
from needlework.store.jsonlines import CannotStore

_T = TypeVar("_T")
_STOPPED = Reply(failure="skipped", reason="the retriever was stopped after an error")


class Retrieval(Wrapper):
    """The inner solver reads the passages that were found, in place of the document."""

    retriever: Retriever

    def __init__(self, inner: Solver, retriever: Retriever) -> None:
        super().__init__(
            inner,
            retriever.setup,
            name=f"{retriever.name} + {inner.info.name}",
            settings=retriever.settings,
            retriever=retriever.name,
            top_k=retriever.top_k,
        )
        self.retriever = retriever
        self.traits = replace(
            inner.traits,
            always_asked=inner.traits.always_asked or retriever.is_users_code,
            users_code=inner.traits.users_code or retriever.is_users_code,
            may_cost=inner.traits.may_cost or bool(retriever.paid_reranker),
        )

    def open(self, material: Material, run: Context) -> AbstractContextManager[Session]:
        return nullcontext(Session(partial(self._ask, material)))

    def estimate(self, material: Material, question: str, n: int, reply_tokens: int) -> Spend:
        prompt = material.prompt(question)
        passages, searching = [], Spend()
        if material.document or material.collection:  # An estimate of output alone has neither.
            passages = self.retriever.typical_candidates(prompt)[: self.retriever.top_k]
            searching = self.retriever.query_cost(prompt) * n
        reading = self.inner.estimate(with_passages(material, passages), question, n, reply_tokens)
        added = Spend(cost_usd=searching.cost_usd, unpriced_tokens=searching.unpriced_tokens)
        return reading + added if reading != Spend() else searching

    def prepare(self, stored: Sequence[Reply], *, capped: bool) -> None:
        self.retriever.check(capped=capped)
        self.inner.prepare(stored, capped=capped)

    def batch_request(self, material: Material, question: str) -> None:
        """A batch's output could not be traced to its passages."""

    def _ask(self, material: Material, question: str, run: Context) -> Reply:
        found = _retrieved(self.retriever, material.prompt(question), run)
        # The same passages are not paid for twice.
        reply = next((each for each in run.earlier if each.passages == found.passages), None)
        if reply is None or self.inner.traits.always_asked:
            reply = ask_alone(self.inner, with_passages(material, found.passages), question, run)
        return SourcedReply.of(reply, found)


class RetrieverAlone(Retrieval):
    """Scored on finding the needle; or on its answer, if it is a whole pipeline that gives one."""

    def __init__(self, retriever: Retriever, repeats: int) -> None:
        answers = retriever.index.answers
        kind = "pipeline" if answers else "retrieval"
        nobody = SolverInfo("", kind, setup=kind, repeats=repeats, answers=answers)
        super().__init__(Solver(nobody, Traits(may_cost=False, instant=True)), retriever)
        self.rename(retriever.name)

    def _ask(self, material: Material, question: str, run: Context) -> Reply:
        prompt = material.prompt(question)
        found, index = _retrieved(self.retriever, prompt, run), self.retriever.index
        if not (isinstance(index, OwnIndex) and index.answers):
            # What hosted embeddings cost depends on the cache, so it is no ground for a comparison.
            cost = None if self.retriever.is_users_code or self.retriever.paid_embedder else 0.0
            reply = Reply(latency_s=found.latency_s, cost_usd=cost, list_cost_usd=cost)
            return SourcedReply.of(reply, found)
        try:
            text, latency = timed(_guarded, partial(index.answer, prompt, found.passages))
        except Failed as failure:
            return SourcedReply.of(failure.reply, found)
        return SourcedReply.of(Reply(text, latency_s=latency), found)


def _retrieved(retriever: Retriever, prompt: Prompt, run: Context) -> Retrieved:
    def search() -> Retrieved:
        if retriever.stopped:
            raise Failed(_STOPPED, stop=True)
        try:
            return _guarded(partial(retriever.retrieve, prompt, run))
        except UserError as error:  # such as a refused key. What was bought is still reported.
            retriever.stopped = True
            log.error(f"{retriever.name} is stopped: {error}")
            raise Failed(Reply(failure="error", reason=str(error)), stop=True) from None

    return run.on_main_thread(search)


def _guarded(step: Callable[[], _T]) -> _T:
    try:
        return step()
    except (UserError, Failed, CannotStore):
        raise
    except (Exception, SystemExit) as error:
        reason = redacted(f"the retriever raised {type(error).__name__}: {error}")[:300]
        details = redacted(traceback.format_exc())
        raise Failed(Reply(failure="error", reason=reason, traceback=details)) from None
