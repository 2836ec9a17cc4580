"""Solvers with no model. Each is a function from a document and a question to a reply."""

import math
import re
from collections import Counter
from collections.abc import Callable

import regex  # It scans a long text several times faster than re.

from builder.support.errors import UserError, nearest
from builder.support.hashes import digest
from needlework.context import Context, timed
from needlework.prompt import Prompt
from needlework.records import Reply, SolverInfo
from needlework.retrievers.rankers import split_unspaced
from needlework.settings import SolverSettings
from needlework.solvers.base import Kind, Solver, Traits

_PREFIX = "baseline/"
FIND_IN_PAGE = _PREFIX + "keyword"
# A letter or digit, but for those of Thai, Japanese, Chinese and Korean, which a number may touch.
_SPACED = r"[[\p{L}\p{N}_]--[\u0e01-\u0e4e\u3040-\u9fff\uac00-\ud7a3]]"
# What a codeword looks like: four digits or more, standing alone.
NUMBER = regex.compile(rf"[0-9](?<![.,-].)(?<!{_SPACED}.)[0-9]{{3,}}(?!-|{_SPACED})", regex.V1)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n(?![a-z])|(?<=[\u3002\uff01\uff1f])")
_WORD = re.compile(r"\w+(?:-\w+)*")
_COMMON = frozenset(
    "a an and are at by do does for how in is it of on that the to was what where which who".split()
)


def keyword(document: str, question: str) -> str:
    """Find-in-page: the sentence with the rarest of the question's words, or its number."""
    asking = [part for part in _SENTENCE_END.split(question) if part.endswith(("?", "\uff1f"))]
    wanted = _words(" ".join(asking) or question) - _COMMON
    sentences = _SENTENCE_END.split(document)
    hits = [(sentence, words) for sentence in sentences if (words := _words(sentence) & wanted)]
    frequency = Counter(word for _, words in hits for word in words)

    def rarity(hit: tuple[str, set[str]]) -> float:
        return math.fsum(math.log(1 + len(sentences) / frequency[word]) for word in hit[1])

    best, _ = max(hits, key=rarity, default=("", set()))
    numbers = NUMBER.findall(best)
    return numbers[-1] if numbers else best


def _words(text: str) -> set[str]:
    spaced, pieces = split_unspaced(text.lower())
    return {*_WORD.findall(spaced), *pieces}


def commonest_number(document: str, question: str) -> str:
    """Of several that are as common, the first."""
    counts = Counter(NUMBER.findall(document))
    return max(counts, key=counts.__getitem__, default="")


def first_number(document: str, question: str) -> str:
    first = NUMBER.search(document)
    return first[0] if first else ""


def last_number(document: str, question: str) -> str:
    numbers = NUMBER.findall(document)
    return numbers[-1] if numbers else ""


def list_everything(document: str, question: str) -> str:
    return ", ".join(dict.fromkeys(NUMBER.findall(document)))


BASELINES: dict[str, Callable[[str, str], str]] = {
    "baseline/always-none": lambda document, question: "NONE",
    "baseline/commonest-number": commonest_number,
    "baseline/first-number": first_number,
    FIND_IN_PAGE: keyword,
    "baseline/last-number": last_number,
    "baseline/list-everything": list_everything,
}


class Baseline(Solver):
    def __init__(self, settings: SolverSettings) -> None:
        source = str(settings.source).lower()
        if source not in BASELINES:
            raise UserError(f"There is no {source}. {nearest(source, BASELINES)}")
        self._trick = BASELINES[source]
        info = SolverInfo(
            name=source if settings.name == settings.source else settings.name,
            kind=KIND.name,
            setup=digest(source),
            source=source,
            repeats=settings.repeats,
            control=True,
        )
        # It is free and its code can change, so an old reply is never worth keeping.
        super().__init__(info, Traits(may_cost=False, instant=True, always_asked=True))

    def _answer(self, prompt: Prompt, run: Context) -> Reply:
        text, latency = timed(self._trick, prompt.document or "", prompt.question)
        return Reply(text, latency_s=latency, cost_usd=0.0, list_cost_usd=0.0)


def _recognises(settings: SolverSettings) -> bool:
    return isinstance(settings.source, str) and settings.source.lower().startswith(_PREFIX)


KIND = Kind("baseline", _recognises, Baseline, fields=frozenset())
