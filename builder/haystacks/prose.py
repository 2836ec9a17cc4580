"""The built-in templates, in each seed's own wording, laid out as documents or as chunks.

Besides Jinja, a template may write `[[this|that]]` for a choice of words and `[[10..40]]` for a
number. These are resolved after rendering: thousands of Jinja expressions take seconds to compile.
"""

import re
from functools import cache
from pathlib import Path
from random import Random
from typing import Any

from builder import names

TEMPLATES = Path(__file__).with_name("templates")
SLOT = re.compile(" ?\0(\\w+)\0")
_CHOICE = re.compile(r"\[\[([^\[\]]*\|[^\[\]]*)\]\]")
_RANGE = re.compile(r"\[\[(\d+)\.\.(\d+)\]\]")
_PART = re.compile(r"^(?=## )", re.M)


@cache
def _environment() -> Any:
    import jinja2

    return jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )


def templates(folder: str) -> list[str]:
    return sorted(f"{folder}/{path.stem}" for path in (TEMPLATES / folder).glob("*.j2"))


def without_slots(text: str) -> str:
    return SLOT.sub("", text)


def render(template: str, rng: Random, **values: object) -> str:
    """One edition of a template. Each `needle(key)` leaves a mark that `SLOT` matches."""
    text = (
        _environment()
        .get_template(f"{template}.j2")
        .render(
            pick=rng.choice,
            sample=rng.sample,
            between=rng.randint,
            organisation=lambda: names.organisation(rng),
            brand=lambda: rng.choice(names.BRANDS),
            needle=lambda key: f"\0{key}\0",
            **values,
        )
    )
    text = _RANGE.sub(lambda span: str(rng.randint(int(span[1]), int(span[2]))), text)
    text = _CHOICE.sub(lambda options: rng.choice(options[1].split("|")), text)
    return re.sub(r"\n{3,}", "\n\n", text).strip() + "\n"


def parts(text: str) -> tuple[str, list[str]]:
    """What comes before the first `##` heading, and the parts under those headings."""
    head, *rest = _PART.split(text)
    return head, [part.rstrip() + "\n\n" for part in rest]


def shuffled_chapters(chapters: list[str], rng: Random) -> list[str]:
    """The first and the last chapter open and close a document, so they stay."""
    first, *middle, last = chapters
    return [first, *rng.sample(middle, len(middle)), last]


def as_document(head: str, chapters: list[str]) -> str:
    return head + "".join(_numbered(chapter, n) for n, chapter in enumerate(chapters, 1))


def as_chunks(chunks: list[str]) -> str:
    return "".join(
        f"[Chunk {n}] " + chunk.removeprefix("## ").replace("\n\n", "\n", 1)
        for n, chunk in enumerate(chunks, 1)
    )


def _numbered(chapter: str, number: int) -> str:
    opening, *sections = chapter.removeprefix("## ").split("\n### ")
    numbered = (f"\n### {number}.{n} {section}" for n, section in enumerate(sections, 1))
    return f"## {number}. {opening}" + "".join(numbered)
