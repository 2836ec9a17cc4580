"""What a run stores of solvers, replies and cases, and what a report reads back."""

import math
import re
from collections.abc import Sequence
from functools import partial
from typing import Any

from msgspec import Struct, field
from msgspec.structs import replace

from builder.case import Case, Expected
from builder.support.hashes import digest
from judges import UNFINISHED
from needlework.wording import clipped

_COUNTS = (
    "prompt_tokens",
    "completion_tokens",
    "cached_tokens",
    "cache_written_tokens",
    "list_cache_written_tokens",
)
_EXCERPT = 240  # characters on each side of a needle
_BESIDE = 60  # the same, for each of several
_MOST_PLACES = 50
_LONGEST_TITLE = 160


class SolverInfo(Struct, frozen=True):
    """A solver as a run folder describes it."""

    name: str
    kind: str  # such as model, agent or baseline
    setup: str  # a hash of all that could change a reply
    source: str | None = None  # the model, function or command that answers
    endpoint: str | None = None
    settings: dict[str, Any] = {}  # with no secrets
    # What its replies are filed under. It is the setup, until they are all asked for afresh.
    series: str = ""
    repeats: int = 1
    control: bool = False  # It is there to be compared with, and decides nothing.
    by_default: bool = False  # The user named none, so its failing is not the command's.
    reads: bool = True  # whether it is given the document
    answers: bool = True  # A retriever alone only finds passages.
    works_aloud: bool = False  # whether it is told to end with an ANSWER: line
    prefill: bool = False  # whether the opening of its reply is written for it
    retriever: str | None = None
    top_k: int | None = None
    memory: str | None = None  # the built-in strategy
    window: int | None = None
    price: list[float] | None = None  # the user's own: see `cost_at`
    longest_reply_usd: float | None = None  # for the output tokens of one that runs to its limit
    command: list[str] = []  # the words of the one that last asked it, with no secrets
    code: dict[str, str] = {}  # a hash of each file of an agent, by its name
    # An agent's setup holds the full path of its folder. These two know it after a move.
    folder: str | None = None  # It is stored as seen from the run folder.
    portable_setup: str | None = None  # without that path

    def command_to_resume(self, *, yes: bool = False) -> list[str]:
        """Its command, such that it goes on and does not start over."""
        words = [word for word in self.command if word != "--fresh"]
        if words != self.command and "--config" in words:
            words.append("--no-fresh")
        return [*words, "--yes"] if yes and words else words

    def key(self, fingerprint: str, repeat: int) -> str:
        """Names one reply."""
        return digest([fingerprint, self.series or self.setup, repeat])


class Reranking(Struct, frozen=True):
    """What a reranker did for one case."""

    order: list[int]  # the numbers of the candidates, best first
    cost_usd: float | None  # of one such request, even where a stored one served
    request_hash: str | None = None  # names the stored query and candidates of a hosted reranker


class Retrieved(Struct, frozen=True):
    """What a retriever found."""

    ranked: list[str]  # best first, and perhaps more than `top_k`
    top_k: int
    latency_s: float
    own_chunks: list[str] | None = None  # of the case's own document, where they are known
    reranking: Reranking | None = None
    sources: list[str] = []  # of the ranked, from a service. One that it did not give is empty.

    @property
    def passages(self) -> list[str]:
        return self.ranked[: self.top_k]


class Kept(Struct, frozen=True, gc=False):
    """What a memory strategy had left of the conversation when a question came."""

    spans: list[tuple[int, int]]  # of messages, by number from 0: the first, and one past the last
    tokens: int  # with any summary
    prompt_hash: str  # names the stored messages


