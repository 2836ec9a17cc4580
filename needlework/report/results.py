"""Reads runs, ours and trap's, judges their replies again, and joins them."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from builder.case import Labels, digest
from builder.errors import UserError
from judges import UNFINISHED, UNMEASURED, Verdict
from judges.grading import PASS_RATE
from judges.trap import exit_verdict, read_reply
from needlework.records import CaseInfo, Reply, SolverInfo, verdict_on
from needlework.store import folder as store
from needlework.store.description import Assignment, SearchSettings

_NOT_SENT = Reply(failure="skipped", reason="the run stopped before it")
_TRAP_REPORT = "report.json"


@dataclass(frozen=True)
class Result:
    """One planned reply. A case that was never built has no fingerprint."""

    case: CaseInfo
    labels: Labels
    reply: Reply
    verdict: Verdict
    repeat: int = 0
    sample: int = 0
    charged_usd: float = 0.0

    @property
    def measured(self) -> bool:
        return self.verdict.outcome not in UNMEASURED

    @property
    def unit(self) -> str:
        """Results that share it are repeats or twins, and count as one piece of evidence."""
        return self.labels.get("draw") or self.case.fingerprint or self.case.id


@dataclass(frozen=True)
class Entry:
    solver: SolverInfo
    results: list[Result]
    search: SearchSettings | None = None


@dataclass(frozen=True)
class Results:
    task: str | None
    pass_rate: float
    entries: list[Entry]


def from_folder(folder: store.RunFolder, only: Sequence[str] | None = None) -> Results:
    """The named solvers, or all that have replied to any of the run's cases."""
    current, entries = {each.solver.name: each for each in folder.current()}, []
    for assignment in (current[name] for name in only or current):
        results = list(_results(folder, assignment))
        if only or any(result.reply is not _NOT_SENT for result in results):
            entries.append(Entry(assignment.solver, results, assignment.schedule.get("search")))
    latest = folder.assignments[-1].schedule
    return Results(latest["name"], latest["pass_rate"], entries)


def read(paths: Sequence[Path]) -> Results:
    runs = {}
    for path in paths:
        report = path / _TRAP_REPORT if path.is_dir() else path
        is_traps = report.is_file() and not (report.parent / store.DESCRIPTION).is_file()
        runs[path] = _from_trap(report) if is_traps else from_folder(store.opened(path))
    joined = _joined(runs) if len(runs) > 1 else next(iter(runs.values()))
    if not joined.entries:
        raise UserError(f"{paths[0]} holds no replies yet. Finish the run, or import its batch.")
    return joined


def _results(folder: store.RunFolder, assignment: Assignment) -> Iterator[Result]:
    solver = assignment.solver
    for planned in assignment.schedule["cases"]:
        case = folder.record_of(planned) or CaseInfo(planned["id"], "", "", {}, "")
        for repeat in range(solver.repeats):
            key = solver.key(case.fingerprint, repeat)
            reply, charged = folder.replies.get(key, _NOT_SENT), folder.charged.get(key, 0.0)
            if solver.price and reply.prompt_tokens:
                cost = reply.prompt_tokens * solver.price[0]
                cost += (reply.completion_tokens or 0) * solver.price[1]
                reply = replace(reply, cost_usd=cost / 1e6)
            verdict = verdict_on(reply, case.expected, solver)
            yield Result(
                case, planned["labels"], reply, verdict, repeat, planned["sample"], charged
            )


def _from_trap(path: Path) -> Results:
    """trap keeps no answers with a run, so the verdicts are those that its judge gave."""
    try:
        report = json.loads(path.read_bytes())
        results = [_trap_result(case, path.parent) for case in report["cases_results"]]
        model = (report.get("profile") or {}).get("model") or []
        name = report.get("solution_name") or ", ".join(
            [model] if isinstance(model, str) else model
        )
        pass_rate = float((report.get("grader_metrics") or {}).get("threshold", PASS_RATE))
    except (ValueError, KeyError, TypeError, AttributeError):
        raise UserError(f"{path} is neither a run nor the report.json of `tp run`.") from None
    solver = SolverInfo(str(name or "trap solution"), "agent", digest(report))
    return Results(None, pass_rate, [Entry(solver, results)] if results else [])


def _trap_result(case: dict[str, Any], folder: Path) -> Result:
    metrics, cost, case_id = case.get("metrics") or {}, case.get("cost") or {}, str(case["case_id"])
    if case.get("exit_code"):
        verdict = exit_verdict(case["exit_code"])
    elif "score" not in metrics:
        verdict = Verdict("error", "the judge failed")
    else:
        outcome = "correct" if metrics["score"] == 1 else metrics.get("outcome", "wrong_value")
        verdict = Verdict(str(outcome), str(metrics.get("reason") or ""))
    reply = Reply(
        read_reply(folder / Path(case_id).name / "solution" / "stdout"),
        cost_usd=None if cost.get("cost_usd") is None else float(cost["cost_usd"]),
        latency_s=None if case.get("duration") is None else float(case["duration"]),
    )
    answer = metrics.get("expected")
    labels = Labels(
        category=metrics.get("category") or "unknown", control=bool(metrics.get("control"))
    )
    return Result(
        CaseInfo(case_id, f"{case_id}/{answer}", "", {"answer": answer}, ""), labels, reply, verdict
    )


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
        f"{result.case.id}/{str(result.case.expected.get('answer'))[:20]}": result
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
