"""A needle from the spec: a natural sentence, a question and the answers accepted in words."""

from collections.abc import Iterable
from typing import Any

from builder.draw import Draw
from builder.errors import log
from builder.plot import Plot, Shape
from judges import reading


def plot(draw: Draw, needle: dict[str, Any]) -> Plot:
    return Plot(
        draw.scatter(needle["text"], []),
        needle["paraphrase" if draw.variant == "paraphrase" else "question"],
        needle["answers"],
        "phrase",
        key=needle["name"],
        decoys={f"a near miss ({n})": near for n, near in enumerate(needle["near_misses"], 1)},
    )


def warn_of_giveaways(needle: dict[str, Any], pages: list[str], filler: str) -> None:
    def answers_in(texts: Iterable[str]) -> set[str]:
        folded = map(reading.fold, texts)
        return {
            each for text in folded for each in needle["answers"] if reading.find_phrase(each, text)
        }

    sources = {"question": [needle["question"], needle.get("paraphrase", "")], filler: pages}
    for source, texts in sources.items():
        for answer in sorted(answers_in(texts)):
            log.warning(
                f"The {source} gives away {answer!r}, an answer to {needle['name']}, so a model "
                "can be right without the needle. Choose an answer that is new."
            )
    if not answers_in([needle["text"]]):
        log.warning(f"No answer to {needle['name']} occurs in its text. Check them for a typo.")


# Only the spec's author can derive the answer, so the check is that the needle is there.
SHAPE = Shape(plot, solve=None)
