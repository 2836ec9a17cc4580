"""The other documents of a RAG collection, near misses among them.

All the cases of a task share them, and a smaller collection is the start of a larger one. So sizes
differ in size alone, and a retriever can embed each document once.
"""

import itertools
from functools import cache
from random import Random

from builder import names
from builder.case import CollectionItem
from builder.haystacks import prose
from builder.haystacks.corpus import Corpus
from builder.haystacks.haystack import Haystack
from builder.planting.placement import Pages, plant
from builder.plot import Needle
from builder.spec.resolved import Spec
from builder.support.hashes import digest, opaque_name

N_RIVALS = 9
_MOST_TOKENS = 2_000_000  # in all the rivals of one length
_NOTE_TOKENS = 200
_CHARACTERS_A_TOKEN = 4
# Shares of the short documents.
_ON_THE_SAME_PARTY = 0.02
_ON_A_LIKE_NAMED_PARTY = 0.08
_WITH_A_NEAR_MISS = 0.4


class Collection:
    def __init__(self, spec: Spec, corpus: Corpus | None) -> None:
        seed, n_tokens, ours = spec.seed, spec.other_tokens, spec.party or ""
        self._seed, self._n_tokens, self._ours = seed, n_tokens, ours
        needles = (group.needle for group in spec.groups if group.needle)
        self._needles = [n for n in needles if n.near_misses and ours and ours in n.text]
        misses = [(each.text, each.answers[0], each.near_misses) for each in self._needles]
        corpus_hash = corpus and corpus.content_hash
        self.content_hash = digest([seed, n_tokens, spec.party, misses, corpus_hash])
        self._passages = None
        if corpus:
            pieces = corpus.pieces(n_tokens * _CHARACTERS_A_TOKEN)
            self._passages = itertools.cycle(filter(None, map(str.strip, pieces)))
        self._short: list[CollectionItem] = []
        self._rival = cache(self._new_rival)

    def around(
        self, text: str, size: int, haystack: Haystack, length: int
    ) -> tuple[CollectionItem, ...]:
        """`size` documents: this one, somewhere among its rivals and the short ones."""
        n_rivals = min(N_RIVALS, size - 1, _MOST_TOKENS // length)
        n_short = size - 1 - n_rivals
        self._short += map(self._new_short, range(len(self._short), n_short))
        items = self._short[:n_short]
        rivals = (self._rival(haystack, length, number) for number in range(n_rivals))
        for item in (*rivals, CollectionItem(opaque_name(text), text)):
            items.insert(Random(item.id).randrange(len(items) + 1), item)
        return tuple(items)

    def _new_rival(self, haystack: Haystack, length: int, number: int) -> CollectionItem:
        """As long as the one with the fact, or a retriever could just return the longest."""
        rng, needle = Random(f"{self._seed}/rival/{number}"), None
        if self._needles:
            while (party := self._party(rng)) == self._ours:
                pass
            needle = self._near_miss(party, rng)
        depth = rng.uniform(0, 100)
        # A seed of its own, so that it is no copy of a case's document.
        filler = haystack.filler(rng.getrandbits(32), rng, length)
        if needle:
            text = plant(haystack, filler, [Needle(needle, depth)], length).text
        else:
            text = "".join([haystack.preface, *Pages(filler, haystack.cuts).trimmed(length)])
        return CollectionItem(opaque_name("rival", number, text), text)

    def _new_short(self, number: int) -> CollectionItem:
        rng = Random(f"{self._seed}/other/{number}")
        party = self._party(rng)
        if self._passages:
            text = next(self._passages)
        else:
            notes = range(max(1, round(self._n_tokens / _NOTE_TOKENS)))
            text = "\n".join(prose.render("notes/contract.md", rng, party=party) for _ in notes)
        if self._needles and party != self._ours and rng.random() < _WITH_A_NEAR_MISS:
            text = f"{text.strip()} {self._near_miss(party, rng)}\n"
        return CollectionItem(opaque_name(number, text), text)

    def _party(self, rng: Random) -> str:
        ours, chance = self._ours, rng.random()
        if not ours:
            return names.organisation(rng)
        if chance < _ON_THE_SAME_PARTY:
            return ours
        is_like_named = chance < _ON_THE_SAME_PARTY + _ON_A_LIKE_NAMED_PARTY
        brand = ours.split()[0] if is_like_named else rng.choice(names.BRANDS)
        party = f"{brand} {rng.choice(names.TRADES)}"
        # A name that holds ours would give the question a second answer.
        return names.organisation(rng) if ours in party else party

    def _near_miss(self, party: str, rng: Random) -> str:
        """One of the needles for another party, with another value."""
        needle = rng.choice(self._needles)
        text = needle.text.replace(self._ours, party)
        return text.replace(needle.answers[0], rng.choice(needle.near_misses))
