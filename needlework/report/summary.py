"""Every figure of one solver. `--json` prints this record as it stands."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from judges import UNFINISHED, grade, wilson
from judges.grading import total_cost
from needlework.report import breakdowns, lengths
from needlework.report.findings import Finding, findings, placement
from needlework.report.heatmaps import Heatmap, heatmaps
from needlework.report.rates import Rate, grouped, rates_by
from needlework.report.results import Entry, Result


@dataclass(frozen=True, kw_only=True)
class Summary:
    """`score` counts every planned reply; each `Rate` counts those that were measured.

    `cost_usd` is that of the replies; `charged_usd` adds failed attempts and embeddings.
    """

    name: str
    kind: str
    control: bool
    passed: bool
    complete: bool
    score: float
    n_passed: int
    n_total: int
    n_independent: int
    interval: tuple[float, float] | None
    outcomes: dict[str, int]
    by_category: dict[str, float]
    cost_usd: float | None
    charged_usd: float
    cost_per_correct_usd: float | None
    latency_ms_median: float | None
    latency_ms_p95: float | None
    tokens: dict[str, int | None]
    window: int | None
    breakdowns: dict[str, dict[str, Rate]] = field(default_factory=dict)
    recall: dict[str, Any] | None = None
    retrieval: dict[str, Any] | None = None
    placement: str | None = None
    by_length: dict[int, Rate] = field(default_factory=dict)
    by_depth: dict[float, Rate] = field(default_factory=dict)
    effective_length: int | None = None
    effective_lengths: dict[str, int | None] = field(default_factory=dict)
    averages: dict[str, float] = field(default_factory=dict)
    heatmaps: list[Heatmap] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    search: dict[str, Any] | None = None


def totals(entry: Entry, pass_rate: float) -> Summary:
    solver, results, scored = entry.solver, entry.results, entry.scored
    graded = grade([_in_traps_form(result) for result in scored], pass_rate)
    n_independent, spent = len({result.unit for result in scored}), cost(results)
    return Summary(
        name=solver.name,
        kind=solver.kind,
        control=solver.control,
        complete=not any(result.verdict.outcome in UNFINISHED for result in results),
        n_independent=n_independent,
        interval=wilson(graded["score"], n_independent),
        outcomes=dict(Counter(result.verdict.outcome for result in scored).most_common()),
        cost_usd=spent,
        charged_usd=round(math.fsum(result.charged_usd for result in results), 10),
        cost_per_correct_usd=spent / graded["n_passed"]
        if spent is not None and graded["n_passed"]
        else None,
        tokens=_tokens(results),
        window=solver.window,
        **{
            name: graded[name] for name in ("passed", "score", "n_passed", "n_total", "by_category")
        },
        **{name: graded[name] for name in ("latency_ms_median", "latency_ms_p95")},
    )


def summarise(entry: Entry, pass_rate: float, definition: str) -> Summary:
    solver, scored = entry.solver, entry.scored
    summary = replace(
        totals(entry, pass_rate),
        breakdowns=breakdowns.scores(entry),
        recall=breakdowns.recall(scored),
    )
    if solver.retriever:
        answers = solver.kind != "retrieval"
        summary = replace(summary, retrieval=breakdowns.retrieval(scored, answers=answers))
    if "placement" in summary.breakdowns:
        return replace(summary, placement=placement(scored))
    if not _is_a_grid(scored) or solver.style == "closed book":
        return summary
    by_length = rates_by(scored, "target_tokens")
    scores = {length: each.score for length, each in by_length.items() if each.score is not None}
    effective = lengths.effective_lengths(scores, pass_rate)
    return replace(
        summary,
        by_length=by_length,
        by_depth=rates_by(scored, "target_depth"),
        effective_length=effective[definition],
        effective_lengths=effective,
        averages=lengths.averages(scores) if scores else {},
        heatmaps=heatmaps(scored, solver),
        findings=findings(scored, solver),
    )


def cost(results: list[Result]) -> float | None:
    """Unknown if any reply's cost is, or if there is no reply."""
    return total_cost([r.reply.cost_usd for r in results if not r.reply.failure], 10)


def lowest_retrieval_rate(summaries: Sequence[Summary]) -> float | None:
    rates = (each.retrieval["rate"].score for each in summaries if each.retrieval)
    return min((rate for rate in rates if rate is not None), default=None)


def _is_a_grid(results: list[Result]) -> bool:
    """Whether each kind of case comes at each length, so that lengths can be compared."""
    kinds = grouped(results, lambda r: (r.labels["category"], r.labels.get("difficulty")))
    spans = {frozenset(r.labels.get("target_tokens") for r in same) for same in kinds.values()}
    return len(spans) == 1 and None not in next(iter(spans))


def _in_traps_form(result: Result) -> dict[str, Any]:
    metrics = {"score": result.verdict.score, "category": result.labels["category"]}
    return {"metrics": metrics, "duration": result.reply.latency_s}


def _tokens(results: list[Result]) -> dict[str, int | None]:
    """Our count beside the provider's, over the same replies."""
    replies = [r.reply for r in results if r.reply.sent_tokens and not r.reply.failure]
    counted = [reply for reply in replies if reply.prompt_tokens]

    def total(name: str) -> int | None:
        values = [value for reply in counted if (value := getattr(reply, name)) is not None]
        return sum(values) if values else None

    return {
        "sent": total("sent_tokens"),
        "provider": total("prompt_tokens"),
        "cached": total("cached_tokens"),
        "output": total("completion_tokens"),
        "n_unverified": len(replies) - len(counted),
    }
