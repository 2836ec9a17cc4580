"""`task.yaml`: its fields, how it is read, and where the built-in ones lie."""

from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, TypeAlias

from pydantic import AfterValidator, Field

from builder import languages, shapes
from builder.haystacks import prose
from builder.haystacks.built_in import HAYSTACKS
from builder.plot import OwnNeedle
from builder.spec import own_shapes
from builder.spec.quantities import Collections, Depths, Lengths, PassRate
from builder.support import tokens
from builder.support.textfiles import whole_path
from builder.support.validation import VERSION, Model, Text, Versioned, not_known, validate
from builder.support.yamlfiles import read_yaml
from judges.grading import PASS_RATE

TASKS = Path(__file__).resolve().parents[2] / "tasks"
BUILT_IN = {
    "core": TASKS / "core_needle_in_haystack",
    **{name: TASKS / name for name in ("skills", "grid", "hard", "rules", "rag", "memory")},
}
DEFAULT_SHAPE = "lookup"
DEFAULT_SHAPE_OF_NEEDLES = "fact"
DEFAULT_HAYSTACK = "documents"
_TEMPLATES = [
    name.removesuffix(".md") for name in prose.templates("documents") + prose.templates("subjects")
]
# The fields that may name a file. Each function takes a value and the folder that it starts from.
_LOCATORS: dict[str, Callable[[str, Path], object]] = {
    "corpus": whole_path,
    "questions": whole_path,
    "tokenizer": tokens.located,
    "language": languages.normalised,
    "shape": own_shapes.normalised,
}


def _a_shape(name: str) -> str:
    if name not in shapes.NAMES and not own_shapes.is_reference(name):
        raise ValueError(not_known(name, shapes.NAMES))
    return name


_SOME = Field(min_length=1, max_length=1_000)
_Count: TypeAlias = Annotated[int, Field(ge=1)]


class DocumentEntry(Model):
    """A whole built-in document."""

    name: Annotated[str, Field(pattern=r"^[a-z_]+$")]
    template: Literal[*_TEMPLATES]  # type: ignore[valid-type]
    about: Text
    asked: Text | None = None
    chunks: _Count | None = None
    keys: Literal[1, 5] = 5


class GroupEntry(Model):
    """A group of cases."""

    category: Text | None = Field(
        default=None, description="The cases' tag and row. By default, the shape."
    )
    shape: Annotated[str, AfterValidator(_a_shape)] | None = Field(
        default=None, description="A built-in shape (lookup), or FILE.py."
    )
    settings: dict[str, Any] = Field(default_factory=dict, description="The shape's settings.")
    haystack: Literal[*HAYSTACKS] = Field(  # type: ignore[valid-type]
        default=DEFAULT_HAYSTACK, description=f"The filler: {', '.join(HAYSTACKS)}."
    )
    lengths: Lengths = Field(default=[], description="Document lengths, in tokens.")
    depths: Depths = Field(
        default=[], description="Needle positions, in percent. By default, random."
    )
    samples: _Count = Field(default=1, description="Cases at each length and depth.")
    needles: Annotated[tuple[OwnNeedle, ...], _SOME] = Field(
        default=(), description="Your own needles, in place of a shape."
    )
    documents: Annotated[tuple[DocumentEntry, ...], _SOME] = Field(
        default=(), description="Whole built-in documents, as in the task core."
    )
    conversation: Literal["agency"] | None = Field(
        default=None, description="agency, for the conversations of the task memory."
    )


class TaskFields(Versioned):
    """Those of a spec that hold for all of its groups."""

    name: Annotated[str, Field(pattern=r"^\w[\w .-]{0,79}$")] = Field(
        default="", description="The name in reports. By default, the folder's."
    )
    description: str = Field(default="", description="A sentence about the task.")
    seed: int = Field(default=1, description="Decides every random choice.")
    pass_rate: PassRate = Field(default=PASS_RATE, description="The threshold, as 0.9 or 90%.")
    decide_by_skill: bool = Field(default=False, description="Decide each category separately.")
    published: bool = Field(default=False, description="Rebuild it in place. For built-in tasks.")
    corpus: Text | None = Field(default=None, description="A file or folder to use as the text.")
    questions: Text | None = Field(default=None, description="A file of your own questions.")
    language: Text | None = Field(default=None, description="A language's code or file.")
    tokenizer: Text | None = Field(
        default=None, description="A Hugging Face name or a tokenizer.json."
    )
    collections: Collections = Field(default=[], description="Collection sizes, for retrieval.")
    other_tokens: Annotated[int, Field(ge=50, le=100_000)] = Field(
        default=200, description="The length of a collection's short documents."
    )
    party: Text | None = Field(
        default=None, description="The name in your needles that near misses replace."
    )
    per_document: Annotated[int, Field(ge=1, le=200)] = Field(
        default=1, description="Questions that share a document."
    )


class SpecFile(TaskFields, GroupEntry, title="Needlework task"):
    """A `task.yaml`. A group's field at its top level is every group's default."""

    groups: Annotated[tuple[GroupEntry, ...], _SOME] = Field(
        default=(), description="Groups of cases."
    )


def read_spec(path: Path) -> dict[str, Any]:
    """The file's fields in its author's order and spelling, no longer tied to its folder."""
    given = read_yaml(path, max_mb=1)
    # `migrated` takes the retired field out, once the user has been told.
    current = without(given, ["long_rivals"]) if isinstance(given, dict) else given
    validate(current, SpecFile, str(path))
    fields = {"version": VERSION, "name": path.resolve().parent.name, **_filled_in(given)}
    if "groups" in fields:
        fields["groups"] = [anchored(group, path.parent) for group in fields["groups"]]
    return anchored(fields, path.parent)


def anchored(fields: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """Of a spec, a config or flags, with the whole path of each file that they name."""
    named = [name for name in _LOCATORS if isinstance(fields.get(name), str | int | Path)]
    named = [name for name in named if fields[name] != ""]  # It would mean the whole folder.
    return {**fields, **{name: str(_LOCATORS[name](str(fields[name]), folder)) for name in named}}


def groups_of(fields: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Each group, with the fields that it takes from the top level."""
    shared = {name: fields[name] for name in GroupEntry.model_fields if name in fields}
    groups = [shared | group for group in fields.get("groups", [{}])]
    for group in groups:  # Shared settings reach the groups of their own shape.
        if "settings" in shared and shape_of(group) == shape_of(shared):
            group["settings"] = shared["settings"] | group["settings"]
    return groups


def shape_of(group: Mapping[str, Any]) -> str:
    return str(
        group.get("shape") or (DEFAULT_SHAPE_OF_NEEDLES if group.get("needles") else DEFAULT_SHAPE)
    )


def without(fields: Mapping[str, Any], names: Collection[str]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if name not in names}


def _filled_in(value: Any) -> Any:
    """Without the fields that were left empty, which mean their defaults."""
    if isinstance(value, dict):
        return {name: _filled_in(each) for name, each in value.items() if each is not None}
    if isinstance(value, list):
        return [_filled_in(each) for each in value]
    return value
