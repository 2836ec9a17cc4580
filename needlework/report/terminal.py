"""The report in a terminal. All text goes in as `Text`, so none of it is read as markup."""

import sys
from collections.abc import Iterator

import rich.box
import rich.table
from rich.console import Console
from rich.text import Text

from builder.commands import printable
from builder.quantities import short
from needlework.report import tables
from needlework.report.heatmaps import LEGEND, Heatmap
from needlework.report.rates import grouped
from needlework.report.report import Report
from needlework.report.results import Entry

_MISSES_SHOWN = 20
_WIDEST = 25  # A longer name is folded.
_GAP = 3  # between columns


def show(report: Report) -> None:
    console = _console()

    def say(text: str, style: str = "") -> None:
        console.print(Text(printable(text), style), soft_wrap=True)

    say(f"{report.task}: the pass rate is {report.pass_rate:.0%}", "bold")
    if any(solver.search for solver in report.solvers):
        for solver in report.solvers:
            print_table(tables.rungs(solver))
        return say(f"\n{report.verdict}", "bold")
    # Among many baselines, the misses and maps of each would bury the result.
    shown = [
        (entry, solver)
        for entry, solver in zip(report._entries, report.solvers, strict=True)
        if solver.kind != "baseline" or len(report.solvers) <= 3
    ]
    for table in tables.details(report.solvers, report._definition):
        print_table(table)
    for entry, solver in shown:
        for heatmap in solver.heatmaps:
            say(f"\n{solver.name}: {heatmap.title}", "bold")
            console.print(_heatmap(heatmap))
        if solver.heatmaps:
            say(LEGEND, "dim")
        if lines := [
            *_misses(entry),
            *map(str, solver.findings),
            *filter(None, [solver.placement]),
        ]:
            say(f"\n{solver.name}", "bold")
            say("\n".join(f"  {line}" for line in lines))
    print_table(tables.comparison(report.solvers))
    say(f"\n{report.verdict}", "bold")
    if all(solver.kind == "baseline" for solver in report.solvers):
        say("For a real model, add -m: needlework run -m anthropic/claude-haiku-4-5")
    return None


def print_table(table: tables.Table) -> None:
    """In as many parts as the terminal's width calls for."""
    console = _console()
    lines = (table.header, *table.rows)
    widths = [
        _GAP + max(len(part) for row in lines for part in row[n].split("\n"))
        for n in range(len(table.header))
    ]
    step = max((console.width + _GAP - widths[0]) // min(max(widths[1:]), _WIDEST), 1)
    for start in range(1, len(table.header), step):
        drawn = rich.table.Table(box=rich.box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        header, *rows = ([row[0], *row[start : start + step]] for row in lines)
        for n, title in enumerate(header):
            drawn.add_column(Text(printable(title)), overflow="fold", no_wrap=not n)
        for row in rows:
            drawn.add_row(*(Text(printable(cell)) for cell in row))
        console.print()
        console.print(drawn)


def _console() -> Console:
    return Console(width=None if sys.stdout.isatty() else 240, highlight=False)


def _heatmap(heatmap: Heatmap) -> rich.table.Table:
    drawn = rich.table.Table("depth", box=None, pad_edge=False, padding=0)
    for length in heatmap.lengths:
        drawn.add_column(short(length), justify="center")
    width = 2 + max(5, *(len(cell.label) for row in heatmap.rows for cell in row))
    for depth, cells in zip(heatmap.depths, heatmap.rows, strict=True):
        styles = (f"{c.colours[1]} on {c.colours[0]}" if c.colours else "dim" for c in cells)
        labels = (cell.label.center(width, "\u00a0") for cell in cells)
        drawn.add_row(f"{depth:g}%", *map(Text, labels, styles))
    return drawn


def _misses(entry: Entry) -> Iterator[str]:
    """Each miss with its reason, and then a line for each outcome that was not measured."""
    misses = [r for r in entry.results if r.measured and not r.verdict.score]
    for miss in misses[:_MISSES_SHOWN]:
        control = " (control)" if miss.labels.get("control") else ""
        yield f"{miss.case.id}{control}: {miss.verdict.outcome}, {miss.verdict.reason}"
    if len(misses) > _MISSES_SHOWN:
        yield f"and {len(misses) - _MISSES_SHOWN:,} more: see `needlework report RUN --csv`"
    unmeasured = (result for result in entry.results if not result.measured)
    for outcome, same in grouped(unmeasured, lambda result: result.verdict.outcome).items():
        example = f"{same[0].case.id}: {same[0].verdict.reason}"
        yield f"{len(same):,} {outcome}, not measured. Such as {example}"
