"""A solver opens a document, and answers questions on it in a session."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any, TypeAlias

from msgspec.structs import replace

from needlework.context import Context
from needlework.prompt import KeptMessages, Material, Prompt
from needlework.providers.pricing import Spend
from needlework.records import Reply, Retrieved, SolverInfo
from needlework.retrievers.retriever import Retriever
from needlework.settings import SolverSettings

BatchRequest: TypeAlias = tuple[Prompt, dict[str, Any]]  # the prompt as it is sent, and the body


@dataclass(frozen=True)
class Session:
    """An open document. `ask` returns a failure as a reply too, or raises `Failed`."""

    ask: Callable[[str, Context], Reply]
    parallel: bool = True  # whether several questions may be under way at once


@dataclass(frozen=True)
class Traits:
    """How a solver is to be run."""

    concurrency: int | None = None  # None is a share of the run's
    may_cost: bool = True
    instant: bool = False  # It waits for nothing, so it needs no thread.
    always_asked: bool = False  # Stored replies are never taken in place of asking.
    changes_unseen: bool = False  # Once its run is finished, the same command asks it afresh.
    users_code: bool = False  # It could come upon the answers in the run folder.
    takes_prefill: bool = False


class Solver:
    """Write `_answer`, or `open` if there is work to do once for a document.

    The rest is for a solver that costs money or can change.
    """

    retriever: Retriever | None = None  # that stands in front of it

    def __init__(self, info: SolverInfo, traits: Traits) -> None:
        self.info, self.traits = info, traits

    @property
    def caches(self) -> bool:
        """Whether later questions on a document read it from a prompt cache."""
        return False

    def open(self, material: Material, run: Context) -> AbstractContextManager[Session]:
        """Does what is done once for a document. Called from many threads. Raises `Failed`."""
        return nullcontext(Session(lambda asked, run: self._answer(material.prompt(asked), run)))

    def _answer(self, prompt: Prompt, run: Context) -> Reply:
        raise NotImplementedError

    def estimate(self, material: Material, question: str, n: int, reply_tokens: int) -> Spend:
        """For `n` questions like this one on the material, with no key and no request."""
        return Spend()

    def prepare(self, stored: Sequence[Reply], *, capped: bool) -> None:
        """Raises `UserError` if the run cannot go well. `stored` are its earlier replies."""
        return

    def batch_request(self, material: Material, question: str) -> BatchRequest | None:
        """For a batch that is sent by other means. None if it cannot go that way."""
        return None

    def edited_files(self, earlier: SolverInfo, last_answered: str) -> list[str]:
        """Those of its own that have changed since its stored replies."""
        return []

    def rename(self, name: str) -> None:
        self.info = replace(self.info, name=name)


@dataclass(frozen=True)
class Kind:
    """A way to name a solver. Each is defined in its solver's file, and listed in `registry`."""

    name: str
    recognises: Callable[[SolverSettings], bool]
    make: Callable[[SolverSettings], Solver]
    fields: frozenset[str]  # those of a config file that mean something to it


class SourcedReply(Reply, frozen=True, kw_only=True, gc=False):
    """A reply with what a retriever found for it, or what a memory strategy kept."""

    sources: Retrieved | KeptMessages

    @classmethod
    def of(cls, reply: Reply, sources: Retrieved | KeptMessages) -> "SourcedReply":
        given = {name: getattr(reply, name) for name in Reply.__struct_fields__}
        return cls(**given, sources=sources)


def held_back(prompt: Prompt, window: int | None) -> Reply | None:
    """The reply for a prompt that is over the window, and so is not sent."""
    if window and prompt.size > window:
        reason = f"{prompt.size:,} tokens are over the window of {window:,}, so not sent"
        return Reply(failure="too_long", reason=reason)
    return None
