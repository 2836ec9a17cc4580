"""The subcommands. Each imports what it needs when it runs, so that `--help` is quick."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NoReturn

import typer

import needlework
from builder.commands import NOT_COMPLETE, flag, new_app, printable, with_flags
from builder.errors import UserError, log
from needlework.cli import flags
from needlework.cli.flags import Json, Solvers, Task, keywords

if TYPE_CHECKING:
    from needlework.report.report import Report

app = new_app(
    "Plants codewords in long texts, and measures whether a model, an agent or a retriever finds "
    "them. Exit status: 0 every model passed, 1 one failed, 2 bad input, 3 not complete."
)
Run = Annotated[Path, typer.Argument(help="A run folder.")]


@app.command()
@with_flags(flags.RUN)
def run(
    task: Task = "core", solvers: Solvers = None, as_json: Json = False, **options: Any
) -> None:
    """Score solvers on a task; with no -m, the baselines."""
    _finish(needlework.run(task, solvers or (), **keywords(options)), as_json)


@app.command()
@with_flags(flags.MODELS | flags.REPEATS | flags.VARIATIONS | flags.CASES)
def estimate(
    task: Task = "core", solvers: Solvers = None, as_json: Json = False, **options: Any
) -> None:
    """Price a run, with no key and no request."""
    from needlework.cli.listings import print_estimates
    from needlework.runner.estimates import CAVEAT

    expected = needlework.estimate(task, solvers or (), **keywords(options))
    if not expected:
        raise UserError("Only models cost money. Name one with -m, such as -m openai/gpt-5-mini.")
    if as_json:
        print(
            json.dumps(
                {"task": task, "note": CAVEAT, "solvers": list(map(asdict, expected))}, indent=1
            )
        )
    else:
        print_estimates(expected)


@app.command()
@with_flags(flags.EFFECTIVE | {"out": flag(Path | None, "--out", "DIR", "Write the page here.")})
def report(
    runs: Annotated[list[Path], typer.Argument(help="Run folders, or report.json files of tp.")],
    as_json: Json = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print a row for each reply.")] = False,
    **options: Any,
) -> None:
    """Judge stored runs again, and join them in one table."""
    if as_json and as_csv:
        raise UserError("Choose --json or --csv, not both.")
    if len(runs) == 1 and (runs[0] / "run.json").is_file() and not (as_json or as_csv):
        options["out"] = options["out"] or runs[0]
    joined = needlework.load(*runs, **options)
    if as_csv:
        print(joined.to_csv(), end="")
        raise typer.Exit(joined.exit_status)
    _finish(joined, as_json)


@app.command()
def show(run: Run, case: Annotated[str, typer.Argument(help="A case's id.")]) -> None:
    """Print a case's exact prompt and its replies."""
    from needlework.cli.transcript import transcript

    print(printable("\n".join(transcript(run, case))))


@app.command()
@with_flags(
    {"max_length": flag(str | None, "--max-length", "N", "The longest to try (1m).")} | flags.RUN
)
def limit(
    task: Task = "grid", solvers: Solvers = None, as_json: Json = False, **options: Any
) -> None:
    """Find a solver's effective length with a sequential test."""
    _finish(needlework.limit(task, solvers or (), **keywords(options)), as_json)


@app.command()
@with_flags(flags.OUT | flags.MODELS | flags.REPEATS | flags.CASES)
def export(task: Task = "core", solvers: Solvers = None, **options: Any) -> None:
    """Write a run's requests in OpenAI's Batch format."""
    if not solvers or len(solvers) > 1:
        raise UserError("A batch is for one model. Name it with -m.")
    paths = needlework.export_batch(task, solvers[0], **keywords(options))
    for path in paths:
        print(path)
    if paths:
        log.info(f"When the batch is done: needlework import {paths[0].parent} OUTPUT.jsonl")
    else:
        log.info("No request is left to export.")


@app.command("import")
@with_flags(flags.NO_REPORT)
def import_(
    run: Run,
    outputs: Annotated[list[Path], typer.Argument(help="The batch's output and error files.")],
    as_json: Json = False,
    **options: Any,
) -> None:
    """Bring a batch's output into the run that was exported."""
    _finish(needlework.import_batch(run, *outputs, **keywords(options)), as_json)


@app.command()
def tasks() -> None:
    """List the built-in tasks, shapes and baselines."""
    from needlework.cli.listings import print_tasks

    print_tasks()


@app.command()
@with_flags(flags.MODELS)
def solve(
    solver: Annotated[str | None, typer.Option("-m", "--model", metavar="SOLVER")] = None,
    **options: Any,
) -> None:
    """Answer one case; trap calls this."""
    from needlework.options import Options
    from needlework.runner.solve import solve

    reply = solve(solver, Options.of(keywords(options)))
    if reply.failure:
        log.error(f"{reply.failure}: {reply.reason}")
        raise typer.Exit(NOT_COMPLETE)
    print(reply.text)


def _finish(report: "Report", as_json: bool) -> NoReturn:
    if as_json:
        print(json.dumps(report.to_dict(), indent=1))
    else:
        from needlework.report.terminal import show

        show(report)
    raise typer.Exit(report.exit_status)
