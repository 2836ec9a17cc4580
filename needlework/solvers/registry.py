"""From what the user named to solvers, each inside its wrappers."""

from collections.abc import Callable, Iterable, Sequence

from builder.support.errors import UserError, nearest
from needlework.retrievers.registry import Retrievers
from needlework.settings import RetrieverSettings, SolverSettings, named_in_errors
from needlework.solvers import baselines, command, function, model
from needlework.solvers.base import Kind, Solver
from needlework.solvers.memory import Memory, MemoryAlone
from needlework.solvers.memory_agent import MemoryAgent
from needlework.solvers.memory_strategies import Strategy, strategy_named
from needlework.solvers.retrieval import Retrieval, RetrieverAlone
from needlework.solvers.wrappers import WRAPPERS, ClosedBook, OwnPrompt, WholeText

# The first that recognises a name takes it. Any name may be a model's, so that comes last.
_KINDS = (baselines.KIND, command.KIND, function.KIND, command.TRAP_KIND, model.KIND)
_RETRIEVAL_FIELDS = {"retriever", "top_k", "chunk_size", "overlap", "rerank"}  # for any kind


def make_solvers(
    named: Sequence[SolverSettings],
    *,
    closed_book: bool | None = False,
    wrappers: Sequence[str] = (),
) -> list[Solver]:
    """Each solver behind each of its retrievers, and then the controls.

    With `closed_book=None`, each that answers and is no baseline gets that control.
    """
    retrievers = Retrievers()
    solvers: list[Solver] = []
    closed: list[Solver] = []
    models: list[model.Model] = []
    for settings in named:
        with named_in_errors(settings.place):
            if settings.source is None:
                solvers += _alone(settings, retrievers)
                continue
            plain, answering = _answering(settings)
            if isinstance(plain, model.Model):
                for other in models:
                    plain.share_limits(other)
                models.append(plain)
            behind = _distinct(_behind(each, answering, retrievers) for each in settings.retrievers)
            behind += _remembering(settings, answering, plain)
        if settings.own_fields & {"retriever", "memory"}:
            _rename(behind, settings.name)  # The user's name covers what stands in front too.
        solvers += behind or [answering]
        if closed_book or (closed_book is None and not plain.info.control):
            closed.append(ClosedBook(answering))

    if any(each.memory for each in named) and not any(each.info.memory for each in solvers):
        raise UserError(
            "--memory stands in front of a model or a function. A command, or a class with tell "
            "and ask, is a memory itself. Name a model with -m, or drop --memory."
        )
    # A baseline is a control already, and a retriever takes no instruction.
    rivals = [solver for solver in solvers if solver.info.source and not solver.info.control]
    if wrappers and not rivals:
        raise UserError(f"{wrappers[0]} changes a model's prompt. Name a model with -m.")
    if closed_book and not closed:
        raise UserError("--closed-book needs something that answers. Name a solver with -m.")
    wrapped = [_wrapper(name)(each) for name in dict.fromkeys(wrappers) for each in rivals]
    return [*solvers, *closed, *wrapped]


def _wrapper(name: str) -> Callable[[Solver], Solver]:
    if name not in WRAPPERS:
        raise UserError(f"There is no wrapper {name}. {nearest(name, WRAPPERS)}")
    return WRAPPERS[name]


def _answering(settings: SolverSettings) -> tuple[Solver, Solver]:
    """The solver by itself, and with the user's own prompt if there is one."""
    kind = _kind_of(settings)
    if unused := sorted(settings.own_fields - kind.fields - _RETRIEVAL_FIELDS - {"memory"}):
        raise UserError(f"{unused[0]} means nothing to a {kind.name}. Take it out.")
    tuning = sorted(settings.own_fields & _RETRIEVAL_FIELDS)
    if settings.memory and tuning == ["top_k"]:
        tuning = []  # It is for the strategy bm25.
    if tuning and not settings.retrievers:
        raise UserError(f"{tuning[0]} means nothing without a retriever. Add one, such as bm25.")
    solver = kind.make(settings)
    if "template" in kind.fields and (settings.system or settings.template):
        return solver, OwnPrompt(solver, settings.system, settings.template)
    return solver, solver


def _kind_of(settings: SolverSettings) -> Kind:
    if settings.kind:
        return next(kind for kind in _KINDS if kind.name == settings.kind)
    return next(kind for kind in _KINDS if kind.recognises(settings))


def _behind(settings: RetrieverSettings, solver: Solver, retrievers: Retrievers) -> Solver:
    if _is_none(settings):
        return WholeText(solver)
    return Retrieval(solver, retrievers.made(settings))


def _alone(settings: SolverSettings, retrievers: Retrievers) -> list[Solver]:
    """Its retrievers and memory strategies, with nothing behind them to answer."""
    if any(map(_is_none, settings.retrievers)):
        raise UserError(f"The retriever {WholeText.NAME} needs a solver to read. Name one with -m.")
    made = map(retrievers.made, settings.retrievers)
    searching = _distinct(RetrieverAlone(each, settings.repeats) for each in made)
    strategies = _strategies(settings, can_summarise=False)
    remembering = _distinct(MemoryAlone(each, settings) for each in strategies)
    if settings.name:
        _rename(searching, settings.name)
        _rename(remembering, settings.name)
    return searching + remembering


def _remembering(settings: SolverSettings, answering: Solver, plain: Solver) -> list[Solver]:
    if isinstance(plain, MemoryAgent):
        if "memory" in settings.own_fields:
            raise UserError("memory means nothing to what is a memory itself. Take it out.")
        return []
    strategies = _strategies(settings, can_summarise=not plain.info.control)
    return _distinct(Memory(answering, each, plain) for each in strategies)


def _strategies(settings: SolverSettings, *, can_summarise: bool) -> list[Strategy]:
    strategies = [strategy_named(each.strategy, each.top_k) for each in settings.memory]
    for strategy in strategies:
        if strategy.summarises and not can_summarise:
            raise UserError(f"{strategy.name} needs a model to write it. Name one with -m.")
    return strategies


def _distinct(solvers: Iterable[Solver]) -> list[Solver]:
    """Chunk sizes mean nothing to `none` or to the user's own retriever, so each comes once."""
    return list({solver.info.setup: solver for solver in solvers}.values())


def _rename(solvers: Sequence[Solver], name: str) -> None:
    """Only if they are one retriever, whose columns are then told apart by their settings."""
    if len({solver.info.name for solver in solvers}) == 1:
        for solver in solvers:
            solver.rename(name)


def _is_none(settings: RetrieverSettings) -> bool:
    return isinstance(settings.source, str) and settings.source.lower() == WholeText.NAME
