"""What a run or a built task stores of its task, from which the same cases come again."""

from itertools import product
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct
from pydantic_core import to_jsonable_python

from builder import languages
from builder.haystacks.built_in import HAYSTACKS
from builder.planting import ids
from builder.planting.collection import N_RIVALS
from builder.planting.group_sets import group_sets
from builder.questions.rows import IN_MEMORY, Row, RowProblem, given_rows, read_rows
from builder.spec import own_shapes
from builder.spec.corrections import CORRECTIONS, is_closed, migrated, warn_of_retired
from builder.spec.file import DEFAULT_HAYSTACK, SpecFile, groups_of, shape_of, without
from builder.spec.overrides import Overrides, overridden
from builder.spec.resolved import Group, Spec, resolve
from builder.support.errors import UserError, log
from builder.support.hashes import file_digest

_ADDED = Spec.model_fields.keys() - SpecFile.model_fields.keys()


class Recipe(Struct, frozen=True, omit_defaults=True):
    """A `spec`; or a `folder` of cases, with the spec that it was `built_from` if we built it."""

    spec: dict[str, Any] | None = None
    folder: str | None = None
    built_from: dict[str, Any] | None = None

    @property
    def fields(self) -> dict[str, Any]:
        """Of its spec. Another author's task has none."""
        return self.spec or self.built_from or {}

    def rebuildable(self) -> "Recipe":
        """The spec makes the same cases wherever the folder has gone."""
        return Recipe(spec=self.built_from) if self.built_from else self

    def with_problems(self, problems: list[RowProblem]) -> "Recipe":
        spec = without(self.fields, ["row_problems"])
        return Recipe(spec | ({"row_problems": _as_stored(problems)} if problems else {}))

    @property
    def row_problems(self) -> list[RowProblem]:
        return msgspec.convert(self.fields.get("row_problems", []), list[RowProblem])

    @property
    def question_rows(self) -> list[Row]:
        return msgspec.convert(self.fields.get("question_rows", []), list[Row])

    @property
    def has_own_tokenizer(self) -> bool:
        return "tokenizer" in self.fields

    def outline(self) -> Spec | None:
        """Its spec, for listing cases and not for building them. None for another author's task."""
        if not self.fields:
            return None
        return resolve(migrated(self.fields), self.folder or "the stored spec", load_shapes=False)


def subjects(recipe: Recipe) -> frozenset[str]:
    """A line for each group on what it tests, whatever the seed, sizes, depths and samples."""
    spec = recipe.outline()
    if spec is None:
        return frozenset()
    lines = set()
    for group_set in group_sets(spec):
        n_sharing = group_set.per_document
        sharing = f", {n_sharing} questions a document" if n_sharing > 1 else ""
        counted = f", counted by the tokenizer {spec.tokenizer_hash}" if spec.tokenizer else ""
        lines |= {_subject(group, spec) + sharing + counted for group in group_set.groups}
    return frozenset(lines)


def clusters(recipe: Recipe) -> dict[str, str]:
    """The cluster of each case in which it is not the `draw` label, by the case's id."""
    spec = recipe.outline()
    if spec is None:
        return {}
    found = {}
    names = list(ids.group_names(spec))
    for group_set in group_sets(spec):
        group, name = group_set.lead, names[group_set.numbers[0]]
        if group_set.per_document > 1 or len(group.variants) == 1:
            continue
        cells = (ids.cell_name(name, n, depth) for n, depth in product(group.lengths, group.depths))
        for cell, sample, size in product(cells, range(group.samples), spec.collections or [0]):
            draws = ids.draws(group, cell, sample)
            for variant, draw in draws.items():
                if (cluster := ids.cluster(group, draws, variant)) != draw:
                    found[ids.case_id(cell, sample, size, variant)] = cluster
    return found


def _subject(group: Group, spec: Spec) -> str:
    if group.conversation:
        edition = ", with near misses for all" if "near_misses" in spec.corrections else ""
        return f"memory: the conversation {group.conversation}{edition}"
    if group.documents:
        return f"{group.category}: {', '.join(sorted(entry.name for entry in group.documents))}"
    settings = group.shape.defaults | group.settings
    details = [f"{name}={value}" for name, value in settings.items()]
    if is_closed(group) and "shortcuts" in spec.corrections:
        details.append("shortcuts=closed")
    if group.needle:
        details.append(f'"{group.needle.text}"')
    if group.shape_hash:
        details.append(f"source {group.shape_hash[:8]}")
    planted = f"{group.shape_name} ({', '.join(details)})" if details else group.shape_name
    if group.row:
        planted = "a question" + (" on the files" if spec.corpus_is_the_collection else "")
    filler = spec.haystack_label(group)
    if spec.corpus:
        corpus = PureWindowsPath(spec.corpus).name  # This kind of path takes either slash.
        filler += f" {corpus}" if filler == "corpus" else f" with the corpus {corpus}"
    if spec.language:
        planted += f" in the language {spec.language},"
    if "long_rivals" in spec.corrections:
        filler += f", among {N_RIVALS} long rivals"
    return f"{group.row.question if group.row else group.category}: {planted} in {filler}"