class IngestionCost(Struct, frozen=True, gc=False):
    """What a conversation cost before any question, such as in summaries. Unknown is None."""

    n_questions: int  # Each bears an equal share.
    requests: int
    prompt_tokens: int
    completion_tokens: int
    cached_tokens: int
    cache_written_tokens: int
    list_cache_written_tokens: int
    cost_usd: float | None
    list_cost_usd: float | None

    @classmethod
    def of(cls, replies: Sequence["Reply"], n_questions: int) -> "IngestionCost":
        return cls(
            n_questions,
            len(replies),
            **{name: sum(getattr(each, name) or 0 for each in replies) for name in _COUNTS},
            cost_usd=total_usd([each.cost_usd for each in replies]),
            list_cost_usd=total_usd([each.list_cost_usd for each in replies]),
        )

    def share(self, usd: float | None) -> float | None:
        return None if usd is None else usd / self.n_questions

    def repriced(self, price: Sequence[float]) -> "IngestionCost":
        if not self.prompt_tokens:  # It gave its cost, and no counts.
            return self
        bill = Reply(**{name: getattr(self, name) for name in _COUNTS}).repriced(price)
        return replace(self, cost_usd=bill.cost_usd, list_cost_usd=bill.list_cost_usd)


class Reply(Struct, frozen=True, gc=False):
    """What came back from a solver. With a `failure`, nothing did, and `reason` says why.

    Unknown is None.
    """

    text: str = field(default="", name="reply")
    failure: str | None = None  # error, skipped or too_long
    reason: str = ""
    traceback: str | None = None
    finish_reason: str | None = None
    latency_s: float | None = None
    time: str | None = None  # when it was stored
    prompt_hash: str | None = None  # names the stored prompt

    sent_tokens: int | None = None  # our count; the others are the provider's
    prompt_tokens: int | None = None
    expected_tokens: int | None = None  # what we expected of prompt_tokens, for this model
    least_tokens: int | None = None  # With fewer, the server did not read the whole prompt.
    completion_tokens: int | None = None
    cached_tokens: int | None = None  # of prompt_tokens, as is the next
    cache_written_tokens: int | None = None
    reasoning_tokens: int | None = None  # of completion_tokens
    cost_usd: float | None = None
    cost_is_stated: bool = False  # by the reply itself, so no price replaces it
    # In real use: with a new document each time, so no cache reads, and with no batch rate.
    list_cost_usd: float | None = None
    list_cache_written_tokens: int | None = None  # those that the provider would cache unasked
    charged_usd: float = 0.0  # against the cap: failed attempts and embeddings too

    # Behind a retriever: what it returned, and what became of the needle.
    passages: list[str] | None = None
    needle_retrieved: bool | None = None
    needle_rank: int | None = None
    chunk_position: float | None = None
    needle_split: bool | None = None
    by_source_alone: bool | None = None  # A service gave the right file, but not the evidence.
    share_retrieved: float | None = None  # of the collection, from 0 to 1
    reranking: Reranking | None = None  # A report adds its cost to the reply's.

    # On a conversation. Behind a strategy, `needle_retrieved` is whether the evidence was kept.
    kept: Kept | None = None
    # The costs above include a share of it; the counts do not.
    telling: IngestionCost | None = None

    @property
    def settled(self) -> bool:
        """Whether asking again would be a waste."""
        if self.failure == "too_long":
            # A prompt that was held back was never sent, so another window may let it through.
            return bool(self.sent_tokens)
        return self.failure not in UNFINISHED

    def repriced(self, price: Sequence[float]) -> "Reply":
        cost = partial(cost_at, price, self.prompt_tokens or 0, self.completion_tokens or 0)
        billed = cost(self.cached_tokens or 0, self.cache_written_tokens or 0)
        # A write rate of 0 is no discount.
        listed = max(cost(), cost(cache_written=self.list_cache_written_tokens or 0))
        own = replace(self, cost_usd=billed, list_cost_usd=listed)
        return own.with_share_of(self.telling and self.telling.repriced(price))

    def with_share_of(self, telling: IngestionCost | None) -> "Reply":
        if telling is None or self.failure:
            return self
        return replace(
            self,
            telling=telling,
            cost_usd=total_usd([self.cost_usd, telling.share(telling.cost_usd)]),
            list_cost_usd=total_usd([self.list_cost_usd, telling.share(telling.list_cost_usd)]),
        )


