"""A report's sentences on a search's end, on what kept a run from being whole, and its notes."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from builder.languages import built_in, codes
from builder.spec.quantities import short
from judges import hedges_detectable
from judges.languages import languages
from needlework.analysis.results import NOT_GIVEN, Result, Results
from needlework.analysis.sequential import TOO_CLOSE
from needlework.analysis.summary import SolverSummary, lowest_retrieval_rate
from needlework.records import CAPPED, NO_CONSENT, Reply
from needlework.wording import listed, percent

_ENDED_BY = {
    "max length": "the search reached --max-length",
    "window": "the next length is over the model's window",
    "cap": "--max-cost or an interrupt stopped the search at {at} (to go on, raise the cap)",
    "server": "the server refused or cut prompts of {at}, which is its limit and not the model's",
    "output limit": "replies at {at} ran out of output tokens",
    "error": "calls failed at {at}",
    "unclear scores": "the search ended on scores that are not clear",
}
_QUESTIONS_SHOWN = 5
_COUNTED_AGAINST = {
    "too_long": "prompts that were too long count as misses",
    "truncated": "prompts that the server cut short count as misses",
    "cut_off": "replies that ran out of output tokens count as misses (raise max_tokens)",
}


def on_limit(solver: SolverSummary) -> str:
    assert solver.search
    found = solver.search
    passes, fails = found["bracket"]
    if not found["rungs"]:
        return f"The effective length of {solver.name} was not measured, as {ending_of(found)}."
    if found["at_least"]:
        claim = f"is at least {short(passes)} tokens" if passes else "is not sure"
        text = f"The effective length of {solver.name} {claim}, as {ending_of(found)}."
    else:
        claim = f"at {short(passes)} tokens" if passes else "at no length"
        text = f"{solver.name} was shown to pass {claim}, and fails at {short(fails)}"
        text += f", but {ending_of(found)}." if ending_of(found) else "."
    said = [
        f"{'is ' * (word == TOO_CLOSE)}{word} at {at}" for word, at in close_calls(found).items()
    ]
    return f"{text} It {listed(said)}." if said else text


def close_calls(found: dict[str, Any]) -> dict[str, str]:
    """Each verdict that is short of sure, with its lengths inside the bracket."""
    passes, fails = found["bracket"]
    lengths: dict[str, list[str]] = {}
    for rung in found["rungs"]:
        is_inside = (passes or 0) < rung["length"] < (fails or math.inf)
        if is_inside and (rung["verdict"] == TOO_CLOSE or " within " in rung["verdict"]):
            lengths.setdefault(rung["verdict"], []).append(short(rung["length"]))
    return {verdict: ", ".join(each) for verdict, each in lengths.items()}


def ending_of(found: dict[str, Any]) -> str:
    return _ENDED_BY.get(found["limited_by"], "").format(at=short(found["stopped_at"] or 0))


def on_the_run(solvers: Sequence[SolverSummary], *, chosen: bool) -> Iterator[str]:
    """What kept the run from being whole, or bears on how its scores are to be read."""
    rivals = [solver for solver in solvers if not solver.control]
    by_remedy: dict[str, list[str]] = {}
    for solver in solvers:  # Until a closed book is done, a score may hold guessed answers.
        if not solver.complete and (solver.closed_book or not solver.control):
            by_remedy.setdefault(_remedy(solver, solvers), []).append(solver.name)
    for remedy, names in by_remedy.items():
        yield f"{listed(names)} did not finish, so {remedy}."
    for outcome, cause in _COUNTED_AGAINST.items():
        if hit := [each.name for each in rivals if outcome in each.outcomes]:
            yield f"For {listed(hit)}, {cause}."
    asked = {
        frozenset(result.case.fingerprint for result in solver.results if not result.labels.control)
        for solver in rivals
        if solver.complete and not chosen
    }
    if len(asked) > 1:
        yield "They were not all asked the same cases."


def _remedy(solver: SolverSummary, everyone: Sequence[SolverSummary]) -> str:
    if stopped_by(NOT_GIVEN, [solver]):
        return "add the missing replies and score them again"
    if solver.info.command[1:2] == ["export"]:
        return "export again for the rest, and import its output"
    if stopped_by(NO_CONSENT, everyone):
        return "add --yes or --max-cost USD to go on"
    return "raise --max-cost" if stopped_by(CAPPED, everyone) else "run the same command again"


def stopped_by(cause: Reply, solvers: Sequence[SolverSummary]) -> bool:
    return any(r.reply.reason == cause.reason for solver in solvers for r in solver.results)


def on_nothing_scored(solvers: Sequence[SolverSummary]) -> str:
    """Why a report that has more than controls has no choice. Empty if it has only those."""
    if all(each.control for each in solvers):
        return ""
    if not all(each.complete for each in solvers):
        return "No solver has a score yet, as the run did not finish."
    return (
        "No solver passes, as every question was answered with no document. "
        "Ask harder ones; or, if a solver has an index of its own, add --no-closed-book."
    )


def on_controls_alone(solvers: Sequence[SolverSummary]) -> str:
    sentence = (
        "Only baselines ran. They are fixed tricks with no model behind them, so they show what "
        "can be scored without reading."
    )
    if (lowest := lowest_retrieval_rate(solvers)) is not None:
        return f"{sentence} So the threshold applies to retrieval, at its lowest {percent(lowest)}."
    best = max(solvers, key=lambda solver: solver.score)
    lesson = (
        "a model that passes this task has shown no more than that trick"
        if best.passed
        else "a pass here takes more"
    )
    return f"{sentence} {best.name} gets {best.n_passed:,} of {best.n_total:,}, so {lesson}."


def on_closed_book(solver: SolverSummary) -> str:
    assert solver.closed_book
    answered, asked = solver.closed_book.answered, solver.closed_book.n_questions
    if solver.closed_book.n_unmeasured == asked:
        return (
            f"{solver.name} gave no reply that could be judged, so it is not known which questions "
            "need a document. --no-closed-book leaves this control out."
        )
    opening = f"{solver.name} answers {len(answered):,} of {asked:,} questions with no document"
    if solver.closed_book.n_unmeasured:
        opening += f" ({solver.closed_book.n_unmeasured:,} not measured)"
    if not answered:
        return f"{opening}."
    lines = [f"  {each.question}" for each in answered]
    if len(lines) > _QUESTIONS_SHOWN:
        lines[_QUESTIONS_SHOWN:] = [f"  and {len(lines) - _QUESTIONS_SHOWN:,} more: see --json"]
    return "\n".join([f"{opening}. These are set apart, and count in no solver's score:", *lines])


def on_languages(results: Results) -> Iterator[str]:
    labels = (result.labels for solver in results.solvers for result in solver.results)
    for code in sorted({each.language for each in labels if each.cross_lingual and each.language}):
        name = built_in(code).name if code in codes() else f"the language {code}"
        yield (
            f"This is a cross-lingual test: the needles and questions are in {name}, and the "
            "haystack is in English, so a needle stands out. Give --corpus for a test in one "
            "language."
        )
    for solver in (s for s in results.solvers if not s.info.control):  # A baseline never hedges.
        if unknown := list(filter(_is_in_an_unknown_language, solver.results)):
            n_correct = sum(result.verdict.outcome == "correct" for result in unknown)
            known = listed([language.name for language in languages().values()])
            yield (
                f"Hedges cannot be detected in {len(unknown):,} of {solver.info.name}'s replies, "
                f"of which {n_correct:,} scored: they seem to be in a language other than {known}. "
                "A doubted or denied answer can pass there, so read them with `needlework show`."
            )


def _is_in_an_unknown_language(result: Result) -> bool:
    if not result.measured or result.verdict.certain:
        return False
    expected = result.case.expected
    return not hedges_detectable(result.reply.text, expected.language, " ".join(expected.evidence))
