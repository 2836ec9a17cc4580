"""The codewords used most often for one key.

They lead by a single use, so skipping any part can change the answer. A rival key makes up the
difference, so that over the whole document every codeword is as frequent as any other.
"""

import re
from collections import Counter

from builder.draw import Draw
from builder.plot import WORK_ALOUD, Plot, Shape, whole_number


def plot(draw: Draw, times: int, top: int, decoys: int) -> Plot:
    key, rival = draw.keys(2)
    codewords = draw.codewords(top + decoys)
    uses = [times] * top + [times - 1] * decoys
    asked = _used(key, codewords, uses)
    others = _used(rival, codewords, [2 * times - 1 - n for n in uses])
    return Plot(
        draw.scatter(asked[0], asked[1:] + others),
        f"Count every use. Which {top} magic codewords were used most often for {key}? Reply "
        f"with those {draw.digits}-digit numbers and no others, in any order. {WORK_ALOUD}",
        codewords[:top],
        "number_set",
        key=key,
        decoys={f"{key}, rarer ({n})": word for n, word in enumerate(codewords[top:], 1)},
        evidence=list(dict.fromkeys(asked)),
    )


def _used(key: str, codewords: list[str], uses: list[int]) -> list[str]:
    return [
        f"The magic codeword {codeword} was used for {key}."
        for codeword, n in zip(codewords, uses, strict=True)
        for _ in range(n)
    ]


def solve(document: str, question: str) -> list[str]:
    [(top, key)] = re.findall(r"Which (\d+) magic .+ for ([\w-]+)\?", question)
    uses = Counter(re.findall(rf"The magic codeword (\d+) was used for {key}\.", document))
    least = min((n for _, n in uses.most_common(int(top))), default=0)
    return [codeword for codeword, n in uses.items() if n >= least]


SHAPE = Shape(
    plot,
    solve,
    {
        "times": whole_number(3, 2, 30),
        "top": whole_number(2, 2, 10),
        "decoys": whole_number(4, 1, 50),
    },
)
