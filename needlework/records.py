"""What the runner stores and the report reads, and the one way from a reply to its verdict."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

from builder.case import Case, digest
from judges import UNFINISHED, Verdict, judge, reading

# Other tokenizers count up to about a third fewer tokens than ours; a server that cuts, far fewer.
_LEAST_SHARE_READ = 0.6
_LEAST_TOKENS_LOST = 200
_EXCERPT = 240


@dataclass(frozen=True)
class SolverInfo:
    """A solver as `run.json` describes it. `setup` changes with all that could change a reply."""

    name: str
    kind: Literal["model", "baseline", "retrieval", "pipeline", "agent"]
    setup: str
    repeats: int = 1
    style: Literal["plain", "closed book", "quote first"] = "plain"
    retriever: str | None = None
    top_k: int | None = None
    prefill: bool = False
    window: int | None = None
    price: list[float] | None = None  # the user's own, in dollars a million tokens in and out

    @property
    def control(self) -> bool:
        return self.kind == "baseline" or self.style != "plain"

    def key(self, fingerprint: str, repeat: int) -> str:
        return digest([fingerprint, self.setup, repeat])


@dataclass(frozen=True)
class CaseInfo:
    """What a report needs of a case, so that the document need not be kept."""

    id: str
    fingerprint: str
    question: str
    expected: dict[str, Any]
    excerpt: str

    @classmethod
    def of(cls, case: Case) -> Self:
        expected, text = case.expected, case.document
        clues = expected.get("evidence") or [expected.get("answer")]
        start = text.find(clue := str(clues[0]))
        around = text[max(start - _EXCERPT, 0) : start + len(clue) + _EXCERPT] if start >= 0 else ""
        return cls(case.id, case.fingerprint, case.question, expected, around)


@dataclass(frozen=True)
class Trace:
    """What a retriever returned, and what became of the needle. Unknown is None."""

    passages: list[str]
    needle_retrieved: bool | None = None
    needle_rank: int | None = None
    chunk_position: float | None = None
    needle_split: bool | None = None


@dataclass(frozen=True)
class Reply:
    """What came back from a solver. With a `failure`, nothing did, and `reason` says why."""

    text: str = ""
    failure: str | None = None
    reason: str = ""
    traceback: str | None = None
    finish_reason: str | None = None
    prompt_hash: str | None = None
    sent_tokens: int | None = None  # our count; the next three are the provider's
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    cached_tokens: int | None = None
    cost_usd: float | None = None
    charged_usd: float = 0.0  # against the cap: failed attempts and embeddings too
    latency_s: float | None = None
    trace: Trace | None = None

    @property
    def settled(self) -> bool:
        """A prompt held back for its size was never sent, so another window may let it through."""
        return not self.failure or (self.failure not in UNFINISHED and bool(self.sent_tokens))


def cost_at(price: Sequence[float], read: int, written: int) -> float:
    """At the user's own price, in dollars a million tokens in and out."""
    return (read * price[0] + written * price[1]) / 1e6


def verdict_on(reply: Reply, expected: dict[str, Any], solver: SolverInfo) -> Verdict:
    if reply.failure:
        return Verdict(reply.failure, reply.reason)
    if solver.kind == "retrieval":
        return _on_retrieval(reply.trace, solver.top_k)
    sent, read = reply.sent_tokens, reply.prompt_tokens
    if sent and read and read < min(_LEAST_SHARE_READ * sent, sent - _LEAST_TOKENS_LOST):
        return Verdict("truncated", f"the server read {read:,} tokens of about {sent:,}")
    if reply.finish_reason in ("refusal", "content_filter"):
        return Verdict("hedged", "the model or its provider refused")
    if solver.style == "quote first":
        expected = expected | {"answer_line": True}
    verdict = judge(reply.text, expected)
    if (
        reply.finish_reason == "length"
        and not verdict.score
        and _unfinished(reply, expected, verdict)
    ):
        return Verdict("cut_off", "the output limit ran out; raise it with --param max_tokens=N")
    return verdict


def _unfinished(reply: Reply, expected: dict[str, Any], verdict: Verdict) -> bool:
    """Whether the reply stopped before its answer, or in the middle of it."""
    if expected.get("answer_line") and not reading.has_answer_line(reply.text):
        return True
    said = reading.answer_text(reply.text).split()
    halfway = bool(said) and str(expected.get("answer")).startswith(said[-1])
    return halfway or verdict.outcome in ("no_answer", "incomplete")


def _on_retrieval(trace: Trace | None, top_k: int | None) -> Verdict:
    if trace and trace.needle_retrieved:
        return Verdict("correct")
    rank = f"ranks {trace.needle_rank}, so is" if trace and trace.needle_rank else "is"
    cut = ", and chunking cut it in two" if trace and trace.needle_split else ""
    return Verdict("not_retrieved", f"the needle {rank} not in the top {top_k}{cut}")
