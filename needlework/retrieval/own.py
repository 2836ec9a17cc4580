"""The user's own retriever class, loaded and run."""

import contextlib
import importlib
import importlib.util
import sys
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

from builder.case import Case, Document, opaque_name
from builder.errors import UserError, nearest
from builder.textfiles import home_expanded
from needlework.options import Options
from needlework.records import Reply, SolverInfo, Trace
from needlework.retrieval.pipeline import Pipeline, guarded
from needlework.retrieval.tracing import trace


class OwnPipeline(Pipeline):
    volatile = True  # Its code and its services can change unseen, so it runs every time.

    def __init__(self, name: str, options: Options) -> None:
        super().__init__(name, options.top_k)
        with contextlib.redirect_stdout(sys.stderr):
            self._class = _load_class(name)
        self.answers = callable(getattr(self._class, "answer", None))

    def retrieve(self, case: Case, solver: SolverInfo) -> Reply:
        found = super().retrieve(case, solver)
        if found.trace and solver.kind == "pipeline":
            return replace(guarded(partial(self._answered, case, found.trace)), trace=found.trace)
        return found

    def _index(self, documents: Sequence[Document], target: str) -> None:
        self._retriever = self._class()
        self._retriever.index(list(documents))

    def _search(self, case: Case) -> Trace:
        texts = self._retriever.search(case.question, self.top_k)
        if not isinstance(texts, list | tuple) or not all(isinstance(t, str) for t in texts):
            raise TypeError(f"search must return a list of strings, not {texts!r:.80}")
        return trace(case, texts, self.top_k, None)

    def _answered(self, case: Case, found: Trace) -> Reply:
        started = time.monotonic()
        text = self._retriever.answer(case.question, list(found.passages))
        if not isinstance(text, str):
            raise TypeError(f"answer must return a string, not {text!r:.80}")
        return Reply(text, latency_s=round(time.monotonic() - started, 4))


def _load_class(reference: str) -> Any:
    """`path/to/file.py:Class` or `module:Class`."""
    source, _, name = reference.rpartition(":")
    if source.endswith(".py") and not home_expanded(source).is_file():
        raise UserError(f"The retriever's file {source} does not exist. Check the path.")
    try:
        module = _from_file(home_expanded(source)) if source.endswith(".py") else _named(source)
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
