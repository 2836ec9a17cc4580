"""How a command ends: its report is made, its notes are shown and its page is written."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from builder.support.errors import log
from needlework.analysis.comparison import Comparison
from needlework.analysis.folders import folder_results
from needlework.analysis.report import Report, analyse, as_csv
from needlework.options import Options
from needlework.render.page import for_a_notebook, write_comparison_page, write_page
from needlework.store.description import SolverRun
from needlework.store.folder import PAGE, ROW_PROBLEMS, RunFolder

_COMPARISON_PAGE = "comparison.html"
_Result = TypeVar("_Result", Report, Comparison)


def reported(folder: RunFolder, asked: Sequence[SolverRun] | None, options: Options) -> Report:
    """The page has all the folder's solvers; the result, those that were asked for."""
    results = folder_results(folder, asked or ())
    report = replace(analyse(results, options.effective), folder=folder.path)
    try:
        (path := folder.path / ROW_PROBLEMS).unlink(missing_ok=True)
        if report.row_problems:  # With the mark, by which Excel knows UTF-8.
            path.write_text(as_csv(list(map(vars, report.row_problems))), "utf-8-sig")
    except OSError as error:
        log.warning(f"Cannot write {path}: {error.strerror}.")
    if options.no_report:
        return published(report, None)
    if asked and len(folder.solver_runs) > len(asked) and (whole := folder_results(folder)).solvers:
        return published(report, folder.path, analyse(whole, options.effective))
    return published(report, folder.path)


def published(result: _Result, folder: Path | None, on_the_page: Report | None = None) -> _Result:
    """Shows its notes, and writes its page if there is a folder for that."""
    for note in result.notes:
        log.warning(note)
    page = None
    try:
        if folder and isinstance(result, Report):
            write_page(on_the_page or result, page := folder / PAGE)
        elif folder and isinstance(result, Comparison):
            write_comparison_page(result, page := folder / _COMPARISON_PAGE)
    except OSError as error:  # The replies are safe, and the result can still be shown.
        log.warning(f"Cannot write the report's page in {folder}: {error.strerror}.")
        page = None
    return replace(result, page=page, notebook=for_a_notebook)
