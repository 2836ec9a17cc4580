"""The filler: an endless stream of pages, and how a needle is dressed to sit among them."""

import itertools
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from random import Random

import regex

from builder import layout, prose
from builder.pages import LINES, SENTENCES, Cuts, boundaries, paginate

DOCUMENTS = (
    "service_tos",
    "employee_handbook",
    "api_reference",
    "retention_policy",
    "product_manual",
)
# Cases start in one of this many editions: enough that few share an opening, few enough to cache.
_STARTING_EDITIONS = 15
_TURNS: Cuts = (regex.compile(r"\n(?=user: (?!\[))"),)
_TIMESTAMP = re.compile(r"^\d\S+ ", re.M)


def _as_sentence(needle: str, before: str, after: str) -> str:
    if not before or before.endswith("\n"):
        return needle + ("\n\n" if not before or before.endswith("\n\n") else "\n")
    return f" {needle}" + (" " if after[:1].strip() else "")


def _as_record(needle: str, before: str, after: str) -> str:
    return f'{{"kind": "note", "text": "{needle}"}}\n'  # Unescaped: a needle stays as written.


def _as_log_line(needle: str, before: str, after: str) -> str:
    stamps = _TIMESTAMP.findall(before[-400:] + after[:40]) or ["2025-01-01T00:00:00.000Z "]
    return f"{stamps[-1]}INFO notes {needle}\n"


def _as_turn(needle: str, before: str, after: str) -> str:
    return f"user: For the rest of this chat: {needle}\nassistant: Understood.\n"


@dataclass(frozen=True)
class Haystack:
    """`edition(seed, n)` gives the pages of the nth text. Texts follow one another without end."""

    edition: Callable[[int, int], list[str]]
    cuts: Cuts = SENTENCES
    dress: Callable[[str, str, str], str] = _as_sentence
    preface: str = ""
    starts_anywhere: bool = True

    def stream(self, seed: int, rng: Random) -> Iterator[str]:
        number = rng.randrange(_STARTING_EDITIONS)
        pages = self.edition(seed, number)
        first = rng.randrange(len(pages)) if self.starts_anywhere else 0
        start = rng.choice(self._starts(pages[first])) if self.starts_anywhere else 0
        yield pages[first][start:].lstrip()
        yield from itertools.islice(pages, first + 1, None)
        for following in itertools.count(number + 1):
            yield from self.edition(seed, following)

    def _starts(self, page: str) -> list[int]:
        starts = boundaries(page, self.cuts)[:-1]
        paragraphs = [start for start in starts if page.endswith("\n\n", 0, start)]
        return paragraphs if len(paragraphs) > 3 else starts


def _document(names: tuple[str, ...], rng: Random, number: int) -> str:
    head, chapters = layout.parts(prose.render(f"documents/{names[number % len(names)]}.md", rng))
    return layout.as_document(head, layout.shuffled_chapters(chapters, rng))


def _chunks(rng: Random, number: int) -> str:
    subjects = (prose.render(name, rng) for name in prose.templates("subjects"))
    chunks = [chunk for subject in subjects for chunk in layout.parts(subject)[1]]
    return layout.as_chunks(rng.sample(chunks, len(chunks)))


def _lines(template: str, rng: Random, number: int) -> str:
    return prose.render(template, rng)


def _system_prompt(rng: Random, number: int) -> str:
    _, sections = layout.parts(prose.render("agent/system_prompt.md", rng))
    return "".join(rng.sample(sections, len(sections)))


def _conversation(rng: Random, number: int) -> str:
    _, episodes = layout.parts(prose.render("agent/conversation", rng))
    turns = []
    for episode in rng.sample(episodes, len(episodes)):
        _, asks, calls, returns, answers = episode.strip().splitlines()
        # Some need no tool: episodes all of one size would leave most depths out of reach.
        turns += [asks, answers] if rng.random() < 0.3 else [asks, calls, returns, answers]
    return "\n".join(turns) + "\n"


@lru_cache(maxsize=64)
def _edition(write: Callable[[Random, int], str], cuts: Cuts, seed: int, number: int) -> list[str]:
    text = write(Random(f"{seed}/edition/{number}"), number)
    return list(paginate(prose.SLOT.sub("", text), cuts))


def _editions(
    write: Callable[[Random, int], str], cuts: Cuts = SENTENCES
) -> Callable[[int, int], list[str]]:
    return partial(_edition, write, cuts)


_ROLE = "system: You are the support agent of an online shop for outdoor gear.\n"
HAYSTACKS = {
    "documents": Haystack(_editions(partial(_document, DOCUMENTS))),
    "contracts": Haystack(
        _editions(partial(_document, ("service_tos", "retention_policy"))), starts_anywhere=False
    ),
    "chunks": Haystack(_editions(_chunks)),
    "records": Haystack(_editions(partial(_lines, "tools/records"), LINES), LINES, _as_record),
    "logs": Haystack(_editions(partial(_lines, "tools/logs"), LINES), LINES, _as_log_line),
    "system_prompt": Haystack(_editions(_system_prompt), preface=_ROLE, starts_anywhere=False),
    "conversation": Haystack(_editions(_conversation, _TURNS), _TURNS, _as_turn, _ROLE),
}
