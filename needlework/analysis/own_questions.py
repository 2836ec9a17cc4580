"""What a report must say of a user's own questions."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from msgspec.structs import replace

from needlework.analysis.rates import grouped, rate
from needlework.analysis.results import Result, Results, SolverResults
from needlework.store.folder import ROW_PROBLEMS


@dataclass(frozen=True)
class KnownQuestion:
    """It is asked once for each of its cells, so the counts tell knowledge from a lucky guess."""

    name: str
    question: str
    n_passed: int
    n_measured: int


@dataclass(frozen=True)
class ClosedBook:
    """Which of a user's own questions a solver answers with no document."""

    n_questions: int
    n_unmeasured: int  # questions of which no reply could be judged
    answered: list[KnownQuestion]  # rightly, at least once


def closed_book(solver: SolverResults) -> ClosedBook | None:
    """None unless the solver had no document and the questions are a user's."""
    own = [result for result in solver.scored if result.labels.own_question]
    if solver.info.reads or not own:
        return None
    by_question, known = grouped(own, lambda result: result.cluster), []
    for same in by_question.values():
        if right := next((result for result in same if result.verdict.score), None):
            name, question, found = right.labels.category, right.case.question, rate(same)
            known.append(KnownQuestion(name, question, found.n_passed, found.n_measured))
    n_measured = len({result.cluster for result in own if result.measured})
    return ClosedBook(len(by_question), len(by_question) - n_measured, known)


def known_questions(solvers: Iterable[SolverResults]) -> set[str | None]:
    """Those that any solver answered with no document, by their `draw`.

    One solver's would not do: another that never reads would keep the questions that it knows.
    """
    unread = (result for each in solvers if not each.info.reads for result in each.results)
    return {each.labels.draw for each in unread if each.labels.own_question and each.verdict.score}


def with_known_set_apart(results: Results) -> Results:
    """Their cases become controls for all that read, so that the scores rest on the same ones."""
    known = known_questions(results.solvers)

    def marked(result: Result) -> Result:
        if not result.labels.is_among(known):
            return result
        return replace(result, labels=replace(result.labels, control=True))

    solvers = [
        replace(each, results=list(map(marked, each.results))) if each.info.reads else each
        for each in results.solvers
    ]
    return replace(results, solvers=solvers) if known else results


def are_model_written(results: Results) -> bool:
    return bool(results.recipe and any(row.model_written for row in results.recipe.question_rows))


def notes_on(results: Results) -> Iterator[str]:
    if not results.recipe:
        return
    if are_model_written(results):
        yield "These questions and their answers are model-written, by `needlework draft`."
    where = f" They are listed in {results.folders[0] / ROW_PROBLEMS}." if results.folders else ""
    for asked, what in ((False, "left out"), (True, "asked, but doubtful")):
        problems = [each for each in results.recipe.row_problems if each.asked == asked]
        if causes := Counter(each.cause for each in problems).most_common():
            counts = ", ".join(f"{n:,} with {cause}" for cause, n in causes)
            n_rows, n_all = len({each.line for each in problems}), len(results.recipe.question_rows)
            yield f"Rows of your questions {what}: {n_rows:,} of {n_all:,} ({counts}).{where}"
