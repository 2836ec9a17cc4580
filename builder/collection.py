"""The other documents of a RAG collection, near misses among them.

All the cases of a task share them, and a smaller collection is the start of a larger one. So sizes
differ in size alone, and a retriever can embed each document once.
"""

import itertools
from collections.abc import Iterator
from random import Random
from typing import Any

from builder import names, prose
from builder.case import Document, opaque_name
from builder.corpus import Corpus
from builder.pages import paginate
from builder.spec import Spec

_NOTE_TOKENS = 200
_CHARACTERS_A_TOKEN = 4
# Shares of the other documents.
_ON_THE_SAME_PARTY = 0.02
_ON_A_LIKE_NAMED_PARTY = 0.08
_WITH_A_NEAR_MISS = 0.4


class Collection:
    def __init__(self, spec: Spec, corpus: Corpus | None) -> None:
        self._spec = spec
        self._others: list[Document] = []
        self._passages = _passages(corpus, spec.other_tokens) if corpus else None
        needles = (group.settings.get("needle") for group in spec.groups)
        self._needles = [
            needle
            for needle in filter(None, needles)
            if needle["near_misses"] and spec.party and spec.party in needle["text"]
        ]

    def around(self, text: str, size: int) -> tuple[Document, ...]:
        """`size` documents: this one, somewhere among the others."""
        while len(self._others) < size - 1:
            other = self._other(Random(f"{self._spec.seed}/other/{len(self._others)}"))
            self._others.append(Document(opaque_name(len(self._others), other), other))
        target = Document(opaque_name(text), text)
        place = Random(target.id).randrange(size)
        return (*self._others[:place], target, *self._others[place : size - 1])

    def _other(self, rng: Random) -> str:
        party = self._party(rng)
        if self._passages:
            text = next(self._passages).strip()
        else:
            notes = range(max(1, round(self._spec.other_tokens / _NOTE_TOKENS)))
            text = "\n".join(prose.render("notes/contract.md", rng, party=party) for _ in notes)
        if self._needles and party != self._spec.party and rng.random() < _WITH_A_NEAR_MISS:
            return f"{text.strip()} {self._near_miss(rng.choice(self._needles), party, rng)}\n"
        return text

    def _party(self, rng: Random) -> str:
        ours, chance = self._spec.party, rng.random()
        if ours and chance < _ON_THE_SAME_PARTY:
            return ours
        like_named = ours and chance < _ON_THE_SAME_PARTY + _ON_A_LIKE_NAMED_PARTY
        brand = ours.split()[0] if ours and like_named else names.brand(rng)
        party = f"{brand} {rng.choice(names.TRADES)}"
        # A name that holds ours would give the question a second answer.
        return names.organisation(rng) if ours and ours in party else party

    def _near_miss(self, needle: dict[str, Any], party: str, rng: Random) -> str:
        """The same clause for another party, with another value."""
        text: str = needle["text"].replace(self._spec.party, party)
        return text.replace(needle["answers"][0], rng.choice(needle["near_misses"]))


def _passages(corpus: Corpus, n_tokens: int) -> Iterator[str]:
    text = "".join(itertools.islice(corpus.pages, 30_000))
    pieces = paginate(text, size=n_tokens * _CHARACTERS_A_TOKEN)
    return itertools.cycle(piece for piece in pieces if piece.strip())
