"""Reads runs as results, whether ours, trap's or Inspect's, and joins several as one."""

from collections.abc import Callable, Sequence
from pathlib import Path

from msgspec.structs import replace

from builder.support.errors import UserError
from needlework.analysis.folders import (
    earlier_series,
    folder_results,
    latest_series,
    reported_solver_runs,
    same_test,
)
from needlework.analysis.results import Result, Results, SolverResults
from needlework.interop.inspect_logs import from_inspect, is_a_log
from needlework.interop.trap_reports import from_trap, stand_in_fingerprint
from needlework.store.description import SolverRun
from needlework.store.folder import DESCRIPTION, RunFolder, opened

_TRAP_REPORT = "report.json"
_APART = "Report them apart."


def read_runs(paths: Sequence[Path], pass_rate: float | None = None) -> Results:
    """`pass_rate` takes the place of their own."""
    runs = {path: _read(path) for path in paths}
    runs = {path: replace(run, pass_rate=pass_rate or run.pass_rate) for path, run in runs.items()}
    joined = _joined(runs) if len(runs) > 1 else runs[paths[0]]
    _refuse_if_empty(joined, paths[0])
    return joined


def read_pair(before: Path, after: Path) -> tuple[Results, Results]:
    """The two sides of a comparison. One folder alone gives its last two series."""
    if before.resolve() == after.resolve():
        folder = opened(after)
        then, now = earlier_series(folder), latest_series(folder)
        return folder_results(folder, then), folder_results(folder, now)
    later = _read(after, lambda folder: folder_results(folder, latest_series(folder)))
    _refuse_if_empty(later, after)
    earlier, later = _recognised([read_runs([before]), later])
    return earlier, later


def compared_solver_runs(before: Path, after: Path) -> dict[Path, list[SolverRun]]:
    """Those whose replies `read_pair` gives, by run folder."""
    earlier, later = opened_for_a_judge(before), opened_for_a_judge(after)
    if earlier.path.resolve() == later.path.resolve():
        return {later.path: [*earlier_series(later), *latest_series(later)]}
    return {earlier.path: reported_solver_runs(earlier), later.path: latest_series(later)}


def opened_for_a_judge(path: Path) -> RunFolder:
    if is_a_log(path) or _trap_report(path):
        raise UserError(
            f"--judge stores its verdicts in a run folder, and {path} is from another harness. "
            "Drop --judge, or bring the replies in with `needlework score`."
        )
    return opened(path)


def _refuse_if_empty(run: Results, path: Path) -> None:
    if not run.solvers:
        raise UserError(f"{path} holds no replies yet. Finish the run, or import its batch.")


def _refuse_unlike(runs: dict[Path, Results]) -> None:
    """One verdict can only cover runs that test the same thing."""
    tasks = {run.task for run in runs.values() if run.task}
    if len(tasks) > 1:
        raise UserError(f"These runs have different tasks ({', '.join(sorted(tasks))}). {_APART}")
    rates = {str(run.pass_rate) for run in runs.values()}
    if len(rates) > 1:
        raise UserError(
            f"These runs have different pass thresholds ({', '.join(sorted(rates))}). Report them "
            "apart, or give --pass-rate."
        )
    if any(solver.search or solver.choosing for run in runs.values() for solver in run.solvers):
        raise UserError("The run of a search has cases of its own choosing. Report it alone.")
    answered = {path: run for path, run in runs.items() if run.solvers}
    widest = max(answered, key=lambda path: _breadth(runs[path]), default=None)
    for path, run in answered.items():
        if widest and not _is_part_of(run, runs[widest]):
            ours = run.subjects - runs[widest].subjects
            theirs = runs[widest].subjects - run.subjects
            how = f" ({min(ours)}, against {min(theirs)})" if ours and theirs else ""
            raise UserError(f"{path} and {widest} test different things{how}. {_APART}")


