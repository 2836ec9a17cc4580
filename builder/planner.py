"""Lists a spec's cases, in plans that build them only when asked."""

import copy
import dataclasses
import itertools
from abc import ABC, abstractmethod
from collections.abc import Callable, Container, Hashable, Iterable, Iterator
from functools import cached_property, lru_cache, partial
from random import Random

from msgspec import structs

from builder.case import Document, Labels, Plan, PlannedCase
from builder.memory.document import conversation_plan
from builder.planting import ids
from builder.planting.cell import Cell
from builder.planting.group_sets import GroupSet, Slot, check_sharing, group_sets
from builder.planting.materials import Materials
from builder.planting.own_questions import Target
from builder.planting.section_document import SectionDocument
from builder.planting.shared_document import SharedDocument
from builder.planting.whole_documents import GeneratedDocument, whole_document
from builder.spec.quantities import MAX_CASES
from builder.spec.resolved import Group, Spec
from builder.support.errors import UserError
from builder.support.hashes import digest, opaque_name

_QUESTIONS_A_ROUND = 10


class Planner:
    """A case is a pure function of the seed, its group, its cell and its sample's number.

    So adding lengths, depths or samples leaves the cases that were there as they were. Where
    documents are shared, the depths decide which cases come together, so other depths give others.
    """

    def __init__(self, spec: Spec) -> None:
        if spec.n_cases > MAX_CASES:
            raise UserError(
                f"The task has {spec.n_cases:,} cases, over the limit of 100,000. Ask for fewer."
            )
        check_sharing(spec)
        self.tokenizer = spec.load_tokenizer()
        self._materials = self.tokenizer.call(partial(Materials, spec))
        self.spec = self._materials.spec
        self.row_problems = own.problems if (own := self._materials.questions) else []
        self._known: Container[str | None] = ()
        self._planners = self._planners_of(self.spec)

    def without(self, known: Container[str | None]) -> "Planner":
        """Its `stream` has the same documents, but does not ask these questions of a user's."""
        other = copy.copy(self)
        other._known = known
        return other

    def plans(self) -> list[Plan]:
        return self._measured(plan for each in self._planners for plan in each.plans())

    def stream(self, length: int | None = None) -> Iterator[list[Plan]]:
        """Endless rounds of the very cases that ever more `--samples` would give.

        A round is each group's next sample; or, where documents are shared, its next document of
        each length, with all of its questions. `length` takes the place of the groups' own lengths.

        A user's questions come once each at a length, a few a round, and then the stream ends.
        """
        if length and not all(group.lengths for group in self.spec.groups):
            raise UserError(
                f"The documents of {self.spec.name} are fixed in length. Use the task grid."
            )
        groups = [
            structs.replace(group, samples=1, lengths=[length] if length else group.lengths)
            for group in self.spec.groups
        ]
        planners = self._planners_of(self.spec.model_copy(update={"groups": groups}))
        if self.spec.questions:
            return self._each_question_once(planners)
        return (
            self._measured(plan for each in planners for plan in each.round(number))
            for number in itertools.count()
        )

    def cell(self, number: int, length: int, depth: float | None, sample: int) -> list[Plan]:
        """One draw from the group of that number, in each variant and collection size.

        Where documents are shared, it gives those that may hold that draw.
        """
        return self._measured(self._planner_of_group[number].cell(length, depth, sample))

    @cached_property
    def _planner_of_group(self) -> dict[int, "_GroupPlanner"]:
        return {number: each for each in self._planners for number in each.group_set.numbers}

    def _measured(self, plans: Iterable[Plan]) -> list[Plan]:
        """They are listed and built in the spec's tokenizer, whoever asks for them."""
        with self.tokenizer.in_use():
            return [
                structs.replace(plan, build=partial(self.tokenizer.call, plan.build))
                for plan in plans
            ]

    def _each_question_once(self, planners: list["_GroupPlanner"]) -> Iterator[list[Plan]]:
        lengths = dict.fromkeys(length for each in planners for length in each.lengths)
        rounds = (self._rounds_at(planners, length) for length in lengths)
        for same in itertools.zip_longest(*rounds, fillvalue=[]):
            asked = (
                plan.only({case.id for case in plan.cases if not case.labels.is_among(self._known)})
                for plan in itertools.chain(*same)
            )
            yield [plan for plan in asked if plan.cases]

    def _rounds_at(self, planners: list["_GroupPlanner"], length: int) -> Iterator[list[Plan]]:
        here = [each for each in planners if length in each.lengths]
        if self.spec.per_document > 1:
            yield from ([plan] for each in here for plan in self._measured(each.once(length, 0)))
            return
        here.sort(key=lambda each: opaque_name(each.name))  # A search may stop early.
        for first in range(0, len(here), _QUESTIONS_A_ROUND):
            some = enumerate(here[first : first + _QUESTIONS_A_ROUND], first)
            yield self._measured(plan for rank, each in some for plan in each.once(length, rank))

    def _planners_of(self, spec: Spec) -> list["_GroupPlanner"]:
        return [_kind_of(each, spec)(each, self._materials) for each in group_sets(spec)]


