"""What each name in a report means, for a reader who has never seen the tool."""

import re
from collections.abc import Iterable

from needlework.records import SolverInfo

TERMS = {
    "Solver": "anything that answers, such as a model, an agent or a retrieval pipeline",
    "Token": "the unit in which models read and bill, about three quarters of an English word",
    "Cost": "what 1,000 such requests would cost in use, with no cache or batch discount",
    "95% interval": "the range in which the true score is likely to lie, given so few cases",
    "Sure": "the intervals show that it passes and that each cheaper one fails. Such a row is "
    "wrong at most 5 times in 100",
    "Within": "the interval reaches no further than so many points past the threshold",
    "Too close to call": "the interval reaches well to both sides of the threshold",
    "Inferred": "the search moved on, as the lengths around this one showed enough",
    "Baseline": "a fixed trick with no model behind it, there for comparison and never chosen",
    "Control": "there for comparison, and no part of a score or of the decision",
    "Needle": "the sentence that holds the answer",
    "Key": "the name that a planted codeword belongs to",
    "Depth": "where the needle stands, from 0% at the start of the text to 100% at its end",
    "Window": "the most tokens that the model is advertised to take",
}
TIERS = {
    "retrieval_clean": "One needle among search results on unrelated subjects.",
    "retrieval_topic_distractors": "Five similar keys among search results on one subject.",
    "retrieval_long_doc_precision": "Five similar clauses in one long document.",
}
KINDS_OF_FACT = {
    "said_once": "Said once, in passing.",
    "tool_result": "Given only in a tool's result.",
    "changed": "Said, and later replaced by a new value.",
    "withdrawn": "A change, or the figure itself, was later taken back.",
    "joined": "Takes two statements that lie apart.",
    "rule": "A standing instruction.",
    "never_said": "Never said at all, so the answer is NONE.",
}
# The variants and settings that several shapes have. Each shape explains its own, as `terms`.
SHAPE_TERMS = {
    "literal": "The question uses the fact's own words.",
    "paraphrase": "The question is put in other words than the fact's.",
    "decoys": "wrong candidates that are planted beside the right one",
    "twins": "keys that differ from the one asked for in a single word",
    "needles": "how many codewords have to be found",
    "rivals": "other keys or rules that are planted in just the same way",
    "hops": "how many links lie between the question and the answer",
}
OUTCOMES = {
    "correct": "gave the right answer",
    "wrong_key": "gave an answer that belongs to something else in the text",
    "wrong_value": "gave some other wrong answer",
    "no_answer": "gave nothing of the kind that was asked for",
    "declined": "said that it could not find or give the answer",
    "hedged": "doubted or denied its answer, or offered more than one",
    "buried": "had the answer, but put another number first",
    "incomplete": "left out a part of the answer",
    "extra": "gave more than belongs to the answer",
    "wrong_pick": "picked another of the keys that were named",
    "stopped_early": "stopped at a link, before the end of the chain",
    "wrong_position": "took another statement about the right key",
    "old_value": "gave a value that had been replaced",
    "withdrawn_value": "gave a value that had been taken back",
    "invented": "made up an answer where there is none",
    "missed": "said that there is no answer, but there is one",
    "not_retrieved": "the needle was not among the passages that were retrieved",
    "not_kept": "the memory no longer held the evidence",
    "too_long": "a miss: the prompt is longer than the model takes",
    "truncated": "a miss: the server read only a part of the prompt",
    "cut_off": "a miss: the reply ran out of output tokens before any answer",
    "error": "not measured: the call failed",
    "skipped": "not measured: the run stopped before this case",
}
BASELINES = {
    "baseline/keyword": "searches for the question's words, like find-in-page",
    "baseline/first-number": "gives the first number in the text",
    "baseline/last-number": "gives the last number in the text",
    "baseline/commonest-number": "gives the commonest number in the text",
    "baseline/list-everything": "lists every number in the text",
    "baseline/always-none": "always says that there is no answer",
}
STRATEGIES = {
    "full": "keeps the whole conversation",
    "window": "keeps only the latest messages",
    "summary": "keeps the latest messages, and a summary of the rest",
    "bm25": "keeps the messages that share the most words with the question",
}
_RANKS = {name: rank for rank, name in enumerate([*TIERS, *KINDS_OF_FACT])}


def terms(*names: str) -> dict[str, str]:
    return {name: TERMS[name] for name in names}


def handed_on(solver: SolverInfo) -> str:
    """The word for evidence that gets past its first stage. Empty if it has no such stage."""
    return "retrieved" if solver.retriever else "kept" if solver.memory else ""


def is_approximate(strategy: str | None) -> bool:
    """Whether what it kept can only be estimated."""
    return (strategy or "").startswith("summary")


def in_order(names: Iterable[str]) -> list[str]:
    """Tiers and kinds of fact from the simplest, and the numbers within names by their value."""
    return sorted(names, key=lambda name: (_RANKS.get(name, len(_RANKS)), _natural(name)))


def _natural(name: str) -> list[tuple[str, float]]:
    scales = {"k": 1e3, "m": 1e6, "": 1}
    parts = re.findall(r"([^0-9]*)([0-9]{1,15}(?:\.[0-9]+)?)?([km]\b)?", name.replace(",", ""))
    return [(text, float(number or 0) * scales[scale]) for text, number, scale in parts]
