"""A comparison of two runs: as a headline and tables, and as JUnit XML."""

import re
import shlex
from collections.abc import Callable, Iterator
from xml.etree import ElementTree

from builder.spec.quantities import short
from builder.support.commands import FAILED, NOT_COMPLETE, printable
from needlework.analysis.comparison import Comparison
from needlework.analysis.drops import ScoreChange, Shift
from needlework.render import filters
from needlework.render.advice import Step
from needlework.render.glossary import TERMS
from needlework.render.tables import Badge, Cell, Filter, Table, badges_of, named
from needlework.wording import clipped, dollars, listed, p_value, percent, seconds, several

_TERMS = {
    "Lost": "cases that did worse in the later run; gained ones did better",
    "Chance": "how often luck alone would give such a drop; under its share of 0.05, it is a "
    "regression",
    "Cost": TERMS["Cost"],
}
_VERDICTS = {
    0: Cell("no drop shown", tone="passes"),
    FAILED: Cell("REGRESSED", tone="far-under"),
    NOT_COMPLETE: Cell("INCONCLUSIVE", tone="unmeasured"),
}


def badges(comparison: Comparison) -> dict[str, Badge]:
    return badges_of([change.later.info for change in comparison.solvers])


def tested(comparison: Comparison) -> str:
    lengths = _lengths(comparison)
    cases = several(max(change.n_paired for change in comparison.solvers), "case")
    size = f", of up to {short(lengths[-1])} tokens" if lengths else ""
    solvers = several(len(comparison.solvers), "solver")
    return f"Compared {solvers} in an earlier and a later run, on the {cases} in both{size}."


def sensitivity(comparison: Comparison) -> str:
    drops = {c.name: c.detectable_drop for c in comparison.solvers if c.later.info.reads}
    sizes = [
        several(points, "point") + (f" in {name}" if len(drops) > 1 else "")
        for name, points in drops.items()
        if points
    ]
    said = []
    if sizes:
        said.append(f"These cases would find an overall drop of {listed(sizes)}")
    if blind := [name for name, points in drops.items() if not points]:
        said.append(f"For {listed(blind)}, not even a drop to 0% would be found")
    return " ".join(f"{each} four times in five." for each in said)


def headline(comparison: Comparison) -> str:
    dropped = [change.name for change in comparison.solvers if change.regressed]
    if dropped:
        said = f"{listed(dropped) if len(dropped) < 3 else f'{len(dropped)} solvers'} got worse."
    elif comparison.alarms:
        said = "These runs cannot show whether a score dropped."
    else:
        said = "No score dropped by more than chance would explain."
    return f"Not sure: {said} Uncertain verdicts could turn that." if comparison.doubt else said


def table(comparison: Comparison) -> Table:
    known, rows = badges(comparison), []
    for change in comparison.solvers:
        solver = {"solver": known[change.name].letter}
        statuses = (alarm.status for alarm in comparison.alarms if alarm.solver == change.name)
        rows.append(
            [
                named(known[change.name]),
                _VERDICTS[min(statuses, default=0)],
                Cell(_scores(change), cases=solver),
                Cell(f"{len(change.lost):,}", cases={**solver, "outcome": filters.LOST}),
                Cell(f"{len(change.gained):,}", cases={**solver, "outcome": filters.GAINED}),
                Cell(p_value(change.p_value)),
                Cell(_shift(change.cost_per_1000_usd, dollars)),
                Cell(_shift(change.latency_ms_median, seconds)),
            ]
        )
    header = ["Solver", "Verdict", "Score", "Lost", "Gained", "Chance", "Cost of 1,000", "Time"]
    return Table(header, rows, terms=_TERMS)


