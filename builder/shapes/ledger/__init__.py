"""A logbook with no filler, in which lockers' codes are set, copied and swapped.

Some changes are only proposed. A `value` question asks for a locker's code on a date, which was
set `hops` copies and swaps earlier. A `count` question asks how many changes a clerk saw made.
"""

import math
from collections.abc import Sequence
from random import Random

from builder.plot import Draft, NoRoom, Shape, plants_nothing, whole_number
from builder.shapes.ledger import wording
from builder.shapes.ledger.logbook import Logbook
from builder.shapes.ledger.questions import (
    Chain,
    assign_clerks,
    choose_rotas,
    count_plot,
    mean_count,
)
from builder.shapes.ledger.reader import solve

VARIANTS = ("value", "count")

# Averages, with each entry's share of the headings. They only size things; lengths are measured.
_PREFACE = 80
_TOKENS_AN_ENTRY = 17
_TOKENS_A_CHANGE = 25
_TOKENS_A_DAY = 76
# The share of the logbook between the setting of a code and the day on which it is asked for.
_STRETCH = (0.25, 0.6)
# A stretch starts anywhere within so many entries, or its place would tell the answer.
_BLUR = 12
_MOST_TAKEN = 0.55  # the share of the entries that chains may take, and of the changes that counts


def write(
    seed: str, length: int, questions: Sequence[tuple[str, float | None]], hops: int, changes: int
) -> Draft:
    rng = Random(seed)
    depths: dict[str, list[float]] = {variant: [] for variant in VARIANTS}
    for variant, depth in questions:
        depths[variant].append(rng.uniform(0, 100) if depth is None else depth)
    _refuse_if_short(length, len(depths["value"]), hops, len(depths["count"]), changes)

    n_entries = length // _TOKENS_AN_ENTRY
    # With so many, any locker changes about as often as a chain's code moves.
    n_lockers = max(n_entries // (2 * hops + 2), 2 * len(depths["value"]) + 14)
    logbook = Logbook(rng, n_lockers, n_entries)
    chains, steps = [Chain(logbook, rng, hops) for _ in depths["value"]], []
    for chain, depth in zip(chains, depths["value"], strict=True):
        steps += chain.steps(*_stretch(rng, length, depth, len(chains), hops))
    # Steps that are due together keep their order.
    for due, write_step in sorted(steps, key=lambda step: step[0]):
        logbook.fill_to(due)
        write_step()
    logbook.fill_to(length - _TOKENS_AN_ENTRY / 2)
    days = logbook.days
    rotas = choose_rotas(days, depths["count"], changes, rng)
    assign_clerks(days, rotas, changes, rng)

    pieces = [wording.PREFACE, *("".join([day.heading, *day.entries]) for day in days)]
    # The piece of a day has the day's number plus one, for the preface.
    made = {
        "value": ((each.plot(), (each.first_day + 1, each.last_day + 1)) for each in chains),
        "count": ((count_plot(each, days), (each[0] + 1, each[0] + 1)) for each in rotas),
    }
    plots, spans = zip(*(next(made[variant]) for variant, _ in questions), strict=True)
    return Draft(pieces, list(plots), list(spans))


def _stretch(
    rng: Random, length: int, depth: float, n_chains: int, hops: int
) -> tuple[float, float, float]:
    """The tokens at which a code is set, is asked for and is replaced.

    At depth 0 the stretch between the first two opens the logbook, and at 100 it closes it.
    """
    last = length - (n_chains + 2) * _TOKENS_AN_ENTRY  # Each chain's replacement comes after it.
    room = last - _PREFACE
    crowded = 1.5 * _tokens_of_chains(n_chains, hops)
    size = min(max(rng.uniform(*_STRETCH) * length, crowded), 0.85 * room)
    blur = min(max(_BLUR, 2 * n_chains) * _TOKENS_AN_ENTRY, (room - size) / 2)
    start = _PREFACE + depth / 100 * (room - size - blur) + rng.uniform(0, blur)
    end = start + size
    return start, end, min(end + rng.expovariate((hops + 1) / size), rng.uniform(end, last))


def _tokens_of_chains(n_chains: int, hops: int) -> int:
    """About: the links, a cover for each copy, the setting, a proposal and the replacement."""
    return n_chains * (hops + hops // 2 + 3) * _TOKENS_AN_ENTRY


def _refuse_if_short(length: int, n_chains: int, hops: int, n_rotas: int, changes: int) -> None:
    """It rests on no random choice, so a length that fits one sample fits them all."""
    of_counts = n_rotas * mean_count(changes, n_rotas) * _TOKENS_A_CHANGE
    least = _PREFACE + max(
        _tokens_of_chains(n_chains, hops) / _MOST_TAKEN,
        of_counts / _MOST_TAKEN,
        n_rotas * 10 * _TOKENS_A_DAY,  # Each needs a day of its own in the first tenth.
    )
    if length < least:
        raise NoRoom(
            f"With these settings, a ledger with {n_chains + n_rotas} question(s) needs "
            f"{math.ceil(least / 100) * 100:,} tokens, not {length:,}. Ask for greater "
            "--lengths, or for a smaller --per-document, hops or changes."
        )


SHAPE = Shape(
    plants_nothing,
    solve,
    # No length has room for a million hops. A count stays under the least code, 1000.
    {"hops": whole_number(3, 1, 1_000_000), "changes": whole_number(4, 2, 500)},
    VARIANTS,
    write=write,
    shares_documents=True,
    skill="Track codes that are set, copied and swapped through a logbook.",
    premise="asks for a code or a count that takes following a logbook",
    terms={
        "changes": "how many changes there are to count",
        "value": "Asks for a locker's code on a date.",
        "count": "Asks how many changes a clerk saw made.",
    },
)
