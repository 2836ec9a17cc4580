"""Corrections of the builder that changed some tasks' cases.

Only the corrected cases can be made. A recipe names the corrections that its cases have, so that
cases from before one are never mixed with cases from after it. To correct cases, add an entry to
`CORRECTIONS`, and name the tasks that it affects in the changelog.
"""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from builder.haystacks.corpus_files import text_files
from builder.spec.file import groups_of, shape_of, without
from builder.spec.resolved import Group, Spec
from builder.support.errors import UserError, log

_CLOSED_SHAPES = ("count", "ordinal")  # They had the setting `shortcuts`.


class Correction(NamedTuple):
    subject: str  # It follows "Needlework corrected" in a message.
    affects: Callable[[Spec], bool]


def _has_a_pdf(spec: Spec) -> bool:
    corpus = Path(spec.corpus or "")
    if not spec.corpus or not corpus.is_dir():
        return corpus.suffix.lower() == ".pdf"
    # The first test is the quick one. The second leaves out a PDF that is never read.
    return any(corpus.rglob("*.[pP][dD][fF]")) and any(
        file.suffix.lower() == ".pdf" for file in text_files(corpus, ())[0]
    )


def is_closed(group: Group) -> bool:
    return group.shape_name in _CLOSED_SHAPES and not group.shape_hash


# Recipes store these names.
CORRECTIONS = {
    "corpus": Correction("how a corpus is read and cut", lambda spec: bool(spec.corpus)),
    "escaping": Correction("the escaping of needles in records", lambda spec: spec.needs_escaping),
    "sections": Correction(
        "how your own questions and needles are asked",
        lambda spec: any(group.instruction for group in spec.groups),
    ),
    "pdf": Correction("how a PDF is read", _has_a_pdf),
    "shortcuts": Correction(
        "the shortcuts in count and ordinal", lambda spec: any(map(is_closed, spec.groups))
    ),
    "long_rivals": Correction(
        "collections, which now always have long rivals",
        lambda spec: bool(spec.collections) and not spec.corpus_is_the_collection,
    ),
    "near_misses": Correction(
        "the near misses in conversations",
        lambda spec: any(group.conversation for group in spec.groups),
    ),
}


def migrated(stored: Mapping[str, Any]) -> dict[str, Any]:
    """A stored spec in today's fields. Before `corrections`, each had a field of its own."""
    fields = without(stored, ["questions_version"])
    groups = groups_of(fields)
    closable = [group for group in groups if shape_of(group) in _CLOSED_SHAPES]
    shortcuts = [group.get("settings", {}).get("shortcuts") for group in closable]
    has = {
        "corpus": fields.pop("corpus_version", None) == 2,
        "escaping": fields.pop("escape_needles", False),
        "shortcuts": bool(shortcuts) and all(each == "closed" for each in shortcuts),
        "long_rivals": fields.pop("long_rivals", None) == 9 and "collections" in fields,
    }
    if any(map(_names_shortcuts, groups)):
        for group in filter(_names_shortcuts, groups):
            group["settings"] = without(group["settings"], ["shortcuts"])
        fields = without(fields, ["settings"]) | {"groups": groups}
    names = [*fields.get("corrections", ()), *(name for name in has if has[name])]
    return fields | {"corrections": names} if names else fields


def _names_shortcuts(group: Mapping[str, Any]) -> bool:
    return shape_of(group) in _CLOSED_SHAPES and "shortcuts" in group.get("settings", {})


def warn_of_retired(fields: Mapping[str, Any]) -> None:
    if any(map(_names_shortcuts, groups_of(fields))):
        log.warning("The setting shortcuts is ignored: new cases have them closed. Take it out.")
    if "long_rivals" in fields:
        log.warning("The field long_rivals is ignored: new collections have nine. Take it out.")


def _lacking(spec: Spec) -> list[str]:
    """The names of the corrections that a stored spec's cases were made without."""
    return [
        name
        for name, correction in CORRECTIONS.items()
        if name not in spec.corrections and correction.affects(spec)
    ]


def refuse_if_not_current(spec: Spec) -> None:
    """Today's cases must not pass for those of a recipe that had other corrections."""
    if set(spec.corrections) - CORRECTIONS.keys():
        raise UserError(f"The cases of {spec.name} are from a later Needlework. Upgrade to go on.")
    if names := _lacking(spec):
        raise UserError(
            f"The cases of {spec.name} were made before Needlework corrected "
            f"{CORRECTIONS[names[0]].subject}, so no more of them can be made. Build the task "
            "again, and run it with a new --out."
        )


def warn_if_not_current(spec: Spec) -> None:
    """Of a built task, whose cases are asked as they stand."""
    for name in _lacking(spec):
        log.warning(
            f"The cases of {spec.name} were built before Needlework corrected "
            f"{CORRECTIONS[name].subject}. Build the task again with `python -m builder`."
        )


def corrected_between(older: Spec, newer: Spec) -> str | None:
    """The subject of a correction that the newer's cases have and the older's lack."""
    subjects = (CORRECTIONS[name].subject for name in _lacking(older) if name in newer.corrections)
    return next(subjects, None)
