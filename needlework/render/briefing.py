"""The first screen: what was tested, what to use, what went wrong, and what to type next."""

import itertools
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from operator import attrgetter

from builder import shapes
from builder.spec.quantities import short
from needlework import wording
from needlework.analysis import conclusions, decision, uncertain
from needlework.analysis.choices import Choice
from needlework.analysis.comparison import Comparison
from needlework.analysis.rates import counted, grouped
from needlework.analysis.report import Report
from needlework.analysis.sequential import NOT_MEASURED
from needlework.analysis.summary import SolverSummary
from needlework.render import changes, filters, glossary, limits, overview
from needlework.render.advice import Step, advice, next_step
from needlework.render.tables import Badge, Cell, Table, badges_of, from_to
from needlework.wording import clipped, listed, percent, price, seconds, several, span

_LONGEST_HEADLINE = 120
_CAUSES_SHOWN = 3
_TERMS = glossary.terms("Sure", "Within", "Too close to call", "Cost", "Token")


@dataclass(frozen=True)
class Briefing:
    tested: str
    headline: str
    table: Table | None
    problems: list[Cell]  # what kept the run from being whole, or a comparison from passing
    step: Step | None
    remarks: list[str]
    causes: list[Cell] = field(default_factory=list)  # of replies that were not measured
    advice: list[Cell] = field(default_factory=list)


def briefing(result: Report | Comparison) -> Briefing:
    if isinstance(result, Report):
        return _of_report(result)
    tested, headline = changes.tested(result), changes.headline(result)
    alarms, remarks = [Cell(alarm.text) for alarm in result.alarms], [changes.sensitivity(result)]
    table, step = changes.table(result), changes.next_step(result)
    return Briefing(tested, headline, table, alarms, step, remarks)


def _of_report(report: Report) -> Briefing:
    solvers = report.solvers
    remarks = [conclusions.on_closed_book(each) for each in solvers if each.closed_book]
    remarks += [f"{each.name}: {each.placement}" for each in solvers if each.placement]
    table: Table | None = None
    if report.run.method == "limit":
        headline, table = limits.headline(solvers), limits.summary(report)
    elif report.choices:
        layout = _by_skill if report.choices[0].skill else _by_length
        headline, table = _headline(report), layout(report, badges_of([s.info for s in solvers]))
        remarks[:0] = filter(None, [" ".join(report.caveats)])
    elif why := conclusions.on_nothing_scored(solvers):
        headline = why
    else:
        headline = "Only baselines ran, so there is nothing to choose yet."
        remarks.insert(0, conclusions.on_controls_alone(solvers).partition(". ")[2])
    problems, step = list(map(Cell, report.problems)), next_step(report)
    for judge in (judge for judge in report.judges if judge.judged_itself):
        text = f"{judge.name} judged its own replies, which may flatter it."
        problems.append(Cell(text, cases={"outcome": filters.JUDGED}))
    if report.doubt:
        headline = f"{headline} Not sure: some verdicts are uncertain."
        doubt = uncertain.without_command(report.doubt, step.command)
        problems.insert(0, Cell(doubt, cases={"outcome": filters.UNCERTAIN}))
    causes, to_fix = _causes(solvers), list(advice(report))
    return Briefing(_tested(report), headline, table, problems, step, remarks, causes, to_fix)


