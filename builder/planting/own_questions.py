"""A user's questions, each with the text that moves for it, and which of them share a document."""

import dataclasses
import itertools
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache, partial
from random import Random
from typing import TypeAlias

from msgspec import Struct
from msgspec.structs import replace

from builder.case import CollectionItem, Document, Question
from builder.draw import Draw
from builder.haystacks.built_in import HAYSTACKS
from builder.haystacks.corpus import Corpus
from builder.planting.placement import never_falling, room_for_needles
from builder.plot import OwnNeedle, Plot
from builder.questions.checks import check_rows, lines_of
from builder.questions.fresh_values import FreshValue, fresh_value
from builder.questions.quotations import letters
from builder.questions.rows import Row
from builder.sections import Section, Sections
from builder.spec.resolved import Group, Spec
from builder.support.errors import log
from builder.support.hashes import digest

_DEPTH_TOLERANCE = 10  # points by which sharing may push a section off its depth
_OPEN_DOCUMENTS = 8  # that a question is tried in, so that packing takes linear time
_letters = lru_cache(maxsize=8_192)(letters)


class Target(Struct, frozen=True, dict=True):
    """A question at one length. With no corpus, its section is its evidence alone."""

    group: Group
    section: Section
    passage: slice  # of the section's text
    fresh: FreshValue | None

    @property
    def row(self) -> Row:
        assert self.group.row
        return self.group.row

    @cached_property
    def _evidence(self) -> bytes:
        return letters(self.row.evidence or self.section.text[self.passage])

    def is_restated_in(self, other: Section) -> bool:
        """Whether it has the same text, a copy of the evidence or the value that is replaced."""
        return (
            self.section.overlaps(other)
            or self._evidence in _letters(other.text)
            or bool(self.fresh and self.fresh.is_restated_in(other.shown))
        )

    def can_share_with(self, other: "Target") -> bool:
        for one, two in ((self, other), (other, self)):
            if not (one.section.path and one.section == two.section):
                if one.is_restated_in(two.section):
                    return False
            elif one.fresh and one.fresh.is_needed_by(two.row):
                return False
        return True


Placed: TypeAlias = tuple[Target, float]  # with its depth


