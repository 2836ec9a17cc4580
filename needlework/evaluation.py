"""What a command that asks solvers settles first: its task, its solvers and its run folder."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from msgspec.structs import replace

from builder.planting.group_sets import SUGGESTED
from builder.recipe import Searchers
from builder.spec.file import BUILT_IN
from builder.support.errors import UserError
from builder.support.hashes import opaque_name
from builder.support.textfiles import home_expanded
from builder.task import Task, from_recipe
from judges.grading import PASS_RATE
from needlework.analysis.report import Report
from needlework.analysis.sequential import Rule, default_margin
from needlework.options import FLAGS
from needlework.reports import reported
from needlework.request import Request
from needlework.request.named_solvers import NamedSolvers
from needlework.request.remote import GitUrl
from needlework.retrievers.own import OwnIndex
from needlework.retrievers.registry import own_index
from needlework.runner.estimates import Estimator
from needlework.runner.judge import Judge, WithJudge
from needlework.runner.policy import Fixed, MakePolicy, run_policy
from needlework.runner.work import pick_series
from needlework.settings import named_in_errors
from needlework.solvers.base import Solver
from needlework.solvers.registry import make_solvers
from needlework.store.description import SolverRun, latest_source
from needlework.store.folder import DESCRIPTION, RunFolder, locked

# With one of these and no task, `choose` varies the task grid. `skills` refuses the last two.
_MEANING_THE_GRID = "shape settings depths corpus questions language per_document".split()


class Evaluation:
    """A task and its solvers, ready for a policy."""

    def __init__(self, request: Request, named: str | Path | None, given: object) -> None:
        is_a_search = request.command in ("choose", "limit")
        default, searchers = _default_task(request), _searchers(request, given)

        def load() -> Task:
            task = request.load_task(named, default, searchers)
            return _plannable(task) if is_a_search else task

        self.task = load()
        # A conversation has strategies to search, though none is named.
        is_named = given or request.options.retrievers or request.config.solvers
        if is_a_search and not (is_named or _in_turns(self.task)):
            raise UserError("A search needs a solver. Name one with -m.")
        self._command = request.words(request.task(named, default), given)
        self.solvers = _solvers(request, given, self.task)
        if request.command == "choose" and (sharing := _sharing(request, self.task, self.solvers)):
            request.options = request.options.model_copy(update={"per_document": sharing})
            self.task = load()
        self.options, self._judge = request.options, _judge(request)
        could_share = not is_a_search and self.task.could_share_documents
        self.estimator = Estimator(self.options.reply_tokens, could_share=could_share)

    def run(self, make_policy: MakePolicy, folder_suffix: str = "") -> Report:
        with self.folder(folder_suffix) as folder:
            policy = make_policy(folder, self.task, self.solvers)
            if self._judge:
                policy = WithJudge(policy, Judge(self._judge, folder))
            return reported(folder, run_policy(policy, self.estimator, self.options), self.options)

    @contextmanager
    def folder(self, suffix: str = "") -> Iterator[RunFolder]:
        """The locked run folder, in which each solver has been given its series of replies."""
        task, options = self.task, self.options
        with folder_for(task, options.out, suffix) as folder, task.tokenizer.in_use():
            pick_series(folder, self.solvers, self._command, fresh=options.fresh)
            yield folder


@contextmanager
def folder_for(task: Task, out: str | Path | None, suffix: str = "") -> Iterator[RunFolder]:
    with locked(home_expanded(out) if out else _usual_folder(task, suffix)) as folder:
        task.refuse_to_mix([each.schedule.task for each in folder.solver_runs], folder.path)
        yield folder


def _usual_folder(task: Task, suffix: str) -> Path:
    """`runs/NAME`, unless that is the folder of another task with the same name."""
    usual = Path("runs", task.name + suffix)
    own = usual.with_name(f"{usual.name}-{opaque_name(task.source)[:4]}")
    if own.exists():
        return own
    other = latest_source(usual / DESCRIPTION)
    # A source that is gone was most likely moved, and is this one.
    is_there = other in BUILT_IN or GitUrl.of(other) or (other and Path(other).exists())
    return own if is_there and other != task.source else usual


def _default_task(request: Request) -> str:
    if request.command != "choose":
        return "grid" if request.command == "limit" else "core"
    options = request.options
    # A folder that was begun on the grid goes on with it, and so reuses its replies.
    begun = options.out and latest_source(home_expanded(options.out) / DESCRIPTION)
    means_the_grid = any(getattr(options, name) for name in _MEANING_THE_GRID)
    return "grid" if means_the_grid or begun == "grid" else "skills"


def _sharing(request: Request, task: Task, solvers: Sequence[Solver]) -> int | None:
    """How many of a user's questions share a document, if nobody said and every solver caches.

    A document counts once, so they leave enough documents for a sure choice where they can.
    """
    spec = task.planner.spec if task.planner else None
    if not (spec and spec.questions) or spec.collections or spec.per_document > 1:
        return None
    if request.options.per_document or not all(s.caches for s in solvers if s.info.reads):
        return None
    enough = Rule(PASS_RATE, default_margin(PASS_RATE)).cases_to_settle()
    return min(max(len({case.cluster for case in task.cases}) // enough, 2), SUGGESTED)


def judge_stored(stored: Mapping[RunFolder, Sequence[SolverRun]], request: Request) -> None:
    """Has the request's judge, if it names one, settle what is uncertain, all under one cap."""
    plans = {}
    for folder, solver_runs in stored.items():
        if solver := _judge(request):
            solver.info = replace(solver.info, command=request.words(folder.path, (), "report"))
            judge = Judge(solver, folder)
            plans[judge.work] = judge.new_requests(solver_runs)
    if plans:
        run_policy(Fixed(plans), Estimator(request.options.reply_tokens), request.options)


