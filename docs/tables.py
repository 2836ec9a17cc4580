"""`python -m docs.tables`: rewrites the manual's tables of commands, flags and fields.

A page has one between the lines `<!-- table: NAME -->` and `<!-- end -->`.
"""

import re
from collections.abc import Callable, Container, Iterable, Sequence
from pathlib import Path
from typing import Any

import typer.main
from pydantic import BaseModel

from builder.plot import OwnNeedle
from builder.spec.file import GroupEntry, SpecFile
from builder.support.flags import Flag, Group
from needlework.cli.app import app
from needlework.options import FLAGS, Options
from needlework.request.config import ConfigFile, SolverEntry

_PLACE = re.compile(r"(<!-- table: (\w+) -->\n).*?(<!-- end -->)", re.S)
_FEW_COMMANDS = 2


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    head, *body = (f"| {' | '.join(row)} |\n" for row in (header, *rows))
    return head + "|---" * len(header) + "|\n" + "".join(body)


def _commands() -> dict[str, Any]:
    group: Any = typer.main.get_command(app)
    return dict(group.commands)


def commands() -> str:
    rows = [(f"`{name}`", each.help.splitlines()[0]) for name, each in _commands().items()]
    return _table(("`needlework`", "What it does"), rows)


def _flag_row(
    usage: str, text: str, takers: Iterable[str], keyword: str | None = None
) -> tuple[str, str]:
    names = [f"`{name}`" for name in sorted(takers)]
    only = f" For {' and '.join(names)}." if len(names) <= _FEW_COMMANDS else ""
    return f"`{usage}`" + (f" (`{keyword}`)" if keyword else ""), text + only


def _option_row(name: str, flag: Flag) -> tuple[str, str]:
    usage = f"{', '.join(flag.spellings).replace('/', ' / ')} {flag.metavar}".strip()
    is_regular = flag.name == "--" + name.replace("_", "-")
    text = flag.help + (" Repeatable." if flag.repeated or flag.takes_pairs else "")
    return _flag_row(usage, text, flag.commands, None if is_regular else name)


def _rows_of_arguments(group: Group) -> list[tuple[str, str]]:
    """The flags that commands declare themselves, since a config cannot hold them."""
    takers: dict[tuple[str, str], list[str]] = {}
    for name, command in _commands().items():
        for each in command.params:
            is_option = each.name in FLAGS and name in FLAGS[each.name].commands
            if getattr(each, "rich_help_panel", None) == group and not is_option:
                usage = f"{', '.join(each.opts)} {each.metavar or ''}".strip()
                takers.setdefault((usage, each.help), []).append(name)
    return [_flag_row(usage, text, names) for (usage, text), names in takers.items()]


def flags() -> str:
    tables = []
    for group in Group:
        rows = [_option_row(name, flag) for name, flag in FLAGS.items() if flag.group == group]
        tables.append(_table((group, "Meaning"), rows + _rows_of_arguments(group)))
    return "\n".join(tables)


def _fields(model: type[BaseModel], inherited: Container[str] = ()) -> str:
    """A field with no description must be an option too, whose flag then explains it."""
    rows, options = [], []
    for name, field in model.model_fields.items():
        if name in inherited:
            continue
        if not field.description or (model is SolverEntry and name in FLAGS):
            if model is not SolverEntry or not {name, f"{name}s"} & FLAGS.keys():
                raise ValueError(f"Give {model.__name__}.{name} a description.")
            options.append(f"`{name}`")
        elif field.is_required():
            rows.append((f"`{name}`", f"{field.description} Required."))
        else:
            default = f" Default: `{field.default}`." if _is_shown(field.default) else ""
            rows.append((f"`{name}`", field.description + default))
    if options:
        rows.append((", ".join(options), "As the [flags](commands.md#flags), for this solver."))
    return _table(("Field", "Meaning"), rows)


def _is_shown(default: object) -> bool:
    return isinstance(default, str | int | float) and bool(default)


TABLES: dict[str, Callable[[], str]] = {
    "commands": commands,
    "flags": flags,
    "config": lambda: _fields(ConfigFile, Options.model_fields),
    "solver": lambda: _fields(SolverEntry),
    "spec": lambda: _fields(SpecFile, GroupEntry.model_fields),
    "group": lambda: _fields(GroupEntry),
    "needle": lambda: _fields(OwnNeedle),
}


def with_current_tables(page: str) -> str:
    return _PLACE.sub(lambda place: f"{place[1]}\n{TABLES[place[2]]()}\n{place[3]}", page)


def main() -> None:
    for page in Path(__file__).parent.glob("*.md"):
        page.write_text(with_current_tables(page.read_text(encoding="utf-8")), encoding="utf-8")


if __name__ == "__main__":
    main()
