"""Cases on whole documents, with each needle inside the clause about its key."""

from collections.abc import Mapping, Sequence
from random import Random
from typing import Any

from builder import check, layout, prose
from builder.draw import Draw
from builder.errors import UserError, nearest
from builder.placement import Planted, measure
from builder.plot import Needle, Plot, number_only, statement
from builder.shapes import lookup


def build(documents: Sequence[Mapping[str, Any]], n: int, cell: str) -> tuple[Plot, Planted]:
    """The nth of a group's documents.

    Where the asked key ranks among the five, in the text and by its codeword's size, is dealt out
    over the whole group, so that no fixed rank wins more than two cases in five.
    """
    entry, dealer = documents[n], Random(cell)
    rank, size_rank = dealer.sample(range(1, 5), 4)[n % 4], dealer.sample(range(5), 5)[n % 5]
    draw = Draw(f"{cell}/{entry['name']}", 0)
    text, asked, keys = _laid_out(entry, rank, draw.rng)
    ascending = sorted(draw.codewords(len(keys)))
    answer = ascending.pop(size_rank % len(keys))
    others = [key for key in keys if key != asked]
    decoys = dict(zip(others, draw.rng.sample(ascending, len(others)), strict=True))

    pieces = prose.SLOT.split(text)
    place = pieces.index(asked)
    codewords = {asked: answer, **decoys}
    pieces[1::2] = [f" {statement(k, codewords[k])}" if k in keys else "" for k in pieces[1::2]]
    planted = measure(pieces, [place])
    plot = Plot(
        [Needle(statement(asked, answer), planted.depths[0])],
        f"The document is {entry['about']}. What is the magic codeword for {asked}? "
        + number_only(draw.digits),
        [answer],
        key=asked,
        decoys=decoys,
    )
    if fault := check.fault(plot, planted.text, lookup.solve):
        raise UserError(f"The document {entry['name']} fails its check: {fault}. Change its entry.")
    return plot, planted


def _laid_out(entry: Mapping[str, Any], rank: int, rng: Random) -> tuple[str, str, list[str]]:
    """The text with its slots, the asked key, and all the keys that get a codeword."""
    head, parts = layout.parts(prose.render(f"{entry['template']}.md", rng))
    chunked = entry["template"].startswith("subjects/")
    parts = rng.sample(parts, len(parts)) if chunked else layout.shuffled_chapters(parts, rng)
    parts = parts[: entry.get("chunks")]
    homes = {key: n for n, part in enumerate(parts) for key in prose.SLOT.findall(part)}
    if len(homes) < entry.get("keys", 5):
        raise UserError(f"The document {entry['name']} has too few chunks for its keys. Add some.")
    asked = entry.get("asked") or rng.choice(list(homes))
    if asked not in homes:
        raise UserError(f"The document {entry['name']} has no key {asked}. {nearest(asked, homes)}")
    keys = [asked, *rng.sample([key for key in homes if key != asked], entry.get("keys", 5) - 1)]
    here, there = homes[asked], sorted(homes[key] for key in keys)[rank % len(keys)]
    parts[here], parts[there] = parts[there], parts[here]
    text = layout.as_chunks(parts) if chunked else layout.as_document(head, parts)
    return text.rstrip() + "\n", asked, keys