def _tested(report: Report) -> str:
    run = report.run
    kinds = Counter(
        "control" if each.control and each.kind != "baseline" else decision.noun_for([each])
        for each in report.solvers
        if each.overall.n_scored
    )
    who = listed([several(number, kind) for kind, number in kinds.items()] or ["no solver"])
    cases = several(sum(not case.labels.control for case in run.cases), "case")
    if lengths := run.values_of("target_tokens"):
        cases += f" of {from_to(lengths)} tokens"
    if (repeats := max((solver.info.repeats for solver in report.solvers), default=1)) > 1:
        cases += f", {repeats:,} times each"
    if is_told := run.values_of("told_in_turns"):
        what = "asks about a conversation that was fed in turn by turn"
    elif questions := {r.cluster for s in run.solvers for r in s.results if r.labels.own_question}:
        what = f"asks one of your {several(len(questions), 'question')}"
    elif sizes := run.values_of("collection"):
        what = f"asks for one fact in a collection of {from_to(sizes)} documents"
    elif len(skills := run.values_of("shape")) > 1:
        what = f"tests one of {len(skills)} reading skills"
    else:
        what = shapes.traits(skills[0] if skills else None).premise
    text = (
        f"Tested {who} on {cases}. Each case {what}. "
        f"The threshold to pass is {wording.exact_percent(report.pass_rate)} right."
    )
    if unasked := [s.name for s in report.solvers if not (s.overall.n_scored or s.complete)]:
        text += f" Not measured: {listed(unasked)}."
    if (sharing := run.values_of("per_document")) and not is_told:
        text += (
            f" Here {sharing[0]:,} questions share each document, so this is another test "
            "than that with one question a document, and the two cannot be compared."
        )
    return text


def _headline(report: Report) -> str:
    rivals = [solver for solver in report.solvers if not solver.control]
    noun, choices = decision.noun_for(rivals), report.choices
    if choices[0].skill:
        return decision.on_every_skill(choices, rivals)
    usable = list(itertools.takewhile(lambda choice: choice.passing, choices))
    if not any(choice.passing and choice.is_measured for choice in choices):
        if not all(choice.is_measured for choice in choices):
            return "The run is not complete, so there is no decision yet."
        passes = "passes" if all(choice.sure for choice in choices) else "was seen to pass"
        return f"No {noun} {passes}{' at any length tested' if len(choices) > 1 else ''}."
    if choices[0].collection and len({choice.pick for choice in choices}) > 1:
        return f"Which {noun} to use, if any, depends on the size of the collection."
    clauses: list[str] = []
    for pick, same in itertools.groupby(usable, lambda choice: choice.pick):
        *shorter, last = same
        reach = f" {'up to' if shorter else 'at'} {short(last.length)}" if last.length else ""
        clauses.append(pick + reach + (" tokens" if reach and not clauses else ""))
    rest = choices[len(usable) :]
    if any(choice.passing for choice in rest) or len("".join(clauses)) > _LONGEST_HEADLINE:
        return f"Which {noun} to use depends on the {'length' if len(choices) > 1 else 'price'}."
    use = "Use" if all(choice.sure for choice in usable) else "On this sample, use"
    beyond = ""
    for is_measured, same in itertools.groupby(rest, lambda choice: choice.is_measured):
        lengths = from_to([choice.length for choice in same])
        beyond += f" {'Nothing passed' if is_measured else 'Not measured'} at {lengths}."
    return f"{use} {listed(clauses)}.{beyond}"


def _by_skill(report: Report, badges: Mapping[str, Badge]) -> Table:
    """A cell has the cheapest that passes, its score and cost, and how sure that is."""
    rows: dict[str, list[Cell]] = {}
    for choice in report.choices:
        use, skill = _use(choice, badges), str(choice.row._replace(length=None))
        lines = [choice.how_sure, use.note]
        if choice.passing:
            cost = f"{price(choice.cost_per_1000_usd)} a thousand" * bool(choice.cost_per_1000_usd)
            cost = ", ".join(filter(None, [cost, _time(choice)]))
            lines[:0] = _right([choice], use.text).plain or "", cost
        note = "\n".join(filter(None, lines))
        cell = replace(use, note=note, plain=f"{use.text}\n{note}")
        rows.setdefault(skill, [Cell(skill)]).append(cell)
    lengths = dict.fromkeys(choice.length for choice in report.choices)
    header = [f"Cheapest that passes{f' at {short(n)}' if n else ''}" for n in lengths]
    return Table(["Skill", *header], list(rows.values()), terms=_TERMS)


