"""The one way from a reply to its verdict."""

import re
from typing import Any

from builder.case import Expected
from judges import Verdict, judge
from judges.free_text import gives_another_value
from judges.markup import has_finished_reasoning
from judges.reply import fold, has_answer_line, judged_text
from needlework.records import Reply, SolverInfo

# Other tokenizers count up to about a third fewer tokens than ours; a server that cuts, far fewer.
LEAST_SHARE_READ = 0.6
_LEAST_TOKENS_LOST = 200
ONLY_REASONING = "only_reasoning"  # our finish reason for a reply whose content is empty

# With no model, a question on what was never said tests nothing. Reports and searches leave it out.
NOTHING_TO_KEEP = "nothing_to_keep"

_NO_ANSWER = ("no_answer", "incomplete")
_ANSWER_LINE = re.compile(r"^[#* ]{0,8}answer[* ]{0,4}:", re.I | re.M)
_END_OF_SENTENCE = re.compile(r"[.!?](?:\s|$)|[\n\u3002\uff01\uff1f]")
_LIST_NUMBER = re.compile(r"^1\. +(?=\S)")


def verdict_on(reply: Reply, expected: Expected, solver: SolverInfo, question: str) -> Verdict:
    """`question` serves where `expected` has none of its own."""
    if reply.failure:
        return Verdict(reply.failure, reply.reason)
    if solver.memory and not solver.answers:
        return _on_keeping(reply)
    if not solver.answers:
        return _on_retrieval(reply, solver.top_k)
    if cut := truncation(reply):
        return Verdict("truncated", cut)
    if reply.finish_reason in ("refusal", "content_filter"):
        return Verdict("hedged", "the model or its provider refused")
    if reply.finish_reason == ONLY_REASONING:
        cause = "the reply has only reasoning, and no content: check the server's reasoning parser"
        return Verdict("no_answer", cause)
    fields = expected.as_json()
    fields["question"] = fields.get("question") or question
    works_aloud = expected.answer_line or solver.works_aloud
    verdict = judge(reply.text, fields | {"answer_line": works_aloud})
    if reply.finish_reason == "length" and _unfinished(reply, fields, verdict, works_aloud):
        return Verdict("cut_off", "the output limit ran out; raise it with --param max_tokens=N")
    return verdict


def truncation(reply: Reply) -> str | None:
    """How it shows that the server did not read the whole prompt, if it does."""
    expected, read = reply.expected_tokens or reply.sent_tokens, reply.prompt_tokens
    if not (expected and read and read > 0):
        return None
    least = reply.least_tokens or LEAST_SHARE_READ * expected
    far_fewer = read < min(least, expected - _LEAST_TOKENS_LOST)
    # A short prompt lands on a power of two by chance too often for a few tokens to count.
    is_short = read < min(0.95 * expected, expected - 100)
    if far_fewer or (is_short and read >= 512 and read.bit_count() == 1):
        return f"the server read {read:,} tokens of about {expected:,}"
    return None


def _unfinished(reply: Reply, fields: dict[str, Any], verdict: Verdict, works_aloud: bool) -> bool:
    """Whether a reply that ran out stopped before its answer, or in the middle of it."""
    text = reply.text
    # A chat template may open the reasoning itself, so text with no tag can still be reasoning.
    has_answered = reply.reasoning_tokens or has_finished_reasoning(text)
    if works_aloud:
        has_answered = has_answered or bool(_ANSWER_LINE.search(text))
    if not (has_answered or _opens_with_an_answer(text, fields, verdict)):
        return True
    if verdict.score:
        return False
    if works_aloud and not has_answer_line(text):
        return True
    said = fold(judged_text(text)).split()
    halfway = bool(said) and str(fields.get("answer")).startswith(said[-1])
    return halfway or verdict.outcome in _NO_ANSWER


def _opens_with_an_answer(text: str, fields: dict[str, Any], on_the_whole: Verdict) -> bool:
    """Alone, or in a finished first sentence."""
    opening, *rest = _END_OF_SENTENCE.split(_LIST_NUMBER.sub("", text.strip(), count=1), maxsplit=1)
    answer = str(fields.get("answer"))
    is_alone = len(opening.split()) <= len(answer.split())
    if not (rest or is_alone):
        return False
    verdict = judge(opening, fields | {"answer_line": False})
    if verdict.score or on_the_whole.score:
        return bool(verdict.score)
    if verdict.outcome != "wrong_value":
        return verdict.outcome not in _NO_ANSWER
    # Where the answer is in words, a judge takes any other words for a wrong one.
    phrases = [each for each in fields["matchers"] if each.get("kind") == "phrase"]
    return gives_another_value(judged_text(opening), phrases[0]) if phrases else answer.isdigit()


def _on_keeping(reply: Reply) -> Verdict:
    if reply.needle_retrieved is None:
        return Verdict(NOTHING_TO_KEEP, "the fact was never said")
    if reply.needle_retrieved:
        return Verdict("correct")
    return Verdict("not_kept", "the evidence is not all in what the strategy kept")


def _on_retrieval(reply: Reply, top_k: int | None) -> Verdict:
    if reply.needle_retrieved:
        return Verdict("correct")
    rank = f"ranks {reply.needle_rank}, so is" if reply.needle_rank else "is"
    cut = ", and chunking cut it in two" if reply.needle_split else ""
    return Verdict("not_retrieved", f"the needle {rank} not in the top {top_k}{cut}")
