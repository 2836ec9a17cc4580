"""What changed between two runs, solver by solver, and whether the runs could have shown it."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from operator import attrgetter
from typing import NamedTuple, TypeAlias

from builder.spec.quantities import short
from builder.support.commands import FAILED, NOT_COMPLETE
from builder.support.errors import UserError
from needlework.analysis import drops, uncertain
from needlework.analysis.drops import Pair, Part, ScoreChange, Tests
from needlework.analysis.rates import NOT_IN_JSON, grouped
from needlework.analysis.report import Conclusion
from needlework.analysis.results import Result, Results, SolverResults
from needlework.solver_names import known_settings
from needlework.wording import clipped, listed, p_value, percent, several

_Matches: TypeAlias = list[tuple[SolverResults, SolverResults]]  # each solver, earlier and later
_LARGE_DROP = 10  # points. One this large is never a pass.


class Alarm(NamedTuple):
    """One reason for an exit status other than 0."""

    solver: str
    status: int
    text: str
    lengths: frozenset[int | None] = frozenset([None])  # None stands for the solver as a whole.


@dataclass(kw_only=True)
class Change(ScoreChange):
    """A solver's overall change. It has `regressed` if that, a length or its retrieval has."""

    name: str
    n_unfinished: int  # cases left out, as a call failed or was not sent in either run
    detectable_drop: int | None  # the points that would be found four times in five
    by_length: dict[int, ScoreChange]
    retrieval: ScoreChange | None
    earlier: SolverResults = field(repr=False, metadata=NOT_IN_JSON)
    later: SolverResults = field(repr=False, metadata=NOT_IN_JSON)


@dataclass(frozen=True, kw_only=True)
class Comparison(Conclusion):
    """The exit status is 1 if a score dropped, and 3 if the runs cannot show whether one did."""

    regressed: bool
    solvers: list[Change] = field(repr=False)
    alarms: list[Alarm] = field(repr=False, metadata=NOT_IN_JSON)
    runs: list[Results] = field(repr=False, metadata=NOT_IN_JSON)  # the earlier, and the later


def compare_runs(before: Results, after: Results, max_drop: float | None = None) -> Comparison:
    pairs = _paired_solvers(before.solvers, after.solvers)
    if not pairs:
        names = (listed([solver.info.name for solver in run.solvers]) for run in (before, after))
        raise UserError(
            f"The runs have no solver in common: {', against '.join(names)}. Give a solver one "
            "name in both, through --config."
        )
    cases = [drops.paired(*pair) for pair in pairs]
    if not any(cases) and not any(_unfinished(*pair) for pair in pairs):
        raise UserError(
            "The runs have no case in common: the task's cases have changed. "
            "Run both with the same task, seed, lengths and version of Needlework."
        )
    # A closed book shows the floor, so a drop in it is no fault.
    gated = [same for same, (_, now) in zip(cases, pairs, strict=True) if now.info.reads]
    found, changes = iter(_tested(gated, max_drop)), []
    alarms = list(_on_solvers(before, after, pairs))
    for (then, now), same in zip(pairs, cases, strict=True):
        if now.info.reads:
            tests, gaps = next(found), list(_on_cases(then, now, same))
            alarms += [*gaps, *_on_drops(now.info.name, tests, same, max_drop, gaps)]
        else:
            tests = drops.tests_of(same)
        changes.append(_change(then, now, tests, max(len(gated), 1)))

    def regressed(lean: drops.Lean) -> list[bool]:
        return list(map(_regressed, _tested(gated, max_drop, lean)))

    command, n_uncertain = None, uncertain.n_uncertain(chain(*pairs))
    could_turn = n_uncertain and regressed(1) != regressed(-1)
    if could_turn and before.folders and after.folders:  # --judge takes only our own runs.
        folders = dict.fromkeys(map(str, [*before.folders, *after.folders]))
        limit = [] if max_drop is None else ["--max-drop", f"{max_drop:g}"]
        command = shlex.join(["needlework", "compare", *folders, *limit, "--judge", "MODEL"])
    doubt = uncertain.sentence(n_uncertain, command, could_turn=True) if could_turn else ""
    said = " ".join(alarm.text for alarm in alarms)
    said = said or "No score dropped by more than chance would explain."
    return Comparison(
        task=after.task or "trap task",
        regressed=any(change.regressed for change in changes),
        verdict="\n\n".join(filter(None, [doubt, said])),
        next_command=command,
        next_reason=uncertain.TO_SETTLE,
        notes=list(_notes(pairs)),
        solvers=changes,
        alarms=alarms,
        doubt=doubt,
        exit_status=min((alarm.status for alarm in alarms), default=0),
        runs=[before, after],
    )


