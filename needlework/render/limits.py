"""What `limit` found. The length that is given first is always one that was shown to pass."""

from collections.abc import Iterator, Sequence
from typing import Any

from builder.spec.quantities import short
from needlework.analysis.conclusions import close_calls, ending_of
from needlework.analysis.rates import counted
from needlework.analysis.report import Report
from needlework.analysis.search import GRID_CASES
from needlework.analysis.sequential import NOT_MEASURED
from needlework.analysis.summary import SolverSummary
from needlework.render import glossary
from needlework.render.tables import Badge, Cell, Table, named, with_badges
from needlework.wording import dollars, percent, seconds, span

_TONES = {"passes": "passes", "fails": "far-under"}


def headline(solvers: Sequence[SolverSummary]) -> str:
    rivals = [solver for solver in solvers if not solver.control] or solvers
    reaches = {solver.name: _search(solver)["bracket"][0] or 0 for solver in rivals}
    longest = max(reaches.values())
    if not all(solver.complete for solver in rivals) and (rivals[1:] or not longest):
        return "The search is not complete, so there is no result yet."
    if not longest:
        return "No length was surely passed."
    first, *tied = (name for name, reach in reaches.items() if reach == longest)
    if tied:
        return f"{len(tied) + 1} solvers were shown to pass up to {short(longest)} tokens."
    furthest = " reads furthest: it" if len(rivals) > 1 else ""
    return f"{first}{furthest} was shown to pass up to {short(longest)} tokens."


def summary(report: Report) -> Table:
    rows = []
    for solver, badge in with_badges(report):
        found = _search(solver)
        passes, fails = found["bracket"]
        cost = Cell("-")
        for rung in (rung for rung in found["rungs"] if rung["length"] == passes):
            usd, time = dollars(rung["cost_per_1000_usd"]), seconds(rung["latency_ms_median"])
            cost = Cell(usd, f"at {short(passes)}, {time} a reply", f"{usd}\n{time} a reply")
        rows.append(
            [
                named(badge, "a control" if solver.control else ""),
                _at(passes, badge) if passes else Cell("none" if found["rungs"] else NOT_MEASURED),
                cost,
                Cell("\n".join(f"{at}: {word}" for word, at in close_calls(found).items()) or "-"),
                _at(fails, badge) if fails else Cell("not found", ending_of(found)),
                Cell(short(solver.window) if solver.window else "unknown"),
            ]
        )
    header = ["Solver", "Shown to pass", "Cost of 1,000", "Not sure", "Fails at", "Window"]
    terms = glossary.terms("Within", "Too close to call", "Cost", "Token", "Window")
    return Table(header, rows, terms=terms)


def searches(report: Report) -> Iterator[Table]:
    for solver, badge in with_badges(report):
        found, rows = _search(solver), []
        if not found["rungs"]:
            continue
        for rung in found["rungs"]:
            rate, length = solver.rung_rates[rung["length"]], _at(rung["length"], badge)
            note = f"{counted(rate)}; 95% interval {span(rate.interval)}"
            score = Cell(percent(rate.score), note, note, cases=length.cases, bar=rate, badge=badge)
            tone = _TONES.get(rung["verdict"], "open")
            rows.append([length, score, Cell(rung["verdict"], tone=tone, cases=length.cases)])
        about = (
            f"The search sent {found['tokens']:,} tokens (cost {dollars(solver.cost_usd)}); a grid "
            f"of {GRID_CASES} cases a length would send {found['grid_tokens']:,} (estimated cost "
            f"{dollars(found['grid_cost_usd'])})."
        )
        if solver.effective_length not in (None, found["bracket"][0]):
            about += (
                f" Its best estimate of the limit is {short(solver.effective_length or 0)}, which "
                "--json gives as effective_length."
            )
        terms = glossary.terms("Inferred", "95% interval")
        yield Table(["Length", "Right", "Verdict"], rows, solver.name, about, terms)


def _search(solver: SolverSummary) -> dict[str, Any]:
    assert solver.search
    return solver.search


def _at(length: int, badge: Badge) -> Cell:
    return Cell(f"{short(length)} tokens", cases={"solver": badge.letter, "length": short(length)})