class _GroupPlanner(ABC):
    """Lists the plans of one set of groups. It does so lazily, so in the tokenizer then in use."""

    def __init__(self, group_set: GroupSet, materials: Materials) -> None:
        self.group_set, self._materials, self._spec = group_set, materials, materials.spec
        self._number, self._group = group_set.numbers[0], group_set.lead
        self.name, self._origin = materials.names[self._number], materials.origins[self._number]
        self.lengths = self._group.lengths or [0]  # 0 is a document as it is.

    @abstractmethod
    def at(self, length: int, number: int) -> Iterator[Plan]:
        """The sample of that number; or, where documents are shared, the document."""

    def round(self, number: int) -> Iterator[Plan]:
        return (plan for length in self.lengths for plan in self.at(length, number))

    def plans(self) -> Iterator[Plan]:
        """Of as many samples as the spec asks for."""
        return (plan for sample in range(self._group.samples) for plan in self.round(sample))

    def cell(self, length: int, depth: float | None, sample: int) -> Iterator[Plan]:
        return self.at(length, sample)

    def once(self, length: int, step: int) -> Iterator[Plan]:
        """Each of a user's questions once. `step` says which depth the first one has."""
        return self.cell(length, self._depth(length, step), 0)

    def _depth(self, length: int, step: int) -> float | None:
        """From length to length, a question starts from another depth."""
        depths, lengths = self._group.depths, list(self._spec.groups[self._number].lengths)
        return depths[(step + (lengths.index(length) if length in lengths else 0)) % len(depths)]

    def _plan(
        self, cases: tuple[PlannedCase, ...], size_class: Hashable, build: Callable[[], Document]
    ) -> Plan:
        if instruction := self._group.instruction:
            return Plan(cases, size_class, partial(_with_instruction, build, instruction))
        return Plan(cases, size_class, build)

    def _labels(
        self,
        group: Group,
        length: int | None,
        depth: float | None,
        draw: str,
        variant: str,
        collection_size: int = 0,
    ) -> Labels:
        is_control = variant in group.shape.controls
        own, per_document = self._materials.questions, self.group_set.per_document
        return Labels(
            category=f"{group.category}_{variant}" if is_control else group.category,
            shape=group.shape_name,
            haystack=self._spec.haystack_label(group),
            target_tokens=length,
            target_depth=depth,
            difficulty=group.difficulty,
            draw=draw,
            variant=variant or None,
            control=is_control,
            collection=collection_size or None,
            per_document=per_document if per_document > 1 else None,
            own_question=bool(group.row),
            language=self._spec.language,
            cross_lingual=self._spec.is_cross_lingual(group),
            fresh_value=bool(own and length and own.target(group, length).fresh),
        )


def _case(case_id: str, labels: Labels, cluster: str, origin: str, sample: int) -> PlannedCase:
    return PlannedCase(case_id, labels, cluster, origin, sample, tags=(labels.category,))


