"""The decision in words: what to use, how sure that is, and what would make it surer."""

import itertools
from collections.abc import Iterator, Sequence

from builder.spec.quantities import short
from needlework.analysis.choices import Choice, Row, cheapest_throughout, how_sure_of
from needlework.analysis.contest import SmallerMargin
from needlework.analysis.sequential import NOT_MEASURED, TOO_CLOSE, points
from needlework.analysis.summary import SolverSummary
from needlework.wording import dollars, listed, seconds, several

_NOUNS = {"retrieval": "retriever"}
_MOST_NAMED = 4
_LONGER = 4  # times the longest length, for a test that did not separate the solvers


def noun_for(solvers: Sequence[SolverSummary]) -> str:
    kind, *others = {each.kind for each in solvers}
    return "solver" if others else _NOUNS.get(kind, kind)


def on_what_to_use(choices: Sequence[Choice], rivals: Sequence[SolverSummary]) -> str:
    noun = noun_for(rivals)
    if choices[0].skill:
        return on_every_skill(choices, rivals)
    if not (choices[0].length or choices[0].collection):
        return _on_the_whole(choices[0], rivals, noun)
    sentences = []
    for size in dict.fromkeys(choice.collection for choice in choices):
        same = [choice for choice in choices if choice.collection == size]
        clauses = _by_length(same, noun)
        sentences.append(f"{Row(collection=size)}, {clauses}" if size else clauses)
    text = ". ".join([sentences[0], *map(_capitalised, sentences[1:])]) + "."
    if any(choice.cheapest for choice in choices):
        return f"The cheapest {noun} that passes: {text}"
    return _capitalised(text)


def on_every_skill(choices: Sequence[Choice], rivals: Sequence[SolverSummary]) -> str:
    noun = noun_for(rivals)
    # Where the skills have lengths of their own, each is scored over all of its lengths.
    everything = "every skill at every length" if choices[0].length else "every skill"
    names = [s.name for s in rivals if all(s.name in choice.passing for choice in choices)]
    if not all(choice.is_measured for choice in choices) or not all(s.complete for s in rivals):
        return f"Which {noun} passes {everything} was not measured in full."
    if not names:
        return f"No {noun} was seen to pass {everything}."
    if not (name := cheapest_throughout(choices)):
        return f"{_pass(names)} {everything}, at an unknown cost."
    standings = [choice.standings[name] for choice in choices]
    how_sure, _ = how_sure_of([each for each in standings if not each.sure])
    return f"{name} is the cheapest {noun} that passes {everything} ({how_sure})."


