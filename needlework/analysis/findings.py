"""What a solver's misses show: the patterns that the data supports."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from operator import attrgetter
from statistics import fmean
from typing import TypeAlias

from builder.spec.quantities import short
from builder.support import tokens
from needlework.analysis import stats
from needlework.analysis.rates import Signal, answered, by_label, counted, grouped, rate, retrieved
from needlework.analysis.results import Result
from needlework.records import SolverInfo
from needlework.wording import p_value, percent

_Pattern: TypeAlias = tuple[str, str, float]  # its name, its evidence and its p-value
# The chance of any false finding, shared out among the tests. Under 5%, as they are approximate.
_FALSE_ALARMS = 0.04
_LEAST_DROP = 0.1
_EACH_END = 0.2  # A slope is no sag: each end must also beat the middle, at this looser level.
_KINDS_OF_CASE = ("category", "difficulty", "target_tokens", "target_depth")
_PLACEMENT_LEVEL = 0.05
_FOR_A_MODEL = {
    "middle sag": "Put what matters at the start or the end, or try --quote-first.",
    "decay with length": "Send less text, retrieve first, or try a larger model.",
    "everything passes": "This task is too easy to show a limit: try `hard`, or greater --lengths.",
    "everything fails": "Check the set-up: read a prompt and its reply with `needlework show`.",
}
_FOR_A_RETRIEVER = {
    "middle sag": "Try smaller chunks, or parent-child chunks.",
    "long-document decay": "Try sentence-aware chunks, or --overlap.",
    "collection-size cliff": "Try a higher --top-k with a reranker, filters, or hybrid search.",
    "everything passes": "To find its limit, lower --top-k or add documents.",
    "everything fails": "Check that all documents are indexed, and that search returns their text.",
}


@dataclass(frozen=True)
class Finding:
    name: str
    evidence: str
    advice: str

    def __str__(self) -> str:
        return f"{self.name.capitalize()}: {self.evidence}. {self.advice}"


def findings_of(results: list[Result], solver: SolverInfo) -> list[Finding]:
    """Behind a retriever they are about retrieval; the report crosses that with the answers."""
    signal = retrieved if solver.retriever else answered
    advice = _FOR_A_RETRIEVER if solver.retriever else _FOR_A_MODEL
    measured = [result for result in results if signal(result) is not None]
    overall = rate(measured, signal)
    if overall.score is None:
        return []
    if overall.score in (0, 1):
        name = "everything passes" if overall.score else "everything fails"
        evidence = f"{overall.n_passed:,} of the {overall.n_scored:,} measured cases"
        if solver.retriever:
            evidence = f"this is about retrieval, which found the needle in {evidence}"
        return [Finding(name, evidence, advice[name])]
    tests = (_sag, _decay, _cliff) if solver.retriever else (_sag, _decay)
    return [
        Finding(name, f"{evidence} ({p_value(chance)})", advice[name])
        for name, evidence, chance in filter(None, (test(measured, signal) for test in tests))
        if chance < _FALSE_ALARMS / len(tests)
    ]


def best_placement(by_place: dict[str, list[Result]]) -> str:
    """Which place for an instruction held best. It allows for every pair being compared."""
    finished = {place: [each for each in same if each.finished] for place, same in by_place.items()}
    means = {at: [*_means(same, answered).values()] for at, same in finished.items() if same}
    cannot_tell = "The data cannot tell which placement held best"
    if len(means) < 2:
        return f"{cannot_tell}: fewer than two were measured."
    shown = {place: f"{place} ({percent(fmean(each))})" for place, each in means.items()}
    best, *others = sorted(means, key=lambda place: -fmean(means[place]))
    level = _PLACEMENT_LEVEL / (len(means) * len(others))
    worse = [shown[each] for each in others if stats.fisher_test(means[best], means[each]) < level]
    if len(worse) == len(others):
        return f"The rule held best in the {shown[best]}, ahead of the {worse[0]}."
    but = f", but it held worse in the {', '.join(worse)} than in the {shown[best]}"
    return f"{cannot_tell}{but if worse else ''}. Add cases with --samples."


def doubts_on_retrieval(results: list[Result], solver: SolverInfo) -> Iterator[Finding]:
    """Why the score says little about the retriever, where that is so."""
    results = [each for each in results if retrieved(each) is not None]
    of_all = f"of the {len(results):,} measured cases"
    shares = [share for each in results if (share := each.reply.share_retrieved or 0) >= 0.5]
    if shares and len(shares) >= len(results) / 4:
        yield Finding(
            "too little to search",
            f"in {len(shares):,} {of_all} the top {solver.top_k} cover {percent(fmean(shares))} of "
            "the collection, so chance alone would find the needle about that often",
            "The score means little: lower --top-k, or add documents.",
        )

    def has_long_evidence(result: Result) -> bool:
        longest = map(tokens.O200K.count, result.reply.passages or ())
        chunk = solver.settings.get("chunk_size") or max(longest, default=math.inf)
        return any(tokens.O200K.count(each) > chunk for each in result.case.expected.evidence)

    misses = [each for each in results if not each.reply.needle_retrieved]
    if n_long := sum(has_long_evidence(each) for each in misses if each.reply.needle_split):
        yield Finding(
            "evidence longer than a chunk",
            f"in {n_long:,} of the {len(misses):,} misses no one chunk could hold the evidence, "
            "and it counts only once every part is retrieved",
            "Those misses mean little: quote less as evidence, or use larger chunks.",
        )
    if n_by_source := sum(bool(each.reply.by_source_alone) for each in results):
        yield Finding(
            "matched by source",
            f"in {n_by_source:,} {of_all} the service named the right file, and its passages were "
            "not seen to hold the whole evidence",
            "They count as retrieved, though a model may not be able to answer from them.",
        )


def _sag(results: list[Result], signal: Signal) -> _Pattern | None:
    by_depth = by_label(results, "target_depth")
    depths = sorted(by_depth)
    off_centre = min((abs(depth - 50) for depth in depths[1:-1]), default=math.inf)
    if off_centre > 25 or depths[0] > 25 or depths[-1] < 75:
        return None

    def between(low: float, high: float) -> list[Result]:
        return [result for depth in depths if low <= depth <= high for result in by_depth[depth]]

    def trend(among: list[Result]) -> float:
        return _trend(among, signal, "target_depth", lambda depth: -abs(depth - 50))

    reach = max(15, off_centre)
    start, end = between(0, max(depths[0], 15)), between(min(depths[-1], 85), 100)
    middle = between(50 - reach, 50 + reach)
    if not _drops(start + end, middle, signal):
        return None
    if max(trend(start + middle), trend(middle + end)) > _EACH_END:
        return None
    first, inner, last = (_scored(part, signal) for part in (start, middle, end))
    evidence = f"{inner} in the middle, against {first} at the start and {last} at the end"
    return "middle sag", evidence, trend(between(0, 100))


def _decay(results: list[Result], signal: Signal) -> _Pattern | None:
    if not (ends := _falling_ends(results, signal, "target_tokens")):
        return None
    scores = (f"{_scored(same, signal)} at {short(length)} tokens" for length, same in ends)
    name = "long-document decay" if signal is retrieved else "decay with length"
    chance = _trend(results, signal, "target_tokens", math.log)
    return name, ", falling to ".join(scores), chance


def _cliff(results: list[Result], signal: Signal) -> _Pattern | None:
    if not (ends := _falling_ends(results, signal, "collection")):
        return None
    scores = (f"{_scored(same, signal)} among {size:,} documents" for size, same in ends)
    few, many = (_means(same, signal) for _, same in ends)
    signs = [(few[each] > many[each]) - (few[each] < many[each]) for each in few if each in many]
    return "collection-size cliff", ", falling to ".join(scores), stats.sign_flips(signs)


def _falling_ends(
    results: list[Result], signal: Signal, axis: str
) -> list[tuple[int, list[Result]]]:
    """The lowest and the highest value with their results, if the score drops between them."""
    groups = sorted(by_label(results, axis).items())
    falls = len(groups) > 1 and _drops(groups[0][1], groups[-1][1], signal)
    return [groups[0], groups[-1]] if falls else []


def _trend(
    results: list[Result], signal: Signal, axis: str, weight: Callable[[float], float]
) -> float:
    """Along one axis, comparing only cases that are alike in all else."""
    kinds = [f"labels.{label}" for label in _KINDS_OF_CASE if label != axis]
    # A user's question counts once, wherever it is asked.
    if any(each.labels.per_document and not each.labels.own_question for each in results):
        # Depths are compared within each document, and lengths by whole documents.
        kinds = ["cluster" if axis == "target_depth" else "labels.difficulty"]
    strata = (by_label(same, axis) for same in grouped(results, attrgetter(*kinds)).values())
    return stats.trend_test(
        [(weight(at), mean) for at, cell in cells.items() for mean in _means(cell, signal).values()]
        for cells in strata
    )


def _means(results: list[Result], signal: Signal) -> dict[str, float]:
    """The mean of each independent piece of evidence."""
    clusters = grouped(results, attrgetter("cluster")).items()
    return {cluster: fmean([signal(each) or 0 for each in same]) for cluster, same in clusters}


def _drops(high: list[Result], low: list[Result], signal: Signal) -> bool:
    return (rate(high, signal).score or 0) - (rate(low, signal).score or 0) >= _LEAST_DROP


def _scored(results: list[Result], signal: Signal) -> str:
    found = rate(results, signal)
    return f"{percent(found.score)} ({counted(found)})"
