"""Documents with one question each, at a set length and depth, alone or in a collection."""

from dataclasses import replace
from functools import partial
from random import Random

from msgspec import Struct

from builder.case import Document, PlannedCase
from builder.draw import Draw
from builder.haystacks.haystack import Haystack
from builder.planting.check import best_of, fitted, length_error, verify
from builder.planting.collection import Collection
from builder.planting.placement import plant
from builder.plot import tolerance
from builder.spec.resolved import Group


class Cell(Struct, frozen=True):
    """One length and depth of a group. `name` seeds the plot and `filler_name` the filler."""

    name: str
    filler_name: str
    seed: int
    group: Group
    haystack: Haystack
    length: int
    depth: float | None

    def document(self, case: PlannedCase, collection: Collection | None) -> Document:
        document = best_of(partial(self._attempt, case), self.group, self.length)
        if collection and (size := case.labels.collection):
            items = collection.around(document.text, size, self.haystack, self.length)
            return replace(document, collection=items)
        return document

    def _attempt(self, case: PlannedCase, attempt: int) -> tuple[Document, float]:
        haystack, shape, length = self.haystack, self.group.shape, self.length
        rng = Random(f"{self.filler_name}/{case.sample}/filler/{attempt}")
        filler, variant = haystack.filler(self.seed, rng, length), case.labels.variant or ""
        draw = Draw(
            self.name, case.sample, depth=self.depth, variant=variant, filler=filler, length=length
        )
        plot = shape.plot(draw, **self.group.plot_arguments)
        planted = fitted(partial(plant, haystack, filler, plot.needles), length)
        verify([plot], haystack.unescaped(planted.text, plot.needles), shape.solve, planted.pieces)
        document = planted.document([case.id], [plot], shape)
        points_off = 0 if self.depth is None else abs(planted.depths[0] - self.depth)
        depth_error = points_off / 100 * length / tolerance(length)
        return document, max(length_error(planted.tokens, length), depth_error)
