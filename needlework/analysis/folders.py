"""Which of a folder's solver runs its report shows, and what that leaves out.

A solver has one `SolverRun` for each command that asked it, and a new series of replies after
--fresh or a change of its code.
"""

from collections import Counter
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from builder.support.errors import UserError
from needlework.analysis.results import Results, SolverResults, solver_results
from needlework.solver_names import distinct_names
from needlework.store.description import Schedule, SolverRun
from needlework.store.folder import RunFolder
from needlework.store.solver_runs import covers, has_answers, is_finished, stored_replies


def folder_results(folder: RunFolder, shown: Sequence[SolverRun] = ()) -> Results:
    """Of all that are reported; or of those `shown`, under the names that they have among them."""
    setups, everyone = set(map(_identity, shown)), _current(folder, shown[0]) if shown else []
    others = [each.solver for each in everyone if _identity(each) not in setups]
    shown = shown or reported_solver_runs(folder)
    schedule = (shown[0] if shown else folder.solver_runs[-1]).schedule
    names, solvers = distinct_names([*(each.solver for each in shown), *others]), []
    for solver_run, name in zip(shown, names, strict=False):
        solver = solver_results(folder, solver_run)
        solvers.append(replace(solver, info=replace(solver.info, name=name)))
    return Results(
        schedule.name,
        schedule.pass_rate,
        solvers,
        frozenset(subject for each in shown for subject in each.schedule.subjects),
        schedule.task,
        [folder.path],
        schedule.decide_by_skill,
        list(_on_left_out(folder, solvers)),
    )


def reported_solver_runs(folder: RunFolder) -> list[SolverRun]:
    """Each setup of each solver, on the task that was last answered."""
    answered = (each for each in reversed(folder.solver_runs) if has_answers(folder, each))
    return _current(folder, next(answered, folder.solver_runs[-1]))


def latest_series(folder: RunFolder) -> list[SolverRun]:
    """Each solver's latest, even if every call of it failed."""
    found = []
    for current in reported_solver_runs(folder):
        last = _history(folder, current)[-1]
        found.append(current if last.solver.series == current.solver.series else last)
    return found


def earlier_series(folder: RunFolder) -> list[SolverRun]:
    """Each solver's series before its latest, where --fresh or new code made one."""
    earlier = []
    for current in latest_series(folder):
        history = (e for e in _history(folder, current) if e.solver.series != current.solver.series)
        earlier += [each for each in history if has_answers(folder, each)][-1:]
    if not earlier:
        raise UserError(
            f"{folder.path} holds one run only. Name a second folder, or run again with --fresh."
        )
    return earlier


def same_test(first: frozenset[str], second: frozenset[str]) -> bool:
    """Whether one verdict can cover both: one tests all that the other does."""
    return first <= second or second <= first


def _history(folder: RunFolder, current: SolverRun) -> list[SolverRun]:
    """Every run of its solver on its task, oldest first."""
    same = (each for each in folder.solver_runs if _identity(each) == _identity(current))
    return [each for each in same if each.schedule.name == current.schedule.name]


def _current(folder: RunFolder, like: SolverRun) -> list[SolverRun]:
    histories: dict[tuple[str, str], list[SolverRun]] = {}
    for each in folder.solver_runs:
        if _comparable(each.schedule, like.schedule):
            histories.setdefault(_identity(each), []).append(each)
    current = [_most_complete(folder, history) for history in histories.values()]
    answering = {each.solver.name for each in current if has_answers(folder, each)}

    def is_shown(each: SolverRun) -> bool:
        # A solver that `choose` never needed to ask is still part of its decision.
        had_its_turn = bool(each.schedule.choosing) or any(stored_replies(folder, each))
        # A setup that only ever failed, such as a mistyped address, gives way to one that answered.
        return has_answers(folder, each) or (had_its_turn and each.solver.name not in answering)

    return list(filter(is_shown, current))


def _most_complete(folder: RunFolder, history: list[SolverRun]) -> SolverRun:
    """The latest with answers; or the finished one that it is only a part of."""
    if history[-1].schedule.choosing and is_finished(folder, history[-1]):
        return history[-1]  # A search that took fewer cases is no part of an earlier one.
    answered = [each for each in history if has_answers(folder, each)]
    *earlier, latest = answered or history
    for each in reversed(earlier):
        if covers(folder, each, latest) and is_finished(folder, each):
            return SolverRun(replace(latest.solver, repeats=each.solver.repeats), each.schedule)
    return latest


def _comparable(first: Schedule, second: Schedule) -> bool:
    ours, theirs = ((each.name, each.pass_rate, each.method) for each in (first, second))
    return ours == theirs and same_test(frozenset(first.subjects), frozenset(second.subjects))


def _identity(solver_run: SolverRun) -> tuple[str, str]:
    return solver_run.solver.name, solver_run.solver.setup


def _on_left_out(folder: RunFolder, solvers: Sequence[SolverResults]) -> Iterator[str]:
    """Notes on the paid replies that the folder holds and these results lack."""
    shown = {result.key for solver in solvers for result in solver.results}
    hidden = [row for key, row in folder.replies.items() if key not in shown and row.paid]
    if not hidden:
        return
    rows = (row for each in reported_solver_runs(folder) for row in stored_replies(folder, each))
    reported = {row.key for row in rows if row}
    for (name, is_reported), n in Counter((r.solver, r.key in reported) for r in hidden).items():
        held = f"{folder.path} also holds {n:,} paid replies of {name}"
        if is_reported:
            yield f"{held}. `needlework report {folder.path}` has them in one table with these."
        else:
            yield (
                f"{held}, which are left out here: they are for other cases, another test or an "
                "earlier run. `needlework show` prints them, and the same cases are never paid for "
                "twice."
            )
