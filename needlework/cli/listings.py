"""What `tasks` and `estimate` print."""

from collections.abc import Sequence

from builder import shapes
from builder.grid import Grid
from builder.task import BUILT_IN, load_task, spec_fields
from needlework.report.tables import Table
from needlework.report.terminal import print_table
from needlework.report.wording import dollars
from needlework.runner import baselines
from needlework.runner.estimates import CAVEAT, Estimate


def print_tasks() -> None:
    rows = [
        [name, f"{len(load_task(folder, Grid()).plans):,}", spec_fields(folder)["description"]]
        for name, folder in BUILT_IN.items()
    ]
    print_table(Table(["Task", "Cases", "What it is"], rows))
    print(f"\nShapes: {', '.join(shapes.NAMES)}\nBaselines: {', '.join(baselines.NAMES)}")


def print_estimates(expected: Sequence[Estimate]) -> None:
    columns = [
        {
            "Estimate": each.name,
            "Requests": f"{each.requests:,}",
            "Tokens in": f"{each.input_tokens:,}",
            "Tokens out": f"{each.output_tokens:,}",
            "Expected cost": dollars(each.cost_usd),
            "Window": f"{each.window:,}" if each.window else "unknown",
            "Over the window, not sent": f"{each.over_window:,}" if each.window else "unknown",
        }
        for each in expected
    ]
    header, *rows = ([name, *(column[name] for column in columns)] for name in columns[0])
    print_table(Table(header, rows))
    print(f"\n{CAVEAT}")
