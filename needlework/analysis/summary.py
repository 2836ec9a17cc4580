"""Every figure of one solver."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from statistics import fmean
from typing import Any

from needlework.analysis import breakdowns, costs
from needlework.analysis.breakdowns import Heatmap
from needlework.analysis.choices import Choice, Row, in_rows, rows_of
from needlework.analysis.findings import Finding, best_placement, doubts_on_retrieval, findings_of
from needlework.analysis.memory import Memory, memory_of
from needlework.analysis.own_questions import ClosedBook, closed_book
from needlework.analysis.rates import NOT_IN_JSON, Rate, by_label, crossed, rate, rates_by
from needlework.analysis.results import Result, Results, SolverResults
from needlework.analysis.search import GRID_CASES, Climb, rungs_of
from needlework.records import SolverInfo


@dataclass(frozen=True)
class AtLength(Rate):
    """The score at one length, with what requests of that size would cost in use."""

    cost_per_1000_usd: float | None
    latency_ms_median: float | None


@dataclass(kw_only=True)
class SolverSummary:
    """`score` counts every planned reply; a `Rate` leaves out the calls that failed.

    `cost_usd` is that of the replies; `charged_usd` adds failed attempts and embeddings.
    `cost_per_1000_usd` is what such requests would cost in use, with no cache and no batch.
    """

    name: str
    kind: str
    source: str | None
    endpoint: str | None
    settings: dict[str, Any]
    control: bool
    passed: bool
    complete: bool
    score: float
    n_passed: int
    n_total: int
    n_independent: int
    n_unmeasured: int
    n_uncertain: int  # verdicts that the rules guessed at, and that no judge has settled
    interval: tuple[float, float] | None
    outcomes: dict[str, int]
    by_category: dict[str, float]
    cost_usd: float | None
    charged_usd: float
    cost_per_correct_usd: float | None
    cost_per_1000_usd: float | None
    latency_ms_median: float | None
    latency_ms_p95: float | None
    tokens: dict[str, int | None]
    window: int | None
    per_document: int | None  # how many questions share a document
    breakdowns: dict[str, dict[str, Rate]] = field(default_factory=dict)
    recall: dict[str, Any] | None = None
    retrieval: dict[str, Any] | None = None
    memory: Memory | None = None
    by_length: dict[int, AtLength] = field(default_factory=dict)
    by_depth: dict[float, Rate] = field(default_factory=dict)
    effective_length: int | None = None
    effective_lengths: dict[str, int | None] = field(default_factory=dict)
    averages: dict[str, float] = field(default_factory=dict)
    heatmaps: list[Heatmap] = field(default_factory=list)
    search: dict[str, Any] | None = None
    own_questions: bool = False  # If so, `n_independent` is their number.
    closed_book: ClosedBook | None = None
    findings: list[Finding] = field(default_factory=list)
    placement: str | None = None

    info: SolverInfo = field(repr=False, metadata=NOT_IN_JSON)
    results: list[Result] = field(repr=False, metadata=NOT_IN_JSON)  # with the control cases
    overall: Rate = field(metadata=NOT_IN_JSON)
    # The measured replies, by whether the evidence was handed on and whether they are right.
    crossed: Counter[tuple[bool | None, bool]] = field(metadata=NOT_IN_JSON)
    by_row: dict[Row, Rate] = field(default_factory=dict, metadata=NOT_IN_JSON)  # of skills
    rung_rates: dict[int, Rate] = field(default_factory=dict, metadata=NOT_IN_JSON)  # of `limit`


def summary_of(
    solver: SolverResults, run: Results, choices: Sequence[Choice], definition: str
) -> SolverSummary:
    """`definition` is the effective length to give first."""
    summary = _totals(solver, run.pass_rate)
    if solver.search:
        _add_search(summary, solver, run.pass_rate)
        return summary
    _add_breakdowns(summary, solver)
    if not solver.choosing:
        _add_figures_of_fixed_cases(summary, solver, run, definition)
    elif not summary.control:  # A control is never chosen.
        summary.passed = any(summary.name in choice.passing for choice in choices)
        if run.decide_by_skill:
            summary.by_row = {choice.row: choice.standings[summary.name] for choice in choices}
    if solver.choosing and summary.by_length:  # Its lengths were not asked alike.
        summary.interval = None
    if rates := summary.by_row.values():  # A skill that fails is never averaged into a pass.
        summary.passed = all(r.n_total and r.n_passed / r.n_total >= run.pass_rate for r in rates)
    if run.decide_by_skill:  # A cell would average the skills.
        summary.heatmaps = []
    return summary


def lowest_retrieval_rate(solvers: Iterable[SolverSummary]) -> float | None:
    rates = (each.retrieval["rate"].score for each in solvers if each.retrieval)
    return min((rate for rate in rates if rate is not None), default=None)


def _totals(solver: SolverResults, pass_rate: float) -> SolverSummary:
    info, results, scored = solver.info, solver.results, solver.scored
    outcomes = Counter(result.verdict.outcome for result in scored)
    n_passed, spent = outcomes["correct"], costs.billed(results)
    score = n_passed / len(scored) if scored else 0.0
    overall = rate(scored)
    return SolverSummary(
        name=info.name,
        kind=info.kind,
        source=info.source,
        endpoint=info.endpoint,
        settings=info.settings,
        control=info.control,
        passed=bool(scored) and score >= pass_rate,
        complete=all(result.finished for result in results) or _needs_a_document(solver),
        score=score,
        n_passed=n_passed,
        n_total=len(scored),
        n_independent=len({result.cluster for result in scored}),
        n_unmeasured=sum(not result.measured for result in scored),
        n_uncertain=sum(not result.verdict.certain for result in scored),
        interval=overall.interval or (0.0, 1.0),
        outcomes=dict(outcomes.most_common()),
        by_category={
            category: fmean([result.verdict.score for result in same])
            for category, same in by_label(scored, "category").items()
        },
        own_questions=any(result.labels.own_question for result in results),
        cost_usd=spent,
        charged_usd=round(math.fsum(result.charged_usd for result in results), 10),
        cost_per_correct_usd=spent / n_passed if spent is not None and n_passed else None,
        cost_per_1000_usd=costs.per_1000(scored),
        latency_ms_median=costs.latency_ms(scored),
        latency_ms_p95=costs.latency_ms(scored, slow=True),
        tokens=costs.token_counts(results),
        window=info.window,
        per_document=next((result.labels.per_document for result in results), None),
        info=info,
        results=results,
        overall=overall,
        crossed=crossed(scored),
    )


def _add_breakdowns(summary: SolverSummary, solver: SolverResults) -> None:
    info, scored = solver.info, solver.scored
    for facet, groups in breakdowns.cuts(solver.results).items():
        summary.breakdowns[facet] = {name: rate(groups[name]) for name in sorted(groups)}
        if facet == "placement" and not solver.choosing:
            summary.placement = best_placement(groups)
    summary.recall, summary.closed_book = breakdowns.recall(scored), closed_book(solver)
    if memory := memory_of(solver):
        summary.memory, told = memory, (each for each in scored if each.labels.told_in_turns)
        summary.breakdowns["age"] = {band.name: band.score for band in memory.curve}
        summary.breakdowns["kind"] = rates_by(told, "category")
    if info.retriever:
        summary.retrieval = breakdowns.retrieval(scored, answers=info.answers)
        summary.findings = list(doubts_on_retrieval(scored, info))
    if info.reads and breakdowns.is_a_grid([result.labels for result in scored]):
        summary.by_length = _by_length(scored)
        summary.heatmaps = list(breakdowns.heatmaps(scored, info))


def _add_figures_of_fixed_cases(
    summary: SolverSummary, solver: SolverResults, run: Results, definition: str
) -> None:
    """Those that need every length to have been asked alike."""
    scored = solver.scored
    if run.decide_by_skill and scored:
        rows = rows_of([result.labels for result in scored], by_skill=True)
        summary.by_row = {row: rate(same) for row, same in in_rows(scored, rows).items()}
    if not summary.by_length:
        return
    scores = {n: each.score for n, each in summary.by_length.items() if each.score is not None}
    weakest = dict(scores)
    for row, each in summary.by_row.items():
        if row.length in scores and each.score is not None:
            weakest[row.length] = min(weakest[row.length], each.score)
    summary.effective_lengths = breakdowns.effective_lengths(weakest, run.pass_rate)
    summary.effective_length = summary.effective_lengths[definition]
    summary.averages = breakdowns.averages(scores) if scores else {}
    summary.by_depth = rates_by(scored, "target_depth")
    if not summary.memory:  # A conversation's pattern is its forgetting curve.
        summary.findings += findings_of(scored, solver.info)


def _add_search(summary: SolverSummary, solver: SolverResults, pass_rate: float) -> None:
    assert solver.search
    rungs, by_length = rungs_of(solver), _by_length(solver.scored)
    climb, measured = Climb(rungs, pass_rate), [rung for rung in rungs if rung.rate.n_measured]
    found = climb.found(fits_the_window=len(rungs) == len(solver.search.lengths))
    summary.search = asdict(found) | {
        "rungs": [
            {
                "length": rung.length,
                "n_passed": rung.rate.n_passed,
                "n_total": rung.rate.n_scored,
                "rounds": rung.rounds,
                "verdict": climb.verdict(rung),
                "interval": rung.rate.interval,
                "cost_per_1000_usd": by_length[rung.length].cost_per_1000_usd,
                "latency_ms_median": by_length[rung.length].latency_ms_median,
            }
            for rung in measured
        ],
        "tokens": sum(r.labels.target_tokens or 0 for r in solver.results if not r.reply.failure),
        "grid_tokens": GRID_CASES * sum(rung.length for rung in rungs),
        "grid_cost_usd": solver.search.grid_cost_usd,
    }
    summary.rung_rates = {rung.length: rung.rate for rung in measured}
    summary.effective_length, summary.passed = found.effective_length, bool(found.effective_length)
    summary.interval = None  # The cases were chosen by their results.


def _by_length(results: list[Result]) -> dict[int, AtLength]:
    return {
        length: AtLength(
            **vars(rate(same)),
            cost_per_1000_usd=costs.per_1000(same),
            latency_ms_median=costs.latency_ms(same),
        )
        for length, same in sorted(by_label(results, "target_tokens").items())
    }


def _needs_a_document(solver: SolverResults) -> bool:
    """A user's code may fail whenever it is given none. That is no fault of the run."""
    failures = {result.reply.failure for result in solver.results}
    is_closed_book = not solver.info.reads and any(r.labels.own_question for r in solver.results)
    return is_closed_book and solver.info.kind != "model" and failures - {"skipped"} == {"error"}
