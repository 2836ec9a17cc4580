"""What to do next: what to fix first in each solver, and the one command to type."""

import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TypeVar

from needlework.analysis.choices import Row
from needlework.analysis.conclusions import stopped_by
from needlework.analysis.rates import Rate, counted
from needlework.analysis.report import Report
from needlework.analysis.summary import SolverSummary
from needlework.records import CAPPED, NO_CONSENT
from needlework.render import filters, glossary
from needlework.render.tables import Cell, with_badges
from needlework.wording import listed, several

_Key = TypeVar("_Key")
_MOST_NAMED = 3
_LEAST_GAP = 0.1  # between the wordings of a question in retrieval, for it to be worth naming
_MEMORY_MISSES = {
    "stale": "Fix how it updates first: {} gave a value that had been replaced or withdrawn.",
    "lost": "Fix what it keeps first: in {}, the fact was lost.",
    "never_said": "Fix its guessing first: {} were about something that was never said.",
}
_FOR_WORDINGS = "--retriever hybrid, or --rerank"
_A_MODEL = ["-m", "anthropic/claude-haiku-4-5"]


@dataclass(frozen=True)
class Step:
    why: str
    command: str


def advice(report: Report) -> Iterator[Cell]:
    """A line for each solver about which there is something to say, with the cases behind it."""
    for solver, badge in with_badges(report):
        if solver.search or (solver.control and not solver.retrieval):
            continue
        passes = solver.passed and (
            solver.control or all(solver.name in choice.passing for choice in report.choices)
        )
        to_fix = not passes and (_on_stages(solver) or _on_memory(solver))
        if said := to_fix or _on_skills(solver, report.pass_rate):
            text, cases = said
            if kinds := _weakest(solver.breakdowns.get("kind", {}), report.pass_rate):
                text += f" The weakest kinds of fact: {_with_counts(kinds)}."
            cases = {"solver": badge.letter, "outcome": filters.ANY_MISS, **cases}
            yield Cell(text, badge=badge, cases=cases)


def patterns(report: Report) -> Iterator[Cell]:
    """Not for a run that is unfinished, in which the hardest cases may be the missing ones."""
    for solver, badge in with_badges(report):
        if solver.complete and not badge.is_aside:
            yield from (Cell(str(finding), badge=badge) for finding in solver.findings)


def next_step(report: Report) -> Step:
    solvers = report.solvers
    unfinished = [solver for solver in solvers if not solver.complete]
    rivals = [solver for solver in solvers if not solver.control and solver.info.answers]
    lacks_consent = stopped_by(NO_CONSENT, solvers)
    command = (unfinished or rivals or solvers)[0].info.command_to_resume(yes=lacks_consent)
    can_ask_again = command[1:2] in (["run"], ["choose"], ["limit"])
    if unfinished and can_ask_again:
        if lacks_consent:
            why = "This goes on, whatever it costs. To set a limit, give --max-cost USD for --yes:"
        elif stopped_by(CAPPED, solvers):
            why = "Raise --max-cost in this command to go on. What is paid for is kept:"
        else:
            why = "This finishes the run once the cause is fixed, and reuses what is paid for:"
        return Step(why, shlex.join(command))
    if not rivals:
        if "-m" in command or not can_ask_again:
            command = ["needlework", "run", *command[2:3]]
        why = "Next, set your provider's key (here ANTHROPIC_API_KEY) and test a real model:"
        return Step(why, shlex.join([*(word for word in command if word != "--yes"), *_A_MODEL]))
    if report.next_command:
        return Step(report.next_reason, report.next_command)
    is_doubtful = not (unfinished or all(choice.sure for choice in report.choices))
    if is_doubtful and report.solvers[0].own_questions:
        if can_ask_again:
            return Step("To be sure, add questions to your file and run:", shlex.join(command))
    elif is_doubtful and report.run.recipe and report.run.method != "choose":
        why = "To be sure, give the same task and solvers to needlework.choose(), or this command:"
        return Step(why, "needlework choose --help")
    folders = [str(folder) for folder in report.run.folders]
    is_met = report.exit_status == 0 or (report.choices and all(c.passing for c in report.choices))
    if is_met and command[1:2] == ["run"] and len(folders) == 1:
        again = [*(word for word in command if word != "--no-fresh"), "--fresh"]
        compare = ["needlework", "compare", *folders]
        return Step("To catch a drop later on:", f"{shlex.join(again)} && {shlex.join(compare)}")
    misses = [result for solver in rivals for result in solver.results if not result.verdict.score]
    if misses and len(folders) == 1:
        first = min(misses, key=lambda result: result.measured)
        show = ["needlework", "show", *folders, first.case.id]
        return Step("To read a case that went wrong, with its whole prompt:", shlex.join(show))
    if misses:
        why = "To list every reply with its reason, name the same runs in place of RUN:"
        return Step(why, "needlework report RUN --csv")
    return Step("To see what else can be tested:", "needlework tasks")


