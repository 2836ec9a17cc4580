"""Documents with no filler: a whole built-in one, or one that a shape generates."""

from random import Random

from msgspec import Struct

from builder.case import Document, PlannedCase
from builder.draw import Draw
from builder.haystacks import prose
from builder.planting.check import Unsound, best_of, fitted, length_error, verify
from builder.planting.placement import measure
from builder.plot import Needle, Plot, number_only, statement
from builder.spec.file import DocumentEntry
from builder.spec.resolved import Group
from builder.support.errors import UserError, nearest


def whole_document(group: Group, n: int, cell: str, case_id: str) -> Document:
    """The nth of a group's built-in documents, with each needle inside the clause about its key.

    Where the asked key ranks among the five, in the text and by its codeword's size, is dealt out
    over the whole group, so that no fixed rank wins more than two cases in five.
    """
    entry, dealer = group.documents[n], Random(cell)
    rank_in_text = dealer.sample(range(1, 5), 4)[n % 4]
    rank_by_size = dealer.sample(range(5), 5)[n % 5]
    draw = Draw(f"{cell}/{entry.name}", 0)
    text, (asked, *others) = _laid_out(entry, rank_in_text, draw.rng)
    ascending = sorted(draw.codewords(entry.keys))
    answer = ascending.pop(rank_by_size % entry.keys)
    decoys = dict(zip(others, draw.rng.sample(ascending, len(others)), strict=True))
    stated = {key: f" {statement(key, word)}" for key, word in {asked: answer, **decoys}.items()}
    pieces = prose.SLOT.split(text)  # Every second piece is a slot's key.
    place = pieces.index(asked)
    pieces[1::2] = [stated.get(key, "") for key in pieces[1::2]]
    planted = measure(pieces, [(place, place)])
    plot = Plot(
        [Needle(statement(asked, answer), planted.depths[0])],
        f"The document is {entry.about}. What is the magic codeword for {asked}? "
        + number_only(draw.digits),
        [answer],
        key=asked,
        decoys=decoys,
    )
    try:
        verify([plot], planted.text, group.shape.solve)
    except Unsound as why:
        raise UserError(f"The document {entry.name} is unsound: {why}. Change its entry.") from None
    return planted.document([case_id], [plot], group.shape)


def _laid_out(entry: DocumentEntry, rank: int, rng: Random) -> tuple[str, list[str]]:
    """The text with its slots, and the keys that get a codeword, with the asked one first."""
    head, parts = prose.parts(prose.render(f"{entry.template}.md", rng))
    chunked = entry.template.startswith("subjects/")
    parts = rng.sample(parts, len(parts)) if chunked else prose.shuffled_chapters(parts, rng)
    parts = parts[: entry.chunks]
    part_of = {key: n for n, part in enumerate(parts) for key in prose.SLOT.findall(part)}
    if len(part_of) < entry.keys:
        raise UserError(f"The document {entry.name} has too few chunks for its keys. Add some.")
    asked = entry.asked or rng.choice(list(part_of))
    if asked not in part_of:
        raise UserError(f"The document {entry.name} has no key {asked}. {nearest(asked, part_of)}")
    others = [key for key in part_of if key != asked]
    keys = [asked, *rng.sample(others, entry.keys - 1)]
    here = part_of[asked]
    there = sorted(part_of[key] for key in keys)[rank % len(keys)]
    parts[here], parts[there] = parts[there], parts[here]
    text = prose.as_chunks(parts) if chunked else prose.as_document(head, parts)
    return text.rstrip() + "\n", keys


class GeneratedDocument(Struct, frozen=True, gc=False):
    """Has a shape write the document of these cases when called. `name` seeds it."""

    name: str
    group: Group
    length: int
    cases: tuple[PlannedCase, ...]

    def __call__(self) -> Document:
        return best_of(self._attempt, self.group, self.length)

    def _attempt(self, attempt: int) -> tuple[Document, float]:
        shape, seed = self.group.shape, f"{self.name}/{attempt}"
        write, settings = shape.write, self.group.plot_arguments
        assert write
        wanted = [(each.labels.variant or "", each.labels.target_depth) for each in self.cases]
        draft = fitted(lambda length: write(seed, length, wanted, **settings), self.length)
        planted = measure(draft.pieces, draft.spans)
        verify(draft.plots, planted.text, shape.solve)
        document = planted.document([case.id for case in self.cases], draft.plots, shape)
        return document, length_error(planted.tokens, self.length)
