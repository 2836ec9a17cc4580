"""The subcommands. Each has its own arguments here, and its flags from `options.py`."""

import json
import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Annotated, Any, NoReturn

import typer
from typer.core import TyperCommand

import needlework
from builder.support.commands import NOT_COMPLETE, Output, new_app, printable
from builder.support.errors import UserError, log
from builder.support.flags import Group, flags_of, with_flags
from needlework import Comparison, Report
from needlework.cli import listings
from needlework.cli.solve import solve as solve_case
from needlework.cli.transcript import transcript
from needlework.interop.cases import as_text, lines_of
from needlework.options import FLAGS, Keywords, refusal
from needlework.render.console import console
from needlework.render.terminal import show as show_result
from needlework.request import Request
from needlework.request.remote import without_login
from needlework.store.folder import DESCRIPTION

_SMALL, _LARGE = "anthropic/claude-haiku-4-5", "anthropic/claude-sonnet-4-6"
_CLOSING = (
    "`needlework COMMAND --help` has a command's flags. The exit status is 0 if every model "
    "passed, 1 if one failed, 2 for bad input and 3 if the run is not complete."
)
_TESTING = "Test and choose"
_PLANNING = "Before you spend"
_READING = "Read the results"
_BATCHES = "Send in a batch, at a provider's lower price"
_HARNESSES = "Use another harness"

_MODEL = typer.Option(
    "-m",
    "--model",
    metavar="SOLVER",
    help='A litellm model, baseline/NAME, FILE.py:function, "cmd:COMMAND", a trap.yaml, or a name '
    "from the config. Your code runs with your rights: there is no sandbox.",
    rich_help_panel=Group.SOLVERS,
)
Solvers = Annotated[list[str] | None, _MODEL]
Task = Annotated[
    str | None,
    typer.Argument(help="A name from `needlework tasks`, a task.yaml, a task folder or a git URL."),
]
Run = Annotated[Path, typer.Argument(help="A run folder.")]
Json = Annotated[
    bool, typer.Option("--json", help="Print the result as JSON.", rich_help_panel=Group.OUTPUT)
]
Csv = Annotated[
    bool, typer.Option("--csv", help="Print a row for each reply.", rich_help_panel=Group.OUTPUT)
]
PageFolder = Annotated[
    Path | None,
    typer.Option(
        metavar="DIR", help="Write the page here, not in the run.", rich_help_panel=Group.OUTPUT
    ),
]

app = new_app()
_output = cache(Output)


class _Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Another command's flag is refused as such, and not as a typo."""
        try:
            return super().parse_args(ctx, args)
        except typer.TyperException as error:
            for name, flag in FLAGS.items():
                is_it = getattr(error, "option_name", None) == flag.name
                if is_it and not any(flag.name in each.opts for each in self.params):
                    raise refusal(name, str(self.name)) from None
            raise

    def invoke(self, ctx: Any) -> Any:
        _output()  # From here on, whatever a user's code prints goes to standard error.
        return super().invoke(ctx)


def command(panel: str, example: str) -> Callable[[Callable[..., None]], None]:
    """Adds the command that the example starts with. Its docstring's first line is its summary."""
    name = example.split()[0]

    def add(function: Callable[..., None]) -> None:
        summary = str(function.__doc__).splitlines()[0]
        app.command(
            name,
            cls=_Command,
            short_help=f"{summary}\n[dim]$ needlework {example}[/dim]",
            epilog=f"Example: needlework {example}",
            rich_help_panel=panel,
        )(with_flags(function, flags_of(Keywords, name)))

    return add


def _print_version(is_asked: bool) -> None:
    if is_asked:
        _output().write(f"needlework {needlework.__version__}\n")
        raise typer.Exit


@app.callback(epilog=_CLOSING)
def about(
    version: Annotated[
        bool,
        typer.Option(
            "--version", help="Print the version.", callback=_print_version, is_eager=True
        ),
    ] = False,
) -> None:
    """Plants facts in long texts, and measures whether a model, an agent or a retriever finds
    them, up to which length, and for how much. A solver is anything that answers; name one with -m.

    Start with `needlework run`, which needs no key.
    """


@command(_TESTING, f"run grid -m {_SMALL}")
def run(task: Task = None, solvers: Solvers = None, as_json: Json = False, **options: Any) -> None:
    """Score solvers on a task.

    The task is core by default. With no -m, the baselines run, with no key.
    """
    _finish(needlework.run(task, solvers or (), **options), as_json)


@command(_TESTING, f"choose -m {_SMALL} -m {_LARGE}")
def choose(
    task: Task = None, solvers: Solvers = None, as_json: Json = False, **options: Any
) -> None:
    """Find the cheapest solver that passes at each length.

    The task is skills by default, or grid with a flag such as --shape, --depths or --questions.
    """
    _finish(needlework.choose(task, solvers or (), **options), as_json)


@command(_TESTING, f"limit -m {_SMALL} --max-length 128k")
def limit(
    task: Task = None, solvers: Solvers = None, as_json: Json = False, **options: Any
) -> None:
    """Find the longest text on which a solver passes.

    The task is grid by default.
    """
    _finish(needlework.limit(task, solvers or (), **options), as_json)


@command(_TESTING, f"draft --corpus docs/ -m {_LARGE}")
def draft(
    solver: Annotated[str | None, _MODEL] = None,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Where to (questions.csv).", rich_help_panel=Group.OUTPUT
        ),
    ] = None,
    **options: Any,
) -> None:
    """Have a model write test questions on your documents."""
    drafted = needlework.draft(solver, out=out, **options)
    _output().write(printable(drafted.summary) + "\n")
    raise typer.Exit(drafted.exit_status)


