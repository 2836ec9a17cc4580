"""The report in a terminal: at most a screen of evidence, and then the decision."""

from collections.abc import Iterable

from needlework.analysis.comparison import Comparison
from needlework.analysis.report import Report
from needlework.analysis.summary import SolverSummary
from needlework.analysis.uncertain import without_command
from needlework.render import changes, limits, overview, tones
from needlework.render.advice import patterns
from needlework.render.breakdowns import breakdowns
from needlework.render.briefing import Briefing, briefing
from needlework.render.console import Console
from needlework.render.tables import HEATMAP_KEY, Cell, Table, heatmap_table
from needlework.wording import clipped, dollars, listed

_SCREEN = 40  # lines. Evidence that does not fit in them is left to the page.
_MOST_MISSES, _MOST_LOST, _MOST_IN_DETAIL = 10, 5, 3


def show(result: Report | Comparison, console: Console) -> None:
    brief, verdict = briefing(result), result.verdict
    console.say(f"Task: {result.task}", "bold")
    console.say(brief.tested)
    if isinstance(result, Report):
        _show_report(result, brief, console)
    else:
        console.table(changes.table(result))
        _show_tables([*changes.details(result), changes.lost(result, _MOST_LOST)], console)
        verdict = "\n".join([verdict, *brief.remarks])
    if step := brief.step:  # Its command stands once, on lines of its own, to be copied.
        console.say(f"\n{without_command(verdict, step.command)}", "bold")
        console.say(f"\n{step.why}")
        console.command(step.command)
    else:
        console.say(f"\n{verdict}", "bold")
    if result.page:
        console.unbroken(f"\nReport: {result.page}")


def _show_report(report: Report, brief: Briefing, console: Console) -> None:
    solvers = report.solvers
    baselines = [solver for solver in solvers if solver.kind == "baseline" and not solver.retrieval]
    if report.run.method == "limit":
        for table in limits.searches(report):
            with console.only_up_to(_SCREEN):
                console.table(table)
                console.say(table.about, "dim")
    elif len(baselines) == len(solvers) > _MOST_IN_DETAIL:
        console.table(_baselines(report))
    else:
        _show_evidence(report, console)
    with console.only_up_to(_SCREEN):
        setups = [f"{s.name}: {setup}" for s in solvers if (setup := overview.setup_of(s))]
        _show_list("Settings", setups, console)
    _show_cost(report, console)
    _show_list("Not measured", [cell.text for cell in brief.causes], console)
    _show_list("What to fix", _by_solver(brief.advice), console)
    if brief.table and (report.choices[1:] or any(s.search or s.by_length for s in solvers)):
        console.table(brief.table)


def _show_evidence(report: Report, console: Console) -> None:
    many = len(report.solvers) > _MOST_IN_DETAIL
    console.table(overview.solvers(report), letters=many)
    lengths = overview.by_length(report)
    effective = lengths and overview.effective_lengths(report)
    _show_tables([lengths, effective, *breakdowns(report)], console, letters=many)
    shown = [solver for solver in report.solvers if not (solver.control and many)]
    with console.only_up_to(_SCREEN):
        found = _by_solver(patterns(report))
        found += [f"{solver.name}: {solver.placement}" for solver in shown if solver.placement]
        _show_list("Patterns", found, console)
    if len(shown) <= _MOST_IN_DETAIL and any(solver.heatmaps for solver in shown):
        with console.only_up_to(_SCREEN):
            _show_heatmaps(report, shown, console)
    misses = [
        f"{solver.name}, {result.case.id}{' (control)' if result.labels.control else ''}: "
        f"{result.verdict.outcome}, {clipped(result.verdict.reason, 200)}"
        for solver in shown
        for result in solver.results
        if result.measured and not result.verdict.score
    ]
    if len(misses) <= _MOST_MISSES:
        with console.only_up_to(_SCREEN):
            _show_list("Misses", misses, console)


def _show_heatmaps(report: Report, shown: list[SolverSummary], console: Console) -> None:
    key = tones.key(report.pass_rate)
    for solver in shown:
        for heatmap in solver.heatmaps:
            console.say(f"\n{solver.name}: {heatmap.title}", "bold")
            console.heatmap(heatmap_table(heatmap, report.pass_rate))
    console.say(f"{HEATMAP_KEY} !: {key['under']}. !!: {key['far-under']}.", "dim")


def _show_tables(tables: Iterable[Table | None], console: Console, letters: bool = False) -> None:
    for table in tables:
        if table and table.in_terminal and len(table.rows) < _SCREEN:
            with console.only_up_to(_SCREEN):
                console.table(table, letters=letters)


def _show_cost(report: Report, console: Console) -> None:
    paying = (solver for solver in report.solvers if solver.cost_usd or solver.charged_usd)
    paid = [f"{solver.name} {overview.spent(solver).plain}" for solver in paying]
    judges = [f"{judge.name} {dollars(judge.cost_usd)}" for judge in report.judges]
    costs = (("This test", paid), ("Judging", judges))
    if said := [f"{what} cost: {listed(each)}." for what, each in costs if each]:
        console.say("\n" + " ".join(said))


def _baselines(report: Report) -> Table:
    rows = [[name, score, Cell(name.note)] for name, _, score, *_ in overview.solvers(report).lines]
    return Table(["Baseline", "Right", "What it does"], rows[1:])


def _show_list(title: str, lines: list[str], console: Console) -> None:
    if lines:
        console.say(f"\n{title}", "bold")
    for line in lines:
        console.say(line, indent=2)


def _by_solver(cells: Iterable[Cell]) -> list[str]:
    return [f"{cell.badge.name}: {cell.text}" for cell in cells if cell.badge]
