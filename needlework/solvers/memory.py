"""A memory strategy in front of a solver, or by itself."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

import msgspec

from builder.support.hashes import digest
from needlework.context import Context, Failed, timed
from needlework.prompt import KeptMessages, Material, Prompt
from needlework.providers.pricing import Spend
from needlework.records import INTERRUPTED, IngestionCost, Reply, SolverInfo
from needlework.settings import SolverSettings
from needlework.solvers.base import Session, Solver, SourcedReply, Traits
from needlework.solvers.memory_strategies import Conversation, Strategy
from needlework.solvers.wrappers import Wrapper, ask_alone
from needlework.verdicts import truncation

_KIND = "strategy"


class Memory(Wrapper):
    """The inner solver reads what the strategy kept, and `summariser` writes any summaries.

    That is the same solver without the user's own prompt, which is written for answers.
    """

    def __init__(self, inner: Solver, strategy: Strategy, summariser: Solver) -> None:
        # A strategy that fits the model's window lets it take a conversation of any length.
        window = inner.info.window
        if window and strategy.size < window:
            window = None
        super().__init__(
            inner,
            strategy.setup,
            name=f"{strategy.name} + {inner.info.name}",
            kind=_KIND,
            settings=strategy.settings,
            memory=strategy.name,
            window=window,
        )
        self._strategy, self._summariser = strategy, summariser

    @contextmanager
    def open(self, material: Material, run: Context) -> Iterator[Session]:
        summaries: list[Reply] = []

        def summarise(request: Prompt) -> str:
            summaries.append(reply := run.once(request, partial(self._summary, request, run)))
            if reply.failure:
                cause = "" if reply.failure == "skipped" else "a summary could not be written: "
                failure = Reply(
                    failure=reply.failure, reason=cause + reply.reason, traceback=reply.traceback
                )
                raise Failed(failure)
            return reply.text

        recall = self._strategy.told(Conversation(material.chat), summarise)
        ingestion = IngestionCost.of(summaries, material.n_questions) if summaries else None

        def ask(question: str, run: Context) -> Reply:
            kept = recall(question)
            reply = ask_alone(self.inner, self._with_kept(material, kept), question, run)
            return SourcedReply.of(reply.with_share_of(ingestion), kept)

        yield Session(ask)

    def estimate(self, material: Material, question: str, n: int, reply_tokens: int) -> Spend:
        summaries: list[Spend] = []

        def at_full_length(request: Prompt) -> str:
            spend = self._summariser.estimate(request, request.question, 1, request.reply_room)
            summaries.append(replace(spend, requests=0, summaries=spend.requests))
            return "note " * request.reply_room

        kept = self._strategy.told(Conversation(material.chat), at_full_length)(question)
        answers = self.inner.estimate(self._with_kept(material, kept), question, n, reply_tokens)
        return sum(summaries, answers)

    def batch_request(self, material: Material, question: str) -> None:
        """A summary waits for the one before it, and a batch's output could not be traced."""

    def _summary(self, request: Prompt, run: Context) -> Reply:
        """A fault of the setup must not pass for forgetting."""
        if run.stopping.is_set():
            return INTERRUPTED
        reply = ask_alone(self._summariser, request, request.question, run)
        if reply.failure:
            return reply
        fault = truncation(reply)
        if not reply.text.strip() and reply.finish_reason == "length":
            fault = "the output limit ran out; raise it with --param max_tokens=N"
        elif not reply.text.strip() or reply.finish_reason in ("refusal", "content_filter"):
            fault = "the model refused, or wrote nothing"
        return msgspec.structs.replace(reply, failure="error", reason=fault) if fault else reply

    def _with_kept(self, material: Material, kept: KeptMessages) -> Material:
        shared = material.shared and self._strategy.same_for_all
        return replace(material, document=kept.text, chat=kept.messages, files={}, shared=shared)


class MemoryAlone(Solver):
    """Scored on keeping the evidence."""

    def __init__(self, strategy: Strategy, settings: SolverSettings) -> None:
        info = SolverInfo(
            name=strategy.name,
            kind=_KIND,
            setup=digest([_KIND, strategy.setup]),
            settings=strategy.settings,
            repeats=settings.repeats,
            by_default=settings.by_default,
            answers=False,
            memory=strategy.name,
        )
        super().__init__(info, Traits(may_cost=False, instant=True))
        self._strategy = strategy

    @contextmanager
    def open(self, material: Material, run: Context) -> Iterator[Session]:
        recall = self._strategy.told(Conversation(material.chat), lambda request: "")

        def ask(question: str, run: Context) -> Reply:
            kept, latency = timed(recall, question)
            return SourcedReply.of(Reply(latency_s=latency, cost_usd=0.0, list_cost_usd=0.0), kept)

        yield Session(ask)
