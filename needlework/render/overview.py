"""The tables with a row for each solver: its score, its score at each length, and its bill."""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from builder.spec.quantities import short
from judges import UNFINISHED
from needlework.analysis.choices import Choice
from needlework.analysis.rates import counted
from needlework.analysis.report import Report
from needlework.analysis.sequential import NOT_MEASURED
from needlework.analysis.summary import SolverSummary
from needlework.render import filters, glossary, tables
from needlework.render.tables import Badge, Cell, Table, named, of_solver, rated, with_badges
from needlework.solver_names import spelled
from needlework.wording import dollars, percent, price, seconds, several, span

_LONGEST_SETTING = 200
_TOKENS = {
    "sent": "Tokens in, our count",
    "provider": "Tokens in, as billed",
    "cached": "Of those, cached",
    "output": "Tokens out",
    "n_unverified": "Replies with no usage",
}
_EFFECTIVE = {
    "pass-rate": "the longest length that reaches the threshold, along with all shorter ones",
    "ruler": "as in the benchmark RULER, the longest length with a score over 85.6%",
    "nolima": "as in the benchmark NoLiMa, the longest that keeps 85% of the score at 1k or less",
}


def solvers(report: Report) -> Table:
    rows, is_a_grid = [], any(choice.length for choice in report.choices)
    chosen = report.run.method == "choose"
    for solver, badge in with_badges(report):
        # A baseline is free, which is no merit. After `choose`, each was asked other lengths.
        compares = solver.n_total and not (solver.control or (chosen and is_a_grid))
        rows.append(
            [
                named(badge, _what_it_is(solver)),
                _verdict(solver, report.choices, chosen=chosen),
                _score(solver, badge, chosen=chosen, by_length=is_a_grid),
                _misses(solver, badge),
                cost_of(solver, solver.cost_per_1000_usd) if compares else Cell("-"),
                Cell(seconds(solver.latency_ms_median) if compares else "-"),
            ]
        )
    listed = (solver for solver, badge in with_badges(report) if not badge.is_aside)
    outcomes = {outcome for solver in listed for outcome in solver.outcomes} - {"correct"}
    terms = glossary.terms("Solver", "95% interval")
    if any(solver.kind == "baseline" for solver in report.solvers):
        terms["Baseline"] = glossary.TERMS["Baseline"]
    if any(solver.control and solver.kind != "baseline" for solver in report.solvers):
        terms["Control"] = glossary.TERMS["Control"]
    terms |= {name: text for name, text in glossary.OUTCOMES.items() if name in outcomes}
    about = "Over all the cases."
    if any(row[2].bar for row in rows):
        about += " A dot is the score, its line the 95% interval, and the bar the threshold."
    header = ["Solver", "Verdict", "Right", "Misses", "Cost of 1,000", "Time"]
    if any(row[-2].text != "-" for row in rows):
        about += " Cost is the mean for 1,000 requests like these, and time the median for a reply."
        return Table(header, rows, about=about, terms=terms)
    return Table(header[:-2], [row[:-2] for row in rows], about=about, terms=terms)


def by_length(report: Report) -> Table | None:
    if any(choice.skill or choice.collection for choice in report.choices):
        return _by_row(report)
    choices = {choice.length: choice for choice in report.choices}
    asked = sorted({length for solver in report.solvers for length in solver.by_length})
    lengths = [length for length in choices if length] or asked
    rows = [
        [named(badge), *(_at(n, solver, badge, choices.get(n), report.pass_rate) for n in lengths)]
        for solver, badge in with_badges(report)
        if solver.by_length or not solver.control
    ]
    header = [Cell(short(length), cases={"length": short(length)}) for length in lengths]
    about = "The share of right answers at each length in tokens, and the cost of 1,000 requests."
    if report.run.method == "choose":
        about += " A solver was not asked where the decision did not need it."
    return Table(["Solver", *header], rows, "By length", about) if len(lengths) > 1 else None


def _by_row(report: Report) -> Table:
    """A mean over skills or collections would hide the one that fails."""
    rivals = [badge for solver, badge in with_badges(report) if not solver.control]
    rows = []
    for choice in sorted(report.choices, key=lambda choice: choice.collection or 0):
        cases = filters.of_row(choice.row)
        rows.append([Cell(str(choice.row), cases=cases)])
        for badge in rivals:
            found = choice.standings[badge.name]
            cell = of_solver(rated(found, report.pass_rate, cases), badge)
            if found.n_scored:
                note = f"{cell.note}; {span(found.interval)}\n{found.verdict}"
                cell = replace(cell, note=note, plain=f"{cell.plain}, {found.verdict}")
            rows[-1].append(cell if found.n_total else Cell("not asked"))
    title = "By skill and length" if report.choices[0].skill else "By collection and length"
    return Table(["Cases", *map(named, rivals)], rows, title, "Right answers, and what they show.")


def effective_lengths(report: Report) -> Table:
    definition = report.definition
    rows = [
        [
            named(badge),
            Cell(_effective(solver, definition)),
            Cell(short(solver.window) if solver.window else "unknown"),
            Cell(percent(solver.averages["mean"])),
        ]
        for solver, badge in with_badges(report)
        if solver.averages
    ]
    header = ["Solver", f"Effective length ({definition})", "Window", "Mean"]
    terms = {
        "Effective length": _EFFECTIVE[definition],
        **glossary.terms("Window"),
        "Mean": "of the scores at each length",
    }
    is_plain = not any(solver.retrieval or solver.memory for solver in report.solvers)
    return Table(header, rows, "Effective length", terms=terms, in_terminal=is_plain)


def bill(report: Report) -> Table:
    ranked = [(s, b) for s, b in with_badges(report) if s.kind != "baseline" and s.n_total]
    counts = [name for name in _TOKENS if any(solver.tokens[name] for solver, _ in ranked)]
    rows = [
        [
            named(badge),
            spent(solver),
            Cell(dollars(solver.cost_per_correct_usd) if solver.n_passed else "-"),
            Cell(seconds(solver.latency_ms_p95)),
            *(Cell(f"{n:,}" if (n := solver.tokens[name]) else "-") for name in counts),
        ]
        for solver, badge in ranked
    ]
    header = ["Solver", "Spent", "A right answer", "Slow reply", *map(_TOKENS.__getitem__, counts)]
    terms = {"Slow reply": "the time within which 95% of the replies came"}
    return Table(header, rows, "What this test cost", terms=terms)


def judges(report: Report) -> Table:
    rows = [
        [
            Cell(judge.name, "it judged its own replies too" if judge.judged_itself else ""),
            Cell(f"{judge.n_judged:,}", cases={"outcome": filters.JUDGED}),
            Cell(f"{judge.n_failed:,}"),
            Cell(dollars(judge.cost_usd)),
        ]
        for judge in report.judges
    ]
    header = ["Judge", "Replies settled", "Failed", "Spent"]
    about = "This is no part of any solver's cost."
    return Table(header, rows, "What judging cost", about)


def left_out(report: Report) -> Table:
    """The user's questions that count in no score."""
    unusable = (each for each in report.row_problems if not each.asked)
    rows = [[each.question, f"line {each.line}: {each.detail}"] for each in unusable]
    known = (each for s in report.solvers if s.closed_book for each in s.closed_book.answered)
    for question in dict.fromkeys(each.question for each in known):
        rows.append([question, "it was answered with no document"])
    return Table(["Question", "Why"], rows)


def cost_of(solver: SolverSummary, usd: float | None) -> Cell:
    """Over all its cases. Where no table gives their lengths, their mean stands beside it."""
    sizes = [size for result in solver.results if (size := result.case.expected.tokens)]
    if solver.by_length or not (usd and sizes):
        return Cell(price(usd))
    at = f"at about {short(int(float(f'{fmean(sizes):.2g}')))} tokens"
    return Cell(price(usd), at, f"{price(usd)}\n{at}")


def spent(solver: SolverSummary) -> Cell:
    text = dollars(solver.cost_usd)
    if solver.charged_usd <= 1.001 * (solver.cost_usd or 0):
        return Cell(text, plain=text)
    note = f"up to {dollars(solver.charged_usd)} with failed calls and embeddings"
    return Cell(text, note, f"{text} ({note})")


def _what_it_is(solver: SolverSummary) -> str:
    if solver.kind == "baseline":
        return glossary.BASELINES.get(solver.source or "", "")
    strategy = glossary.STRATEGIES.get((solver.info.memory or "").partition(":")[0])
    unread = "" if solver.info.reads else "asked with no document, to show what it knows or guesses"
    return "; ".join(filter(None, [strategy, unread, setup_of(solver)]))


def setup_of(solver: SolverSummary) -> str:
    """What stands behind a solver's name, where the name does not say."""
    source = solver.source if solver.source and solver.source not in solver.name else ""
    settings = (f"{key}={spelled(each, _LONGEST_SETTING)}" for key, each in solver.settings.items())
    return ", ".join(filter(None, [source, solver.endpoint and f"at {solver.endpoint}", *settings]))


