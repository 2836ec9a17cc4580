"""A user's Python code, plain or async, as a solver: a function, or a class with tell and ask."""

import copy
import inspect
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Any

from builder.support import user_code
from builder.support.errors import UserError
from needlework.context import Context
from needlework.providers.redaction import redacted, without
from needlework.settings import DEFAULT_TIMEOUT, SolverSettings, located, name_of
from needlework.solvers.agent import (
    FIELDS,
    Agent,
    AgentFailed,
    AgentPrompt,
    Answer,
    Code,
    secrets_in,
)
from needlework.solvers.base import Kind
from needlework.solvers.instance import SECONDS_TO_CLOSE, Instance
from needlework.solvers.memory_agent import MemoryAgent
from needlework.solvers.worker import RemoteInstance, Worker


class Function(Agent):
    def __init__(
        self, settings: SolverSettings, code: Code, start: Callable[[], Instance | RemoteInstance]
    ) -> None:
        super().__init__(settings, code)
        self._start = start

    def call(self, prompt: AgentPrompt, run: Context) -> Answer:
        with closing(self._start()) as instance:
            return instance.call(prompt)


class MemoryObject(MemoryAgent, Function):
    def new_memory(self) -> Instance | RemoteInstance:
        return self._start()


def _make(settings: SolverSettings) -> Agent:
    code, start = _load_in_a_worker(settings) if settings.env else _load(settings)
    return (MemoryObject if code.is_a_memory else Function)(settings, code, start)


def _load(settings: SolverSettings) -> tuple[Code, Callable[[], Instance]]:
    given, folder = settings.source, settings.folder.resolve()
    if isinstance(given, str):
        if ":" not in given:
            raise UserError(f"Name a function in {given}, as in {given}:answer.")
        source, identity, portable = given, located(given, folder), given
        named = Path(identity.rpartition(":")[0])
        given = user_code.load(located(given, settings.folder), "agent")
    else:
        source, named = name_of(given), Path()
        identity = portable = f"{getattr(given, '__module__', '')}:{source} as {settings.name}"
    files = [*filter(Path.is_file, [named, _file_of(given)])]
    code = Code(source, identity, portable, folder, files, _is_a_memory(given))
    make = _memory_maker(given, source) if code.is_a_memory else _function_maker(given, source)
    return code, partial(Instance, make, settings.timeout or DEFAULT_TIMEOUT)


def _load_in_a_worker(settings: SolverSettings) -> tuple[Code, Callable[[], RemoteInstance]]:
    # The worker times each step itself, and `ask` has two. This is for a worker that hangs.
    longest = 2 * (settings.timeout or DEFAULT_TIMEOUT) + SECONDS_TO_CLOSE
    try:
        worker = Worker(partial(_load, settings), settings.env, longest)
    except AgentFailed as failure:
        raise UserError(redacted(without(secrets_in(settings.env), failure.reason))) from None
    return worker.code, worker.new_instance


def _function_maker(given: object, source: str) -> Callable[[], object]:
    function = given if callable(given) else getattr(given, "answer", None)
    if inspect.isclass(function) or not callable(function):
        raise UserError(
            f"{source} is no function. Give one that takes a prompt and returns text, "
            "or a class with tell and ask."
        )
    if not _takes(function, "a prompt"):
        raise UserError(f"{source} must take one argument: def answer(prompt).")
    return lambda: function


def _memory_maker(given: Any, source: str) -> Callable[[], object]:
    """A class is called for each conversation, and an object is copied."""
    for name, argument in (("tell", "message"), ("ask", "question")):
        if not callable(getattr(_unwrapped(given), name, None)):
            raise UserError(f"{source} has no method {name}(self, {argument}). Add it.")
    if inspect.isclass(_unwrapped(given)):
        if not _takes(given):
            raise UserError(f"{source} is made with no arguments. Give its own arguments defaults.")
        return partial(given)
    try:
        untold = copy.deepcopy(given)
    except Exception as error:  # Copying runs the user's code.
        raise UserError(
            f"Each conversation needs a new {source}, and this one cannot be copied ({error}). "
            "Give its class."
        ) from None
    return lambda: copy.deepcopy(untold)


def _takes(function: Callable[..., object], *arguments: object) -> bool:
    try:
        with suppress(ValueError):  # Compiled code need not have a signature.
            inspect.signature(function).bind(*arguments)
    except TypeError:
        return False
    return True


def _unwrapped(given: object) -> Any:
    return given.func if isinstance(given, partial) else given


def _is_a_memory(given: object) -> bool:
    """Whether it is meant as a memory, though it may lack one of the two methods."""
    defined = _unwrapped(given)
    if inspect.isclass(defined):
        return hasattr(defined, "tell") or hasattr(defined, "ask")
    return hasattr(given, "tell")


def _file_of(given: object) -> Path:
    """Where it is defined. That is no file for compiled code, or for a notebook's cell."""
    defined = _unwrapped(given)
    if not (inspect.isroutine(defined) or inspect.isclass(defined)):
        defined = type(defined)
    try:
        return Path(inspect.getfile(defined))
    except (TypeError, OSError):
        return Path()


def _recognises(settings: SolverSettings) -> bool:
    given = settings.source
    return not isinstance(given, str) or given.endswith(".py") or ".py:" in given


KIND = Kind("function", _recognises, _make, FIELDS)
