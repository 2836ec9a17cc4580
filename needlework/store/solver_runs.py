"""What a folder's solver runs come to, and how new ones join them."""

import os
import secrets
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from builder.support.hashes import digest
from needlework.records import SolverInfo
from needlework.store.description import SolverRun
from needlework.store.folder import RunFolder
from needlework.store.rows import Row


def stored_replies(folder: RunFolder, solver_run: SolverRun) -> Iterator[Row | None]:
    """One for each reply that was planned: None where there is none."""
    solver = solver_run.solver
    for planned in solver_run.schedule.cases:
        case = folder.case_of(planned)
        for repeat in range(solver.repeats):
            yield folder.replies.get(solver.key(case.fingerprint, repeat)) if case else None


def is_finished(folder: RunFolder, solver_run: SolverRun) -> bool:
    """A prompt that was held back for its size has had its turn too."""
    rows = stored_replies(folder, solver_run)
    return all(row and (row.settled or row.failure == "too_long") for row in rows)


def has_answers(folder: RunFolder, solver_run: SolverRun) -> bool:
    return any(row and not row.failure for row in stored_replies(folder, solver_run))


def covers(folder: RunFolder, wide: SolverRun, narrow: SolverRun) -> bool:
    """Whether the first plans every reply that the second does."""
    if wide.solver.series != narrow.solver.series or wide.solver.repeats < narrow.solver.repeats:
        return False
    if wide.schedule.method != narrow.schedule.method:
        return False
    if wide.schedule.cases == narrow.schedule.cases:
        return True
    return _cases(folder, wide) >= _cases(folder, narrow)


def add_solver_runs(folder: RunFolder, new: Sequence[SolverRun]) -> None:
    """An earlier solver run stays if it has replies that the new ones leave out."""
    kept = (old for old in folder.solver_runs if not any(covers(folder, each, old) for each in new))
    folder.describe([*kept, *new])


def bring_forward(folder: RunFolder, solver_runs: Sequence[SolverRun]) -> None:
    """Makes these the latest."""
    others = [each for each in folder.solver_runs if each not in solver_runs]
    folder.describe([*others, *solver_runs])


def with_stored_series(
    folder: RunFolder, solver: SolverInfo, others: Sequence[SolverInfo]
) -> tuple[SolverInfo, SolverRun | None]:
    """The solver with the series of its stored replies, and its latest run, if any.

    `others` are the rest of the command's solvers. A solver that was renamed keeps its replies.
    Two that are set up alike each have their own.
    """
    if solver.folder:
        solver = _as_before_a_move(folder, solver, solver.folder)
    other_names = {each.name for each in others} - {solver.name}
    taken = {each.series for each in others}
    same_setup = [each for each in folder.solver_runs if each.solver.setup == solver.setup]
    same_name = [each for each in same_setup if each.solver.name == solver.name]
    renamed = [each for each in same_setup if each.solver.name not in other_names]
    for earlier in reversed(same_name or renamed):
        if earlier.solver.series not in taken:
            return replace(solver, series=earlier.solver.series), earlier
    in_use = solver.setup in taken or bool(same_setup)
    series = digest([solver.setup, solver.name]) if in_use else solver.setup
    return replace(solver, series=series), None


def with_new_series(solver: SolverInfo) -> SolverInfo:
    """The same solver in a new series, which has no replies yet."""
    return replace(solver, series=secrets.token_hex(10))


def _as_before_a_move(folder: RunFolder, solver: SolverInfo, home: str) -> SolverInfo:
    """An agent that moved together with its run folder keeps the setup that it had.

    One that moved alone cannot be told from another copy, which may well answer differently.
    """
    here = folder.path.resolve()
    home, setup = os.path.relpath(here / home, here), solver.setup
    for earlier in (each.solver for each in folder.solver_runs):
        if (earlier.folder, earlier.portable_setup) == (home, solver.portable_setup):
            setup = earlier.setup
    return replace(solver, folder=home, setup=setup)


def _cases(folder: RunFolder, solver_run: SolverRun) -> set[str]:
    found = ((planned, folder.case_of(planned)) for planned in solver_run.schedule.cases)
    return {case.fingerprint if case else f"{each.origin}/{each.id}" for each, case in found}
