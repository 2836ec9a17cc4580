"""The `Spec` that the planner works from, and how a file's fields become one."""

import dataclasses
import itertools
import re
from collections.abc import Sequence
from functools import cache, cached_property, partial
from typing import Annotated, Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace
from pydantic import Field, PlainValidator, create_model

from builder import languages, shapes
from builder.draw import Draw
from builder.haystacks.built_in import HAYSTACKS
from builder.languages import ENGLISH, Wording
from builder.memory.stories import n_questions
from builder.plot import IN_ITS_OWN_WORDS, OwnNeedle, Plot, Shape
from builder.questions.rows import Row
from builder.spec import own_shapes, quantities
from builder.spec.file import (
    BUILT_IN,
    DEFAULT_HAYSTACK,
    DEFAULT_SHAPE,
    DEFAULT_SHAPE_OF_NEEDLES,
    DocumentEntry,
    GroupEntry,
    TaskFields,
    groups_of,
    read_spec,
    shape_of,
    without,
)
from builder.spec.own_shapes import Outline
from builder.support import tokens
from builder.support.errors import UserError
from builder.support.validation import Model, validate

_OF_A_CONVERSATION = {"conversation", "lengths", "samples"}
_LAYOUT = {"haystack", "lengths", "depths", "samples"}
_LONGEST_NAME = 60


class Group(Struct, frozen=True, dict=True):
    """Whole `documents`; a `conversation` of each length; or a shape at each length and depth."""

    category: str
    samples: int
    shape: Shape
    shape_name: str
    shape_hash: str = ""  # of its source, if the shape is the user's own
    settings: dict[str, int | str] = {}  # only those that were given
    needle: OwnNeedle | None = None
    documents: Sequence[DocumentEntry] = ()
    haystack: str = DEFAULT_HAYSTACK
    lengths: Sequence[int] = ()
    depths: Sequence[float | None] = (None,)  # None is a random depth
    conversation: str | None = None
    row: Row | None = None  # the user's question that the needle stands for

    @cached_property
    def variants(self) -> tuple[str, ...]:
        return tuple(self.needle.questions) if self.needle else self.shape.variants

    @cached_property
    def difficulty(self) -> str | None:
        return ", ".join(f"{name}={value}" for name, value in self.settings.items()) or None

    @property
    def instruction(self) -> str | None:
        """For a user's own question or needle. Those of `rag` are ours, and are asked bare."""
        is_own = self.row or (self.needle and self.needle.text not in _needles_of_rag())
        return IN_ITS_OWN_WORDS if is_own else None

    @property
    def needs_escaping(self) -> bool:
        escape = HAYSTACKS[self.haystack].escape
        if escape is None:
            return False
        if self.shape_hash or self.row:  # A user's shape or passage may hold anything.
            return True
        return self.needle is not None and escape(self.needle.text) != self.needle.text

    @property
    def plot_arguments(self) -> dict[str, object]:
        settings: dict[str, object] = {**self.shape.defaults, **self.settings}
        return settings | {"needle": self.needle} if self.needle else settings


@cache
def _needles_of_rag() -> set[str]:
    return {needle["text"] for needle in read_spec(BUILT_IN["rag"] / "task.yaml")["needles"]}


def _rows(stored: object) -> tuple[Row, ...]:
    return msgspec.convert(stored, tuple[Row, ...])


