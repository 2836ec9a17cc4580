"""The nth of several look-alike statements about one key. Its depth does not tell which."""

import re

from builder.draw import Draw
from builder.plot import Needle, Plot, Shape, number_or_working, statement, whole_number


def plot(draw: Draw, statements: int, rivals: int) -> Plot:
    owners = [key for key in draw.keys(rivals + 1) for _ in range(statements)]
    codewords = draw.codewords(len(owners))
    texts = list(map(statement, owners, codewords))
    needles = _around(draw, texts, statements)
    in_order = sorted(range(len(needles)), key=lambda n: (owners[n], needles[n].depth))
    places = {n: rank % statements + 1 for rank, n in enumerate(in_order)}  # among its key's
    labels = [f"{owner}, {_ordinal(places[n])} statement" for n, owner in enumerate(owners)]
    return Plot(
        needles,
        "The same key is given a magic codeword several times. Counting from the start of the "
        f"document, what is the {_ordinal(places[0])} magic codeword for {owners[0]}? "
        + number_or_working(draw.digits),
        codewords[:1],
        key=owners[0],
        decoys=dict(zip(labels[1:], codewords[1:], strict=True)),
        evidence=[needles[n].text for n in range(statements) if places[n] <= places[0]],
        mistakes=dict.fromkeys(labels[1:statements], "wrong_position"),
    )


def _around(draw: Draw, texts: list[str], statements: int) -> list[Needle]:
    """The first at the case's depth. How many of each key's lie before it is drawn at random."""
    depth, rng = draw.depth, draw.rng
    if not 1 <= depth <= 99:  # At the very edge there is no room on one side.
        return draw.scatter(texts[0], texts[1:])
    # The first and the last statement tend to lie at the two ends, so they are not asked for.
    n_before = rng.randint(1, statements - 2) if statements > 2 else rng.randrange(statements)
    is_before = [n < n_before for n in range(statements - 1)]
    for _ in range(len(texts) // statements - 1):
        n_before = rng.randint(0, statements)
        is_before += [n < n_before for n in range(statements)]
    depths = [rng.uniform(0, depth) if each else rng.uniform(depth, 100) for each in is_before]
    return list(map(Needle, texts, [depth, *depths]))


def _ordinal(n: int) -> str:
    if n in (11, 12, 13):
        return f"{n}th"
    suffix = {1: "st", 2: "nd", 3: "rd"}.get(n % 10, "th")
    return f"{n}{suffix}"


def solve(document: str, question: str) -> list[str]:
    [(nth, key)] = re.findall(r"the (\d+)\w\w magic codeword for ([\w-]+)\?", question)
    stated = re.findall(rf"The magic codeword for {key} is (\d+)\.", document)
    return stated[int(nth) - 1 : int(nth)]


SHAPE = Shape(
    plot,
    solve,
    {"statements": whole_number(6, 2, 99), "rivals": whole_number(1, 0, 8)},
    skill="Pick the nth of several statements about one key.",
    terms={"statements": "how many times the key is given a codeword"},
)