CAPPED = Reply(failure="skipped", reason="it did not fit under --max-cost")
NO_CONSENT = Reply(failure="skipped", reason="the run had spent all that it may without --yes")
INTERRUPTED = Reply(failure="skipped", reason="the run was interrupted")


def total_usd(costs: Sequence[float | None]) -> float | None:
    """Unknown if any of them is."""
    return None if None in costs else math.fsum(filter(None, costs))


def cost_at(
    price: Sequence[float], read: int, written: int, cached: int = 0, cache_written: int = 0
) -> float:
    """At the user's own price: dollars a million tokens in, out, read from a cache, written to one.

    The last two are the first, unless they are given.
    """
    cache_reading = price[2] if len(price) > 2 else price[0]
    cache_writing = price[3] if len(price) > 3 else price[0]
    reading = max(read - cached - cache_written, 0) * price[0]
    caching = cached * cache_reading + cache_written * cache_writing
    return (reading + caching + written * price[1]) / 1e6


class Place(Struct, frozen=True, array_like=True, gc=False):
    """Where a sentence of a case's evidence stands."""

    number: int  # among the evidence
    depth: float  # in percent of the document's characters
    before: str
    after: str


class CaseInfo(Struct, frozen=True, gc=False):
    """What a report needs of a case, so that it need not read the document."""

    id: str
    fingerprint: str
    question: str
    expected: Expected
    excerpt: str = ""  # the text around the needle
    origin: str = ""
    places: list[Place] = []  # in the document's order, where the evidence is several sentences
    source: str = ""  # the file of a user's corpus that holds the needle

    @classmethod
    def of(cls, case: Case, origin: str) -> "CaseInfo":
        expected, text = case.expected, case.document.text
        needle = expected.evidence[0] if expected.evidence else str(expected.answer)
        start = _find(needle, text, expected.depth or 0)
        excerpt = ""
        if start >= 0:
            excerpt = text[max(start - _EXCERPT, 0) : start + len(needle) + _EXCERPT]
        places = _places(expected.evidence, text) if len(expected.evidence) > 1 else []
        files = case.document.files if expected.question else {}
        whole = [path for path, content in files.items() if content == text]
        source = next(iter(whole or (path for path in files if needle in files[path])), "")
        asked = case.question.text
        return cls(case.id, case.fingerprint, asked, expected, excerpt, origin, places, source)

    @property
    def accepted(self) -> list[str]:
        """Every right answer."""
        listed = (
            each for matcher in self.expected.matchers for each in matcher.get("accepted", ())
        )
        return list(dict.fromkeys(map(str, [self.expected.answer, *listed])))

    @property
    def title(self) -> str:
        """The question, without a long preamble or the instructions that follow it."""
        text = self.expected.question or "".join(self.question.partition("?")[:2])
        if len(text) > _LONGEST_TITLE and text.endswith("?"):
            text = re.split(r"[.!]\s+(?=[A-Z])|\n", text)[-1]
        return clipped(text, _LONGEST_TITLE) or self.id


def _find(needle: str, text: str, depth: float) -> int:
    """The search starts a little before the needle's depth, which is in tokens."""
    start = text.find(needle, round(len(text) * max(depth - 5, 0) / 100))
    return start if start >= 0 else text.find(needle)


def _places(evidence: Sequence[str], text: str) -> list[Place]:
    """A sentence may stand several times, as when its uses are to be counted."""
    spans: list[tuple[int, int, int]] = []
    for number, sentence in enumerate(evidence):
        end = 0
        while sentence and len(spans) < _MOST_PLACES and (start := text.find(sentence, end)) >= 0:
            end = start + len(sentence)
            spans.append((start, end, number))
    return [
        Place(
            number,
            round(100 * start / len(text), 1),
            text[max(start - _BESIDE, 0) : start],
            text[end : end + _BESIDE],
        )
        for start, end, number in sorted(spans)
    ]