def _with_instruction(build: Callable[[], Document], instruction: str) -> Document:
    document = build()
    questions = tuple(
        structs.replace(
            each, expected=structs.replace(each.expected, answer_line=True, question=each.text)
        )
        for each in document.questions
    )
    return dataclasses.replace(document, questions=questions, instruction=instruction)


def _kind_of(group_set: GroupSet, spec: Spec) -> type[_GroupPlanner]:
    if group_set.lead.documents:
        return _WholeDocuments
    if group_set.lead.conversation:
        return _Conversations
    if spec.corpus_is_the_collection:
        return _InTheCorpus
    if group_set.per_document > 1:
        return _SharedByQuestions if spec.questions else _Shared
    return _Separate


class _Separate(_GroupPlanner):
    """Each case has a document of its own."""

    def __init__(self, group_set: GroupSet, materials: Materials) -> None:
        super().__init__(group_set, materials)
        self._cell = lru_cache(maxsize=None, typed=True)(self._new_cell)  # for all of its samples

    def at(self, length: int, number: int) -> Iterator[Plan]:
        return (plan for depth in self._group.depths for plan in self.cell(length, depth, number))

    def cell(self, length: int, depth: float | None, sample: int) -> Iterator[Plan]:
        cell = self._cell(length, depth)
        group, draws = cell.group, ids.draws(cell.group, cell.name, sample)
        # An estimate builds one document of each class, and a user may have many questions.
        kind = group.haystack if group.row else self._number
        for size, variant in itertools.product(self._spec.collections or [0], draws):
            labels = self._labels(group, length, depth, draws[variant], variant, size)
            case_id = ids.case_id(cell.name, sample, size, variant)
            case = _case(case_id, labels, ids.cluster(group, draws, variant), self._origin, sample)
            yield self._plan((case,), (kind, length, size), self._builder(cell, case))

    def _new_cell(self, length: int, depth: float | None) -> Cell:
        name = ids.cell_name(self.name, length, depth)
        # In a collection the depths share their filler, and so most of their chunks.
        filler_name = f"{self.name}/{length}" if self._materials.rivals else name
        group = self._spec.groups[self._number]  # as the spec has it, whatever length is asked
        haystack = self._materials.haystack(group)
        return Cell(name, filler_name, self._spec.seed, group, haystack, length, depth)

    def _builder(self, cell: Cell, case: PlannedCase) -> Callable[[], Document]:
        if cell.group.shape.write:
            return GeneratedDocument(case.id, cell.group, cell.length, (case,))
        own = self._materials.questions
        if own and own.sections and own.moves_sections(cell.group):
            depth = Random(case.id).uniform(0, 100) if cell.depth is None else cell.depth
            placed = [(own.target(cell.group, cell.length), depth)]
            return SectionDocument(case.id, own.sections, cell.length, placed, (case,))
        return partial(cell.document, case, self._materials.rivals)


class _WholeDocuments(_GroupPlanner):
    def at(self, length: int, number: int) -> Iterator[Plan]:
        group = self._group
        for n, entry in enumerate(group.documents):
            case_id = ids.whole_document_id(entry.name, number)
            case = _case(case_id, Labels(group.category), case_id, self._origin, number)
            build = partial(whole_document, group, n, f"{self.name}/{number}", case_id)
            yield Plan((case,), (self._number, n), build)


class _InTheCorpus(_GroupPlanner):
    """A user's question is asked of their files as they are."""

    def at(self, length: int, number: int) -> Iterator[Plan]:
        group, questions, corpus = self._group, self._materials.questions, self._materials.corpus
        assert questions and group.row
        case_id, draw = opaque_name(self.name, number), group.row.identity
        labels = self._labels(group, None, None, draw, "", len(corpus.files) if corpus else 0)
        case = _case(case_id, labels, draw, self._origin, number)
        yield self._plan((case,), "the corpus", partial(questions.in_the_corpus, group, case_id))


