"""Requests out to, and replies back from, OpenAI's Batch format."""

import json
import math
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

from msgspec.structs import replace

from builder.support.errors import UserError, log
from builder.support.hashes import digest
from builder.support.textfiles import read_text
from needlework.options import Options
from needlework.prompt import Material
from needlework.providers import quirks
from needlework.providers.batch_lines import Outcome, outcome_of
from needlework.providers.caching import has_only_our_mark
from needlework.providers.catalog import ModelInfo, check_price, library, look_up
from needlework.providers.failures import Sent
from needlework.providers.pricing import BATCH, Pricing
from needlework.providers.reserver import Reserver
from needlework.providers.window import TokenCounts
from needlework.records import Reply, SolverInfo
from needlework.runner.estimates import Estimator, consent
from needlework.runner.work import Pending, Work, Workload, build_into, store_schedules
from needlework.solvers.base import Solver
from needlework.store.folder import RunFolder
from needlework.store.prompts import keep_prompt
from needlework.store.rows import Exported, Reservation
from needlework.store.solver_runs import bring_forward
from needlework.verdicts import verdict_on
from needlework.wording import dollars

# The Batch API's limits for one input file.
MAX_REQUESTS = 50_000
MAX_BYTES = 200_000_000
_URL = "/v1/chat/completions"
_MISSING = Reply(failure="error", reason="the batch's output has no line for it")
_AT_LIST_PRICES = "At list prices, which a provider's batch service may lower:"
_Request: TypeAlias = tuple[Exported, bytes]  # its record, and its line in the file


class PendingRequests:
    """Exported, and not yet imported. They may be paid for, so none is sent again."""

    def __init__(self, folder: RunFolder, solvers: Iterable[Solver], *, resend: bool) -> None:
        series = {solver.info.series for solver in solvers}
        pending = [] if resend else [e for e in folder.pending_requests() if e.setup in series]
        self._folder, self._keys = folder, {each.custom_id for each in pending}
        self.max_cost_usd = math.fsum(each.max_cost_usd for each in pending)
        if pending:
            files = ", ".join(sorted({each.file or "requests-*.jsonl" for each in pending}))
            log.warning(
                f"{len(pending):,} exported request(s) are pending, in {files}, and are not sent "
                f"again. When the batch is done: needlework import {folder.path} OUTPUT.jsonl. If "
                "it was never submitted, add --resend."
            )

    def left_out_of(self, work: Work) -> Work:
        def rest(solver: Solver) -> Iterator[Pending]:
            for each in work[solver]:
                if numbers := [n for n in each.numbers if not self._has(solver, each, n)]:
                    yield each._replace(numbers=numbers)

        return {solver: list(rest(solver)) for solver in work} if self._keys else work

    def _has(self, solver: Solver, document: Pending, number: int) -> bool:
        case = self._folder.case_of(document.plan.cases[number])
        return bool(case and solver.info.key(case.fingerprint, document.repeat) in self._keys)


def check_exportable(solver: Solver, *, capped: bool) -> None:
    name = solver.info.name
    if solver.batch_request(Material(""), "") is None:
        raise UserError(
            f"A batch is for a model with no retriever or memory strategy, which {name} is not. "
            "Name one with -m, or use `run`."
        )
    model = _model_of(solver.info)
    if model.provider not in (*quirks.TAKE_A_BATCH, *library().openai_compatible_providers):
        raise UserError(
            f"{name} cannot be exported: {model.provider} does not take OpenAI's Batch format. "
            "Use `run`; or, for a server that does take it, name the model openai/NAME."
        )
    if model.bare_name.startswith("responses/") or model.entry.get("mode") == "responses":
        raise UserError(
            f"{name} cannot be exported: it goes through the Responses API, and a batch is of chat "
            "completions. Use `run`."
        )
    if capped:
        check_price(model, capped=True, own_server=bool(solver.info.endpoint))


