"""The file of `--config`: a task, options, and solvers by name."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, WithJsonSchema

from builder.spec.file import BUILT_IN, anchored
from builder.spec.quantities import Window
from builder.support.errors import UserError
from builder.support.textfiles import home_expanded
from builder.support.validation import Versioned, validate
from builder.support.yamlfiles import read_yaml
from needlework.options import Options, Price, SolverOptions

WAYS_TO_ANSWER = ("model", "function", "command", "trap")
_MAX_MB = 1
_PATHS = ("out", "template", "junit")  # besides those that a spec has too
_AS_TYPED = ("version", "env")  # a solver's fields in which 1.10 is not 1.1


def _variables(given: object) -> dict[str, str]:
    """No message shows a name or a value, since either may hold a key."""
    if not isinstance(given, dict) or not all(re.fullmatch(r"\w+", str(name)) for name in given):
        raise ValueError("give a line `NAME: value` for each variable.")
    if any(isinstance(value, dict | list) or "\0" in str(value) for value in given.values()):
        raise ValueError("give each variable one piece of text. Put it in quotes.")
    spelled = {"None": "", "True": "true", "False": "false"}
    return {
        str(name): value if isinstance(value, str) else spelled.get(str(value), str(value))
        for name, value in given.items()
    }


_Text = Annotated[str, WithJsonSchema({"type": ["string", "number"]})]
_Variables = Annotated[
    dict[str, str],
    BeforeValidator(_variables, json_schema_input_type=dict[str, str | float | bool]),
]


class SolverEntry(SolverOptions):
    """One solver. A field that is left out comes from the options."""

    model: str | None = Field(
        default=None, description="A litellm name, or anything else that -m takes."
    )
    function: str | None = Field(default=None, description="An agent, as FILE.py:function.")
    command: str | None = Field(default=None, description="An agent, as a command line.")
    trap: str | None = Field(default=None, description="An agent, as a solution's trap.yaml.")

    price: Price | None = Field(default=None, description="Dollars a million tokens, in and out.")
    window: Window | None = None
    version: _Text | None = Field(
        default=None, description="Text that you change when the agent changes."
    )
    env: _Variables | None = Field(default=None, description="Environment variables for an agent.")
    retriever: str | None = None

    @property
    def given(self) -> dict[str, Any]:
        named = self.model_fields_set
        return {name: value for name, value in self if name in named and value is not None}

    @property
    def way(self) -> str | None:
        return next((way for way in WAYS_TO_ANSWER if getattr(self, way)), None)


def _spelled_out(given: object) -> object:
    return {"model": given} if isinstance(given, str) else given


def _answering_one_way(entry: SolverEntry) -> SolverEntry:
    ways = [way for way in WAYS_TO_ANSWER if getattr(entry, way)]
    if len(ways) > 1:
        raise ValueError(f"it has both {ways[0]} and {ways[1]}. Keep one.")
    if not (ways or entry.retriever or entry.memory):
        raise ValueError(f"nothing answers. Give one of {', '.join(WAYS_TO_ANSWER)}.")
    return entry


_OR_A_MODEL = BeforeValidator(_spelled_out, json_schema_input_type=str | SolverEntry)
_Entry = Annotated[SolverEntry, _OR_A_MODEL, AfterValidator(_answering_one_way)]


class ConfigFile(Versioned, Options):
    """A Needlework config: a task, options, and solvers by name."""

    task: str | None = Field(
        default=None, description="A built-in name, a spec, a task folder or a git URL."
    )
    solvers: dict[str, _Entry] = Field(
        default={}, description="By the names that the report shows."
    )


@dataclass(frozen=True)
class Config:
    """A config as it is used: only the options that it gives, and paths from its folder."""

    path: Path = Path()
    task: str | Path | None = None
    options: dict[str, Any] = field(default_factory=dict, repr=False)
    solvers: dict[str, SolverEntry] = field(default_factory=dict, repr=False)

    @property
    def folder(self) -> Path:
        return self.path.parent


def read_config(path: Path) -> Config:
    if not path.is_file():
        raise UserError(f"The config {path} does not exist. Give the path of a YAML file.")
    file = validate(_fields(path), ConfigFile, str(path))
    names = file.model_fields_set & Options.model_fields.keys()
    given = {name: value for name, value in file if name in names and value is not None}
    given |= {name: path.parent / home_expanded(given[name]) for name in _PATHS if name in given}
    task = _task(file.task or "", path.parent)
    return Config(path, task, anchored(given, path.parent), file.solvers)


def _fields(path: Path) -> Any:
    """The file with its decimals as numbers, except where their spelling matters."""
    fields = read_yaml(path, _MAX_MB, floats=True)
    if not (isinstance(fields, dict) and isinstance(fields.get("solvers"), dict)):
        return fields
    typed = read_yaml(path, _MAX_MB)["solvers"]
    if len(typed) != len(fields["solvers"]):
        raise UserError(f"{path}: two solvers have the same number as a name. Put them in quotes.")
    solvers = {}
    for name, entry in zip(typed, fields["solvers"].values(), strict=True):
        if isinstance(entry, dict):
            entry = entry | {key: typed[name][key] for key in _AS_TYPED if key in entry}
        solvers[str(name).strip()] = entry
    return fields | {"solvers": solvers}


def _task(task: str, folder: Path) -> str | Path | None:
    path = folder / home_expanded(task)
    is_built_in = task.strip().lower() in BUILT_IN
    return path if task and path.exists() and not is_built_in else task or None
