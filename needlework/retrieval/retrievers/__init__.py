"""The built-in retrievers. Each is one module here that defines `ranker(embedder)`.

`embedder()` gives the embedder that the user named, for a retriever that wants one.
"""

import importlib
import pkgutil
from collections.abc import Callable
from typing import Any, TypeAlias

# Takes a collection's chunks, and gives a function from a query to their numbers, best first.
Ranker: TypeAlias = Callable[[list[str]], Callable[[str], list[int]]]

NAMES = [module.name for module in pkgutil.iter_modules(__path__)]


def built_in(name: str, embedder: Callable[[], Any]) -> Ranker:
    ranker: Ranker = importlib.import_module(f"{__name__}.{name}").ranker(embedder)
    return ranker
