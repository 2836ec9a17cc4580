"""What work would cost, worked out with no key and no request."""

import sys
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from builder import tokens
from builder.case import Case
from builder.errors import UserError, log
from needlework.options import Options
from needlework.report.wording import dollars
from needlework.runner import prompts
from needlework.runner.solvers import Solver
from needlework.runner.work import Job

ASK_ABOVE_USD = 5
CAVEAT = "An estimate in o200k_base tokens: providers' own tokenizers and thinking add to it."
_BARE_REPLY, _WORKED_REPLY = 10, 200  # tokens


@dataclass
class Estimate:
    """For one solver. A request that is over the window is not sent, and so not priced."""

    name: str
    window: int | None
    cost_usd: float | None
    requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    over_window: int = 0

    def __str__(self) -> str:
        over = f"; {self.over_window:,} over its window" if self.over_window else ""
        return (
            f"{self.name}: {self.requests:,} requests, about {self.input_tokens:,} tokens in, "
            f"cost {dollars(self.cost_usd)}{over}"
        )


def estimates(jobs: Sequence[Job], solvers: Sequence[Solver], options: Options) -> list[Estimate]:
    """Request by request, with one case built for each kind of plan."""
    totals = {
        solver.info.name: Estimate(solver.info.name, solver.info.window, solver.model.cost(0, 0))
        for solver in solvers
        if solver.model
    }
    sizes: dict[Hashable, dict[str, tuple[int, int, float | None]]] = {}
    for job in jobs if totals else ():
        if job.plan.kind not in sizes:
            case = job.plan.build()
            sizes[job.plan.kind] = {
                s.info.name: _request(case, s, options) for s in solvers if s.model
            }
        for total in filter(None, (totals.get(solver.info.name) for solver, _ in job.asks)):
            read, written, cost = sizes[job.plan.kind][total.name]
            if total.window and read > total.window:
                total.over_window += 1
                continue
            total.requests += 1
            total.input_tokens += read
            total.output_tokens += written
            if total.cost_usd is not None and cost is not None:
                total.cost_usd += cost
    return [*totals.values(), *_embeddings(jobs, solvers, options)]


def approve(expected: Sequence[Estimate], options: Options) -> None:
    """Shows the estimate, and lets a costly run go on only with a cap or with consent."""
    if not any(each.requests or each.over_window for each in expected):
        return
    log.info("\n".join([*map(str, expected), CAVEAT]))
    total = sum(each.cost_usd or 0 for each in expected)
    if total <= ASK_ABOVE_USD or options.max_cost is not None or options.yes:
        return
    if not (sys.stdin and sys.stdin.isatty()):
        raise UserError(f"This would cost about {dollars(total)}. Add --yes, or --max-cost USD.")
    print(f"Spend about {dollars(total)}? [y/N] ", end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise UserError("Nothing was sent. To spend less, add --max-cost USD.")


def _request(case: Case, solver: Solver, options: Options) -> tuple[int, int, float | None]:
    assert solver.model
    read = prompts.size(prompts.messages(case, solver.info, [] if solver.pipeline else None))
    read += options.top_k * options.chunk_size if solver.pipeline else 0
    works_aloud = case.expected.get("answer_line") or solver.info.style == "quote first"
    written = min(_WORKED_REPLY if works_aloud else _BARE_REPLY, solver.model.output_limit)
    return read, written, solver.model.cost(read, written)


def _embeddings(jobs: Sequence[Job], solvers: Sequence[Solver], options: Options) -> list[Estimate]:
    """At most: as if the cache were empty, and no two cases' own documents shared a chunk."""
    pipelines = (solver.pipeline for solver in solvers if solver.pipeline)
    paid = {listing.name: listing for p in pipelines if (listing := p.paid_embeddings)}
    if not (paid and jobs):
        return []
    own = {job.plan.draw: job.plan for job in jobs}
    largest = max(jobs, key=lambda job: job.plan.labels.get("collection", 0)).plan.build()
    read = sum(
        plan.labels.get("target_tokens") or tokens.count(plan.build().document)
        for plan in own.values()
    )
    read += sum(tokens.count(document.text) for document in largest.collection)
    read = round(read * options.chunk_size / (options.chunk_size - options.overlap))
    return [
        Estimate(f"{name} (embeddings, at most)", None, listing.cost(read, 0), len(own), read)
        for name, listing in paid.items()
    ]
