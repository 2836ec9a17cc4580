"""Reads the `report.json` of a `tp` run as results."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from builder.case import Expected, Labels
from builder.spec.quantities import MIN_TOKENS
from builder.support.commands import NOT_COMPLETE
from builder.support.errors import UserError
from builder.support.hashes import digest
from judges import Verdict
from judges.grading import PASS_RATE
from judges.trap import ANSWER_SHOWN, exit_verdict, read_cell, read_reply
from needlework.analysis.results import Result, Results, SolverResults
from needlework.records import CaseInfo, Reply, SolverInfo

# What `needlework solve` prints as it exits, where asking again would end the same way.
_OVER_THE_WINDOW = re.compile(r"^(too_long|truncated): (.*)", re.M)


def from_trap(path: Path) -> Results:
    """trap keeps no answers with a run, so the verdicts are those that its judge gave."""
    try:
        report = json.loads(path.read_bytes())
        results = [_result(case, path.parent) for case in report["cases_results"]]
        uses = [use for case in report["cases_results"] for use in _uses(case)]
        name = _name(report, uses)
        notes = list(_on_claudes_cache(name, report["cases_results"]))
        graded = report.get("grader_metrics") or {}
        pass_rate, task = float(graded.get("threshold", PASS_RATE)), graded.get("task")
    except (ValueError, KeyError, TypeError, AttributeError):
        raise UserError(f"{path} is neither a run nor the report.json of `tp run`.") from None
    solver = SolverResults(SolverInfo(name, "agent", digest(report)), results)
    return Results(str(task) if task else None, pass_rate, [solver] if results else [], notes=notes)


def stand_in_fingerprint(case_id: str, answer: object) -> str:
    """A case's id and the start of its answer are all that trap's report knows it by."""
    return f"{case_id}/{str(answer)[:ANSWER_SHOWN]}"


def _name(report: dict[str, Any], uses: list[dict[str, Any]]) -> str:
    """With the models that trap saw it call; or else its `profile`, which may be out of date."""
    declared = (report.get("profile") or {}).get("model") or []
    metered = sorted({str(use["model"]) for use in uses if use.get("model")})
    models = ", ".join(metered or ([declared] if isinstance(declared, str) else declared))
    solution = str(report.get("solution_name") or models or "trap solution")
    return solution if models in ("", solution) else f"{solution} ({models})"


def _uses(case: dict[str, Any]) -> list[dict[str, Any]]:
    """What trap metered of each model."""
    return list((case.get("cost") or {}).get("by_model") or [])


def _claudes(case: dict[str, Any]) -> list[dict[str, Any]]:
    return [use for use in _uses(case) if use.get("provider") == "anthropic"]


def _may_be_cached(case: dict[str, Any]) -> bool:
    """trap 0.0.14 counts Anthropic's `input_tokens`, which omits all that is cached or put there.

    Under half of the document was either cached or not sent, and the report cannot say which.
    """
    cell = read_cell(str((case.get("metrics") or {}).get("cell", "")))
    counted = sum(int(use.get("prompt_tokens") or 0) for use in _claudes(case))
    return bool(_claudes(case)) and counted < (cell.get("target_tokens") or MIN_TOKENS) / 2


def _on_claudes_cache(name: str, cases: list[dict[str, Any]]) -> Iterator[str]:
    omits = "trap leaves Claude's cached tokens out of its cost"
    if n_short := sum(map(_may_be_cached, cases)):
        yield (
            f"{name}: {omits}, and in {n_short:,} case(s) it counted under half of the document, "
            "so their cost is unknown. Have the agent write usage.json, and use `needlework run`."
        )
    elif any(map(_claudes, cases)):
        yield f"{name}: {omits}. If the agent uses prompt caching, it costs more than is shown."


def _result(case: dict[str, Any], folder: Path) -> Result:
    case_id, metrics = str(case["case_id"]), case.get("metrics") or {}
    cost = None if _may_be_cached(case) else _number((case.get("cost") or {}).get("cost_usd"))
    captured = folder / Path(case_id).name / "solution"
    verdict = _verdict(case, metrics, captured)
    reply = Reply(
        read_reply(captured / "stdout"),
        cost_usd=cost,
        list_cost_usd=cost,
        latency_s=_number(case.get("duration")),
    )
    if verdict.outcome == "too_long":  # It was refused, so it has no part in a cost or a time.
        reply = Reply(failure=verdict.outcome, reason=verdict.reason)
    answer = metrics.get("expected")
    fingerprint = stand_in_fingerprint(case_id, answer)
    info = CaseInfo(case_id, fingerprint, "", Expected(matchers=[], answer=answer))
    cell = read_cell(str(metrics.get("cell", "")))
    category = str(metrics.get("category") or "unknown")
    labels = Labels.from_json(cell | {"control": bool(metrics.get("control"))}, category)
    return Result(info, labels, reply, verdict, labels.draw or fingerprint)


def _verdict(case: dict[str, Any], metrics: dict[str, Any], captured: Path) -> Verdict:
    # The report has only the exit status. trap keeps the solution's stderr beside it.
    stderr = read_reply(captured / "stderr") if case.get("exit_code") == NOT_COMPLETE else ""
    if said := _OVER_THE_WINDOW.search(stderr):
        return Verdict(said[1], said[2])
    if case.get("exit_code"):
        return exit_verdict(case["exit_code"])
    if "score" not in metrics:
        return Verdict("error", "the judge failed")
    outcome = "correct" if metrics["score"] == 1 else metrics.get("outcome", "wrong_value")
    certain = metrics.get("certain") is not False
    return Verdict(str(outcome), str(metrics.get("reason") or ""), certain=certain)


def _number(value: Any) -> float | None:
    return None if value is None else float(value)