def longer_length(choices: Sequence[Choice], rivals: Sequence[SolverSummary]) -> int | None:
    """The one to try, if the cheapest solver passed every skill and none was seen to fail."""
    picks = {choice.cheapest for choice in choices}
    failed = any(s.n_total and not s.passes for c in choices for s in c.standings.values())
    if len(rivals) < 2 or not (choices[0].skill and choices[-1].length) or failed or None in picks:
        return None
    longest = choices[-1].length
    room = min((s.window * 9 // 10_000 * 1_000 for s in rivals if s.window), default=0)
    return min(_LONGER * longest, room) if room > longest else _LONGER * longest


def caveats(
    choices: Sequence[Choice], rivals: Sequence[SolverSummary], smaller: SmallerMargin | None
) -> Iterator[str]:
    """What a buyer must know beside the choice."""
    if any(solver.memory and not solver.memory.answers for solver in rivals):
        yield (
            "With no model, the score is the share of facts whose evidence was kept, and the "
            "cheapest is the one that keeps the fewest tokens. Add -m to see what is answered."
        )
    if length := longer_length(choices, rivals):
        yield (
            "The cheapest passes all of it, so the test did not separate them. Try longer texts, "
            f"with --lengths {short(length)}."
        )
    for choice in [choice for choice in choices if choice.failing_depths][:_MOST_NAMED]:
        where = f" ({choice.row})" if str(choice.row) else ""
        yield f"{choice.cheapest} {fails_at_depths(choice)}{where}."
    yield from _on_doubts(choices, rivals)
    if smaller:
        cost = f", for about {dollars(smaller.cost_usd)}" if smaller.cost_usd else ""
        yield (
            f"A margin of {points(smaller.margin)} would take about "
            f"{several(smaller.n_requests, 'more request')}{cost}."
        )
    if counts := [choice.cost_rests_on for choice in choices if choice.cost_rests_on]:
        least = "as few as " if len(set(counts)) > 1 else ""
        yield (
            f'"Cheapest" rests on the cost of {least}{several(min(counts), "reply")}: a longer '
            "reply could turn the order of costs."
        )


def fails_at_depths(choice: Choice) -> str:
    return f"fails at a depth of {listed([f'{depth:g}%' for depth in choice.failing_depths])}"


def on_speed(choices: Sequence[Choice]) -> Iterator[str]:
    """Where cost cannot decide, speed may. Each is named at the longest length that it passes."""
    if choices[0].skill:
        passers = set.intersection(*(set(choice.passing) for choice in choices))
    else:
        passers = {name for choice in choices for name in choice.passing}
    longest = {
        s.name: (s, f" {at}" if (at := str(Row(c.length, None, c.collection))) else "")
        for c in choices
        for s in c.free_or_unpriced
        if s.name in passers
    }
    parts = [
        f"{name} ({'free' if speed.free else 'cost unknown'}, "
        f"{seconds(speed.latency_ms_median)} a reply{where})"
        for name, (speed, where) in longest.items()
    ]
    if len(longest) == 1 and all(speed.free for speed, _ in longest.values()):
        [(speed, where)] = longest.values()
        yield f"{speed.name} is free, and takes {seconds(speed.latency_ms_median)}{where}."
    elif parts:
        yield f"Among those that are free or have no price, {_pass(parts)}."


def _on_the_whole(choice: Choice, rivals: Sequence[SolverSummary], noun: str) -> str:
    scored = {each.name: f"{each.n_passed:,} of {each.n_total:,}" for each in rivals}
    if choice.cheapest:
        cost = f"{dollars(choice.cost_per_1000_usd)} a thousand requests"
        among = "" if choice.is_measured else ", of those that were measured"
        return (
            f"{choice.cheapest} is the cheapest {noun} that passes{among} "
            f"({scored[choice.cheapest]}, {cost})."
        )
    if choice.passing:
        return f"{_pass(choice.passing)}, but none can be called cheapest, as no cost is known."
    if not choice.is_measured:
        return f"Which {noun} passes was not measured."
    best = max(rivals, key=lambda solver: solver.score)
    unmeasured = f" ({best.n_unmeasured:,} not measured)" if best.n_unmeasured else ""
    return f"No {noun} passes, the best being {best.name} with {scored[best.name]}{unmeasured}."


def _by_length(choices: Sequence[Choice], noun: str) -> str:
    """One clause for each stretch of lengths with the same answer. A cost is that at its end."""
    clauses: list[str] = []
    unit = " a thousand requests"
    for _, same in itertools.groupby(choices, _answer):
        stretch = list(same)
        last, end = stretch[-1], short(stretch[-1].length or 0)
        if len(stretch) == 1:
            where = f"at {end}"
        else:
            where = f"from {short(stretch[0].length or 0)} to {end}" if clauses else f"up to {end}"
        where = (f"{where} " if clauses else f"{where} tokens ") if last.length else ""
        if last.cheapest:
            at_its_end = f" of {end}" if len(stretch) > 1 else ""
            cost = f"{dollars(last.cost_per_1000_usd)}{unit}{at_its_end if unit else ''}"
            clauses.append(f"{where}use {last.cheapest}, at {cost}")
            unit = ""
        elif last.passing:
            clauses.append(f"{where}{_pass(sorted(last.passing))}, at an unknown cost")
        elif not last.is_measured:
            clauses.append(f"{where}the choice was not measured")
        else:
            clauses.append(f"{where}no {noun} {'passes' if last.sure else 'was seen to pass'}")
    return "; ".join(clauses)


def _on_doubts(choices: Sequence[Choice], rivals: Sequence[SolverSummary]) -> Iterator[str]:
    """A clause for each solver and kind of doubt, with the widest margin among its rows."""
    doubts: dict[tuple[str, str], list[Choice]] = {}
    for choice in choices:
        for name in choice.in_doubt:
            kind = choice.standings[name].verdict.partition(" within ")[0]
            doubts.setdefault((name, kind), []).append(choice)
    clauses = []
    for (name, kind), same in doubts.items():
        if kind in ("passes", "fails"):
            said = f"{kind} within {points(max(c.standings[name].margin or 0 for c in same))}"
        else:
            said = {TOO_CLOSE: f"is {kind}", NOT_MEASURED: f"was {kind}"}.get(kind, "")
        where = _where([choice.row for choice in same])
        clauses.append(f"{name} {said}{where}" if said else f"{name}'s fail{where} is {kind}")
    if rest := clauses[_MOST_NAMED:]:
        clauses[_MOST_NAMED:] = [f"and {len(rest):,} more like these"]
    if clauses:
        yield f"Not sure: {'; '.join(clauses)}."
    if any(c.margin for c in choices) and any(solver.own_questions for solver in rivals):
        yield "The sample is too small to be sure, so add questions."
    elif any(kind == TOO_CLOSE for _, kind in doubts):
        yield "The sample is too small to be sure."


def _where(rows: Sequence[Row]) -> str:
    if not (rows[0].skill or rows[0].collection):
        return f" at {listed([short(row.length or 0) for row in rows])}" if rows[0].length else ""
    if len(rows) > _MOST_NAMED:
        return f" in {len(rows)} rows of the table"
    return f" {'on ' if rows[0].skill else ''}{listed(list(map(str, rows)))}"


def _answer(choice: Choice) -> object:
    return choice.cheapest or frozenset(choice.passing) or (choice.sure, choice.is_measured)


def _pass(names: Sequence[str]) -> str:
    return f"{listed(names)} {'passes' if len(names) == 1 else 'pass'}"


def _capitalised(text: str) -> str:
    return text[0].upper() + text[1:]