def export(
    workloads: Collection[Workload], lacking: Work, estimator: Estimator, options: Options
) -> list[Path]:
    """A batch cannot be stopped halfway, so under a cap each request counts at its most."""
    folder = next(iter(workloads)).folder
    pending = PendingRequests(folder, lacking, resend=options.resend)
    lacking = pending.left_out_of(lacking)
    estimates = [*estimator.estimates(lacking).values()]
    allowance = consent(estimates, options.max_cost, yes=options.yes, assumption=_AT_LIST_PRICES)
    store_schedules(workloads)
    spent = math.fsum(each.spent_usd for each in workloads) + pending.max_cost_usd
    max_cost_usd, paths = 0.0, []

    def under_the_cap(solver: Solver) -> Iterator[_Request]:
        nonlocal max_cost_usd
        for record, line in _requests(folder, solver, lacking[solver]):
            most = record.max_cost_usd
            if most and max_cost_usd + most > allowance.cap_usd - spent:
                log.warning(
                    f"Not all the requests of {solver.info.name} fit under --max-cost, at the most "
                    "that each can cost. Export again after the import, or lower that most with "
                    "--param max_tokens=N."
                )
                return
            max_cost_usd += most
            yield record, line

    for solver in lacking:
        paths += _write(folder, f"requests-{solver.info.series[:8]}", under_the_cap(solver))
    if max_cost_usd:
        most = dollars(max_cost_usd)
        log.info(f"If every reply ran to its output limit, the batch would cost {most}.")
    return paths


def _write(folder: RunFolder, stem: str, requests: Iterable[_Request]) -> list[Path]:
    """A name is never used twice, and a file goes once none of its requests is pending."""
    earlier = [*folder.path.glob(f"{stem}-[0-9][0-9][0-9].jsonl")]
    used = {each.file for each in folder.exported.values()} | {path.name for path in earlier}
    last = max((int(name[-9:-6]) for name in used if name.startswith(stem)), default=0)
    paths: list[Path] = []
    count, size = MAX_REQUESTS, 0
    with ExitStack() as writing:
        for record, line in requests:
            if count == MAX_REQUESTS or size + len(line) > MAX_BYTES:
                writing.close()
                paths.append(folder.path / f"{stem}-{last + len(paths) + 1:03}.jsonl")
                file = writing.enter_context(paths[-1].open("wb"))
                count = size = 0
            folder.add_exported(replace(record, file=paths[-1].name))
            file.write(line)
            count, size = count + 1, size + len(line)
    needed = {each.file for each in folder.pending_requests()}
    for path in earlier:
        if not needed & {path.name, ""}:
            path.unlink()
    return paths


def _requests(folder: RunFolder, solver: Solver, work: Sequence[Pending]) -> Iterator[_Request]:
    info, model = solver.info, _model_of(solver.info)
    counts, reserver = TokenCounts(model), Reserver(Pricing(model, BATCH), 0)
    for plan, numbers, repeat, _ in work:
        document, cases = build_into(folder, plan)
        material = Material.of(document)
        for case in (cases[number] for number in numbers):
            batched = solver.batch_request(material, case.question)
            assert batched
            prompt, body = batched
            if too_long := counts.held_back(prompt, info.window):
                verdict = verdict_on(too_long, case.expected, info, case.question)
                folder.add_reply(case, info, repeat, too_long, verdict)
                continue
            key = info.key(case.fingerprint, repeat)
            lower = folder.exported[key].lower_limit if key in folder.exported else None
            limit = min(filter(None, (body["max_completion_tokens"], lower)))
            record = Exported(
                *(key, case.fingerprint, repeat, info.series, model.name, prompt.size, limit),
                lower_limit=lower,
                marked=has_only_our_mark(body),
                prompt_hash=keep_prompt(folder.path, prompt.messages, case.question),
                max_cost_usd=reserver.max_cost(prompt, limit),
                n_replies=len(folder.rows_of(key)),
            )
            body["max_completion_tokens"] = limit
            request = {"custom_id": key, "method": "POST", "url": _URL, "body": body}
            yield record, json.dumps(request).encode() + b"\n"


