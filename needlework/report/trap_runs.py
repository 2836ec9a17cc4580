"""Reads the `report.json` of a `tp` run as results."""

import json
from pathlib import Path
from typing import Any

from builder.case import Labels, digest
from builder.errors import UserError
from judges import Verdict
from judges.grading import PASS_RATE
from judges.trap import ANSWER_SHOWN, exit_verdict, read_reply
from needlework.records import CaseInfo, Reply, SolverInfo
from needlework.report.results import Entry, Result, Results


def from_trap(path: Path) -> Results:
    """trap keeps no answers with a run, so the verdicts are those that its judge gave."""
    try:
        report = json.loads(path.read_bytes())
        results = [_result(case, path.parent) for case in report["cases_results"]]
        models = (report.get("profile") or {}).get("model") or []
        model = models if isinstance(models, str) else ", ".join(models)
        pass_rate = float((report.get("grader_metrics") or {}).get("threshold", PASS_RATE))
    except (ValueError, KeyError, TypeError, AttributeError):
        raise UserError(f"{path} is neither a run nor the report.json of `tp run`.") from None
    name = str(report.get("solution_name") or model or "trap solution")
    entry = Entry(SolverInfo(name, "agent", digest(report)), results)
    return Results(None, pass_rate, [entry] if results else [])


def stand_in_fingerprint(case_id: str, answer: object) -> str:
    """A case's id and the start of its answer are all that trap's report knows it by."""
    return f"{case_id}/{str(answer)[:ANSWER_SHOWN]}"


def _result(case: dict[str, Any], folder: Path) -> Result:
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
    answer, category = metrics.get("expected"), metrics.get("category") or "unknown"
    info = CaseInfo(case_id, stand_in_fingerprint(case_id, answer), "", {"answer": answer}, "")
    return Result(
        info, Labels(category=category, control=bool(metrics.get("control"))), reply, verdict
    )
