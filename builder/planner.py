"""Lists a spec's cases, each as a plan that builds it when asked."""

import itertools
import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from builder import clauses, shapes
from builder.case import Case, Labels, Plan, opaque_name
from builder.collection import Collection
from builder.corpus import read_corpus
from builder.errors import UserError
from builder.haystacks import DOCUMENTS, HAYSTACKS, Haystack
from builder.pages import SENTENCES
from builder.placement import Planted
from builder.plot import Plot
from builder.quantities import MAX_CASES
from builder.shapes.fact import warn_of_giveaways
from builder.spec import Group, Spec
from builder.sweep import Cell, as_messages


class Planner:
    """A case is a pure function of the seed, its group, its cell and its sample's number.

    So adding lengths, depths or samples leaves the cases that were there as they were.
    """

    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        if (total := sum(map(self._size, spec.groups))) > MAX_CASES:
            raise UserError(
                f"The task has {total:,} cases, over the limit of 100,000. Ask for fewer."
            )
        self._corpus = read_corpus(Path(spec.corpus)) if spec.corpus else None
        self._collection = Collection(spec, self._corpus) if spec.collections else None
        self._names = list(_group_names(spec))
        self._warn()

    def plans(self) -> list[Plan]:
        return [
            plan
            for number, group in enumerate(self.spec.groups)
            for sample in range(group.samples)
            for plan in self._sample(number, group, sample)
        ]

    def cell(self, number: int, length: int, depth: float | None, sample: int) -> Iterator[Plan]:
        """One draw from the group of that number, in each variant and collection size."""
        group, seed = self.spec.groups[number], self.spec.seed
        shape = shapes.shape(group.shape)
        defaults = {name: setting["default"] for name, setting in shape.settings.items()}
        name = f"{self._names[number]}/{length}/{depth}"
        # In a collection the depths share their filler, and so most of their chunks.
        filler_name = f"{self._names[number]}/{length}" if self._collection else name
        haystack = self._haystack(group)
        cell = Cell(
            name, filler_name, seed, shape, defaults | group.settings, haystack, length, depth
        )
        filler = "corpus" if self._corpus and not haystack.preface else group.haystack
        shared = Labels(shape=group.shape, haystack=filler, target_tokens=length)
        if depth is not None:
            shared["target_depth"] = depth
        if shown := {key: value for key, value in group.settings.items() if key in defaults}:
            shared["difficulty"] = ", ".join(f"{key}={value}" for key, value in shown.items())
        for size, variant in itertools.product(self.spec.collections or [0], _variants(group)):
            labels: Labels = {"category": group.category, **shared}
            labels["draw"] = opaque_name(name, sample, group.shape != "fact" and variant)
            if variant:
                labels["variant"] = variant
            if variant in shape.controls:
                labels |= {"category": f"{group.category}_{variant}", "control": True}
            if size:
                labels["collection"] = size
            case_id = opaque_name(name, sample, size, variant)
            build = partial(self._swept, case_id, labels, cell, sample)
            yield Plan(case_id, labels, (labels["category"],), (number, length), build, sample)

    def _sample(self, number: int, group: Group, sample: int) -> Iterator[Plan]:
        for n, entry in enumerate(group.documents):
            case_id = entry["name"] + (f"-{opaque_name(sample)[:6]}" if sample else "")
            labels = Labels(category=group.category)
            build = partial(self._whole, case_id, labels, number, n, sample)
            yield Plan(case_id, labels, (group.category,), (number, n), build, sample)
        for length, depth in itertools.product(group.lengths, group.depths):
            yield from self.cell(number, length, depth, sample)

    def _whole(self, case_id: str, labels: Labels, number: int, n: int, sample: int) -> Case:
        documents = self.spec.groups[number].documents
        return _case(
            case_id, labels, *clauses.build(documents, n, f"{self._names[number]}/{sample}")
        )

    def _swept(self, case_id: str, labels: Labels, cell: Cell, sample: int) -> Case:
        case = _case(case_id, labels, *cell.build(sample, labels.get("variant", "")))
        if cell.haystack.preface:
            conversation = labels["haystack"] == "conversation"
            messages = as_messages(case.document, case.question, conversation=conversation)
            case = replace(case, messages=messages)
        if self._collection:
            documents = self._collection.around(case.document, labels["collection"])
            case = replace(case, collection=documents)
        return case

    def _haystack(self, group: Group) -> Haystack:
        built_in, corpus = HAYSTACKS[group.haystack], self._corpus
        if not corpus or group.haystack == "conversation":
            return built_in
        return Haystack(lambda seed, number: corpus.pages, SENTENCES, preface=built_in.preface)

    def _size(self, group: Group) -> int:
        cells = len(group.lengths) * len(group.depths) * (len(self.spec.collections) or 1)
        return group.samples * (len(group.documents) + cells * len(_variants(group)))

    def _warn(self) -> None:
        spec, corpus = self.spec, self._corpus
        if corpus:
            longest = max((length for group in spec.groups for length in group.lengths), default=0)
            corpus.warn_if_short(longest + spec.other_tokens * (max(spec.collections or [1]) - 1))
        for group in (group for group in spec.groups if group.shape == "fact"):
            editions = (self._haystack(group).edition(spec.seed, n) for n in range(len(DOCUMENTS)))
            pages = corpus.pages if corpus else [page for each in editions for page in each]
            warn_of_giveaways(group.settings["needle"], pages, "corpus" if corpus else "haystack")


def _variants(group: Group) -> tuple[str, ...]:
    if "paraphrase" in group.settings.get("needle", ()):
        return "literal", "paraphrase"
    return shapes.shape(group.shape).variants


def _group_names(spec: Spec) -> Iterator[str]:
    """Names that seed the groups. They stay the same when other groups come or go."""
    seen: Counter[str] = Counter()
    for group in spec.groups:
        # Accepting another answer to a needle must not change its cases.
        planted = group.settings["needle"]["text"] if group.shape == "fact" else group.settings
        name = json.dumps([group.category, group.shape, group.haystack, planted], sort_keys=True)
        seen[name] += 1
        yield f"{spec.seed}/{name}/{seen[name]}"


def _case(case_id: str, labels: Labels, plot: Plot, planted: Planted) -> Case:
    expected = {"id": case_id, **labels, **plot.expected()}
    expected |= {"tokens": planted.tokens, "depth": planted.depths[0]}
    if labels.get("shape") == "multi_needle":
        expected["depths"] = dict(zip(plot.answers, planted.depths, strict=False))
    return Case(case_id, planted.text, plot.question, expected, pieces=planted.pieces)
