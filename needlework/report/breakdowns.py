"""A solver's results, cut by each label that its task varies."""

from collections import Counter
from statistics import fmean
from typing import Any

from needlework.report.findings import place_of
from needlework.report.rates import Rate, grouped, rate, rates_by, retrieved
from needlework.report.results import Entry, Result

_BAND = 20  # points of depth


def scores(entry: Entry) -> dict[str, dict[str, Rate]]:
    """Those cuts that have more than one value. Controls appear under `variant` alone."""
    scored = entry.scored
    graded = [result for result in scored if "difficulty" in result.labels]
    varied = [result for result in entry.results if "variant" in result.labels]
    rules = [result for result in scored if result.labels.get("shape") == "rule"]
    cuts = {
        "category": grouped(scored, lambda r: r.labels["category"]),
        "shape": grouped(scored, lambda r: r.labels.get("shape", "")),
        "difficulty": grouped(graded, lambda r: f"{r.labels['shape']}: {r.labels['difficulty']}"),
        "variant": grouped(varied, _variant),
        "placement": grouped(rules, place_of),
    }
    return {
        name: {key: rate(groups[key]) for key in sorted(groups)}
        for name, groups in cuts.items()
        if len(groups) > 1 or name == "category"
    }


def recall(results: list[Result]) -> dict[str, Any] | None:
    """For answers that are sets: the share of their parts that was found."""
    sets = [r for r in results if r.measured and r.verdict.recall is not None]
    if not sets:
        return None
    needles = [r for r in sets if "depths" in r.case.expected]
    counts = grouped(needles, lambda result: len(result.case.expected["depths"]))
    bands: dict[int, list[bool]] = {}
    for result in needles:
        for codeword, depth in result.case.expected["depths"].items():
            band = min(int(depth // _BAND) * _BAND, 100 - _BAND)
            bands.setdefault(band, []).append(codeword in result.verdict.found)
    precisions = [r.verdict.precision for r in sets if r.verdict.precision is not None]
    return {
        "recall": fmean(r.verdict.recall or 0 for r in sets),
        "precision": fmean(precisions) if precisions else None,
        "by_count": {n: fmean(r.verdict.recall or 0 for r in counts[n]) for n in sorted(counts)},
        "by_position": {f"{low}-{low + _BAND}%": fmean(bands[low]) for low in sorted(bands)},
    }


def retrieval(results: list[Result], *, answers: bool) -> dict[str, Any]:
    """The retrieval rate along each axis, and how it crosses with the answers."""
    axes = {"length": "target_tokens", "depth": "target_depth", "collection": "collection"}
    axes |= {"needle": "category", "wording": "variant"}
    both = [r for r in results if answers and r.measured and retrieved(r) is not None]
    crossed = Counter((bool(retrieved(r)), bool(r.verdict.score)) for r in both)
    return {
        "rate": rate(results, retrieved),
        **{f"by_{axis}": rates_by(results, label, retrieved) for axis, label in axes.items()},
        "n_split": sum(bool(r.reply.trace and r.reply.trace.needle_split) for r in results),
        "crossed": {
            "retrieved_and_correct": crossed[True, True],
            "retrieved_but_wrong": crossed[True, False],
            "missed_and_wrong": crossed[False, False],
            "correct_without_needle": crossed[False, True],
        }
        if answers
        else None,
    }


def _variant(result: Result) -> str:
    control = " (control)" if result.labels.get("control") else ""
    shape = "" if result.labels["shape"] == "fact" else f"{result.labels['shape']}: "
    return f"{shape}{result.labels['variant']}{control}"