def _verdict(solver: SolverSummary, choices: Sequence[Choice], *, chosen: bool) -> Cell:
    if solver.control:
        return Cell("baseline" if solver.kind == "baseline" else "control")
    if not solver.n_total:
        is_decided = choices and all(choice.is_measured for choice in choices)
        return Cell("not needed" if is_decided else "no score")
    if not solver.complete:
        return Cell("NOT COMPLETE", tone="unmeasured")
    standings = [choice.standings[solver.name] for choice in choices]
    passing = [each for each in standings if each.passes]
    is_whole = len(passing) == len(choices) or not (passing or (chosen and choices[1:]))
    doubts = [each.verdict for each in (standings if is_whole else passing) if not each.sure]
    doubt = "not sure" if doubts and choices[1:] else "".join(doubts)
    doubt = doubt.removeprefix("passes ").removeprefix("fails ")
    if is_whole:
        text, tone = ("PASS", "passes") if passing else ("FAIL", "under")
    elif choices[0].skill or choices[0].collection:
        n_asked = sum(bool(each.n_total) for each in standings)
        text, tone = f"passes {len(passing)} of {several(n_asked, 'row')}", ""
    else:
        runs = itertools.groupby(choices, lambda choice: solver.name in choice.passing)
        stretches = [
            tables.from_to([choice.length for choice in same]) for there, same in runs if there
        ]
        text, tone = f"passes at {', '.join(stretches)}" if stretches else "no pass where asked", ""
    return Cell(text, doubt, f"{text}\n{doubt}".strip(), tone)


def _score(solver: SolverSummary, badge: Badge, *, chosen: bool, by_length: bool) -> Cell:
    found, cases = solver.overall, badge.scored()
    if not found.n_scored:
        return Cell(NOT_MEASURED if solver.n_total else "-")
    if chosen and by_length:  # Each was asked other lengths, so a share would mislead.
        return Cell(counted(found), "see each length", cases=cases)
    if not solver.complete:
        return Cell(counted(found), "of those measured so far", cases=cases)
    text, note = percent(found.score), f"{counted(found)}; {span(found.interval)}"
    plain = f"{text} ({found.n_passed:,}/{found.n_scored:,})"
    if not solver.control:
        plain += f"\nlikely {span(found.interval)}"
    return Cell(text, note, plain, cases=cases, bar=found, badge=badge)


def _misses(solver: SolverSummary, badge: Badge) -> Cell:
    if badge.is_aside and not solver.n_unmeasured and solver.n_passed < solver.n_total:
        cases = badge.scored(outcome=filters.ANY_MISS)
        return Cell(several(solver.n_total - solver.n_passed, "miss"), cases=cases)
    parts = [
        Cell(
            f"{number:,} {outcome}" + (f" ({NOT_MEASURED})" if outcome in UNFINISHED else ""),
            cases=badge.scored(outcome=outcome),
            hint=glossary.OUTCOMES.get(outcome, ""),
        )
        for outcome, number in solver.outcomes.items()
        if outcome != "correct"
    ]
    if solver.n_uncertain:
        cases = badge.scored(outcome=filters.UNCERTAIN)
        parts.append(Cell(f"({several(solver.n_uncertain, 'verdict')} uncertain)", cases=cases))
    return Cell("-", parts=parts)


def _at(
    length: int, solver: SolverSummary, badge: Badge, choice: Choice | None, pass_rate: float
) -> Cell:
    if not (found := solver.by_length.get(length)):
        return Cell("not asked")
    cell = rated(found, pass_rate, badge.scored(length=short(length)))
    if not found.n_scored:
        return cell
    cost = "cost unknown" if found.cost_per_1000_usd is None else price(found.cost_per_1000_usd)
    note = cell.note
    if choice and not solver.control:
        note += f"; {span(found.interval)}\n{choice.standings[solver.name].verdict}\n{cost}"
    if choice and choice.cheapest == solver.name:
        note += "\nchosen"
    partly = found.n_measured < found.n_total
    return of_solver(replace(cell, note=note, plain=cell.plain if partly else cell.text), badge)


def _effective(solver: SolverSummary, definition: str) -> str:
    measured = [length for length, found in solver.by_length.items() if found.n_scored]
    if length := solver.effective_length:
        rests_on = [found for n, found in solver.by_length.items() if n <= length]
        is_whole = all(found.n_scored == found.n_total for found in rests_on)
        caveat = "" if is_whole else " (on those measured)"
        return f"{'at least ' if length == measured[-1] else ''}{short(length)}{caveat}"
    if definition == "nolima" and measured[0] > 1_000:
        return "needs 1k or less"
    return f"under {short(measured[0])}"
