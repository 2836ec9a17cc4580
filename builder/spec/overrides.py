"""What a user may change in a task without editing its spec."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, TypeAlias

from pydantic import BeforeValidator

from builder.questions.rows import IN_MEMORY
from builder.spec.file import GroupEntry, SpecFile, anchored, groups_of, shape_of, without
from builder.support.errors import UserError, log
from builder.support.flags import Group, flags_of, validated
from builder.support.tables import records
from builder.support.validation import Model

# Whole numbers stay whole, since a spec is stored as it was typed.
Numbers: TypeAlias = str | int | float | list[str | int | float]
_Table: TypeAlias = Annotated[str | Path | list[Any] | dict[str, Any], BeforeValidator(records)]
# The commands of `needlework` that take a task. `python -m builder` takes every flag here.
WITH_A_TASK = frozenset({"run", "choose", "limit", "estimate", "export", "cases", "score"})

_TIED_TO_A_SHAPE = ("settings", "needles", "category")
# The last two may have their defaults, and are refused where their values are known.
_OF_DOCUMENTS = ("samples", "seed", "tokenizer", "language", "per_document")
_OF_A_CONVERSATION = ("lengths", "samples", "seed", "per_document", "tokenizer")


class Overrides(Model):
    """None leaves the spec's value."""

    lengths: Numbers | None = Group.CASES.option(
        "--lengths 4k,32k,1m", "Document lengths, in tokens.", WITH_A_TASK - {"limit"}
    )
    depths: Numbers | None = Group.CASES.option(
        "--depths 0,50,100", "Where the fact stands: 0 is the start.", WITH_A_TASK
    )
    samples: int | None = Group.CASES.option(
        "--samples N", "Cases at each length and depth.", WITH_A_TASK - {"limit", "choose"}
    )
    seed: int | None = Group.CASES.option(
        "--seed N", "Another edition: new codewords, prose and positions.", WITH_A_TASK
    )
    shape: str | Path | None = Group.CASES.option(
        "--shape NAME", "What is planted and asked: chain, or FILE.py.", WITH_A_TASK
    )
    settings: dict[str, Any] | None = Group.CASES.option(
        "--setting KEY=VALUE", "A shape's setting: decoys=4.", WITH_A_TASK
    )
    haystack: str | None = Group.CASES.option(
        "--haystack NAME", "Filler: documents, chunks, records or logs.", WITH_A_TASK
    )
    language: str | Path | None = Group.CASES.option(
        "--language CODE", "de, es, fr, ja, ru, zh or FILE.yaml.", WITH_A_TASK
    )
    tokenizer: str | Path | None = Group.CASES.option(
        "--tokenizer NAME_OR_FILE",
        "Count in it: a Hugging Face name or a tokenizer.json.",
        WITH_A_TASK,
    )
    per_document: int | None = Group.CASES.option(
        "--per-document N", "Questions that share a document.", WITH_A_TASK
    )
    collections: Numbers | None = Group.CASES.option(
        "--collections 10,100", "Collection sizes, in documents.", WITH_A_TASK
    )
    corpus: str | Path | None = Group.OWN_TEXT.option(
        "--corpus PATH", "A file or folder to use as the text.", WITH_A_TASK | {"draft"}
    )
    questions: _Table | None = Group.OWN_TEXT.option(
        "--questions FILE", "With answers, as CSV, JSON or .xlsx.", WITH_A_TASK
    )

    def given(self) -> list[str]:
        """The names of those that change the task."""
        return [name for name in Overrides.model_fields if getattr(self, name) not in (None, {})]


FLAGS = flags_of(Overrides)


def overridden(fields: dict[str, Any], overrides: Overrides) -> dict[str, Any]:
    """The spec that says what the flags say, with each group written out in full."""
    given = anchored({name: getattr(overrides, name) for name in overrides.given()}, Path.cwd())
    if not isinstance(given.get("questions", ""), str):
        given["questions"] = IN_MEMORY
    checked = validated({"per_document": fields.get("per_document")} | given, SpecFile, FLAGS)

    groups = groups_of(fields)
    _refuse_what_does_not_apply(fields["name"], groups, overrides)
    if "questions" in given and "questions" not in fields:
        # They keep their layout. More samples would not add questions, so one is the default.
        groups = _cleared(groups, (*_TIED_TO_A_SHAPE, "shape", "samples"))
    if "shape" in given:
        groups = _for_the_shape(groups, given["shape"])
    if "language" in given:
        groups = _for_the_language(groups, fields.get("language"), given["language"])
    for group in groups:
        settings = group.get("settings", {}) | given.get("settings", {})
        group |= {name: given[name] for name in given if name in GroupEntry.model_fields}
        if settings:
            group["settings"] = settings
    spec = without(fields | given, [*GroupEntry.model_fields, "per_document"]) | {"groups": groups}
    if checked.get("per_document", 1) > 1:  # Left out, the default changes no stored byte.
        spec["per_document"] = checked["per_document"]
    return spec


def _refuse_what_does_not_apply(task: str, groups: list[dict[str, Any]], flags: Overrides) -> None:
    for name in flags.given():
        flag = FLAGS[name].name
        if name not in _OF_DOCUMENTS and any("documents" in group for group in groups):
            raise UserError(
                f"The documents of {task} are fixed, so {flag} does not apply. Use the task grid."
            )
        if name not in _OF_A_CONVERSATION and any("conversation" in group for group in groups):
            raise UserError(
                f"{flag} does not apply to the conversations of {task}. Drop it: they take "
                "--lengths, --samples, --seed, --per-document and --tokenizer."
            )


def _for_the_shape(groups: list[dict[str, Any]], shape: str) -> list[dict[str, Any]]:
    """A task that has the shape is narrowed to it. Any other is cleared to take it."""
    if same := [group for group in groups if shape_of(group) == shape]:
        return same
    return _cleared(groups, _TIED_TO_A_SHAPE)


def _for_the_language(
    groups: list[dict[str, Any]], stated: str | None, language: str
) -> list[dict[str, Any]]:
    """Needles that a spec says are in another language give way to codewords."""
    if stated in (None, language) or not any("needles" in group for group in groups):
        return groups
    log.info(f"The task's own needles are in {stated}, so codewords take their place.")
    return _cleared(groups, (*_TIED_TO_A_SHAPE, "shape"))


def _cleared(groups: list[dict[str, Any]], names: Sequence[str]) -> list[dict[str, Any]]:
    cleared = [without(group, names) for group in groups]
    distinct = {repr(group): group for group in cleared}
    return list(distinct.values())
