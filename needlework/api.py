"""The public functions. Each takes the command's flags as keywords: see `Options`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from builder import quantities
from builder.errors import UserError, log
from builder.task import Task, from_recipe, load_task
from builder.textfiles import home_expanded
from needlework.options import Options
from needlework.report.joining import read_runs
from needlework.report.report import Report, make_report
from needlework.report.results import from_folder
from needlework.runner import estimates, preflight
from needlework.runner.budget import Budget
from needlework.runner.engine import Runner
from needlework.runner.estimates import Estimate
from needlework.runner.solvers import Solver, make_solvers
from needlework.runner.work import Work, missing, record
from needlework.store.folder import RunFolder, locked, opened

__all__ = ["Report", "estimate", "export_batch", "import_batch", "limit", "load", "run"]


def run(task: str | Path = "core", solvers: str | Sequence[str] = (), **options: Any) -> Report:
    """Asks each solver for every reply that the run folder lacks, and reports on those solvers."""
    settings, loaded, made, budget = _prepared(task, solvers, options)
    preflight.connect(made, settings)
    with locked(_folder(settings, loaded.name)) as folder:
        work = _lacking(folder, loaded, made)
        estimates.approve(estimates.estimates(work.jobs, made, settings), settings)
        record(folder, work, work.schedule(loaded), made)
        budget.charge(work.spent)
        Runner(folder, budget, settings.concurrency).send(work.jobs)
        return _reported(folder, made, settings)


def estimate(
    task: str | Path = "core", solvers: str | Sequence[str] = (), **options: Any
) -> list[Estimate]:
    """What each model would read and cost. Needs no key, and sends nothing."""
    settings, loaded, made, _ = _prepared(task, solvers, options)
    preflight.warn_of_unknown_prices(made)
    return estimates.estimates(missing(None, loaded.plans, made).jobs, made, settings)


def limit(
    task: str | Path = "grid",
    solvers: str | Sequence[str] = (),
    *,
    max_length: str | int | None = None,
    **options: Any,
) -> Report:
    """Searches for each solver's effective length, up to `max_length` tokens (1m by default)."""
    from needlework.runner.limit import check_searchable, run_searches

    longest = quantities.lengths(max_length or "1m", "--max-length")[-1]
    if not solvers and not options.get("retrievers"):
        raise UserError("A search needs a solver. Name one with -m.")
    settings, loaded, made, budget = _prepared(task, solvers, options)
    if "built_from" in loaded.recipe:
        loaded = from_recipe({"spec": loaded.recipe["built_from"]})
    check_searchable(loaded, settings)
    preflight.connect(made, settings)
    with locked(_folder(settings, f"{loaded.name}-limit")) as folder:
        run_searches(folder, loaded, made, longest, settings, budget)
        return _reported(folder, made, settings)


def load(*runs: str | Path, effective: str | None = None, out: str | Path | None = None) -> Report:
    """Judges stored runs again, ours and trap's, as one report. Its page goes to `out`."""
    if not runs:
        raise UserError("Name at least one run.")
    settings = Options.of({"effective": effective})
    report = make_report(read_runs([home_expanded(each) for each in runs]), settings.effective)
    if out:
        _write_page(report, home_expanded(out))
    return report


def export_batch(task: str | Path, model: str, **options: Any) -> list[Path]:
    """Writes the requests that a run lacks into its folder, in OpenAI's Batch format."""
    from needlework.runner import batch

    settings, loaded, made, _ = _prepared(task, model, options)
    if len(made) > 1 or not made[0].model or made[0].pipeline:
        raise UserError(
            "A batch is for one model, with no retriever or control. Use `run` for those."
        )
    with locked(_folder(settings, loaded.name)) as folder:
        work = _lacking(folder, loaded, made)
        record(folder, work, work.schedule(loaded), made)
        return batch.export(folder, work.jobs, made[0])


def import_batch(run: str | Path, *outputs: str | Path, **options: Any) -> Report:
    """Brings a batch's output and error files into the run that was exported."""
    from needlework.runner import batch

    with locked(opened(home_expanded(run)).path) as folder:
        batch.import_(folder, [home_expanded(output) for output in outputs])
        return _reported(folder, [], Options.of(options))


def _prepared(
    task: str | Path, solvers: str | Sequence[str], options: dict[str, Any]
) -> tuple[Options, Task, list[Solver], Budget]:
    settings = Options.of(options)
    loaded = load_task(task, settings).tagged(settings.tags)
    budget, names = Budget(settings.max_cost), [solvers] if isinstance(solvers, str) else solvers
    return settings, loaded, make_solvers(loaded, names, settings, budget), budget


def _folder(settings: Options, name: str) -> Path:
    return home_expanded(settings.out or Path("runs", name))


def _lacking(folder: RunFolder, task: Task, solvers: Sequence[Solver]) -> Work:
    work = missing(folder, task.plans, solvers)
    if work.reused:
        log.info(f"Reused {work.reused:,} stored replies from {folder.path}.")
    return work


def _reported(folder: RunFolder, solvers: Sequence[Solver], settings: Options) -> Report:
    """The page has all the folder's solvers; the result, those that were asked for."""
    names = [solver.info.name for solver in solvers]
    report = make_report(from_folder(folder, names), settings.effective, folder.path)
    if not settings.no_report:
        page = report
        if len(folder.current()) > len(report.solvers):
            everyone = from_folder(folder)
            if len(everyone.entries) > len(report.solvers):
                page = make_report(everyone, settings.effective)
        _write_page(page, folder.path)
    return report


def _write_page(report: Report, folder: Path) -> None:
    from needlework.report.page import write_page

    try:
        log.info(f"Report: {write_page(report, folder)}")
    except OSError as error:  # The replies are safe, and the result can still be shown.
        log.warning(f"Cannot write the report's page in {folder}: {error.strerror}.")
