"""A finished report."""

import csv
import io
import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from builder.commands import NOT_COMPLETE, printable
from needlework.report.choice import choose
from needlework.report.results import Entry, Result, Results
from needlework.report.searches import sentence, summarise_search
from needlework.report.summary import Summary, lowest_retrieval_rate, summarise

_FAILED = 1
_LABELS = (
    "category",
    "shape",
    "difficulty",
    "variant",
    "target_tokens",
    "target_depth",
    "collection",
)
_MEASURES = (
    "sent_tokens",
    "prompt_tokens",
    "cached_tokens",
    "completion_tokens",
    "cost_usd",
    "latency_s",
)
_TRACED = ("needle_retrieved", "needle_rank", "chunk_position", "needle_split")


@dataclass(frozen=True)
class Report:
    """`solvers` has the figures of each solver, and `verdict` the conclusion in words."""

    task: str
    pass_rate: float
    verdict: str
    cheapest: str | None
    solvers: list[Summary] = field(repr=False)
    folder: Path | None
    _entries: list[Entry] = field(repr=False)
    _definition: str = field(repr=False)

    @property
    def exit_status(self) -> int:
        """0: every model passed. 1: one failed. 3: the run is not complete."""
        if not all(solver.complete for solver in self.solvers):
            return NOT_COMPLETE
        passes = [solver.passed for solver in self.solvers if not solver.control]
        # With no model to answer, a pipeline stands or falls by its retrieval.
        if not passes and (lowest := lowest_retrieval_rate(self.solvers)) is not None:
            passes = [lowest >= self.pass_rate]
        return 0 if all(passes) else _FAILED

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        fields = {
            name: getattr(self, name) for name in ("task", "pass_rate", "verdict", "cheapest")
        }
        plain: dict[str, Any] = json.loads(
            json.dumps({**fields, "solvers": list(map(asdict, self.solvers))})
        )
        return plain

    def rows(self) -> list[dict[str, Any]]:
        """A row for each planned reply, as `--csv` prints them."""
        return [_row(entry, result) for entry in self._entries for result in entry.results]

    def to_csv(self) -> str:
        rows, text = self.rows(), io.StringIO()
        writer = csv.DictWriter(text, list(rows[0]) if rows else [], lineterminator="\n")
        writer.writeheader()
        writer.writerows({name: _inert(value) for name, value in row.items()} for row in rows)
        return text.getvalue()


def make_report(results: Results, definition: str, folder: Path | None = None) -> Report:
    entries, pass_rate = results.entries, results.pass_rate
    if any(entry.search for entry in entries):
        solvers = [summarise_search(entry, pass_rate) for entry in entries]
        cheapest, verdict = None, "\n\n".join(map(sentence, solvers))
    else:
        solvers = [summarise(entry, pass_rate, definition) for entry in entries]
        cheapest, verdict = choose(entries, solvers, pass_rate)
    task = results.task or "trap task"
    return Report(task, pass_rate, verdict, cheapest, solvers, folder, entries, definition)


def _row(entry: Entry, result: Result) -> dict[str, Any]:
    verdict, expected = result.verdict, result.case.expected
    return {
        "solver": entry.solver.name,
        "case": result.case.id,
        "repeat": result.repeat,
        **{name: result.labels.get(name) for name in _LABELS},
        "control": bool(result.labels.get("control")),
        **{name: expected.get(name) for name in ("tokens", "depth", "answer")},
        **{
            name: getattr(verdict, name)
            for name in ("score", "outcome", "reason", "recall", "precision")
        },
        **{name: getattr(result.reply, name) for name in _MEASURES},
        **{name: getattr(result.reply.trace, name, None) for name in _TRACED},
        "reply": result.reply.text,
    }


def _inert(value: object) -> object:
    """Keeps a spreadsheet from taking text for a formula."""
    if not isinstance(value, str):
        return value
    return ("'" if value.lstrip().startswith(("=", "+", "-", "@")) else "") + printable(value)