def import_(folder: RunFolder, outputs: Sequence[Path]) -> None:
    """A stored reply stays, and each line is charged once, however often it is imported."""
    exported = folder.exported
    counts: Counter[str] = Counter()
    lines = [row for path in outputs for row in _lines(path, counts)]
    ours = [(exported[line["custom_id"]], line) for line in lines if line["custom_id"] in exported]
    if not ours or any("response" not in line and "error" not in line for _, line in ours):
        raise UserError(
            f"{outputs[0]} is not the output of a batch from {folder.path}. Check both paths."
        )
    counts["not of this run"] = len(lines) - len(ours)
    series = {request.setup for request, _ in ours}
    solver_runs = [each for each in folder.solver_runs if each.solver.series in series]
    bring_forward(folder, solver_runs)  # The report is on these, whatever was exported since.
    solvers = {each.solver.series: each.solver for each in solver_runs}
    counted_exactly = {a.solver.series for a in solver_runs if a.schedule.task.has_own_tokenizer}
    model_of = cache(lambda series, name: _model_of(solvers[series], name))

    def store(request: Exported, reply: Reply, ticket: str) -> None:
        case, solver = folder.cases[request.fingerprint], solvers[request.setup]
        stored_prompt = request.prompt_hash or request.fingerprint
        reply = replace(reply, sent_tokens=request.sent_tokens, prompt_hash=stored_prompt)
        if request.setup in counted_exactly:
            reply = replace(reply, expected_tokens=None)
        verdict = verdict_on(reply, case.expected, solver, case.question)
        folder.add_reply(case, solver, request.repeat, reply, verdict, ticket)

    finished = set()  # files of requests
    with folder.in_bulk():
        for request, line in ours:
            key, ticket = request.custom_id, digest(line)
            rows = folder.rows_of(key)
            if request.setup not in solvers or any(row.ticket == ticket for row in rows):
                counts["imported before"] += 1
                continue
            outcome = _outcome(request, line, model_of(request.setup, request.model))
            reply = outcome.reply
            if folder.is_pending(request):
                finished.add((request.setup, request.file))
            if not (rows and rows[-1].settled):
                if outcome.lower_limit:
                    folder.add_exported(replace(request, lower_limit=outcome.lower_limit))
                store(request, reply, ticket)
                counts["failed" if reply.failure else "stored"] += 1
            elif any(_is_stored_as(row, reply) for row in rows if not row.ticket):
                counts["imported before"] += 1
            else:  # It was paid for all the same, and no row will ever settle this ticket.
                folder.add_reservation(Reservation(ticket, key, reply.charged_usd))
                counts["duplicate"] += 1
        for request in exported.values():
            if (request.setup, request.file) in finished and folder.is_pending(request):
                store(request, _MISSING, digest(request.file))
                counts["missing"] += 1
    log.info("Lines: " + ", ".join(f"{n:,} {kind}" for kind, n in counts.most_common() if n) + ".")


def _outcome(request: Exported, line: dict[str, Any], model: ModelInfo) -> Outcome:
    """As in a run, a reply whose cost is unknown is charged the most that it could be."""
    sent = Sent(request.sent_tokens, request.output_limit, request.marked)
    outcome = outcome_of(line, model, sent, again=bool(request.lower_limit))
    cost = outcome.reply.cost_usd
    if cost is None:
        cost = 0.0 if outcome.reply.failure else request.max_cost_usd
    return replace(outcome, reply=replace(outcome.reply, charged_usd=cost))


def _is_stored_as(row: Reply, reply: Reply) -> bool:
    return (row.text, row.cost_usd, row.latency_s) == (reply.text, reply.cost_usd, None)


def _model_of(solver: SolverInfo, name: str = "") -> ModelInfo:
    base_model = solver.settings.get("base_model")
    return look_up(name or str(solver.source), solver.price, solver.window, base_model)


def _lines(path: Path, counts: Counter[str]) -> Iterator[dict[str, Any]]:
    if not path.is_file():
        raise UserError(
            f"{path} does not exist. Import takes an exported run and its batch's output."
        )
    for line in filter(str.strip, read_text(path).split("\n")):
        try:
            row = json.loads(line)
            yield row | {"custom_id": str(row["custom_id"])}
        except (ValueError, KeyError, TypeError, RecursionError):
            counts["damaged"] += 1