class OwnQuestions:
    """Its `spec` lacks the rows that cannot be used, and `problems` says why."""

    def __init__(self, spec: Spec, corpus: Corpus | None) -> None:
        self.sections = Sections(corpus) if corpus else None
        rows = list(dict.fromkeys(group.row for group in spec.groups if group.row))
        layouts = {(group.haystack, min(group.lengths)) for group in spec.groups if group.lengths}
        rooms = [room_for_needles(HAYSTACKS[name], length) for name, length in layouts]
        room = min(rooms, default=None)
        self._passages, self.problems = check_rows(
            rows, str(spec.questions), self.sections, room, needs_answers=not spec.answers_unused
        )
        self._targets: dict[tuple[Row, str, int], Target] = {}
        usable = (group for group in spec.groups if group.row in self._passages)
        self.spec = spec.model_copy(update={"groups": list(map(self._with_its_needle, usable))})
        varying = (g for g in self.spec.groups if g.row and g.row.vary and g.lengths)
        if kept := {g.row for g in varying if g.row and not self.target(g, g.lengths[0]).fresh}:
            log.warning(
                f"{lines_of(str(spec.questions), list(kept))}: vary is yes, but the answer is no "
                "number or amount that stands once in its section, so it keeps its value."
            )

    def moves_sections(self, group: Group) -> bool:
        """Otherwise the text is a needle in our own haystack."""
        return bool(self.sections) and HAYSTACKS[group.haystack].with_corpus != "kept"

    def target(self, group: Group, length: int) -> Target:
        assert group.row
        length = length if self.moves_sections(group) else 0
        key = group.row, group.haystack, length
        if key not in self._targets:
            self._targets[key] = self._target(group, length or min(group.lengths))
        return self._targets[key]

    def in_turn(self, groups: Sequence[Group], length: int) -> list[tuple[Target, int]]:
        """In an order that the file's has no say in, each with its section's number in it."""
        targets = [self.target(group, length) for group in groups]
        targets.sort(key=lambda each: digest([self.spec.seed, each.row.identity]))
        numbers: dict[Section, int] = {}
        return [(each, numbers.setdefault(each.section, len(numbers))) for each in targets]

    def packed(self, placed: Sequence[Placed], lead: Group, length: int) -> list[list[Placed]]:
        """Documents that each take as many as fit with every section near its depth."""
        depths = sorted(depth for depth in lead.depths if depth is not None)
        tolerance = min([_DEPTH_TOLERANCE, *((b - a) / 2 for a, b in itertools.pairwise(depths))])
        room = room_for_needles(HAYSTACKS[lead.haystack], length)
        # Needles need text between them, and a small corpus must have sections left for that.
        half = self.sections.half if self.sections and self.moves_sections(lead) else room // 2

        def takes(document: list[Placed], new: Placed) -> bool:
            if len(document) == self.spec.per_document:
                return False
            starts, error = laid_out([*document, new], length)
            fits = error <= tolerance and sum(each.size for each in starts) <= min(room, half)
            agree = (each.can_share_with(new[0]) for each, _ in document)
            return (fits or len(starts) == 1) and all(agree)

        documents: list[list[Placed]] = []
        for each in placed:
            home = next((d for d in documents[-_OPEN_DOCUMENTS:] if takes(d, each)), None)
            if home is None:
                documents.append(home := [])
            home.append(each)
        return documents

    def in_the_corpus(self, group: Group, case_id: str) -> Document:
        """The passage's own file, among all the others. Nothing is moved or replaced."""
        assert group.row
        passage = self._passages[group.row]
        plot = group.shape.plot(Draw(case_id, 0), **group.plot_arguments)
        if parts := passage.parts if self.sections else group.row.quotations:
            plot = dataclasses.replace(plot, evidence=list(parts))
        question = Question(case_id, plot.question, plot.expected())
        if not self.sections:  # Of a file in a service, only its name and the evidence are known.
            file = _item(group.row.source, passage.text)
            return Document(passage.text, (question,), collection=(file,))
        files = {path: item.text for path, item in self._files.items()}
        collection = tuple(self._files.values())
        return Document(files[passage.file], (question,), collection=collection, files=files)

    @cached_property
    def _files(self) -> dict[str, CollectionItem]:
        assert self.sections
        corpus = self.sections.corpus
        return {path: _item(path, corpus.text_of(path).removesuffix("\n")) for path in corpus.files}

    def _target(self, group: Group, length: int) -> Target:
        assert group.row
        passage = self._passages[group.row]
        section = Section("", (), passage.text)
        if self.sections:
            section = passage.section(self.sections, length)
        start = passage.start - section.start
        span = slice(start, start + len(passage.text))
        if self.sections and not self.moves_sections(group):
            section = Section("", (), section.shown.rstrip())
            span = slice(0, len(section.text))
        fresh = fresh_value(group.row, section, span) if group.row.vary else None
        return Target(group, section, span, fresh)

    def _with_its_needle(self, group: Group) -> Group:
        assert group.needle and group.row
        needle, text = group.needle, self._passages[group.row].text
        if group.lengths and not self.moves_sections(group):
            target = self._target(group, min(group.lengths))
            text = target.section.text
            if target.fresh:
                plot = partial(_with_a_fresh_value, group.shape.plot, target.fresh)
                group = replace(group, shape=dataclasses.replace(group.shape, plot=plot))
        return replace(group, needle=needle.model_copy(update={"text": text}))


def _item(path: str, text: str) -> CollectionItem:
    """A case is known by its collection's ids, so each changes with its text."""
    return CollectionItem(f"{path}#{digest(None, text)[:10]}", text)


def _with_a_fresh_value(
    plot: Callable[..., Plot], fresh: FreshValue, draw: Draw, needle: OwnNeedle
) -> Plot:
    text, answers = fresh.written_into(needle.text, Random(draw.rng.random()))
    return plot(draw, needle=needle.model_copy(update={"text": text, "answers": answers}))


def laid_out(placed: Sequence[Placed], length: int) -> tuple[dict[Section, float], float]:
    """In order, the token at which each section starts; and the most points that one is off.

    Sections that want the same place spread to both sides of it.
    """
    depths = {target.section: depth for target, depth in placed}
    in_order = sorted(depths, key=lambda each: (depths[each], each.size))
    ahead = [0, *itertools.accumulate(each.size for each in in_order)]
    # In tokens of filler before each section, which must not fall from one to the next.
    wanted = [depths[s] / 100 * (length - s.size) - ahead[n] for n, s in enumerate(in_order)]
    filler = never_falling(wanted, length - ahead[-1])
    errors = (
        100 * abs(got - want) / max(length - each.size, 1)
        for got, want, each in zip(filler, wanted, in_order, strict=True)
    )
    return {each: filler[n] + ahead[n] for n, each in enumerate(in_order)}, max(errors)
