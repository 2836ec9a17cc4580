"""Cases of a shape at a set length and depth."""

import math
import re
from dataclasses import dataclass
from random import Random
from typing import Any

from builder import check
from builder.case import Message
from builder.draw import Draw
from builder.errors import UserError
from builder.haystacks import Haystack
from builder.placement import Planted, plant, take
from builder.plot import Plot, Shape

# From this length up, a case is refused unless it is within 1% and 1 point of what was asked.
_PRECISE_FROM = 8_000
_TOLERANCE = 0.008
_LEAST_TOLERANCE = 32  # tokens: about one sentence
_ATTEMPTS = 60
_TURN = re.compile(r"^(user|assistant): ", re.M)


@dataclass(frozen=True)
class Cell:
    """One length and depth of a shape. `name` seeds the plot and `filler_name` the filler."""

    name: str
    filler_name: str
    seed: int
    shape: Shape
    settings: dict[str, Any]
    haystack: Haystack
    length: int
    depth: float | None

    def build(self, sample: int, variant: str) -> tuple[Plot, Planted]:
        """Tries other stretches of filler until the boundaries fall close enough."""
        fault: str | None = None
        best: tuple[float, Plot, Planted] | None = None
        # A long document has a boundary close enough at once; only its check can fail.
        for attempt in range(_ATTEMPTS if self.length < 200_000 else 3):
            rng = Random(f"{self.filler_name}/{sample}/filler/{attempt}")
            filler = take(self.haystack.stream(self.seed, rng), self.length)
            draw = Draw(self.name, sample, depth=self.depth, variant=variant, filler=filler)
            plot = self.shape.plot(draw, **self.settings)
            planted = plant(self.haystack, filler, plot.needles, self.length)
            if fault := check.fault(plot, planted.text, self.shape.solve):
                continue
            if (error := self._error(planted)) <= 1:
                return plot, planted
            if error < (best[0] if best else math.inf):
                best = error, plot, planted
        if best and self.length < _PRECISE_FROM:
            return best[1:]
        raise UserError(
            f"No sound case of {self.length:,} tokens came of this text: "
            f"{fault or 'no sentence ends near the length and depth asked for'}. "
            "Use another corpus, a greater length or fewer needles."
        )

    def _error(self, planted: Planted) -> float:
        """How far the length or the depth is off, in tolerances."""
        sunk = 0 if self.depth is None else abs(planted.depths[0] - self.depth) / 100 * self.length
        off = max(abs(planted.tokens - self.length), sunk)
        return off / max(_TOLERANCE * self.length, _LEAST_TOLERANCE)


def as_messages(document: str, question: str, *, conversation: bool) -> tuple[Message, ...]:
    """The chat that a flattened document stands for, with the question as its last message."""
    text = document.removeprefix("system: ")
    parts = ["system", *(_TURN.split(text) if conversation else [text]), "user", question]
    turns = zip(parts[::2], parts[1::2], strict=True)
    return tuple(Message(role=role, content=content.strip()) for role, content in turns)