def _paired_solvers(before: list[SolverResults], after: list[SolverResults]) -> _Matches:
    """By name, or else by setup. Where each run has one solver, they are a pair in any case.

    A model's name changes when a second setting of it joins the folder, and its setup does not.
    """
    then, now = ([solver for solver in run if solver.info.reads] for run in (before, after))
    by_name = {solver.info.name: solver for solver in before}
    if len(then) == len(now) == 1:
        by_name[now[0].info.name] = then[0]
    later_names = {solver.info.name for solver in after}
    by_setup = {e.info.setup: e for e in before if e.info.name not in later_names}
    pairs = []
    for solver in after:
        if earlier := by_name.get(solver.info.name) or by_setup.pop(solver.info.setup, None):
            pairs.append((earlier, solver))
    return pairs


def _tested(solvers: list[list[Pair]], max_drop: float | None, lean: drops.Lean = 0) -> list[Tests]:
    """A drop over `max_drop` is a regression, even if it may be chance."""
    found = drops.tested(solvers, lean)
    for tests in found:
        for part, each in tests.items():
            each.regressed |= _is_over(max_drop, tests, part)
    return found


def _is_over(max_drop: float | None, tests: Tests, part: Part) -> bool:
    """A length's loss counts in points of the overall score, and no gain elsewhere offsets it."""
    share = tests[part].n_paired / tests["overall"].n_paired if isinstance(part, int) else 1
    return max_drop is not None and round(tests[part].drop * share, 6) > max_drop


def _regressed(tests: Tests) -> bool:
    return any(each.regressed for each in tests.values())


def _change(then: SolverResults, now: SolverResults, tests: Tests, n_solvers: int) -> Change:
    whole = tests["overall"]
    return Change(
        **vars(replace(whole, regressed=_regressed(tests))),
        name=now.info.name,
        earlier=then,
        later=now,
        n_unfinished=len({result.case.id for result in _unfinished(then, now)}),
        detectable_drop=drops.detectable_drop(tests, n_solvers),
        by_length={
            part: each if each.n_paired < whole.n_paired else whole
            for part, each in tests.items()
            if isinstance(part, int)
        },
        retrieval=tests.get("retrieval"),
    )


def _on_solvers(before: Results, after: Results, pairs: _Matches) -> Iterator[Alarm]:
    for side, (run, when) in enumerate(((before, "earlier"), (after, "later"))):
        paired = {pair[side].info.name for pair in pairs}
        for solver in run.solvers:
            if solver.info.reads and (name := solver.info.name) not in paired:
                text = f"Only the {when} run has {name}, so it was not compared."
                yield Alarm(name, NOT_COMPLETE, text, _lengths(solver.scored))


