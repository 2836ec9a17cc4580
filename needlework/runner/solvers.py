"""Turns the names that a user gave into solvers."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from builder.case import Case, digest
from builder.errors import UserError, nearest
from builder.task import Task
from needlework.options import Options
from needlework.records import SolverInfo
from needlework.retrieval.choosing import pipelines
from needlework.retrieval.pipeline import Pipeline
from needlework.runner import baselines, prompts
from needlework.runner.budget import Budget
from needlework.runner.model import Model

# The messages for this case stand for the prompt's form, so that a new form is a new setup.
_ANY_CASE = Case("", "document", "question", {})


@dataclass(frozen=True)
class Solver:
    """A model, a baseline or neither, perhaps behind a retriever."""

    info: SolverInfo
    model: Model | None = None
    baseline: Callable[[str, str], str] | None = None
    pipeline: Pipeline | None = None


def make_solvers(
    task: Task, names: Sequence[str], options: Options, budget: Budget
) -> list[Solver]:
    """With no name: the retrievers alone where there are any, and otherwise the baselines."""
    names = list(dict.fromkeys(name.strip() for name in names))
    for flag, models in (("--price", options.prices), ("--window", options.windows)):
        for model in models:
            if model not in names and not any(r.endswith(model) for r in options.retrievers):
                advice = nearest(model, names) if names else "Name it with -m."
                raise UserError(f"{flag} is for {model}, which is not in this run. {advice}")
    in_a_collection = any("collection" in plan.labels for plan in task.plans)
    retrievers = options.retrievers or (["bm25"] if in_a_collection else [])
    fronts = pipelines(retrievers, options, budget)
    if fronts and not names:
        backs = []
        solvers = [_retriever_alone(pipeline, options) for pipeline in fronts]
    else:
        backs = [bare_solver(name, options) for name in names or baselines.NAMES]
        solvers = [_behind(front, back) for back in backs for front in fronts] or list(backs)
    if options.quote_first and not any(back.model for back in backs):
        raise UserError("--quote-first changes a model's prompt. Name a model with -m.")
    if options.closed_book and not backs:
        raise UserError("--closed-book needs something that answers. Name a solver with -m.")
    return [*solvers, *_controls(solvers, backs, options)]


def bare_solver(name: str, options: Options) -> Solver:
    if name.lower().startswith(baselines.PREFIX):
        name = name.lower()
        info = SolverInfo(name, "baseline", digest(name), options.repeats)
        return Solver(info, baseline=baselines.baseline(name))
    model = Model(name, options)
    price = list(options.prices[name]) if name in options.prices else None
    info = SolverInfo(name, "model", "", options.repeats, window=model.listing.window, price=price)
    setup = digest([model.identity, prompts.messages(_ANY_CASE, info)])
    return Solver(replace(info, setup=setup), model)


def _retriever_alone(pipeline: Pipeline, options: Options) -> Solver:
    kind: Literal["pipeline", "retrieval"] = "pipeline" if pipeline.answers else "retrieval"
    info = SolverInfo(pipeline.name, kind, digest([kind, pipeline.setup]), options.repeats)
    return Solver(replace(info, retriever=pipeline.name, top_k=pipeline.top_k), pipeline=pipeline)


def _behind(pipeline: Pipeline, back: Solver) -> Solver:
    info = replace(
        back.info,
        name=f"{pipeline.name} + {back.info.name}",
        setup=digest([back.info.setup, pipeline.setup]),
        retriever=pipeline.name,
        top_k=pipeline.top_k,
    )
    return replace(back, info=info, pipeline=pipeline)


def _controls(solvers: list[Solver], backs: list[Solver], options: Options) -> Iterator[Solver]:
    for back in backs if options.closed_book else ():
        yield _restyled(back, replace(back.info, style="closed book"))
    for solver in solvers if options.quote_first else ():
        if solver.model:
            prefill = solver.model.takes_prefill
            yield _restyled(solver, replace(solver.info, style="quote first", prefill=prefill))


def _restyled(solver: Solver, info: SolverInfo) -> Solver:
    setup = digest([info.setup, prompts.messages(_ANY_CASE, info)])
    return replace(solver, info=replace(info, name=f"{info.name} ({info.style})", setup=setup))