class _Shared(_GroupPlanner):
    """The cases fill one document after another."""

    def plans(self) -> Iterator[Plan]:
        whole = (plan for n in range(self.group_set.n_documents) for plan in self.round(n))
        samples = self._group.samples
        return (plan.only({c.id for c in plan.cases if c.sample < samples}) for plan in whole)

    def cell(self, length: int, depth: float | None, sample: int) -> Iterator[Plan]:
        """`limit` gives each case the number of its document for a sample."""
        for number in sorted({sample, *self.group_set.documents_of(sample)}):
            yield from self.at(length, number)

    def at(self, length: int, number: int) -> Iterator[Plan]:
        group_set, materials = self.group_set, self._materials
        name = f"{ids.group_set_name(group_set, materials.names)}/{length}"
        origin = digest([name, [materials.origins[n] for n in group_set.numbers]])
        draw, slots = opaque_name(name, number), list(group_set.slots(number))
        listed = []
        for slot in slots:
            for variant in slot.variants:
                labels = self._labels(slot.group, length, slot.depth, draw, variant)
                case_id = ids.case_id(name, slot.number, 0, variant)
                listed.append(_case(case_id, labels, draw, origin, slot.sample))
        cases, haystack = tuple(listed), materials.haystack(self._group)
        build: Callable[[], Document]
        if self._group.shape.write:
            build = GeneratedDocument(f"{name}/{number}", self._group, length, cases)
        else:
            build = SharedDocument(name, number, self._spec.seed, slots, haystack, length, cases)
        yield self._plan(cases, (self._number, length), build)


class _SharedByQuestions(_GroupPlanner):
    """A user's questions fill documents, each of which takes as many as fit."""

    def at(self, length: int, number: int) -> Iterator[Plan]:
        n_depths = len(self._group.depths)
        for step in range(number * n_depths, (number + 1) * n_depths):
            yield from self.once(length, step)

    def once(self, length: int, step: int) -> Iterator[Plan]:
        own = self._materials.questions
        assert own
        placed = []
        groups = [self._spec.groups[n] for n in self.group_set.numbers]
        for target, number in own.in_turn(groups, length):
            depth = self._depth(length, step + number)
            anywhere = Random(f"{self._spec.seed}/{length}/{step}/{number}").uniform(0, 100)
            placed.append((target, anywhere if depth is None else depth))
        for together in own.packed(placed, self._group, length):
            yield self._document(together, length, step // len(self._group.depths))

    @cached_property
    def _origins(self) -> dict[object, str]:
        numbers, groups = self.group_set.numbers, self.group_set.groups
        return {g.row: self._materials.origins[n] for n, g in zip(numbers, groups, strict=True)}

    def _document(self, placed: list[tuple[Target, float]], length: int, sample: int) -> Plan:
        own, spec = self._materials.questions, self._spec
        assert own
        asked = [(target.row.identity, depth) for target, depth in placed]
        name = opaque_name(spec.seed, self._group.haystack, length, sample, asked)
        origin = digest([name, [self._origins[target.row] for target, _ in placed]])
        cases: list[PlannedCase] = []
        slots: list[Slot] = []
        for target, place in placed:
            depth, identity = None if None in self._group.depths else place, target.row.identity
            labels = self._labels(target.group, length, depth, identity, "")
            labels = structs.replace(labels, document=name)
            cases.append(_case(opaque_name(name, identity), labels, identity, origin, sample))
            slots.append(Slot(len(slots), target.group, sample, place, ("",)))
        build: Callable[[], Document]
        if own.sections and own.moves_sections(self._group):
            build = SectionDocument(name, own.sections, length, placed, tuple(cases))
        else:
            haystack = self._materials.haystack(self._group)
            build = SharedDocument(name, 0, spec.seed, slots, haystack, length, tuple(cases))
        return self._plan(tuple(cases), (self._group.haystack, length), build)


class _Conversations(_GroupPlanner):
    """A sample is a whole conversation, whose length decides how many questions it has."""

    def at(self, length: int, number: int) -> Iterator[Plan]:
        yield conversation_plan(self.name, self._origin, length, self._spec.per_document, number)
