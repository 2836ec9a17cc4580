"""Loads what a user wrote in Python (a shape, a retriever or an agent), and awaits its results."""

import asyncio
import contextlib
import importlib
import inspect
import sys
import threading
from collections.abc import Awaitable
from functools import cache
from pathlib import Path
from types import ModuleType

from builder.support.errors import UserError, nearest
from builder.support.hashes import opaque_name
from builder.support.textfiles import home_expanded

# Each file's source, and the module that came of it.
_loaded: dict[Path, tuple[bytes, ModuleType]] = {}
_starting = threading.Lock()


def load(reference: str, what: str) -> object:
    """The object that `FILE.py:name` or `module:name` names. `what` is its job, for messages."""
    source, _, name = (part.strip() for part in reference.rpartition(":"))
    if not source or not name:
        raise UserError(f"{reference} names no {what}. Write FILE.py:name or module:name.")
    module = _imported(source, what)
    if not hasattr(module, name):
        offered = _defined_in(module)
        advice = nearest(name, offered) if offered else "Define it there."
        raise UserError(f"{source} has no {what} named {name}. {advice}")
    return getattr(module, name)


def _defined_in(module: ModuleType) -> list[str]:
    """Its public names, without the modules, classes and functions that it imports."""
    names = []
    for name, value in vars(module).items():
        is_code = inspect.ismodule(value) or inspect.isclass(value) or inspect.isfunction(value)
        is_imported = is_code and getattr(value, "__module__", None) != module.__name__
        if not is_imported and not name.startswith("_"):
            names.append(name)
    return names


def _imported(source: str, what: str) -> ModuleType:
    is_file = source.lower().endswith(".py")
    if is_file and not home_expanded(source).is_file():
        raise UserError(f"The {what}'s file {source} does not exist. Check the path.")
    try:
        with contextlib.redirect_stdout(sys.stderr):
            if is_file:
                return _from_file(home_expanded(source).resolve())
            _search_also(Path.cwd())
            return importlib.import_module(source)
    except (Exception, SystemExit) as error:
        cause = " ".join(str(error).split())
        if clash := _clashing(Path(source).parent if is_file else Path()):
            cause += f". {clash} has the name of one of Needlework's own packages, so rename it"
        raise UserError(f"Cannot import {source}: {type(error).__name__}: {cause}.") from None


def _clashing(folder: Path) -> Path | None:
    """A module of the user's that their code cannot import, since ours is found first."""
    beside = (home_expanded(folder) / f"{name}.py" for name in ("builder", "judges"))
    return next(filter(Path.is_file, beside), None)


def _from_file(path: Path) -> ModuleType:
    source = path.read_bytes()
    if path in _loaded and _loaded[path][0] == source:
        return _loaded[path][1]
    _search_also(path.parent)  # for the modules beside it
    module = ModuleType(f"user_code_{opaque_name(path)}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    # From the source itself: cached bytecode misses an edit made within the same second.
    exec(compile(source, path, "exec"), vars(module))
    _loaded[path] = source, module
    return module


def _search_also(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.append(str(folder))


def awaited(returned: object, timeout: float | None = None) -> object:
    """A plain value as it is; of an awaitable, its result. It is cancelled after the timeout."""
    if not inspect.isawaitable(returned):
        return returned
    with _starting:
        loop = _shared_loop()
    running = asyncio.run_coroutine_threadsafe(_contained(returned), loop)
    try:
        return running.result(timeout)
    finally:
        running.cancel()


async def _contained(awaitable: Awaitable[object]) -> object:
    try:
        return await awaitable
    except (SystemExit, KeyboardInterrupt) as error:  # These would end the loop for every call.
        raise RuntimeError(f"it called for an exit: {error!r}") from error


@cache
def _shared_loop() -> asyncio.AbstractEventLoop:
    """One for the whole process, since an async client is tied to the loop that first used it."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop
