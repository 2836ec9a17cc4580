"""The command's flags, and how they become the keywords of the Python API."""

from pathlib import Path
from typing import Annotated, Any

import typer

from builder import quantities
from builder.commands import GRID_FLAGS, flag, pairs
from builder.errors import UserError

Task = Annotated[str, typer.Argument(help="A built-in name, a task.yaml or a task folder.")]
Solvers = Annotated[
    list[str] | None,
    typer.Option("-m", "--model", metavar="SOLVER", help="A litellm model or baseline/NAME."),
]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]

CASES = GRID_FLAGS | {"tags": flag(list[str] | None, "--tag", "T", "Only the cases with this tag.")}
MODELS = {
    "api_base": flag(str | None, "--api-base", "URL", "A server of your own."),
    "params": flag(list[str] | None, "--param", "KEY=VALUE", "Any litellm setting."),
    "prices": flag(list[str] | None, "--price", "MODEL=IN,OUT", "Dollars a million tokens."),
    "windows": flag(list[str] | None, "--window", "MODEL=N", "A model's context window."),
}
REPEATS = {"repeats": flag(int | None, "--repeats", "N", "Ask each case N times.")}
VARIATIONS = {
    "closed_book": flag(bool, "--closed-book", None, "Also ask with no document, as the floor."),
    "quote_first": flag(bool, "--quote-first", None, "Also ask for the key sentence first."),
    "retrievers": flag(
        list[str] | None, "--retriever", "R", "bm25, dense, hybrid or FILE.py:Class."
    ),
    "top_k": flag(int | None, "--top-k", "N", "Passages to retrieve (5)."),
    "chunk_size": flag(int | None, "--chunk-size", "N", "Tokens a chunk (256)."),
    "overlap": flag(int | None, "--overlap", "N", "Tokens that chunks share (0)."),
}
SENDING = {
    "concurrency": flag(int | None, "--concurrency", "N", "Requests in flight (8)."),
    "max_cost": flag(float | None, "--max-cost", "USD", "The most that the whole run may spend."),
    "yes": flag(bool, "--yes -y", None, "Spend more than $5 without asking."),
}
OUT = {"out": flag(Path | None, "--out", "DIR", "The run folder (runs/TASK).")}
EFFECTIVE = {"effective": flag(str | None, "--effective", "NAME", "pass-rate, ruler or nolima.")}
NO_REPORT = {"no_report": flag(bool, "--no-report", None, "Write no page and no pictures.")}
RUN = OUT | NO_REPORT | EFFECTIVE | SENDING | MODELS | REPEATS | VARIATIONS | CASES


def keywords(options: dict[str, Any]) -> dict[str, Any]:
    names = {
        "settings": "--setting",
        "params": "--param",
        "prices": "--price",
        "windows": "--window",
    }
    given = {key: pairs(options[key], name) for key, name in names.items() if options.get(key)}
    if "prices" in given:
        given["prices"] = {model: _price(typed) for model, typed in given["prices"].items()}
    if "windows" in given:
        sizes = given["windows"].items()
        given["windows"] = {model: quantities.lengths(n, "--window")[-1] for model, n in sizes}
    return {key: value for key, value in options.items() if value not in (None, [])} | given


def _price(typed: object) -> list[float]:
    try:
        return [float(part.strip().lstrip("$")) for part in str(typed).split(",")]
    except ValueError:
        raise UserError("--price takes MODEL=IN,OUT in dollars a million tokens: m=1,5.") from None