def plain_solver(request: Request, given: object, folder: Path = Path()) -> Solver | None:
    if (settings := NamedSolvers(request).plain(given, folder)) is None:
        return None
    [solver] = make_solvers([settings])
    if solver.info.control:
        raise UserError(f"{solver.info.name} cannot judge or draft. Give a model or your own code.")
    return solver


def _judge(request: Request) -> Solver | None:
    folder = Path() if "judge" in request.flags else request.config.folder
    return plain_solver(request, request.options.judge, folder)


def _in_turns(task: Task) -> bool:
    return any(planned.labels.told_in_turns for planned in task.cases)


def _plannable(task: Task) -> Task:
    """A built task as the spec that it was built from, which can make further cases."""
    recipe = task.recipe.rebuildable()
    if recipe == task.recipe:
        return task
    return replace(from_recipe(recipe), source=task.source, pass_rate=task.pass_rate)


def _searchers(request: Request, given: object) -> Searchers:
    """It is needed to load the task, so it takes the solvers that any task would allow."""
    named = NamedSolvers(request).solvers(given, in_a_collection=True, in_turns=True)
    own: list[OwnIndex | None] = []
    for solver in named:
        with named_in_errors(solver.place):
            own += map(own_index, solver.retrievers)
    something_answers = any(s.source for s in named) or any(each and each.answers for each in own)
    return Searchers(not something_answers, all(each and each.is_a_service for each in own))


def _solvers(request: Request, given: object, task: Task) -> list[Solver]:
    in_a_collection = any(planned.labels.collection for planned in task.cases)
    named = NamedSolvers(request).solvers(
        given, in_a_collection=in_a_collection, in_turns=_in_turns(task)
    )
    wrappers = ["quote-first"] * request.options.quote_first + request.options.wrappers
    with task.tokenizer.in_use():
        solvers = make_solvers(named, closed_book=_closed_book(request, task), wrappers=wrappers)
    for retriever in filter(None, (solver.retriever for solver in solvers)):
        # A service would miss whatever is planted or moved, and look broken.
        if retriever.is_a_service and not (task.outline and task.outline.corpus_is_the_collection):
            raise UserError(
                f"{retriever.name} has no index(documents), so it can search only your own files. "
                "Run the task rag with --questions, and add --corpus if other retrievers take part."
            )
    return solvers


def _closed_book(request: Request, task: Task) -> bool | None:
    """None is the default for a user's questions. No model can know a fresh value."""
    wanted = request.options.closed_book
    if not task.has_own_questions:
        if request.command == "choose" and request.flags.get("closed_book"):
            raise UserError("In choose, --closed-book is for --questions. Drop it, or use run.")
        return bool(wanted) and request.command != "choose"
    if all(planned.labels.fresh_value for planned in task.cases):
        return False
    return wanted if request.command in FLAGS["closed_book"].commands else bool(wanted)
