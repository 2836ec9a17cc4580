"""Turns the names that a user gave into pipelines."""

from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

from builder.errors import UserError, nearest
from needlework.options import Options
from needlework.retrieval import retrievers
from needlework.retrieval.chunked import ChunkedPipeline
from needlework.retrieval.own import OwnPipeline
from needlework.retrieval.pipeline import Pipeline
from needlework.runner.budget import Budget

if TYPE_CHECKING:
    from needlework.retrieval.embeddings import Embedder


def pipelines(names: Sequence[str], options: Options, budget: Budget) -> list[Pipeline]:
    @cache
    def embedder(model: str) -> "Embedder":
        from needlework.retrieval.embeddings import Embedder

        return Embedder(model, options, budget)

    made: list[Pipeline] = []
    for name in dict.fromkeys(name.strip() for name in names):
        if name.partition(":")[0].lower() in retrievers.NAMES:
            made.append(ChunkedPipeline(name, options, embedder))
        elif "/" in name and ":" not in name and not name.endswith(".py"):
            made.append(ChunkedPipeline(f"dense:{name}", options, embedder))
        elif ":" in name:
            made.append(OwnPipeline(name, options))
        else:
            advice = nearest(name, retrievers.NAMES)
            raise UserError(f"There is no retriever {name}. {advice} Your own is FILE.py:Class.")
    return made
