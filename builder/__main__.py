"""`python -m builder`: writes tasks as trap tasks."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from builder.commands import GRID_FLAGS, launch, new_app, pairs, printable, with_flags
from builder.errors import UserError
from builder.grid import Grid
from builder.publish import publish, stale
from builder.spec import overridden
from builder.task import BUILT_IN, TASKS, from_recipe, locate, spec_fields

app = new_app()


@app.command()
@with_flags(GRID_FLAGS)
def build(
    task: Annotated[str | None, typer.Argument(help="A built-in name, a spec or a folder.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Make DIR a trap task.")] = None,
    check: Annotated[bool, typer.Option("--check", help="Fail if built cases are stale.")] = False,
    **options: Any,
) -> None:
    """Build a task's cases. With no arguments, rebuild every published task in place."""
    options["settings"] = pairs(options["settings"], "--setting")
    grid, fresh = Grid(**options), True
    for fields, folder in _targets(task, out, grid):
        built = from_recipe({"spec": overridden(fields, grid)})
        if not check:
            publish(built, folder)
            print(printable(f"{built.name}: {len(built.plans):,} cases in {folder}"))
        elif changed := stale(built, folder):
            fresh = False
            print(
                f"{built.name}: {len(changed)} stale file(s), such as {changed[0]}. "
                "Run `python -m builder` without --check."
            )
        else:
            print(f"{built.name}: up to date")
    raise typer.Exit(0 if fresh else 1)


def _targets(
    task: str | None, out: Path | None, grid: Grid
) -> Iterator[tuple[dict[str, Any], Path]]:
    if not (task or out or grid.changes_the_task()):
        specs = ((spec_fields(folder), folder) for folder in BUILT_IN.values())
        yield from ((fields, folder) for fields, folder in specs if fields.get("published"))
        return
    path = locate(task or "core")
    fields, home = spec_fields(path), path.parent if path.is_file() else path
    unpublished = home.resolve().parent == TASKS and not fields.get("published")
    if not out and (unpublished or grid.changes_the_task()):
        raise UserError(
            f"This edition of {fields['name']} needs a folder of its own. Add --out DIR."
        )
    yield fields, out or home


if __name__ == "__main__":
    launch(app, "python -m builder")