def details(comparison: Comparison) -> Iterator[Table]:
    """The score and the time at each length, and retrieval."""
    lengths = _lengths(comparison)
    known, scores, times, retrieval = badges(comparison), [], [], []
    for change in comparison.solvers:
        badge = known[change.name]
        found = {short(length): change.by_length.get(length) for length in lengths}
        cells = (_score(e, {"solver": badge.letter, "length": at}) for at, e in found.items())
        scores.append([named(badge), *cells])
        shifts = (_shift(e.latency_ms_median, seconds) if e else "-" for e in found.values())
        times.append([named(badge), *map(Cell, shifts)])
        if change.retrieval:
            chance = Cell(p_value(change.retrieval.p_value))
            retrieval.append([named(badge), _score(change.retrieval, None), chance])
    if len(lengths) > 1:
        header = ["Solver", *map(short, lengths)]
        yield Table(header, scores, "Score by length")
        yield Table(header, times, "Median time by length")
    if retrieval:
        yield Table(["Solver", "Evidence retrieved", "Chance"], retrieval, "Retrieval")


def lost(comparison: Comparison, most: int) -> Table:
    known, rows = badges(comparison), []
    for change in comparison.solvers:
        misses = {r.case.id: r for r in change.later.scored if not r.verdict.score}
        for result in filter(None, map(misses.get, change.lost)):
            case, badge = result.case, known[change.name]
            cases = {"solver": badge.letter, "search": case.id}
            question = Cell(case.title, case.id, f"{case.title} ({case.id})", cases=cases)
            why = ": ".join(filter(None, [result.verdict.outcome, result.verdict.reason]))
            rows.append([question, named(badge), Cell(clipped(why, 120))])
    title = "Lost cases" + (f", the first {most} of {len(rows):,}" if rows[most:] else "")
    return Table(["Question", "Solver", "In the later run"], rows[:most], title)


def next_step(comparison: Comparison) -> Step | None:
    if comparison.next_command:
        return Step(comparison.next_reason, comparison.next_command)
    folders = [str(folder) for folder in comparison.runs[1].folders]
    worst = min(comparison.solvers, key=lambda change: change.p_value)
    if not (folders and worst.lost):
        return None
    command = shlex.join(["needlework", "show", folders[0], worst.lost[0]])
    return Step("To read a lost case, with its whole prompt:", command)


def as_junit(comparison: Comparison) -> str:
    """A test for each solver and length. What concerns no one length is the test `overall`."""
    tests: dict[tuple[str, int | None], str] = {
        (change.name, length): f"{_scores(each)}, {p_value(each.p_value)}"
        for change in comparison.solvers
        for length, each in (change.by_length.items() or [(None, change)])
    }
    for alarm in comparison.alarms:
        for length in sorted(alarm.lengths, key=lambda length: length or 0):
            tests.setdefault((alarm.solver, length), "")
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(root, "testsuite", name=f"needlework {comparison.task}")
    for (solver, length), scores in tests.items():
        name = short(length) if length else "overall"
        test = ElementTree.SubElement(suite, "testcase", classname=solver, name=name)
        if alarms := [a for a in comparison.alarms if a.solver == solver and length in a.lengths]:
            kind = "failure" if any(alarm.status == FAILED for alarm in alarms) else "error"
            text = " ".join(alarm.text for alarm in alarms)
            ElementTree.SubElement(test, kind, message=text).text = text
        ElementTree.SubElement(test, "system-out").text = f"{scores}\n{comparison.doubt}".strip()
    for name, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error")):
        root.attrib[name] = suite.attrib[name] = str(len(suite.findall(f".//{tag}")))
    ElementTree.indent(root)
    text = printable(ElementTree.tostring(root, "unicode"))
    return re.sub("[\ufffe\uffff]", "?", f'<?xml version="1.0" encoding="utf-8"?>\n{text}\n')


def _lengths(comparison: Comparison) -> list[int]:
    return sorted({length for change in comparison.solvers for length in change.by_length})


def _score(change: ScoreChange | None, cases: Filter | None) -> Cell:
    if change is None:
        return Cell("-")
    text = _scores(change)
    if change.regressed:
        return Cell(text, "regressed", f"{text} REGRESSED", "far-under", cases)
    return Cell(text, cases=cases)


def _scores(change: ScoreChange) -> str:
    return _shift(Shift(change.before, change.after), percent)


def _shift(shift: Shift, words: Callable[[float | None], str]) -> str:
    return f"{words(shift.before)} to {words(shift.after)}"
