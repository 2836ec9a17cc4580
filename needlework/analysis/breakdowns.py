"""A solver's results, cut by each label that its task varies."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from operator import attrgetter
from statistics import fmean
from typing import Any

from builder import shapes
from builder.case import Labels
from builder.support import tokens
from judges.grading import total_cost
from needlework.analysis import rates
from needlework.analysis.rates import Rate, Signal, answered, grouped, rate, rates_by, retrieved
from needlework.analysis.results import Result
from needlework.records import SolverInfo

NEEDLE_RETRIEVED = "Needle retrieved"
_BAND = 20  # points of depth
_RETRIEVAL_AXES = {
    "by_length": "target_tokens",
    "by_depth": "target_depth",
    "by_collection": "collection",
    "by_needle": "category",
    "by_wording": "variant",
}
_CROSSED = {
    (True, True): "retrieved_and_correct",
    (True, False): "retrieved_but_wrong",
    (False, False): "missed_and_wrong",
    (False, True): "correct_without_needle",
}
_RULER_THRESHOLD = 0.856
_NOLIMA_SHARE, _NOLIMA_BASE_UP_TO = 0.85, 1_000


@dataclass(frozen=True)
class HeatmapCell:
    length: int
    depth: float
    rate: Rate
    cases: list[str]


@dataclass(frozen=True)
class Heatmap:
    """`rows` has a row for each depth and in it a cell for each length."""

    title: str
    collection: int | None
    lengths: list[int]
    depths: list[float]
    rows: list[list[HeatmapCell]]


def is_a_grid(cases: Sequence[Labels]) -> bool:
    """Whether each kind of case comes at each length, so that lengths can be compared."""
    kinds = {(each.shape, each.haystack) for each in cases}
    places = {place for shape, place in kinds if shapes.traits(shape).compares_placements}
    if len(places) > 1:
        return False  # A depth in a system prompt is not one in a conversation.
    spans: dict[tuple[str, str | None], set[int | None]] = {}
    for labels in cases:
        spans.setdefault((labels.category, labels.difficulty), set()).add(labels.target_tokens)
    distinct = set(map(frozenset, spans.values()))
    return len(distinct) == 1 and None not in distinct.pop()


def facets_of(labels: Labels) -> dict[str, str]:
    """The name of a case's row in each breakdown that it is in."""
    facets = {"category": labels.category, "shape": labels.shape or ""}
    traits, under_shape = shapes.traits(labels.shape), f"{labels.shape}: " if labels.shape else ""
    if labels.difficulty:
        facets["difficulty"] = under_shape + labels.difficulty
    if labels.variant:
        name = labels.variant if traits.variants_are_wordings else under_shape + labels.variant
        facets["variant"] = f"{name} (control)" if labels.control else name
    if traits.compares_placements:
        where, depth = (labels.haystack or "").replace("_", " "), labels.target_depth
        facets["placement"] = where if depth is None else f"{where} at {depth:g}%"
    return facets


def cuts(results: list[Result]) -> dict[str, dict[str, list[Result]]]:
    """By each facet that has more than one value. Controls appear under `variant` alone."""
    found: dict[str, dict[str, list[Result]]] = {"category": {}}
    for result in results:
        for facet, name in facets_of(result.labels).items():
            if facet == "variant" or not result.labels.control:
                found.setdefault(facet, {}).setdefault(name, []).append(result)
    return {facet: each for facet, each in found.items() if len(each) > 1 or facet == "category"}


def effective_lengths(scores: Mapping[int, float], pass_rate: float) -> dict[str, int | None]:
    """Ours is the longest length that passes along with every shorter one."""
    failing = [length for length, score in scores.items() if score < pass_rate]
    unbroken = [length for length in scores if not failing or length < min(failing)]
    base = max((scores[n] for n in scores if n <= _NOLIMA_BASE_UP_TO), default=0)
    keeping = [n for n in scores if base and scores[n] >= _NOLIMA_SHARE * base]
    return {
        "pass-rate": max(unbroken, default=None),
        "ruler": max((n for n in scores if scores[n] > _RULER_THRESHOLD), default=None),
        "nolima": max(keeping, default=None),
    }


