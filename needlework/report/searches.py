"""The report of `needlework limit`: the search, played again on the stored replies."""

from dataclasses import asdict, replace

from builder.quantities import short
from needlework.report.rates import grouped
from needlework.report.results import Entry
from needlework.report.significance import anytime_interval
from needlework.report.summary import Summary, totals
from needlework.report.wording import dollars
from needlework.search import MARGIN, search, within

GRID_CASES = 50  # at each length of the grid that a search is compared with
_ENDED_BY = {
    "max length": "the search reached --max-length",
    "window": "the next length is over the model's window",
    "cap": "--max-cost or an interrupt stopped the search at {at}",
    "server": "the server refused or cut prompts of {at}, which is its limit and not the model's",
    "output limit": "replies at {at} ran out of output tokens",
    "error": "calls failed at {at}",
}


def summarise_search(entry: Entry, pass_rate: float) -> Summary:
    assert entry.search
    solver, settings = entry.solver, entry.search
    rounds = grouped(entry.results, lambda result: (result.labels["target_tokens"], result.sample))
    used = []

    def ask(length: int, number: int) -> list[str]:
        used.extend(results := rounds.get((length, number), []))
        outcomes = [result.verdict.outcome for result in results]
        return outcomes + ["skipped"] * (settings["round_size"] - len(outcomes))

    found = search(settings["lengths"], solver.window, pass_rate, ask)
    details = asdict(found)
    for rung in details["rungs"]:
        rung["interval"] = anytime_interval(rung["n_passed"], rung["n_total"])
    details["tokens"] = sum(r.labels["target_tokens"] for r in used if not r.reply.failure)
    details["grid_tokens"] = GRID_CASES * sum(within(solver.window, settings["lengths"]))
    details["grid_cost_usd"] = settings["grid_cost_usd"]
    return replace(
        totals(Entry(solver, used), pass_rate),
        passed=found.effective_length is not None,
        complete=found.limited_by not in ("cap", "error"),
        interval=None,  # The cases were chosen by their results, so their overall rate has none.
        effective_length=found.effective_length,
        search=details,
    )


def sentence(summary: Summary) -> str:
    assert summary.search
    found, length = summary.search, summary.effective_length
    passes, fails = found["bracket"]
    ended = _ENDED_BY.get(found["limited_by"], "").format(at=short(found["stopped_at"] or 0))
    if found["at_least"]:
        claim = f"is at least {short(length)} tokens" if length else "is not known"
        claim += f", as {ended}"
    else:
        claim = f"is {short(length)} tokens" if length else "is under the shortest length tried"
        floor = f"passes at {short(passes)} and " if passes else ""
        claim += f": it {floor}fails at {short(fails)}" + (f", but {ended}" if ended else "")
    close = [short(r["length"]) for r in found["rungs"] if r["verdict"] == "too close to call"]
    claim += f" (too close to call: {', '.join(close)})" if close else ""
    window = f"{short(summary.window)} tokens" if summary.window else "not known"
    return (
        f"The effective length of {summary.name} {claim}. A pass or a fail is "
        f"{found['confidence']:.0%} sure where the true score is {100 * MARGIN:.0f} points or more "
        f"from the pass rate. Its advertised window is {window}. The search sent "
        f"{found['tokens']:,} tokens (cost {dollars(summary.cost_usd)}); a grid of {GRID_CASES} "
        f"cases a length would send {found['grid_tokens']:,} "
        f"(estimated cost {dollars(found['grid_cost_usd'])})."
    )