class Spec(TaskFields):
    """With its groups worked out, and what the builder adds so that a recipe needs no other file.

    Its `language` is that of the needles and questions, as a code. None is English.
    """

    name: str = ""  # A folder's name may have any character.
    groups: list[Group] = Field(default=[])
    shape_outlines: dict[str, Outline] = Field(default={})
    wording: Wording | None = None
    question_rows: Annotated[tuple[Row, ...], PlainValidator(_rows)] = ()
    row_problems: tuple[dict[str, Any], ...] = ()
    answers_unused: bool = False  # Only retrieval is scored, so a row needs no answer.
    in_a_service: bool = False  # The user's files are indexed there, and we do not have them.
    config: str | None = None  # the run's own, if it lies in the corpus
    tokenizer_hash: str | None = None
    corrections: tuple[str, ...] = ()  # the names of those that its cases have

    @cached_property
    def needs_escaping(self) -> bool:
        """Whether a needle may have a character that its haystack's format cannot hold."""
        return any(group.needs_escaping for group in self.groups)

    @property
    def corpus_is_the_collection(self) -> bool:
        """Then each question is asked once, of the user's files as they are."""
        return bool(self.questions and (self.corpus or self.in_a_service) and self.collections)

    def load_tokenizer(self) -> tokens.Tokenizer:
        if self.tokenizer is None:
            return tokens.O200K
        loaded = tokens.load(self.tokenizer)
        if self.tokenizer_hash not in (None, loaded.content_hash):
            raise UserError(
                f"The tokenizer {self.tokenizer} has changed since the cases of {self.name} were "
                "made. Restore it, or build the task again."
            )
        return loaded

    def is_cross_lingual(self, group: Group) -> bool:
        """Whether needles in another language stand in our English text."""
        has_our_text = not self.corpus or HAYSTACKS[group.haystack].with_corpus == "kept"
        is_english = self.language is None or self.language.partition("-")[0] == ENGLISH
        return has_our_text and not is_english

    def haystack_label(self, group: Group) -> str:
        if group.shape.write:
            return "no haystack"
        is_replaced = (self.corpus or self.in_a_service) and not HAYSTACKS[group.haystack].chat
        return "corpus" if is_replaced else group.haystack

    @property
    def n_cases(self) -> int:
        total = 0
        for group in self.groups:
            if group.conversation:
                asked = sum(n_questions(length, self.per_document) for length in group.lengths)
                total += group.samples * asked
                continue
            cells = len(group.lengths) * len(group.depths)
            cases_a_cell = len(group.variants) * (len(self.collections) or 1)
            total += group.samples * (len(group.documents) + cells * cases_a_cell)
        return total


def resolve(fields: dict[str, Any], source: str = "the flags", *, load_shapes: bool = True) -> Spec:
    """Without `load_shapes`, no shape's file is read: cases can be listed, but not built."""
    spec = validate(without(fields, ["groups", *GroupEntry.model_fields]), Spec, source)
    if max(spec.collections, default=0) * spec.other_tokens > 2 * quantities.MAX_TOKENS:
        raise UserError(f"{source}: the limit is 20 million tokens a collection. Ask for less.")
    groups = []
    for each in groups_of(fields):
        entry = validate(each, GroupEntry, source)
        if not (entry.lengths or entry.documents or spec.corpus_is_the_collection):
            raise UserError(
                f"{source}: lengths is missing. Add a line such as `lengths: [4k, 8k]`."
            )
        if spec.questions:
            groups += _question_groups(spec, entry, source)
        else:
            groups += _groups(entry, source, None if load_shapes else spec.shape_outlines)
    for group in groups:
        _refuse_filler(group, spec, source)
    by_skill = spec.decide_by_skill and not spec.questions  # A question is no skill.
    return _translated(spec.model_copy(update={"groups": groups, "decide_by_skill": by_skill}))


def _refuse_filler(group: Group, spec: Spec, source: str) -> None:
    has_filler = spec.corpus or spec.collections
    if has_filler and (group.documents or group.conversation):
        what = "`documents` are fixed" if group.documents else "a conversation has no filler"
        raise UserError(f"{source}: {what}, so take out corpus and collections.")
    if group.shape.write and (has_filler or group.haystack != DEFAULT_HAYSTACK):
        raise UserError(
            f"{source}: the shape {group.shape_name} writes its whole document, so it takes "
            "no haystack, corpus or collections. Use the task grid, without them."
        )


def _groups(given: GroupEntry, source: str, outlines: dict[str, Outline] | None) -> list[Group]:
    """One group, or one for each of its own needles."""
    name, others = shape_of(dict(given)), given.model_fields_set - _OF_A_CONVERSATION
    if given.conversation and others:
        raise UserError(f"{source}: {min(others)} does not go with a conversation. Take it out.")
    if given.documents:
        shape = shapes.shape(DEFAULT_SHAPE)
        whole = Group(given.category or name, given.samples, shape, DEFAULT_SHAPE)
        return [replace(whole, documents=given.documents)]
    if own_shapes.is_reference(name):
        shape, outline = _own_shape(name, source, outlines)
        name, shape_hash = own_shapes.label(name), outline.source_hash
    else:
        shape, shape_hash = shapes.shape(name), ""
    if shape.takes_own_needle != bool(given.needles):
        raise UserError(
            f"{source}: needles go with the shape {DEFAULT_SHAPE_OF_NEEDLES} alone. "
            "Give `needles`, no shape."
        )
    group = Group(
        category=given.category or name,
        samples=given.samples,
        shape=shape,
        shape_name=name,
        shape_hash=shape_hash,
        settings=_settings(given.settings, shape, f"{source}: settings of {name}"),
        haystack=given.haystack,
        lengths=given.lengths,
        depths=given.depths or (None,),
        conversation=given.conversation,
    )
    needles = [_tidied(needle, n, source) for n, needle in enumerate(given.needles, 1)]
    return [replace(group, category=needle.name, needle=needle) for needle in needles] or [group]


