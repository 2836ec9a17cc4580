"""Reads several runs, ours and trap's, as one."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from builder.errors import UserError
from judges import UNFINISHED
from needlework.records import SolverInfo
from needlework.report.results import Entry, Result, Results, from_folder
from needlework.report.trap_runs import from_trap, stand_in_fingerprint
from needlework.store.folder import DESCRIPTION, opened

_TRAP_REPORT = "report.json"


def read_runs(paths: Sequence[Path]) -> Results:
    runs = {}
    for path in paths:
        report = path / _TRAP_REPORT if path.is_dir() else path
        is_traps = report.is_file() and not (report.parent / DESCRIPTION).is_file()
        runs[path] = from_trap(report) if is_traps else from_folder(opened(path))
    joined = _joined(runs) if len(runs) > 1 else next(iter(runs.values()))
    if not joined.entries:
        raise UserError(f"{paths[0]} holds no replies yet. Finish the run, or import its batch.")
    return joined


def _joined(runs: dict[Path, Results]) -> Results:
    """A solver with one setup in several runs is pooled; with several, it is named for each run."""
    ours = [run for run in runs.values() if run.task]
    for kind, values in {
        "tasks": {str(run.task) for run in ours},
        "pass rates": {str(run.pass_rate) for run in runs.values()},
    }.items():
        if len(values) > 1:
            differing = ", ".join(sorted(values))
            raise UserError(f"These runs have different {kind} ({differing}). Report them apart.")
    if any(entry.search for run in ours for entry in run.entries):
        raise UserError("The run of a search has cases of its own choosing. Report it alone.")
    twins = {
        stand_in_fingerprint(result.case.id, result.case.expected.get("answer")): result
        for run in ours
        for entry in run.entries
        for result in entry.results
    }
    entries: dict[tuple[str, str], Entry] = {}
    for path, run in runs.items():
        for entry in run.entries:
            solver, key = entry.solver, (entry.solver.name, entry.solver.setup)
            if key not in entries and any(name == solver.name for name, _ in entries):
                solver = replace(solver, name=f"{solver.name} ({path})")
            pooled = entries.setdefault(key, Entry(solver, []))
            pooled.results.extend(_recognised(result, twins) for result in entry.results)
    first = next(iter(ours or runs.values()))
    distinct = [
        Entry(entry.solver, _distinct(entry.results, entry.solver)) for entry in entries.values()
    ]
    return Results(first.task, first.pass_rate, distinct)


def _recognised(result: Result, twins: dict[str, Result]) -> Result:
    """A trap result, with what one of our runs knows of the case with its id and answer."""
    twin = twins.get(result.case.fingerprint)
    return replace(result, case=twin.case, labels=twin.labels) if twin else result


def _distinct(results: list[Result], solver: SolverInfo) -> list[Result]:
    """Copies of a reply count once. A case that was asked again in another run is a repeat."""
    built = {result.case.id for result in results if result.case.fingerprint}
    cases: dict[str, list[Result]] = {}
    for result in results:
        if result.case.fingerprint or result.case.id not in built:
            cases.setdefault(result.case.fingerprint or result.case.id, []).append(result)
    distinct = []
    for same in cases.values():
        answers = [result for result in same if result.verdict.outcome not in UNFINISHED]
        # A model's latency tells a new reply from a copy. Other solvers would say the same again.
        timed = solver.kind == "model"
        kept = {
            (r.repeat, r.reply.text, r.verdict, timed and r.reply.latency_s): r for r in answers
        }
        done = {result.repeat for result in answers}
        lacking = {result.repeat: result for result in same if result.repeat not in done}
        distinct += [
            replace(r, repeat=n) for n, r in enumerate([*kept.values(), *lacking.values()])
        ]
    return distinct