@command(_PLANNING, "tasks")
def tasks() -> None:
    """List the built-in tasks, shapes and baselines."""
    listings.print_tasks(_output())


@command(_PLANNING, f"estimate grid -m {_SMALL}")
def estimate(
    task: Task = None, solvers: Solvers = None, as_json: Json = False, **options: Any
) -> None:
    """Price a run, with no key and no request."""
    expected = needlework.estimate(task, solvers or (), **options)
    if not expected:
        raise UserError(f"Nothing here costs money. Name a model: -m {_SMALL}.")
    if as_json:
        named = without_login(str(Request("estimate", options).task(task)))
        _output().write(listings.estimates_as_json(named, expected))
    else:
        listings.print_estimates(expected, _output())


@command(_READING, "report runs/grid")
def report(
    runs: Annotated[list[Path], typer.Argument(help="Run folders, or logs of tp or Inspect.")],
    as_json: Json = False,
    as_csv: Csv = False,
    out: PageFolder = None,
    **options: Any,
) -> None:
    """Judge stored runs again, and join them in one table."""
    if as_json and as_csv:
        raise UserError("Choose --json or --csv, not both.")
    if len(runs) == 1 and (runs[0] / DESCRIPTION).is_file() and not (as_json or as_csv):
        out = out or runs[0]
    joined = needlework.load(*runs, out=out, **options)
    if as_csv:
        _output().write(joined.to_csv())
        raise typer.Exit(joined.exit_status)
    _finish(joined, as_json)


@command(_READING, "show runs/core_needle_in_haystack api_tiers")
def show(run: Run, case: Annotated[str, typer.Argument(help="A case's id.")]) -> None:
    """Print a case's exact prompt and its replies."""
    _output().write(printable("\n".join(transcript(run, case))) + "\n")


@command(_READING, "compare runs/before runs/after")
def compare(
    before: Annotated[Path, typer.Argument(help="The earlier run.")],
    after: Annotated[
        Path | None, typer.Argument(help="The later one; or none, after --fresh in one folder.")
    ] = None,
    as_json: Json = False,
    out: PageFolder = None,
    **options: Any,
) -> None:
    """Tell whether a score dropped between two runs.

    The exit status is 1 if one dropped beyond chance, and 3 if the runs cannot tell.
    """
    _finish(needlework.compare(before, after, out=out, **options), as_json)


@command(_BATCHES, "export grid -m openai/gpt-6-luna")
def export(task: Task = None, solvers: Solvers = None, **options: Any) -> None:
    """Write a run's requests in OpenAI's Batch format."""
    paths = needlework.export_batch(task, solvers or (), **options)
    _output().write("".join(f"{path}\n" for path in paths))
    if paths:
        log.info(f"When the batch is done: needlework import {paths[0].parent} OUTPUT.jsonl")
    else:
        log.info("No request is left to export.")


@command(_BATCHES, "import runs/grid output.jsonl")
def import_(
    run: Run,
    outputs: Annotated[list[Path], typer.Argument(help="The batch's output and error files.")],
    as_json: Json = False,
    **options: Any,
) -> None:
    """Bring a batch's output into the run that was exported."""
    _finish(needlework.import_batch(run, *outputs, **options), as_json)


@command(_HARNESSES, "cases grid > cases.jsonl")
def cases(task: Task = None, **options: Any) -> None:
    """Print a task's cases as JSON lines."""
    request = Request("cases", options)
    for line in as_text(lines_of(request.load_task(task), request.options)):
        _output().write(line)
        if _output().stream.closed:  # Its reader has seen enough.
            break


@command(_HARNESSES, "score grid replies.jsonl --name my-model")
def score(
    paths: Annotated[
        list[str],
        typer.Argument(metavar="[TASK] REPLIES", help="JSON lines or CSV, with id and reply."),
    ],
    name: Annotated[
        str,
        typer.Option(
            "--name", metavar="NAME", help="Whose replies they are.", rich_help_panel=Group.SOLVERS
        ),
    ],
    as_json: Json = False,
    **options: Any,
) -> None:
    """Judge replies that were made elsewhere.

    Give the task and the flags that `cases` had.
    """
    if len(paths) > 2:
        raise UserError("`score` takes a task and one file of replies. Join the files into one.")
    task = paths[0] if len(paths) == 2 else None
    _finish(needlework.score(task, paths[-1], name=name, **options), as_json)


@command(_HARNESSES, f"solve -m {_SMALL}")
def solve(solver: Annotated[str | None, _MODEL] = None, **options: Any) -> None:
    """Answer one case when trap calls."""
    reply = solve_case(Request("solve", options), solver or os.environ.get("NEEDLEWORK_MODEL"))
    if reply.failure:
        log.error(f"{reply.failure}: {reply.reason}")
        raise typer.Exit(NOT_COMPLETE)
    _output().write(f"{reply.text}\n")


def _finish(result: Report | Comparison, as_json: bool) -> NoReturn:
    if as_json:
        _output().write(json.dumps(result.to_dict(), indent=1) + "\n")
        if result.page:
            log.info(f"Report: {result.page}")
    else:
        with console(_output()) as shown:
            show_result(result, shown)
    raise typer.Exit(result.exit_status)
