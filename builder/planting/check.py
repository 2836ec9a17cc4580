"""Checks a finished document, and tries other filler until one is sound and close enough."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import TypeVar

import regex

from builder.case import Document
from builder.planting.placement import Planted
from builder.plot import TOLERANCE, Draft, NoRoom, Plot, Solve, tolerance
from builder.spec.resolved import Group
from builder.support import tokens
from builder.support.errors import UserError

_Made = TypeVar("_Made", Planted, Draft)

# From this length up, a document is refused unless it is within its tolerances.
_PRECISE_FROM = 8_000
_ATTEMPTS = 60
# A long document has a boundary close enough at once; only its check can fail.
_LONG = 200_000
_ATTEMPTS_WHEN_LONG = 3


class Unsound(Exception):
    """The finished text does not give the answer that was planned, or gives it away."""


def verify(
    plots: Sequence[Plot], document: str, solve: Solve | None, pieces: Sequence[str] = ()
) -> None:
    """Derives each answer again from the text, or raises `Unsound`. Its `pieces` save time."""
    digits = "".join(map(_only_digits, pieces))  # far shorter, and it has every number
    for plot in plots:
        needles = [needle.text for needle in plot.needles]
        if solve is None:
            if not all(needle in document for needle in needles):
                raise Unsound("a needle is missing")
            continue
        derived = solve(document, plot.question)
        if sorted(derived) != sorted(plot.answers):
            raise Unsound(f"the text gives {derived[:5]}, and it should be {plot.answers[:5]}")
        planted = "\n".join(needles)
        for answer in plot.answers if needles and plot.matcher != "none" else ():
            searched = digits if pieces and answer.isdecimal() else document
            if answer in plot.question or searched.count(answer) != planted.count(answer):
                raise Unsound(f"{answer} also occurs outside its needle")


@lru_cache(maxsize=4096)  # Most pieces are pages that other documents have too.
def _only_digits(piece: str) -> str:
    return regex.sub(r"\D+", " ", piece)


def length_error(n_tokens: int, length: int) -> float:
    """In tolerances. In a model's own tokenizer, even a short prompt has to fit its window."""
    is_strict = tokens.is_a_models_own() and length < _PRECISE_FROM
    return abs(n_tokens - length) / (TOLERANCE / 2 * length if is_strict else tolerance(length))


def fitted(make: Callable[[int], _Made], length: int) -> _Made:
    """In some tokenizers the pieces do not add up to the whole, so a second try allows for that."""
    made = make(length)
    if not tokens.is_a_models_own():
        return made
    excess = tokens.count_joined(made.pieces) - length
    return make(length - excess) if abs(excess) > tolerance(length) / 2 else made


def best_of(
    attempt: Callable[[int], tuple[Document, float]], group: Group, length: int
) -> Document:
    """An attempt gives a document, and how far its length or a depth is off, in tolerances."""
    closest, least_error = None, math.inf
    failure: Exception | None = None
    for number in range(_ATTEMPTS if length < _LONG else _ATTEMPTS_WHEN_LONG):
        try:
            document, error = attempt(number)
        except (NoRoom, Unsound) as raised:
            failure = raised
            continue
        if error <= 1:
            return document
        if error < least_error:
            closest, least_error = document, error
    if closest and length < _PRECISE_FROM:
        return closest
    advice = "Use another corpus, a greater length or fewer needles."
    if closest:
        failure = Unsound("no sentence ends near the length and depth asked for")
    elif isinstance(failure, NoRoom):
        raise failure
    elif group.shape_hash:
        advice = f"Check that the plot and the solve of {group.shape_name} agree."
    raise UserError(f"No sound case of {length:,} tokens came of this text: {failure}. {advice}")
