"""What the verdicts that the rules could not settle might change, and who settled the others."""

import shlex
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from msgspec import structs

from needlework.analysis.choices import Choice
from needlework.analysis.contest import Contest
from needlework.analysis.results import Result, Results, SolverResults
from needlework.analysis.search import Climb, rungs_of
from needlework.records import total_usd
from needlework.wording import dollars, several

TO_SETTLE = "To settle the uncertain replies, name a strong model:"
_SETTLE = " Have a strong model judge them: "


@dataclass(frozen=True)
class JudgeSummary:
    """Its cost is no part of any solver's."""

    name: str
    n_judged: int
    n_failed: int  # replies that it was asked about, and left uncertain
    cost_usd: float | None
    judged_itself: bool


def n_uncertain(solvers: Iterable[SolverResults]) -> int:
    return sum(not result.verdict.certain for solver in solvers for result in solver.scored)


def allowed_for(results: Results, choices: list[Choice]) -> tuple[list[Choice], str]:
    """The choices, and the doubt that uncertain verdicts cast on the result, if any.

    A choice stays sure only if it is the same, and sure, whichever way they all go.
    """
    if not (count := n_uncertain(results.solvers)):
        return choices, ""
    (worst, if_wrong), (best, if_right) = (_decided(results, correct=way) for way in (False, True))
    held = [
        choice
        if not choice.sure or all(each.sure and each.pick == choice.pick for each in extremes)
        else replace(choice, sure=False, how_sure="uncertain verdicts")
        for choice, *extremes in zip(choices, if_wrong, if_right, strict=True)
    ]
    if worst == best and held == choices:
        return choices, ""
    return held, sentence(count, command_to_settle(results), could_turn=worst != best)


def sentence(count: int, command: str | None, *, could_turn: bool) -> str:
    """For the headline of a result that depends on how so many replies are judged."""
    effect = "could turn this result" if could_turn else "keep this result from being sure"
    replies = several(count, "reply")
    advice = _SETTLE + command if command else ""
    return f"Not sure: the rules cannot settle {replies}, which {effect}.{advice}"


def without_command(text: str, command: str) -> str:
    """For where the command stands on a line of its own."""
    return text.replace(_SETTLE + command, "")


def notes_on(results: Results, judges: Sequence[JudgeSummary]) -> Iterator[str]:
    for judge in judges:
        failed = f", and failed on {judge.n_failed:,}" if judge.n_failed else ""
        itself = " It judged its own replies too." if judge.judged_itself else ""
        yield (
            f"{judge.name} judged {several(judge.n_judged, 'reply')}{failed}. The cost of that is "
            f"{dollars(judge.cost_usd)}, and is no part of any solver's.{itself}"
        )
    if count := n_uncertain(results.solvers):
        replies = several(count, "reply")
        yield f"The verdict on {replies} is uncertain, and counts as the rules guessed."


def command_to_settle(results: Results) -> str | None:
    if not results.folders:  # --judge cannot take trap's report or Inspect's log.
        return None
    if results.method != "run":
        command = results.solvers[0].info.command_to_resume()
        if command and "--judge" not in command:  # The search may then need more cases.
            return shlex.join([*command, "--judge", "MODEL"])
    return shlex.join(["needlework", "report", *map(str, results.folders), "--judge", "MODEL"])


def judges_of(results: Results) -> Iterator[JudgeSummary]:
    every = [(r.judgement, s.info) for s in results.solvers for r in s.results if r.judgement]
    for name in dict.fromkeys(judgement.name for judgement, _ in every):
        given = [(judgement, solver) for judgement, solver in every if judgement.name == name]
        replies = {each.request: each.reply for each, _ in given}.values()
        cost = total_usd([reply.cost_usd for reply in replies if not reply.failure])
        n_failed = sum(each.correct is None for each, _ in given)
        itself = any(each.is_by(solver) for each, solver in given)
        yield JudgeSummary(name, len(given) - n_failed, n_failed, cost, itself)


def _decided(results: Results, *, correct: bool) -> tuple[list[object], list[Choice]]:
    """With every uncertain verdict turned one way: all that a user acts on, and the choices."""

    def turned(result: Result) -> Result:
        if result.verdict.certain or bool(result.verdict.score) == correct:
            return result
        outcome = "correct" if correct else "wrong_value"
        return structs.replace(result, verdict=replace(result.verdict, outcome=outcome))

    solvers = [structs.replace(s, results=list(map(turned, s.results))) for s in results.solvers]
    choices = Contest.of(structs.replace(results, solvers=solvers)).choices()
    decided: list[object] = [(choice.cheapest, choice.passing) for choice in choices]
    for solver in (each for each in solvers if not (each.info.control or each.choosing)):
        if solver.search:
            decided.append(Climb(rungs_of(solver), results.pass_rate).found().effective_length)
        elif scores := [result.verdict.score for result in solver.scored]:
            decided.append(sum(scores) / len(scores) >= results.pass_rate)
    return decided, choices
