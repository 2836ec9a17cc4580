"""Reads the log of an `inspect eval` of one of our tasks as results, and judges it again."""

import re
import zipfile
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from builder.case import Message
from builder.support.errors import UserError
from builder.support.hashes import digest
from needlework.analysis.results import Result, Results, SolverResults
from needlework.interop.cases import ListedCase
from needlework.interop.replies import with_finish_reason
from needlework.prompt import size_of
from needlework.records import CaseInfo, Reply, SolverInfo
from needlework.verdicts import verdict_on

if TYPE_CHECKING:
    from inspect_ai.log import EvalLog, EvalSample
    from inspect_ai.model import ChatMessage, ModelOutput

FORMAT = 1
KEY = "needlework"  # in the metadata of Inspect's task
_NOT_RUN = Reply(failure="skipped", reason="Inspect's log has no sample for it")
_OPENING_OF_A_JSON_LOG = re.compile(rb'\s*\{\s*"version":\s*\d+,\s*"status"')
# Of Inspect's settings, those that change no reply, or that may hold a key.
_NOT_SHOWN = re.compile("extra_|timeout|retries|connections|batch|cache")


class ListedTask(Struct, frozen=True):
    """All that a report needs of the task. With it, a log shows which cases were not run."""

    format: int
    task: str
    pass_rate: float
    subjects: list[str]
    cases: list[ListedCase]
    decide_by_skill: bool = False


def is_a_log(path: Path) -> bool:
    if not path.is_file() or path.suffix.lower() not in (".eval", ".json"):
        return False
    with path.open("rb") as file:
        return path.suffix.lower() == ".eval" or bool(_OPENING_OF_A_JSON_LOG.match(file.read(200)))


def from_inspect(path: Path) -> Results:
    """Each epoch is a repeat."""
    log = _read(path)
    listing = _listing(log, path)
    solver = _solver(log)
    samples = {(str(sample.id), sample.epoch): sample for sample in log.samples or ()}
    results = []
    for listed, repeat in product(listing.cases, range(solver.repeats)):
        planned, case = listed.planned, listed.case
        sample = samples.get((listed.id, repeat + 1))
        reply = _reply(sample, case) if sample else _NOT_RUN
        verdict = verdict_on(reply, case.expected, solver, case.question)
        cluster, charged = planned.cluster or case.fingerprint, reply.cost_usd or 0.0
        results.append(
            Result(case, planned.labels, reply, verdict, cluster, repeat, planned.sample, charged)
        )
    solvers = [SolverResults(solver, results)] if samples else []
    subjects, by_skill = frozenset(listing.subjects), listing.decide_by_skill
    return Results(listing.task, listing.pass_rate, solvers, subjects, decide_by_skill=by_skill)


def reply_of(output: "ModelOutput", messages: Sequence["ChatMessage"]) -> Reply:
    """`messages` end with the reply. Inspect's scorer and our report both judge what this gives."""
    if not output.choices:
        return Reply(failure="error", reason=output.error or "the model gave no output")
    if output.stop_reason == "model_length":
        return Reply(failure="too_long", reason="the prompt is over the model's window")
    reply = with_finish_reason(Reply(output.completion, latency_s=output.time), output.stop_reason)
    usage = output.usage
    if usage is None or not usage.total_tokens:
        return reply
    cached, written = usage.input_tokens_cache_read, usage.input_tokens_cache_write
    return replace(
        reply,
        sent_tokens=size_of([Message(role=each.role, content=each.text) for each in messages[:-1]]),
        prompt_tokens=usage.input_tokens + (cached or 0) + (written or 0),
        completion_tokens=usage.output_tokens,
        cached_tokens=cached,
        cache_written_tokens=written,
        reasoning_tokens=usage.reasoning_tokens,
    )


def _reply(sample: "EvalSample", case: CaseInfo) -> Reply:
    if sample.error:  # Its message may quote a request, with the key.
        return Reply(failure="error", reason="the sample failed; `inspect view` says why")
    reply = reply_of(sample.output, sample.messages)
    costs = [usage.total_cost for usage in sample.model_usage.values()]
    cost = sum(filter(None, costs), 0.0) if costs and None not in costs else None
    return replace(
        reply,
        cost_usd=cost,
        cost_is_stated=True,
        list_cost_usd=None if reply.cached_tokens else cost,
        time=sample.completed_at,
        # With it, a reply that was asked for again is not taken for a copy.
        prompt_hash=case.fingerprint,
    )


def _read(path: Path) -> "EvalLog":
    try:
        from inspect_ai.log import read_eval_log
    except ImportError:
        raise UserError(
            f"{path} is a log of Inspect, which is not installed. Add Needlework's extra `inspect`."
        ) from None
    try:
        unread = {"events", "store", "attachments"}
        return read_eval_log(path, exclude_fields=unread if path.suffix == ".eval" else None)
    except (ValueError, KeyError, zipfile.BadZipFile):
        raise UserError(
            f"{path} is damaged, or is no log of Inspect. Run the eval again."
        ) from None


def _listing(log: "EvalLog", path: Path) -> ListedTask:
    listed = (log.eval.metadata or {}).get(KEY)
    if not isinstance(listed, dict):
        raise UserError(
            f"{path} is a log of {log.eval.task}, which is none of our tasks. Give the log of, "
            "say, `inspect eval needlework/core`."
        )
    if listed.get("format") != FORMAT:
        raise UserError(f"{path} comes from a later Needlework. Upgrade to open it.")
    try:
        return msgspec.convert(listed, ListedTask)
    except msgspec.ValidationError as error:
        raise UserError(f"{path} is damaged ({error}). Run the eval again.") from None


def _solver(log: "EvalLog") -> SolverInfo:
    spec = log.eval
    configured = spec.model_generate_config.merge(log.plan.config).model_dump(exclude_none=True)
    settings: dict[str, Any] = {k: v for k, v in configured.items() if not _NOT_SHOWN.search(k)}
    if spec.solver:
        settings["solver"] = spec.solver
    steps = [step.model_dump() for step in log.plan.steps]
    setup = digest([spec.model, spec.model_base_url, spec.model_args, settings, steps])
    return SolverInfo(
        spec.model, "model", setup, spec.model, settings=settings, repeats=spec.config.epochs or 1
    )
