"""`python -m builder`: writes tasks as trap tasks."""

from pathlib import Path
from typing import Annotated, Any

import typer

from builder.export.trap_task import stale_files, write_task
from builder.spec.file import BUILT_IN, TASKS
from builder.spec.overrides import FLAGS, Overrides
from builder.support.commands import Output, launch, new_app, printable
from builder.support.errors import UserError
from builder.support.flags import validated, with_flags
from builder.task import from_spec, locate, spec_fields


def build(
    task: Annotated[str | None, typer.Argument(help="A built-in name, a spec or a folder.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Make DIR a trap task.")] = None,
    check: Annotated[bool, typer.Option("--check", help="Fail if built cases are stale.")] = False,
    **options: Any,
) -> None:
    """Build a task's cases. With no arguments, rebuild every published task in place."""
    overrides = Overrides(**validated(options, Overrides, FLAGS))
    if task or out or overrides.given():
        paths = [locate(task or ("grid" if overrides.questions else "core"))]
    else:
        paths = [folder for folder in BUILT_IN.values() if spec_fields(folder).get("published")]
    output, status = Output(), 0
    for path in paths:
        fields = spec_fields(path)
        folder = out or _in_place(path, fields, overrides)
        planned = from_spec(fields, overrides)
        if not check:
            write_task(planned.for_trap(), folder)
            output.write(printable(f"{planned.name}: {len(planned.cases):,} cases in {folder}\n"))
        elif stale := stale_files(planned.for_trap(), folder):
            output.write(
                f"{planned.name}: {len(stale)} stale file(s), such as {stale[0]}. "
                "Run `python -m builder` without --check.\n"
            )
            status = 1
        else:
            output.write(f"{planned.name}: up to date\n")
    raise typer.Exit(status)


def _in_place(path: Path, fields: dict[str, Any], overrides: Overrides) -> Path:
    home = path.parent if path.is_file() else path
    is_unpublished = home.resolve().parent == TASKS and not fields.get("published")
    if is_unpublished or overrides.given():
        raise UserError(
            f"This edition of {fields['name']} needs a folder of its own. Add --out DIR."
        )
    return home


app = new_app()
app.command()(with_flags(build, FLAGS))

if __name__ == "__main__":
    launch(app, "python -m builder")
