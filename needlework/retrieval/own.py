"""Loads the user's own retriever class."""

import importlib
import importlib.util
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from builder.case import opaque_name
from builder.errors import UserError, nearest


def load_class(reference: str) -> Any:
    """`path/to/file.py:Class` or `module:Class`."""
    source, _, name = reference.rpartition(":")
    if source.endswith(".py") and not Path(source).expanduser().is_file():
        raise UserError(f"The retriever's file {source} does not exist. Check the path.")
    try:
        module = _from_file(Path(source).expanduser()) if source.endswith(".py") else _named(source)
    except (Exception, SystemExit) as error:
        raise UserError(f"Cannot import {source}: {type(error).__name__}: {error}.") from None
    classes = {key: value for key, value in vars(module).items() if isinstance(value, type)}
    if name not in classes:
        raise UserError(
            f"{source} has no class {name}. {nearest(name, classes) if classes else ''}"
        )
    for method in ("index", "search"):
        if not callable(getattr(classes[name], method, None)):
            raise UserError(
                f"{name} has no {method}. It needs index(documents) and search(query, k)."
            )
    return classes[name]


def _from_file(path: Path) -> ModuleType:
    sys.path.append(str(path.resolve().parent))  # for the modules beside it
    name = f"retriever_{opaque_name(path.resolve())}"
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    # From the source itself: cached bytecode misses an edit made within the same second.
    exec(compile(path.read_bytes(), path, "exec"), vars(module))
    return module


def _named(module: str) -> ModuleType:
    sys.path.append(str(Path.cwd()))
    return importlib.import_module(module)