def _on_stages(solver: SolverSummary) -> tuple[str, dict[str, str]] | None:
    n_with, n_without = solver.crossed[True, False], solver.crossed[False, False]
    if not (n_with or n_without):
        return None
    stage, model = ("retrieval", "generation") if solver.retrieval else ("the memory", "the model")
    n_measured, word = solver.crossed.total(), glossary.handed_on(solver.info)
    misses = several(n_measured - solver.n_passed, "miss")
    was = "was probably" if glossary.is_approximate(solver.info.memory) else "was"
    if n_with > n_without:
        return (
            f"Fix {model} first: in {n_with:,} of {misses} the evidence {was} {word}, and the "
            "answer was still wrong. Try another model or prompt."
        ), {"evidence": "yes"}
    if solver.info.answers:
        text = f"Fix {stage} first: in {n_without:,} of {misses} the evidence {was} not {word}."
    else:
        cases = several(n_measured, "case")
        text = f"Fix {stage}: the evidence was not {word} in {n_without:,} of {cases}."
    # What a length or a collection does to retrieval is among the patterns.
    wordings = solver.retrieval["by_wording"] if solver.retrieval else {}
    best = max((rate.score or 0 for rate in wordings.values()), default=0)
    if worse := _weakest(wordings, best - _LEAST_GAP):
        name, rate = next(iter(worse.items()))
        text += f" It does worst with {name} questions ({counted(rate)}), so try {_FOR_WORDINGS}."
    return text, {"evidence": "no"}


def _on_memory(solver: SolverSummary) -> tuple[str, dict[str, str]] | None:
    misses = solver.memory.misses if solver.memory else None
    if not (misses and any(misses.values())):
        return None
    kind = max(misses, key=misses.__getitem__)
    share = f"{misses[kind]:,} of {several(sum(misses.values()), 'miss')}"
    return _MEMORY_MISSES[kind].format(share), {"outcome": filters.MEMORY_MISSES[kind]}


def _on_skills(solver: SolverSummary, pass_rate: float) -> tuple[str, dict[str, str]] | None:
    shapes = solver.breakdowns.get("shape", {})
    # Where the choice is by skill, a row is a category at a length.
    rows = solver.by_row or {Row(skill=name): rate for name, rate in shapes.items()}
    if under := _weakest(rows, pass_rate):
        names = dict.fromkeys(str(row.skill) for row in list(under)[:_MOST_NAMED])
        cases = {"category" if solver.by_row else "shape": " or ".join(names), **filters.SCORED}
        return f"Weakest {'skills' if len(under) > 1 else 'skill'}: {_with_counts(under)}.", cases
    if shapes and all(rate.n_scored for rate in shapes.values()):
        return "No skill is under the threshold.", {"outcome": ""}
    return None


def _weakest(rates: Mapping[_Key, Rate], pass_rate: float) -> dict[_Key, Rate]:
    """Those that were measured and are under the pass rate, the lowest first."""
    under = {key: r for key, r in rates.items() if r.score is not None and r.score < pass_rate}
    return dict(sorted(under.items(), key=lambda item: item[1].score or 0))


def _with_counts(rates: Mapping[_Key, Rate]) -> str:
    named = [f"{name} ({counted(rate)} right)" for name, rate in rates.items()]
    if rest := named[_MOST_NAMED:]:
        named[_MOST_NAMED:] = [f"{len(rest)} more under the threshold"]
    return listed(named)
