"""A report: plain data, computed from a run's results alone."""

import csv
import io
import json
import shlex
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from builder.questions.rows import RowProblem
from builder.spec.quantities import short
from builder.support.commands import FAILED, NOT_COMPLETE, printable
from needlework.analysis import conclusions, decision, own_questions, uncertain
from needlework.analysis.choices import Choice, cheapest_throughout
from needlework.analysis.contest import Contest, SmallerMargin
from needlework.analysis.rates import NOT_IN_JSON
from needlework.analysis.results import Result, Results
from needlework.analysis.summary import SolverSummary, lowest_retrieval_rate, summary_of
from needlework.wording import no_formula


@dataclass(frozen=True, kw_only=True)
class Conclusion:
    """What a `Report` and a `Comparison` both have. `verdict` says it in words."""

    task: str
    verdict: str
    next_command: str | None  # the one that would settle what is not sure
    notes: list[str]

    exit_status: int = field(metadata=NOT_IN_JSON)
    next_reason: str = field(repr=False, metadata=NOT_IN_JSON)  # for `next_command`
    doubt: str = field(metadata=NOT_IN_JSON)  # opens the verdict if uncertain replies bear on it
    page: Path | None = field(default=None, metadata=NOT_IN_JSON)  # where it was written
    # What draws it in a notebook. Rendering depends on this module, so the caller supplies it.
    notebook: Callable[[Any], str] | None = field(default=None, repr=False, metadata=NOT_IN_JSON)

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return dict(json.loads(json.dumps(self, default=_public_fields)))

    def _repr_html_(self) -> str | None:
        return self.notebook(self) if self.notebook else None


@dataclass(frozen=True, kw_only=True)
class Report(Conclusion):
    """`choices` has the decision in each row, and `cheapest` passes in them all.

    The exit status is 0 if every model passed, or after `choose`, if some solver passes in each
    row. It is 1 if that is not so, and 3 if the run is not complete.
    """

    pass_rate: float
    cheapest: str | None
    choices: list[Choice]
    solvers: list[SolverSummary] = field(repr=False)
    judges: list[uncertain.JudgeSummary]
    model_written: bool  # whether the user's questions are
    row_problems: list[RowProblem] = field(repr=False)  # of those questions

    run: Results = field(repr=False, metadata=NOT_IN_JSON)  # from which it was computed
    definition: str = field(repr=False, metadata=NOT_IN_JSON)  # of the effective length
    problems: list[str] = field(repr=False, metadata=NOT_IN_JSON)  # They are in the verdict too.
    caveats: list[str] = field(repr=False, metadata=NOT_IN_JSON)  # on the choices; so are these
    folder: Path | None = field(default=None, metadata=NOT_IN_JSON)

    def rows(self) -> list[dict[str, Any]]:
        """A row for each planned reply, as `--csv` prints them."""
        return [_row(solver.name, result) for solver in self.solvers for result in solver.results]

    def to_csv(self) -> str:
        return as_csv(self.rows())


def analyse(results: Results, definition: str = "pass-rate") -> Report:
    """`definition` names the effective length to give first."""
    results = own_questions.with_known_set_apart(results)
    method, contest = results.method, Contest.of(results)
    choices, doubt = uncertain.allowed_for(results, contest.choices())
    solvers = [summary_of(solver, results, choices, definition) for solver in results.solvers]
    rivals = [solver for solver in solvers if not solver.control]
    problems = list(conclusions.on_the_run(solvers, chosen=method == "choose"))
    caveats, reason, command = [], "", None
    if method == "limit":
        problems = [conclusions.on_limit(solver) for solver in solvers if not solver.complete]
        verdict = "\n".join(map(conclusions.on_limit, solvers))
    elif choices:
        can_go_on = all(each.complete and not each.own_questions for each in solvers)
        smaller = contest.smaller_margin(choices) if can_go_on and method == "choose" else None
        if can_go_on:
            reason, command = _next_command(choices, rivals, smaller)
        caveats = list(decision.caveats(choices, rivals, smaller))
        use = decision.on_what_to_use(choices, rivals)
        verdict = " ".join([use, *decision.on_speed(choices), *caveats, *problems])
    else:
        verdict = conclusions.on_nothing_scored(solvers) or conclusions.on_controls_alone(solvers)
    if doubt:
        reason, command = uncertain.TO_SETTLE, uncertain.command_to_settle(results)
    known = [conclusions.on_closed_book(solver) for solver in solvers if solver.closed_book]
    cheapest, judges = cheapest_throughout(choices), list(uncertain.judges_of(results))
    return Report(
        task=results.task or "trap task",
        pass_rate=results.pass_rate,
        verdict="\n\n".join(filter(None, [doubt, verdict, *known])),
        cheapest=next((s.name for s in solvers if s.name == cheapest and s.complete), None),
        choices=choices,
        next_command=command,
        next_reason=reason,
        notes=[
            *own_questions.notes_on(results),
            *results.notes,
            *conclusions.on_languages(results),
            *uncertain.notes_on(results, judges),
        ],
        judges=judges,
        model_written=own_questions.are_model_written(results),
        row_problems=results.recipe.row_problems if results.recipe else [],
        doubt=doubt,
        solvers=solvers,
        exit_status=_exit_status(choices, solvers, results),
        run=results,
        definition=definition,
        problems=problems,
        caveats=caveats,
    )


