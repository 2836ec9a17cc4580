"""Requests out to, and replies back from, OpenAI's Batch format."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from builder.errors import UserError, log
from builder.textfiles import read_text
from needlework.records import CaseInfo, Reply, SolverInfo
from needlework.runner import prompts
from needlework.runner.catalog import look_up
from needlework.runner.endpoint import without_secrets
from needlework.runner.failures import classify
from needlework.runner.responses import read_response
from needlework.runner.solvers import Solver
from needlework.runner.work import Job
from needlework.store.folder import RunFolder

# The Batch API's limits for one input file.
MAX_REQUESTS = 50_000
MAX_BYTES = 200_000_000
_EXPORTED = "exported.jsonl"
_MISSING = Reply(failure="error", reason="the batch's output has no line for it")


def export(folder: RunFolder, jobs: Sequence[Job], solver: Solver) -> list[Path]:
    """Writes the requests that have no reply yet, in place of those of an earlier export."""
    stem = f"requests-{solver.info.setup[:8]}"
    for earlier in folder.path.glob(f"{stem}-[0-9][0-9][0-9].jsonl"):
        earlier.unlink()
    paths: list[Path] = []
    count, size = MAX_REQUESTS, 0
    for line in _lines(folder, jobs, solver):
        if count == MAX_REQUESTS or size + len(line) > MAX_BYTES:
            paths.append(folder.path / f"{stem}-{len(paths) + 1:03}.jsonl")
            count = size = 0
        with paths[-1].open("ab") as file:
            file.write(line)
        count, size = count + 1, size + len(line)
    return paths


def import_(folder: RunFolder, outputs: Sequence[Path]) -> None:
    """A reply that is stored stays. Exported requests with no line become errors."""
    exported = {row["custom_id"]: row for row in _rows(folder.path / _EXPORTED, [])}
    damaged: list[str] = []
    lines = [row for path in outputs for row in _rows(path, damaged)]
    ours = [line for line in lines if line["custom_id"] in exported]
    if not ours or any("response" not in line and "error" not in line for line in ours):
        raise UserError(
            f"{outputs[0]} is not the output of a batch from {folder.path}. Check both paths."
        )
    setups = {exported[line["custom_id"]]["setup"] for line in ours}
    assignments = [each for each in folder.assignments if each.solver.setup in setups]
    folder.assign(assignments)  # The report is on these, whatever was exported since.
    solvers = {each.solver.setup: each.solver for each in assignments}
    counts = Counter({"not of this run": len(lines) - len(ours), "damaged": len(damaged)})

    def store(custom_id: str, line: dict[str, Any] | None) -> None:
        request = exported[custom_id]
        solver, stored = solvers.get(request["setup"]), folder.replies.get(custom_id)
        if solver is None or (stored and (stored.settled or not line)):
            counts["duplicate"] += bool(line)
            return
        reply = _reply(line, request["model"], solver) if line else _MISSING
        reply = replace(
            reply,
            sent_tokens=request["sent_tokens"],
            prompt_hash=request["fingerprint"],
            charged_usd=reply.cost_usd or 0.0,
        )
        folder.add_reply(folder.cases[request["fingerprint"]], solver, request["repeat"], reply)
        counts["missing" if not line else "failed" if reply.failure else "stored"] += 1

    for line in ours:
        store(line["custom_id"], line)
    for custom_id in exported:
        store(custom_id, None)
    log.info("Lines: " + ", ".join(f"{n:,} {kind}" for kind, n in counts.most_common() if n) + ".")


def _lines(folder: RunFolder, jobs: Sequence[Job], solver: Solver) -> Iterator[bytes]:
    assert solver.model
    model = solver.model
    settings = without_secrets(model.params)
    settings.pop("timeout", None)
    settings |= settings.pop("extra_body", {})
    with (folder.path / _EXPORTED).open("a", encoding="utf-8") as exported:
        exported.write("\n")  # in case an earlier export was killed in mid-row
        for job in jobs:
            case = job.plan.build()
            folder.add_case(info := CaseInfo.of(case))
            chat = prompts.messages(case, solver.info)
            size = prompts.size(chat)
            body: dict[str, Any] = {"model": model.listing.bare_name, "messages": chat}
            body |= {"max_completion_tokens": model.output_limit_after(size), **settings}
            for _, repeat in job.asks:
                if too_long := model.over_the_window(size):
                    folder.add_reply(info, solver.info, repeat, too_long)
                    continue
                custom_id = solver.info.key(case.fingerprint, repeat)
                record = {"custom_id": custom_id, "fingerprint": case.fingerprint, "repeat": repeat}
                record |= {
                    "setup": solver.info.setup,
                    "model": model.listing.name,
                    "sent_tokens": size,
                }
                exported.write(json.dumps(record) + "\n")
                request = {"custom_id": custom_id, "method": "POST", "url": "/v1/chat/completions"}
                yield json.dumps({**request, "body": body}).encode() + b"\n"


def _rows(path: Path, damaged: list[str]) -> Iterable[dict[str, Any]]:
    if not path.is_file():
        raise UserError(
            f"{path} does not exist. Import takes an exported run and its batch's output."
        )
    for line in filter(str.strip, read_text(path).split("\n")):
        try:
            row = json.loads(line)
            yield row | {"custom_id": str(row["custom_id"])}
        except (ValueError, KeyError, TypeError):
            damaged.append(line[:80])


def _reply(line: dict[str, Any], model: str, solver: SolverInfo) -> Reply:
    try:
        response = line.get("response") or {}
        if "choices" in response:  # vLLM's docs also show a completion with no envelope.
            response = {"status_code": 200, "body": response}
        body, status = response.get("body") or {}, response.get("status_code")
        if (
            error := line.get("error")
            or body.get("error")
            or (status != 200 and f"status {status}")
        ):
            return _failure(error.get("error", error) if isinstance(error, dict) else error, status)
        listing = look_up(model, solver.price)
        return read_response(body, lambda read, written, _: listing.batch_cost(read, written))
    except (KeyError, TypeError, AttributeError):
        return Reply(failure="error", reason="its line is no chat completion")


def _failure(error: object, status: int | None) -> Reply:
    exception = Exception(error)
    vars(exception).update(status_code=status, body=error)
    failure = classify(exception, {})
    return Reply(
        failure="too_long" if failure.kind == "too_long" else "error", reason=failure.reason
    )
