"""Needle-in-a-haystack tests for models, agents and RAG pipelines. See docs/python-api.md."""

import importlib
from typing import TYPE_CHECKING

from builder.case import Document
from builder.errors import UserError

if TYPE_CHECKING:
    from needlework.api import Report, estimate, export_batch, import_batch, limit, load, run

__all__ = [
    "Document",
    "Report",
    "UserError",
    "estimate",
    "export_batch",
    "import_batch",
    "limit",
    "load",
    "run",
]


def __getattr__(name: str) -> object:
    # On first use, so that the command starts without loading everything.
    if name in __all__:
        return getattr(importlib.import_module("needlework.api"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
