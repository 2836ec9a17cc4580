"""A document of whole sections of a corpus, with each asked section at its depth."""

import dataclasses
import itertools
from collections.abc import Iterator, Sequence
from random import Random
from typing import TypeAlias

from msgspec import Struct
from msgspec.structs import replace

from builder.case import Document, PlannedCase
from builder.draw import Draw
from builder.haystacks.built_in import HAYSTACKS
from builder.planting.own_questions import Placed, Target, laid_out
from builder.planting.placement import measure
from builder.plot import NoRoom, OwnNeedle
from builder.questions.passages import gives_an_answer
from builder.sections import Section, Sections, as_files, cut
from builder.support import tokens
from builder.support.errors import UserError

_CHARACTERS_TO_CHOOSE_FROM = 12  # for each token of the document
_ATTEMPTS = 10
_TOLERANCE = 0.02  # of the length
_WIDEST_GAP = 0.05  # of the length, that is left open rather than filled with part of a section
_Stop: TypeAlias = tuple[Section | None, float]  # an asked section or the end, and its token


class SectionDocument(Struct, frozen=True, gc=False):
    """Builds the document of these cases when called. `name` seeds it."""

    name: str
    sections: Sections
    length: int
    placed: Sequence[Placed]  # for each case
    cases: tuple[PlannedCase, ...]

    def __call__(self) -> Document:
        lead = self.placed[0][0].group
        haystack = HAYSTACKS[lead.haystack]
        written, answers = self._with_fresh_values()
        order = self._in_order(tokens.count(haystack.preface))
        sections = [written.get(each, each) for each in order]
        places = [1 + order.index(target.section) for target, _ in self.placed]
        pieces = [haystack.preface, *(each.shown for each in sections)]
        planted = measure(pieces, [(n, n) for n in places], haystack)
        plots = []
        for n, (target, _) in enumerate(self.placed):
            own = target.group.needle
            assert own
            text = written.get(target.section, target.section).text[target.passage]
            needle = own.model_copy(update={"text": text, "answers": answers.get(n, own.answers)})
            _check(target, needle, pieces[places[n]], planted.text)
            plots.append(target.group.shape.plot(Draw(self.cases[n].id, 0), needle=needle))
        document = planted.document([case.id for case in self.cases], plots, lead.shape)
        return dataclasses.replace(document, files=as_files(sections))

    def _with_fresh_values(self) -> tuple[dict[Section, Section], dict[int, tuple[str, ...]]]:
        """What is shown in place of a section, and the new answers by the case's number."""
        written: dict[Section, Section] = {}
        answers = {}
        for n, (target, _) in enumerate(self.placed):
            if target.fresh:
                old = written.get(target.section, target.section)
                text, answers[n] = target.fresh.written_into(old.text, Random(self.cases[n].id))
                written[target.section] = replace(old, text=text)
        return written, answers

    def _in_order(self, preface: int) -> list[Section]:
        starts, _ = laid_out(self.placed, self.length)
        if (size := preface + sum(each.size for each in starts)) > self.length:
            raise NoRoom(
                f"A section of {next(iter(starts)).path} has {size:,} tokens and cannot be cut to "
                f"fit in {self.length:,}. Ask for greater --lengths."
            )
        # Anything after a section at depth 100 would move it, so the length gives way there.
        end = [] if any(depth == 100 for _, depth in self.placed) else [(None, self.length)]
        stops: list[_Stop] = [*starts.items(), *end]
        targets, attempts = [target for target, _ in self.placed], []
        for attempt in range(_ATTEMPTS):
            filler = _Filler(self.sections, targets, self.length, f"{self.name}/{attempt}")
            attempts.append(filler.around(stops, preface))
            if attempts[-1][0] <= _TOLERANCE * self.length:
                break
        return min(attempts, key=lambda each: each[0])[1]


class _Filler:
    """Other sections in a random order, so that an asked one does not look out of place."""

    def __init__(self, sections: Sections, targets: list[Target], length: int, seed: str) -> None:
        self._targets, self._length, self._rng = targets, length, Random(f"{seed}/filler")
        self._pool = self._drawn(sections)
        self._unused: list[Section] = []

    def around(self, stops: Sequence[_Stop], so_far: int) -> tuple[float, list[Section]]:
        """The most tokens by which a section's start or the end is off, and all the sections."""
        order, error = [], 0.0
        for section, start in stops:
            before = self._take(round(start) - so_far, may_overshoot=section is not None)
            order += before
            so_far += sum(each.size for each in before)
            error = max(error, abs(so_far - start))
            if section:
                order.append(section)
                so_far += section.size
        return error, order

    def _take(self, gap: int, *, may_overshoot: bool) -> list[Section]:
        taken = list(self._fitting(gap))
        gap -= sum(each.size for each in taken)
        nearest = min(self._unused or self._pool, key=lambda each: each.size)
        if gap > _WIDEST_GAP * self._length and (part := self._part(gap)):
            taken.append(part)
        elif may_overshoot and nearest.size < 2 * gap:
            taken.append(nearest)
            self._unused = [each for each in self._unused if each is not nearest]
        self._rng.shuffle(taken)  # The small ones that close a gap would mark what follows it.
        return taken

    def _fitting(self, gap: int) -> Iterator[Section]:
        """A section comes again only when all have been used."""
        while gap > 0:
            left = []
            for section in self._unused or self._rng.sample(self._pool, len(self._pool)):
                if section.size <= gap:
                    gap -= section.size
                    yield section
                else:
                    left.append(section)
            self._unused = left
            if left:
                return

    def _part(self, gap: int) -> Section | None:
        """The first paragraphs of a section; or its first sentences, if it has no heading."""
        for section in self._unused:
            most = gap - replace(section, text="").size
            if most > 0 and not section.is_code:
                part = next(cut(section, most))
                if part.size <= gap and (part.text.endswith("\n\n") or not section.headings):
                    self._unused.remove(section)
                    return part
        return None

    def _drawn(self, sections: Sections) -> list[Section]:
        """From the asked sections' own files first, which are the most alike, then from any."""
        own = list(dict.fromkeys(target.section.path for target in self._targets))
        others = [path for path in sections.corpus.files if path not in own]
        wanted = _CHARACTERS_TO_CHOOSE_FROM * self._length
        pool: list[Section] = []
        for path in itertools.chain(own, self._rng.sample(others, len(others))):
            found = sections.of(path, self._length)
            for section in self._rng.sample(found, len(found)):
                if not any(target.is_restated_in(section) for target in self._targets):
                    pool.append(section)
                    if (wanted := wanted - len(section.text)) <= 0:
                        return pool
        if not pool:
            raise UserError(
                f"The corpus has no other section to put around the one of {own[0]}. Add documents."
            )
        return pool


def _check(target: Target, needle: OwnNeedle, section: str, document: str) -> None:
    """Derives the answer again from the finished text."""
    is_sound = needle.text in section and document.count(section) == 1
    if target.fresh:
        gives_new = gives_an_answer(needle.text)(needle.answers)
        is_sound = is_sound and gives_new and not target.fresh.stands_in(section)
    if not is_sound:
        raise UserError(
            f"No sound case came of the question on line {target.row.line}. Quote other "
            "evidence, or set its vary to no."
        )
