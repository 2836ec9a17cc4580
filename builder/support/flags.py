"""An option is one field of a model, and its flag, help and checks all come from that field."""

import inspect
import json
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import wraps
from typing import Annotated, Any

import typer
from pydantic import BaseModel, Field

from builder.support.errors import UserError, nearest
from builder.support.validation import validate


class Group(StrEnum):
    """The panels of a command's help, in order."""

    SOLVERS = "Who answers"
    CASES = "Which cases"
    OWN_TEXT = "Your own text"
    RETRIEVAL = "Retrieval and memory"
    VARIATIONS = "Ask in other ways"
    SPENDING = "Money and pace"
    OUTPUT = "Output"

    def option(self, usage: str, text: str, commands: Collection[str], default: Any = None) -> Any:
        """A field that is also a flag of the commands, in this panel.

        `usage` is as in `--seed N`, `--yes -y` or `--fresh/--no-fresh`. A flag like `--tag T ...`
        is repeated to fill a list, and one whose value is like `KEY=VALUE` fills a dict.
        """
        words = usage.removesuffix("...").split()
        spellings = tuple(word for word in words if word.startswith("-"))
        metavar, repeated = " ".join(words[len(spellings) :]), usage.endswith("...")
        field = Field(default, description=text, repr=False)  # Some options hold keys.
        field.metadata.append(Flag(spellings, metavar, text, self, frozenset(commands), repeated))
        return field


@dataclass(frozen=True)
class Flag:
    spellings: tuple[str, ...]
    metavar: str  # empty for a switch
    help: str
    group: Group
    commands: frozenset[str]
    repeated: bool

    @property
    def name(self) -> str:
        return self.spellings[0].partition("/")[0]

    @property
    def negation(self) -> str:
        return self.spellings[0].partition("/")[2]

    @property
    def takes_pairs(self) -> bool:
        return "=" in self.metavar


def flags_of(model: type[BaseModel], command: str | None = None) -> dict[str, Flag]:
    """By the names of their fields: those that the command takes, or else all."""
    return {
        name: flag
        for name, field in model.model_fields.items()
        for flag in field.metadata
        if isinstance(flag, Flag) and (command is None or command in flag.commands)
    }


def validated(
    keywords: Mapping[str, Any], model: type[BaseModel], flags: Mapping[str, Flag]
) -> dict[str, Any]:
    """The options that are given, each in its own type. A mistake is reported under its flag."""
    values = {}
    for name, value in keywords.items():
        if name not in flags:
            raise UserError(f"There is no option {name}. {nearest(name, flags)}")
        if value is None:
            continue
        try:
            values[name] = getattr(validate({name: value}, model, ""), name)
        except UserError as error:
            problem = str(error).removeprefix(name)
            problem = f" for {problem[1:]}" if problem.startswith(".") else problem
            raise UserError(flags[name].name + problem) from None
    return values


def with_flags(command: Callable[..., None], flags: Mapping[str, Flag]) -> Callable[..., None]:
    """The command for Typer. The flags that a user gives reach it as `**options`."""
    parameters = inspect.signature(command).parameters.values()
    own = [each for each in parameters if each.kind is not each.VAR_KEYWORD]
    added = [_parameter(name, flag) for name, flag in flags.items()]

    @wraps(command)
    def call(**arguments: Any) -> None:
        for name, flag in flags.items():
            if arguments[name] in (None, []):  # A config's option is to hold, if there is one.
                del arguments[name]
            elif flag.takes_pairs:
                arguments[name] = pairs(arguments[name], flag.name)
        command(**arguments)

    everything = sorted([*own, *added], key=_panel_number)
    call.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
        [each.replace(kind=each.KEYWORD_ONLY) for each in everything]
    )
    call.__annotations__ = {each.name: each.annotation for each in everything}
    return call


def pairs(typed: list[str] | None, name: str) -> dict[str, Any]:
    """`KEY=VALUE` flags. A value is JSON where it reads as such, and otherwise text."""
    parsed = {}
    for pair in typed or ():
        key, equals, value = (part.strip() for part in pair.partition("="))
        if not (key and equals):
            raise UserError(f"{name} takes KEY=VALUE, with the equals sign.")
        try:
            parsed[key] = json.loads(value.lower() if value in ("True", "False") else value)
        except ValueError:
            parsed[key] = value
    return parsed


def _parameter(name: str, flag: Flag) -> inspect.Parameter:
    """Values stay text, for the model to check as it checks a config's."""
    kind: Any = list[str] if flag.repeated or flag.takes_pairs else str if flag.metavar else bool
    typed = typer.Option(
        *flag.spellings, metavar=flag.metavar or None, help=flag.help, rich_help_panel=flag.group
    )
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind | None, typed]
    )


def _panel_number(parameter: inspect.Parameter) -> int:
    """Typer shows panels in the order in which it meets them."""
    panel = parameter.annotation.__metadata__[0].rich_help_panel
    return list(Group).index(panel) if panel else -1
