"""The one sentence under the table: the cheapest model that passes, and how sure that is."""

from collections.abc import Sequence

from needlework.report import significance
from needlework.report.rates import answered, by_unit
from needlework.report.results import Entry, Result
from needlework.report.summary import Summary, cost, lowest_retrieval_rate
from needlework.report.wording import dollars, listed, percent, span

_LEVEL = 0.05


def choose(
    entries: Sequence[Entry], summaries: Sequence[Summary], pass_rate: float
) -> tuple[str | None, str]:
    """The name of the cheapest that passes, if there is one, and the sentence."""
    results = {entry.solver.name: entry.scored for entry in entries}
    rivals = [summary for summary in summaries if not summary.control]
    if not rivals:
        return None, _on_baselines_alone(summaries)
    passing = [each for each in rivals if each.passed and each.complete]
    costs = _shared_costs({s.name: results[s.name] for s in passing if s.cost_usd is not None})
    priced = [each for each in passing if each.name in costs]
    cheapest = min(priced, key=lambda each: (costs[each.name], -each.score), default=None)
    lead = cheapest or max(passing or rivals, key=lambda each: each.score)

    claim = _claim(lead, bool(cheapest), passing, rivals)
    unmeasured = sum(not result.measured for result in results[lead.name])
    if unmeasured and not passing:
        claim += f" ({unmeasured:,} not measured)"
    elif doubts := " or ".join(_doubts(lead, rivals, results, pass_rate)):
        claim += f"; the sample is too small {doubts}, so add fresh cases with --samples"
    asked = {_cases(results[each.name]) for each in rivals if each.complete}
    if len(asked) > 1:
        claim += "; they were not all asked the same cases, so only the shared ones are compared"
    if unfinished := [each.name for each in rivals if not each.complete]:
        claim += f"; {listed(unfinished)} did not finish, so run the same command again"
    return cheapest.name if cheapest else None, claim + "."


def _on_baselines_alone(summaries: Sequence[Summary]) -> str:
    sentence = "Only baselines ran. They are controls, with no model behind them."
    if (lowest := lowest_retrieval_rate(summaries)) is not None:
        sentence += f" So the pass rate applies to retrieval, at its lowest {percent(lowest)}."
    return sentence


def _claim(lead: Summary, is_cheapest: bool, passing: list[Summary], rivals: list[Summary]) -> str:
    noun = "retriever" if all(each.kind == "retrieval" for each in rivals) else "model"
    scored = f"{lead.n_passed:,} of {lead.n_total:,}"
    unpriced = [each.name for each in passing if each.cost_usd is None]
    if is_cheapest:
        aside = f", leaving aside {listed(unpriced)} whose cost is unknown" if unpriced else ""
        spent = dollars(lead.cost_usd)
        return f"{lead.name} is the cheapest {noun} that passes ({scored}, {spent}){aside}"
    if passing:
        who = listed([each.name for each in passing]) + (
            " passes" if len(passing) == 1 else " pass"
        )
        why = "no cost is known" if len(unpriced) == len(passing) else "they share no cases"
        return f"{who}, but none can be called cheapest, as {why}"
    finished = "" if all(each.complete for each in rivals) else "finished "
    return f"No {finished}{noun} passes, the best being {lead.name} with {scored}"


def _cases(results: list[Result]) -> frozenset[str]:
    return frozenset(result.case.fingerprint for result in results)


def _doubts(
    lead: Summary, rivals: list[Summary], results: dict[str, list[Result]], pass_rate: float
) -> list[str]:
    doubts = []
    if lead.interval and lead.interval[0] < pass_rate <= lead.interval[1]:
        doubts.append(f"to be sure (95% interval {span(lead.interval)})")
    others = [each.name for each in rivals if each is not lead and each.complete]
    if alike := [name for name in others if not _differ(results[lead.name], results[name])]:
        doubts.append(f"to tell it from {listed(alike)}")
    return doubts


def _differ(first: list[Result], second: list[Result]) -> bool:
    """A two-sided paired test, on the very same cases."""
    shared = _cases(first) & _cases(second)
    a, b = (
        by_unit((r for r in results if r.case.fingerprint in shared), lambda r: answered(r) or 0.0)
        for results in (first, second)
    )
    return 2 * min(significance.paired(a, b), significance.paired(b, a)) < _LEVEL


def _shared_costs(results: dict[str, list[Result]]) -> dict[str, float]:
    """Each solver's cost on the replies that all gave, so that a shorter run is no bargain."""

    def replied(result: Result) -> tuple[str, int] | None:
        return None if result.reply.failure else (result.case.fingerprint, result.repeat)

    sets = [set(map(replied, each)) - {None} for each in results.values()]
    shared = set.intersection(*sets) if sets else set()
    costs = {
        name: cost([r for r in each if replied(r) in shared]) for name, each in results.items()
    }
    return {name: each for name, each in costs.items() if each is not None}