def _on_cases(then: SolverResults, now: SolverResults, cases: Sequence[Pair]) -> Iterator[Alarm]:
    """What kept cases from being compared."""

    def alarm(results: Sequence[Result], text: str) -> Alarm:
        text = text.replace("{}", several(len({r.case.id for r in results}), "case"), 1)
        return Alarm(now.info.name, NOT_COMPLETE, f"{now.info.name}: {text}", _lengths(results))

    if unfinished := _unfinished(then, now):
        first = min(unfinished, key=lambda result: result.verdict.outcome != "error")
        yield alarm(unfinished, f"{{}} did not finish. {_cause(first)}")
    known = {each.after[0].case.fingerprint for each in cases}
    ids = {result.case.id for result in unfinished}
    old, new = (
        [r for r in solver.scored if r.case.fingerprint not in known and r.case.id not in ids]
        for solver in (then, now)
    )
    cell = attrgetter("category", "target_tokens", "target_depth", "collection")
    if {cell(r.labels) for r in old} & {cell(r.labels) for r in new}:
        text = "the task's cases have changed, so {} of the later run could not be compared."
        yield alarm(new, f"{text} Run both on the same task, seed and version of Needlework.")
    elif old or new:
        yield alarm([*old, *new], "{} in one run only could not be compared.")
    # As when the later folder is a copy that was only resumed.
    times = {(r.case.fingerprint, r.reply.time) for r in then.scored if r.finished and r.reply.time}
    again = (result for each in cases for result in each.after)
    if copies := [r for r in again if (r.case.fingerprint, r.reply.time) in times]:
        yield alarm(copies, "both runs hold the same stored calls for {}. Run again with --fresh.")


def _on_drops(
    name: str, tests: Tests, cases: Sequence[Pair], max_drop: float | None, gaps: Sequence[Alarm]
) -> Iterator[Alarm]:
    newly = (r for each in cases if all(r.measured for r in each.before) for r in each.after)
    causes = [
        f"{name}: {several(len(same), 'reply')} became {outcome}. {_cause(same[0])} "
        for outcome, same in grouped(newly, lambda result: result.verdict.outcome).items()
        if not same[0].measured
    ]
    is_own = any(each.after[0].labels.own_question for each in cases)
    advice = " Add questions." if is_own else " Add cases with --samples."
    advice = "" if causes or gaps else advice
    n_lengths = sum(isinstance(part, int) for part in tests)
    for part, each in tests.items():
        if isinstance(part, int) and (n_lengths == 1 or not each.regressed):
            continue
        who = f"{name}'s retrieval" if part == "retrieval" else name
        where = f" at {short(part)}" if isinstance(part, int) else ""
        how = (
            f"{where} from {percent(each.before)} to {percent(each.after)}: it lost "
            f"{len(each.lost):,} and gained {len(each.gained):,} of {each.n_paired:,} cases"
        )
        if _is_over(max_drop, tests, part):
            status, text = FAILED, f"{who} regressed{how} (over --max-drop {max_drop:g})."
        elif each.regressed:
            status, text = FAILED, f"{who} regressed{how} ({p_value(each.p_value)})."
        elif each.drop >= _LARGE_DROP and not _regressed(tests):
            status = NOT_COMPLETE
            text = f"{who} fell{how}, which may be chance ({p_value(each.p_value)}).{advice}"
        else:
            continue
        lengths = frozenset([part if isinstance(part, int) else None])
        if part == "overall" and n_lengths == 1:
            lengths = _lengths([cases[0].after[0]])
        yield Alarm(name, status, "".join(causes) + text, lengths)
        causes = []


def _notes(pairs: _Matches) -> Iterator[str]:
    for then, now in pairs:
        if then.info.name != now.info.name:
            yield f"{now.info.name} is compared with {then.info.name}."
        elif known_settings(then.info) and then.info.settings != now.info.settings:
            yield f"{now.info.name} has other settings in the later run."


def _unfinished(then: SolverResults, now: SolverResults) -> list[Result]:
    return [result for result in (*now.scored, *then.scored) if not result.finished]


def _cause(result: Result) -> str:
    return f"First cause: {clipped(result.verdict.reason, 300).rstrip('.')}."


def _lengths(results: Sequence[Result]) -> frozenset[int | None]:
    return frozenset(result.labels.target_tokens for result in results)