def _own_shape(
    name: str, source: str, outlines: dict[str, Outline] | None
) -> tuple[Shape, Outline]:
    if outlines is None:
        return own_shapes.load(name)
    if name not in outlines:
        raise UserError(f"{source} does not describe the shape {name}. Build the task again.")
    return outlines[name].as_shape(), outlines[name]


def _settings(given: dict[str, Any], shape: Shape, source: str) -> dict[str, int | str]:
    # By aliases, since a user's setting may have a name that pydantic reserves.
    declared: dict[str, Any] = {
        f"setting_{number}": (setting.kind, Field(setting.default, alias=name))
        for number, (name, setting) in enumerate(shape.settings.items())
    }
    model = create_model("Settings", __base__=Model, **declared)
    checked = validate(given, model, source).model_dump(by_alias=True) if given else {}
    return {name: checked[name] for name in given}


def _tidied(needle: OwnNeedle, number: int, source: str) -> OwnNeedle:
    for left, right in itertools.pairwise(needle.answers):
        looks_split = re.search(r"\b\d{1,3}$", left) and re.match(r"\d{3}\b", right)
        if looks_split and f"{left},{right}" in needle.text:
            raise UserError(
                f"{source}: a comma splits the answer {left},{right}. Put it in quotes."
            )
    texts = needle.model_dump(include={"name", "text", "question", "paraphrase"})
    lines = {field: " ".join(text.split()) for field, text in texts.items()}
    return needle.model_copy(update=lines | {"name": lines["name"] or f"needle_{number}"})


def _question_groups(spec: Spec, given: GroupEntry, source: str) -> list[Group]:
    """A group for each of a user's questions, laid out as `given` says."""
    if others := given.model_fields_set - _LAYOUT:
        raise UserError(f"{source}: {min(others)} does not go with questions. Take one out.")
    shape = DEFAULT_SHAPE_OF_NEEDLES
    layout = Group("", 1, shapes.shape(shape), shape, haystack=given.haystack)
    if not spec.corpus_is_the_collection:
        depths = given.depths or (None,)
        layout = replace(layout, samples=given.samples, lengths=given.lengths, depths=depths)
    groups = []
    first_lines: dict[str, int] = {}
    for row in spec.question_rows:
        # A row with no name goes by its question, and by its line too if that is not enough.
        name = row.question
        if len(name) > _LONGEST_NAME:
            name = name[: _LONGEST_NAME - 3].rstrip() + "..."
        if first_lines.setdefault(name, row.line) != row.line:
            name += f" (line {row.line})"
        name = row.name or name
        # With a corpus, the planner puts the passage in the place of the evidence. It
        # also names the rows at fault, all at once, so nothing is validated here.
        needle = OwnNeedle.model_construct(
            text=row.evidence, question=row.question, answers=row.answers or ("",), name=name
        )
        groups.append(replace(layout, category=name, needle=needle, row=row))
    return groups


def _translated(spec: Spec) -> Spec:
    """A user's own needles, questions and shapes keep their words. The judge is told the code."""
    if spec.language is None or spec.language == ENGLISH:
        return spec.model_copy(update={"language": None, "wording": None})
    wording = spec.wording or languages.wording_of(spec.language)
    code = wording.code if wording else spec.language
    groups = [
        replace(group, shape=_translated_shape(group, spec.name, code, wording))
        for group in spec.groups
    ]
    return spec.model_copy(update={"groups": groups, "language": code, "wording": wording})


def _translated_shape(group: Group, task: str, code: str, wording: Wording | None) -> Shape:
    shape = group.shape
    if group.documents or group.conversation:
        raise UserError(f"The task {task} is in English only. Use --language with the task grid.")
    if shape.takes_wording:
        if wording is None:
            raise UserError(f"There are no needles in the language {code}. {languages.advice()}")
        solve = partial(shape.solve, wording=wording) if shape.solve else None
        shape = dataclasses.replace(shape, plot=partial(shape.plot, wording=wording), solve=solve)
    elif not (shape.takes_own_needle or group.shape_hash):
        able = shapes.those_that(lambda each: each.takes_wording)
        raise UserError(
            f"The shape {group.shape_name} has no wording in {wording.name if wording else code}. "
            f"Use --shape {able}, or drop --language."
        )

    def plot(draw: Draw, **settings: Any) -> Plot:
        return dataclasses.replace(shape.plot(draw, **settings), language=code)

    return dataclasses.replace(shape, plot=plot)