def _recognised(runs: Sequence[Results]) -> list[Results]:
    """The runs, where trap's have what ours know of the cases with the same answers."""
    known = {
        stand_in_fingerprint(result.case.id, result.case.expected.answer): result
        for result in _all_results(runs)
        if result.case.question
    }

    def completed(result: Result) -> Result:
        twin = known.get(result.case.fingerprint)
        if twin is None:
            return result
        return replace(result, case=twin.case, labels=twin.labels, cluster=twin.cluster)

    return [
        replace(
            run, solvers=[replace(s, results=list(map(completed, s.results))) for s in run.solvers]
        )
        for run in runs
    ]


def _read(path: Path, of_ours: Callable[[RunFolder], Results] = folder_results) -> Results:
    if is_a_log(path):
        return from_inspect(path)
    if not (path / DESCRIPTION).exists() and any(path.glob("*.eval")):
        raise UserError(f"{path} is a folder of Inspect's logs. Name those of one task in it.")
    return from_trap(report) if (report := _trap_report(path)) else of_ours(opened(path))


def _trap_report(path: Path) -> Path | None:
    report = path / _TRAP_REPORT if path.is_dir() else path
    return report if report.is_file() and not (report.parent / DESCRIPTION).is_file() else None


def _joined(runs: dict[Path, Results]) -> Results:
    """A solver's different cases are pooled. Asked the same ones again, it is listed again."""
    _refuse_unlike(runs)
    joined: list[tuple[str, SolverResults]] = []  # each with its name before any renaming
    for path, run in zip(runs, _recognised(list(runs.values())), strict=True):
        for solver in run.solvers:
            info = solver.info
            namesakes = (each for name, each in joined if name == info.name)
            same = (e for e in namesakes if e.info.setup == info.setup and _agree(e, solver))
            if earlier := next(same, None):
                earlier.results[:] = _pooled(earlier.results, solver.results)
                continue
            if any(each.info.name == info.name for _, each in joined):
                info = replace(info, name=f"{info.name} ({path})")
            joined.append((solver.info.name, SolverResults(info, solver.results)))
    first = next(iter(runs.values()))
    return Results(
        next((run.task for run in runs.values() if run.task), None),
        first.pass_rate,
        [each for _, each in joined],
        recipe=first.recipe if all(run.recipe == first.recipe for run in runs.values()) else None,
        folders=[each for run in runs.values() for each in run.folders],
        notes=[note for run in runs.values() for note in run.notes],
        decide_by_skill=any(run.decide_by_skill for run in runs.values()),
    )


def _agree(first: SolverResults, second: SolverResults) -> bool:
    """Whether every reply that both have is one and the same, as in a copied folder."""
    answers = {_place(result): result.reply for result in first.results if result.finished}
    for result in second.results:
        reply, other = result.reply, answers.get(_place(result))
        if other is None or not result.finished:
            continue
        # What is paid for can say the same twice, so its latency tells a new reply from a copy.
        asked_again = other.prompt_hash and other.latency_s != reply.latency_s
        if asked_again or other.text != reply.text or other.passages != reply.passages:
            return False
    return True


def _pooled(first: list[Result], second: list[Result]) -> list[Result]:
    built = {result.case.id for result in (*first, *second) if result.case.fingerprint}
    pooled: dict[tuple[str, int], Result] = {}
    for result in (*first, *second):
        if not result.case.fingerprint and result.case.id in built:
            continue
        earlier = pooled.get(_place(result))
        if earlier is None or not earlier.finished:
            pooled[_place(result)] = result
    return list(pooled.values())


def _place(result: Result) -> tuple[str, int]:
    return result.case.fingerprint or result.case.id, result.repeat


def _all_results(runs: Sequence[Results]) -> list[Result]:
    return [result for run in runs for solver in run.solvers for result in solver.results]


def _breadth(run: Results) -> tuple[int, int]:
    return len(run.subjects), len(_all_results([run]))


def _is_part_of(run: Results, wide: Results) -> bool:
    if run.subjects and wide.subjects:
        return same_test(run.subjects, wide.subjects)
    # trap's report does not say what was tested. Only its cases can show that it is the same.
    ids = {result.case.id for result in _all_results([wide])}
    return any(result.case.id in ids for result in _all_results([run]))