def _by_length(report: Report, badges: Mapping[str, Badge]) -> Table:
    """A row for each stretch of lengths with the same answer. Its cost is that at its end."""
    solvers, rows = {solver.name: solver for solver in report.solvers}, []
    choices = sorted(report.choices, key=lambda choice: choice.collection or 0)
    answer = attrgetter("collection", "pick", "how_sure", "failing_depths")
    for _, same in itertools.groupby(choices, answer):
        stretch = list(same)
        last = stretch[-1]
        at_end = f"at {short(last.length or 0)}" if len(stretch) > 1 else ""
        use, score, cost = _use(last, badges), Cell("-"), Cell("-")
        scores = [(s.score or 0, n) for c in stretch for n, s in c.standings.items() if s.n_scored]
        if last.passing:
            score = replace(_right(stretch, use.text), cases=use.cases)
            cost = _cost(last, solvers[use.text], at_end)
        elif scores and last.is_measured:
            score = Cell(f"{percent(max(scores)[0])} at best", max(scores)[1])
        sizes = [
            last.length and f"{from_to([choice.length for choice in stretch])} tokens",
            last.collection and f"{last.collection:,} documents",
        ]
        first = Cell(", ".join(size for size in sizes if size) or "All cases")
        rows.append([first, use, score, cost, Cell(last.how_sure)])
    what = "Length" if choices[0].length else "For"
    header = [what, "Cheapest that passes", "Right", "Cost of 1,000", "How sure"]
    return Table(header, rows, terms=_TERMS)


def _use(choice: Choice, badges: Mapping[str, Badge]) -> Cell:
    if not choice.passing:
        return Cell("none passed" if choice.is_measured else NOT_MEASURED)
    name = choice.cheapest or choice.free_or_unpriced[0].name
    cases = {"solver": badges[name].letter, **filters.of_row(choice.row)}
    depths = decision.fails_at_depths(choice) if choice.failing_depths else ""
    others = [s.name for s in choice.free_or_unpriced if not s.free and s.name != name]
    also = f"Also passing, with no known price: {listed(others)}" if others else ""
    note = f"{depths}\n{also}".strip()
    return Cell(name, note, f"{name}\n{depths}".strip(), badge=badges[name], cases=cases)


def _right(stretch: Sequence[Choice], name: str) -> Cell:
    found = sorted((choice.standings[name] for choice in stretch), key=lambda s: s.score or 0)
    lowest, highest = percent(found[0].score), percent(found[-1].score)
    if found[1:]:
        text = lowest if lowest == highest else f"{lowest} to {highest}"
        return Cell(text, "by length", text)
    likely = f"likely {span(found[0].interval)}"
    return Cell(lowest, f"{counted(found[0])}; {likely}", f"{lowest}, {likely}")


def _cost(choice: Choice, solver: SolverSummary, at_end: str) -> Cell:
    """With the median time of a reply."""
    cell = Cell(price(choice.cost_per_1000_usd), at_end)
    if not choice.length:
        cell = overview.cost_of(solver, choice.cost_per_1000_usd)
    time = _time(choice)
    if solver.memory and not solver.memory.answers:
        time = "no model was asked"
    text = f"{cell.text} {cell.note}".strip()
    return Cell(cell.text, ", ".join(filter(None, [cell.note, time])), f"{text}\n{time}".strip())


def _time(choice: Choice) -> str:
    latency = choice.latency_ms_median
    return "" if latency is None else f"{seconds(latency)} a reply"


def _causes(solvers: Sequence[SolverSummary]) -> list[Cell]:
    """A line for each solver and outcome that was not measured, with the first reply's words."""
    lines = []
    for solver in solvers:
        unmeasured = (result for result in solver.results if not result.measured)
        for outcome, same in grouped(unmeasured, lambda result: result.verdict.outcome).items():
            text = (
                f"{solver.name}: {len(same):,} of {len(solver.results):,} not measured "
                f"({outcome}). First cause: {clipped(same[0].verdict.reason, 300)}"
            )
            lines.append(Cell(text, cases={"outcome": outcome}))
    lines.sort(key=lambda line: line.cases != {"outcome": "error"})
    if rest := lines[_CAUSES_SHOWN:]:
        text = f"And {len(rest):,} more like these: see the table of solvers."
        lines[_CAUSES_SHOWN:] = [Cell(text, cases={"outcome": filters.UNMEASURED})]
    return lines