def averages(scores: Mapping[int, float]) -> dict[str, float]:
    """RULER's: plain, and with weights that rise or fall from length to length."""
    ordered = [scores[length] for length in sorted(scores)]
    weights = range(1, len(ordered) + 1)
    return {
        "mean": fmean(ordered),
        "increasing": fmean(ordered, weights),
        "decreasing": fmean(ordered, weights[::-1]),
    }


def heatmaps(results: list[Result], solver: SolverInfo) -> Iterator[Heatmap]:
    """Of retrieval and of the answers, for each size of collection."""
    placed = (r for r in results if r.labels.target_tokens and r.labels.target_depth is not None)
    sizes = grouped(placed, lambda result: result.labels.collection or 0)
    signals = {NEEDLE_RETRIEVED: retrieved} if solver.retriever else {}
    signals |= {"Answer correct": answered} if solver.answers else {}
    for (title, signal), size in product(signals.items(), sorted(sizes)):
        yield _heatmap(title, size or None, sizes[size], signal)


def _heatmap(title: str, size: int | None, results: list[Result], signal: Signal) -> Heatmap:
    cells = grouped(results, attrgetter("labels.target_tokens", "labels.target_depth"))
    lengths, depths = (sorted(set(axis)) for axis in zip(*cells, strict=True))

    def cell(length: int, depth: float) -> HeatmapCell:
        same = cells.get((length, depth), [])
        cases = list(dict.fromkeys(result.case.id for result in same))
        return HeatmapCell(length, depth, rate(same, signal), cases)

    rows = [[cell(length, depth) for length in lengths] for depth in depths]
    return Heatmap(f"{title}, {size:,} documents" if size else title, size, lengths, depths, rows)


def recall(results: list[Result]) -> dict[str, Any] | None:
    """For answers that are sets: the share of their parts that was found."""
    sets = [result for result in results if result.verdict.recall is not None and result.measured]
    if not sets:
        return None
    with_depths = [result for result in sets if result.case.expected.depths]
    by_count = grouped(with_depths, lambda result: len(result.case.expected.depths))
    bands: dict[int, list[bool]] = {}
    for result in with_depths:
        for codeword, depth in result.case.expected.depths.items():
            band = min(int(depth // _BAND) * _BAND, 100 - _BAND)
            bands.setdefault(band, []).append(codeword in result.verdict.found)
    precisions = [r.verdict.precision for r in sets if r.verdict.precision is not None]
    return {
        "recall": _mean_recall(sets),
        "precision": fmean(precisions) if precisions else None,
        "by_count": {count: _mean_recall(by_count[count]) for count in sorted(by_count)},
        "by_position": {f"{low}-{low + _BAND}%": fmean(bands[low]) for low in sorted(bands)},
    }


def retrieval(results: list[Result], *, answers: bool) -> dict[str, Any]:
    """The retrieval rate along each axis, and how it crosses with the answers."""
    found = (r.reply.passages for r in results if r.reply.passages is not None)
    sizes = [sum(map(tokens.O200K.count, passages)) for passages in found]
    reranking = [r.reply.reranking.cost_usd for r in results if r.reply.reranking]
    counts = rates.crossed(results)
    return {
        "rate": rate(results, retrieved),
        **{axis: rates_by(results, label, retrieved) for axis, label in _RETRIEVAL_AXES.items()},
        "n_split": sum(bool(result.reply.needle_split) for result in results),
        # Returning more finds more, so a rate means little without this.
        "tokens": round(fmean(sizes)) if sizes else None,
        "rerank_cost_usd": total_cost(reranking, 10),
        "crossed": {name: counts[both] for both, name in _CROSSED.items()} if answers else None,
    }


def _mean_recall(results: list[Result]) -> float:
    return fmean(result.verdict.recall or 0 for result in results)