class Searchers(NamedTuple):
    """What is true of all of a command's solvers, and changes what its questions need."""

    only_retrieve: bool = False
    are_services: bool = False


def to_store(
    fields: dict[str, Any],
    overrides: Overrides,
    config: Path | None = None,
    searchers: Searchers | None = None,
) -> dict[str, Any]:
    """For a new task only: a spec that is stored already is neither refused nor added to."""
    flagged = overridden(fields, overrides)
    warn_of_retired(flagged)
    stored = without(migrated(flagged), _ADDED)
    if stored.get("questions") == IN_MEMORY:
        stored["question_rows"] = _as_stored(given_rows(overrides.questions))
    elif "questions" in stored:
        stored["question_rows"] = _as_stored(read_rows(Path(stored["questions"])))
    if searchers and "questions" in stored and stored.get("collections") is not None:
        if searchers.only_retrieve:
            stored["answers_unused"] = True
        if searchers.are_services and not stored.get("corpus"):
            stored["in_a_service"] = True
    spec = resolve(stored)
    if spec.corpus_is_the_collection:
        _warn_of_unused_flags(overrides)
    if spec.corpus:
        _refuse_what_the_corpus_would_ignore(spec, haystack_is_a_flag=bool(overrides.haystack))
        if config and config.is_file() and config.resolve().is_relative_to(spec.corpus):
            stored["config"] = str(config.resolve())
    if spec.tokenizer:
        stored["tokenizer_hash"] = spec.load_tokenizer().content_hash
    if spec.wording:  # So its cases stay, though the language's file is reworded or lost.
        stored["wording"] = spec.wording.model_dump()
    if outlines := {each: own_shapes.load(each)[1] for each in _own_shapes(stored)}:
        stored["shape_outlines"] = to_jsonable_python(outlines)
    if corrections := [name for name, each in CORRECTIONS.items() if each.affects(spec)]:
        stored["corrections"] = corrections
    return stored


def has_changed(fields: dict[str, Any], stored: dict[str, Any]) -> bool:
    """Whether a spec, its questions or its own shape's file was edited after it was stored."""
    questions, language = Path(fields.get("questions", "")), fields.get("language", "")
    if questions.is_file() and _as_stored(read_rows(questions)) != stored.get("question_rows"):
        return True
    has_a_file = languages.is_a_file(language) and Path(language).is_file()
    if has_a_file and to_jsonable_python(languages.wording_of(language)) != stored.get("wording"):
        return True
    files = [file for file, _ in map(own_shapes.parts, _own_shapes(fields))]
    at_hand = [file for file in files if file.is_file()]
    if at_hand != files:
        # It cannot be built again here, so a folder with a new name keeps its cases.
        fields = fields | {"name": stored.get("name")}
    if _comparable(overridden(fields, Overrides())) != _comparable(stored):
        return True
    hashes = {outline["source_hash"] for outline in stored.get("shape_outlines", {}).values()}
    return any(file_digest(file) not in hashes for file in at_hand)


def _as_stored(records: object) -> Any:
    """As they come back from a stored file."""
    return msgspec.json.decode(msgspec.json.encode(records))


def _warn_of_unused_flags(overrides: Overrides) -> None:
    names = ("lengths", "depths", "samples", "collections")
    if unused := [f"--{name}" for name in overrides.given() if name in names]:
        log.warning(
            "Your files are the collection as they are, and each question is asked once. So this "
            f"is not used: {', '.join(unused)}. The task grid moves a passage by length and depth."
        )


def _comparable(stored: dict[str, Any]) -> dict[str, Any]:
    """The same wherever the files of its shapes lie."""
    fields = without(migrated(stored), _ADDED)
    groups = [group | {"shape": Path(shape_of(group)).name} for group in groups_of(fields)]
    return fields | {"groups": groups}


def _own_shapes(fields: dict[str, Any]) -> list[str]:
    names = {shape_of(group) for group in groups_of(fields)}
    return sorted(filter(own_shapes.is_reference, names))


def _refuse_what_the_corpus_would_ignore(spec: Spec, *, haystack_is_a_flag: bool) -> None:
    advice = f"Drop the corpus, or use the haystack {DEFAULT_HAYSTACK}."
    for name in sorted({group.haystack for group in spec.groups} - {DEFAULT_HAYSTACK}):
        haystack = HAYSTACKS[name]
        # A corpus may stand in for a task's own prose, but not for prose that a flag asks for.
        is_lost = haystack_is_a_flag and haystack.with_corpus == "replaced" and not haystack.chat
        if is_lost or haystack.with_corpus == "refused":
            raise UserError(
                f"A corpus replaces the haystack {name}, so they cannot both hold. {advice}"
            )
    unused = all(HAYSTACKS[group.haystack].with_corpus == "kept" for group in spec.groups)
    if unused and not spec.collections:
        raise UserError(
            f"The haystack {spec.groups[0].haystack} has no place for a corpus. {advice}"
        )
