"""The public functions. Each takes the command's flags as keywords: see `Options`."""

from collections.abc import Mapping
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

from builder.spec import quantities
from builder.support.errors import UserError
from builder.support.textfiles import home_expanded, write_whole
from needlework.analysis.comparison import Comparison, compare_runs
from needlework.analysis.folders import reported_solver_runs
from needlework.analysis.report import Report, analyse
from needlework.drafts import Drafted, draft_questions
from needlework.evaluation import Evaluation, folder_for, judge_stored
from needlework.interop.cases import lines_of
from needlework.interop.replies import Replies, matched, read_replies, store
from needlework.interop.runs import compared_solver_runs, opened_for_a_judge, read_pair, read_runs
from needlework.render.changes import as_junit
from needlework.reports import published, reported
from needlework.request import Request
from needlework.runner import batches
from needlework.runner.choose import Choose
from needlework.runner.closed_book import ClosedBookFirst
from needlework.runner.estimates import Estimate
from needlework.runner.limit import Limit
from needlework.runner.policy import all_cases
from needlework.runner.work import everything, plans_for
from needlework.store.description import SolverRun
from needlework.store.folder import locked, opened

# One solver, a list of them, or a mapping of names to them. Each is what -m takes, or a function.
Solvers: TypeAlias = Any


def run(task: str | Path | None = None, solvers: Solvers = (), **options: Any) -> Report:
    """Asks each solver for every reply that the run folder lacks, and reports on those solvers."""
    return Evaluation(Request("run", options), task, solvers).run(all_cases)


def estimate(
    task: str | Path | None = None, solvers: Solvers = (), **options: Any
) -> list[Estimate]:
    """What each model would read and cost. Needs no key, and sends nothing."""
    evaluation = Evaluation(Request("estimate", options), task, solvers)
    loaded, estimator = evaluation.task, evaluation.estimator
    work = {each: everything(plans_for(each, loaded), each) for each in evaluation.solvers}
    with loaded.tokenizer.in_use():
        return [*estimator.estimates(work).values(), *estimator.indexing(work)]


def limit(task: str | Path | None = None, solvers: Solvers = (), **options: Any) -> Report:
    """Searches for each solver's effective length, up to `max_length` tokens (1m by default)."""
    evaluation = Evaluation(Request("limit", options), task, solvers)
    longest = quantities.lengths(evaluation.options.max_length or "1m", "--max-length")[-1]
    search = partial(Limit, estimator=evaluation.estimator, max_length=longest)
    return evaluation.run(search, "-limit")


def choose(task: str | Path | None = None, solvers: Solvers = (), **options: Any) -> Report:
    """Finds the cheapest solver that passes at each length, and asks no more than that takes."""
    evaluation = Evaluation(Request("choose", options), task, solvers)
    search = partial(Choose, estimator=evaluation.estimator, options=evaluation.options)
    return evaluation.run(partial(ClosedBookFirst, search=search))


def draft(solver: Solvers = None, *, out: str | Path | None = None, **options: Any) -> Drafted:
    """Has the solver write questions on a `corpus`, into `out` (questions.csv by default)."""
    return draft_questions(Request("draft", options), solver, home_expanded(out or "questions.csv"))


def compare(
    before: str | Path,
    after: str | Path | None = None,
    *,
    out: str | Path | None = None,
    **options: Any,
) -> Comparison:
    """Tests each solver for a drop. One folder alone compares its last two runs.

    Its page goes to `out`, or else into the later run's folder.
    """
    request = Request("compare", options)
    paths, settled = (home_expanded(before), home_expanded(after or before)), request.options
    if settled.judge:
        _judge_runs(compared_solver_runs(*paths), request)
    earlier, later = read_pair(*paths)
    comparison = compare_runs(earlier, later, settled.max_drop)
    if settled.junit:
        write_whole(home_expanded(settled.junit), as_junit(comparison).encode())
    folder = home_expanded(out) if out else next(iter(later.folders), None)
    return published(comparison, None if settled.no_report else folder)


def load(*runs: str | Path, out: str | Path | None = None, **options: Any) -> Report:
    """Judges runs again, ours, trap's and Inspect's, as one report. Its page goes to `out`."""
    if not runs:
        raise UserError("Name at least one run.")
    request = Request("report", options)
    paths, settled = [home_expanded(each) for each in runs], request.options
    if settled.judge:
        folders = {each.path.resolve(): each for each in map(opened_for_a_judge, paths)}.values()
        _judge_runs({each.path: reported_solver_runs(each) for each in folders}, request)
    report = analyse(read_runs(paths, settled.pass_rate), settled.effective)
    return published(report, home_expanded(out) if out else None)


def export_batch(task: str | Path | None = None, model: Solvers = (), **options: Any) -> list[Path]:
    """Writes the requests that a run lacks into its folder, in OpenAI's Batch format."""
    request = Request("export", options)
    if not (model or request.config.solvers):
        raise UserError("A batch is for a model. Name it with -m.")
    evaluation = Evaluation(request, task, model)
    for solver in evaluation.solvers:
        batches.check_exportable(solver, capped=evaluation.options.max_cost is not None)
    with evaluation.folder() as folder:
        policy = all_cases(folder, evaluation.task, evaluation.solvers)
        workloads, lacking = policy.work.values(), policy.expected()
        return batches.export(workloads, lacking, evaluation.estimator, evaluation.options)


def import_batch(run: str | Path, *outputs: str | Path, **options: Any) -> Report:
    """Brings a batch's output and error files into the run that was exported."""
    settled = Request("import", options).options
    with locked(opened(home_expanded(run)).path) as folder:
        batches.import_(folder, [home_expanded(output) for output in outputs])
        return reported(opened(folder.path), None, settled)  # with the duplicates' charges


def cases(task: str | Path | None = None, **options: Any) -> list[dict[str, Any]]:
    """Each case as another harness takes it: `id`, `input`, `target` and `metadata`."""
    request = Request("cases", options)
    return [line.as_json() for line in lines_of(request.load_task(task), request.options)]


def score(
    task: str | Path | None = None, replies: Replies = (), *, name: str, **options: Any
) -> Report:
    """Judges replies that were made elsewhere, to the `cases` of the same task and options."""
    if not isinstance(name, str) or not name.strip():
        raise UserError("--name is empty. Say whose replies these are: --name my-model.")
    given = read_replies(replies)
    request = Request("score", options)
    loaded, settled = request.load_task(task), request.options
    results = matched(lines_of(loaded, settled), given, loaded.name)
    with folder_for(loaded, settled.out) as folder:
        stored = [store(folder, loaded, name.strip(), results)]
        judge_stored({folder: stored}, request)
        return reported(folder, stored, settled)


def _judge_runs(runs: Mapping[Path, list[SolverRun]], request: Request) -> None:
    with ExitStack() as locks:
        judge_stored({locks.enter_context(locked(path)): runs[path] for path in runs}, request)