def _exit_status(choices: list[Choice], solvers: list[SolverSummary], run: Results) -> int:
    judgements = (result.judgement for solver in solvers for result in solver.results)
    judge_was_cut_short = any(each and each.reply.failure == "skipped" for each in judgements)
    if judge_was_cut_short or not all(solver.complete for solver in solvers):
        return NOT_COMPLETE
    if run.method != "limit" and not choices and conclusions.on_nothing_scored(solvers):
        return FAILED
    if run.method == "choose":
        unmet = [choice for choice in choices if not choice.passing]
        if not all(choice.is_measured for choice in unmet):
            return NOT_COMPLETE  # It was begun at another pass rate.
        return FAILED if unmet else 0
    if all(solver.info.by_default for solver in solvers):
        return 0
    passes = [solver.passed for solver in solvers if not solver.control]
    # With no model to answer, a pipeline stands or falls by its retrieval.
    if not passes and (lowest := lowest_retrieval_rate(solvers)) is not None:
        passes = [lowest >= run.pass_rate]
    return 0 if all(passes) else FAILED


def _next_command(
    choices: list[Choice], rivals: list[SolverSummary], smaller: SmallerMargin | None
) -> tuple[str, str | None]:
    """The `choose` that goes on from a finished run, after the reason for it."""
    command, *others = {tuple(each.info.command_to_resume()) for each in rivals}
    if others or command[1:2] not in (("run",), ("choose",)):
        return "", None
    reuse = "It reuses what is paid for:"
    if any(each.kind == "agent" and "version" not in each.settings for each in rivals):
        reuse = "It asks again any agent that has no version:"
    if length := decision.longer_length(choices, rivals):
        reason, flags = "To tell them apart, try longer texts:", ["--lengths", short(length)]
    elif smaller:
        reason = f"For a smaller margin, run this. {reuse}"
        flags = ["--margin", f"{smaller.margin:g}"]
    elif command[1] == "run" and not all(choice.sure for choice in choices):
        reason, flags = f"To settle it, run this. {reuse}", []
    else:
        return "", None
    words, rest = ["needlework", "choose"], iter(command[2:])
    for word in rest:
        if word in ("--samples", "--repeats", "--wrapper", *flags[:1]):
            next(rest)
        elif word not in ("--closed-book", "--quote-first", "--yes"):
            words.append(word)
    return reason, shlex.join([*words, *flags])


def _row(solver: str, result: Result) -> dict[str, Any]:
    return {
        "solver": solver,
        "case": result.case.id,
        "repeat": result.repeat,
        **_fields(result.labels, "category shape difficulty variant"),
        **_fields(result.labels, "target_tokens target_depth collection control"),
        **_fields(result.case.expected, "tokens depth answer"),
        **_fields(result.verdict, "score outcome reason recall precision"),
        **_fields(result.reply, "sent_tokens prompt_tokens cached_tokens completion_tokens"),
        **_fields(result.reply, "cost_usd latency_s"),
        **_fields(result.reply, "needle_retrieved needle_rank chunk_position needle_split"),
        "reply": result.reply.text,
        "time": result.reply.time,
        "age": result.case.expected.age,
        "question": result.case.question,
        "certain": result.verdict.certain,
        "judge": result.judgement.name if result.judgement and result.verdict.certain else None,
    }


def _fields(record: object, names: str) -> dict[str, Any]:
    return {name: getattr(record, name) for name in names.split()}


def _public_fields(record: Any) -> dict[str, Any]:
    return {f.name: getattr(record, f.name) for f in fields(record) if f.metadata != NOT_IN_JSON}


def as_csv(rows: list[dict[str, Any]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        [no_formula(printable(value)) if isinstance(value, str) else value for value in line]
        for line in [rows[0] if rows else [], *(row.values() for row in rows)]
    )
    return text.getvalue()
