"""What `tasks` and `estimate` print."""

import json
from collections.abc import Sequence
from dataclasses import asdict

from builder import shapes
from builder.planting.group_sets import SUGGESTED
from builder.spec.file import BUILT_IN
from builder.spec.overrides import Overrides
from builder.support.commands import Output
from builder.task import load_task
from needlework.render.console import console
from needlework.render.tables import Table
from needlework.runner.estimates import CAVEAT, Estimate, suggestion
from needlework.solvers import baselines
from needlework.wording import dollars


def print_tasks(output: Output) -> None:
    tasks = {name: load_task(folder, Overrides()) for name, folder in BUILT_IN.items()}
    rows = [[name, f"{len(task.cases):,}", task.description] for name, task in tasks.items()]
    with console(output) as shown:
        shown.table(Table(["Task", "Cases", "What it is"], rows))
        shown.say(
            f"\nShapes: {', '.join(shapes.NAMES)}\nBaselines: {', '.join(baselines.BASELINES)}"
        )


def print_estimates(expected: Sequence[Estimate], output: Output) -> None:
    columns = [
        {
            "Estimate": each.name,
            "Requests": f"{each.requests:,}"
            + (f", and {each.summaries:,.0f} for summaries" if each.summaries else ""),
            "Tokens in": f"{each.input_tokens:,}",
            "Tokens out": f"{each.output_tokens:,}",
            "Expected cost": dollars(each.cost_usd),
            "  with a document for each question": _if_known(each.cost_apart_usd),
            f"  with --per-document {SUGGESTED}": _if_known(each.cost_shared_usd),
            "Window": f"{each.window:,}" if each.window else "unknown",
            "Over the window, not sent": f"{each.over_window:,}" if each.window else "unknown",
        }
        for each in expected
    ]
    header, *rows = ([name, *(column[name] for column in columns)] for name in columns[0])
    with console(output) as shown:
        shown.table(Table(header, [row for row in rows if any(row[1:])]))
        shown.say("\n".join(["", CAVEAT, *suggestion(expected)]))


def estimates_as_json(task: str, expected: Sequence[Estimate]) -> str:
    fields = {"task": task, "note": CAVEAT, "solvers": [asdict(each) for each in expected]}
    return json.dumps(fields, indent=1) + "\n"


def _if_known(usd: float | None) -> str:
    return "" if usd is None else dollars(usd)
