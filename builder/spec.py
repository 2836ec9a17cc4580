"""A `task.yaml`, checked and with every default filled in."""

import itertools
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from builder import quantities, schema, shapes
from builder.errors import UserError
from builder.grid import Grid
from builder.textfiles import home_expanded
from builder.yamlfiles import read_yaml
from judges.grading import PASS_RATE

_MAX_MB = 1
_FLAGS = "the flags"


@dataclass(frozen=True)
class Group:
    """Cases of one category: whole `documents`, or a shape at each length and depth."""

    category: str
    samples: int = 1
    documents: Sequence[dict[str, Any]] = ()
    shape: str = "lookup"
    settings: dict[str, Any] = field(default_factory=dict)
    haystack: str = "documents"
    lengths: Sequence[int] = ()
    depths: Sequence[float | None] = (None,)  # None is a random depth


@dataclass(frozen=True)
class Spec:
    name: str
    groups: list[Group]
    seed: int = 1
    pass_rate: float = PASS_RATE
    corpus: str | None = None
    collections: Sequence[int] = ()
    other_tokens: int = 200
    party: str | None = None


def read_spec(path: Path) -> dict[str, Any]:
    """The file's fields, validated, and no longer tied to its folder."""
    given = read_yaml(path, _MAX_MB)
    schema.validate(given, schema.SPEC, str(path))
    fields = {"version": schema.VERSION, "name": path.resolve().parent.name, **given}
    if "corpus" in fields:
        corpus = home_expanded(fields["corpus"].replace("\\", "/"))
        fields["corpus"] = str((path.parent / corpus).resolve())
    resolve(fields, str(path))
    return fields


def overridden(fields: Mapping[str, Any], grid: Grid) -> dict[str, Any]:
    """The fields of a spec that says what the flags say."""
    groups = _groups(fields)
    sweep = {"haystack": grid.haystack, "shape": grid.shape}
    sweep = {name: value.strip().lower() for name, value in sweep.items() if value is not None}
    flags = _given(lengths=grid.lengths, depths=grid.depths, samples=grid.samples, **sweep)
    whole = _given(seed=grid.seed, collections=grid.collections)
    if grid.corpus is not None:
        whole["corpus"] = str(home_expanded(grid.corpus).resolve())
    schema.validate(flags | whole, schema.SPEC, _FLAGS)
    fixed = {*flags, *whole, *(["setting"] if grid.settings else [])} - {"samples", "seed"}
    if fixed and any("documents" in group for group in groups):
        raise UserError(
            f"The documents of {fields['name']} are fixed, so --{min(fixed)} does not apply. "
            "Use the task grid."
        )
    if "shape" in flags:
        # A task that has the shape is narrowed to it; any other is given it.
        same = [group for group in groups if _shape_name(group) == flags["shape"]]
        tied = ("settings", "needles", "category")
        groups = same or _distinct([{k: g[k] for k in g if k not in tied} for g in groups])
    groups = [group | flags for group in groups]
    if grid.settings:
        groups = [g | {"settings": {**g.get("settings", {}), **grid.settings}} for g in groups]
    kept = {name: value for name, value in fields.items() if name not in schema.GROUP_FIELDS}
    return kept | whole | {"groups": groups}


def resolve(fields: Mapping[str, Any], source: str = _FLAGS) -> Spec:
    plain = ("name", "seed", "corpus", "other_tokens", "party")
    spec = Spec(
        groups=[each for group in _groups(fields) for each in _resolved(group, source)],
        pass_rate=quantities.pass_rate(
            fields.get("pass_rate", PASS_RATE), _place(source, "pass_rate")
        ),
        **{name: fields[name] for name in plain if name in fields},
    )
    if fields.keys() & {"corpus", "collections"} and any(g.documents for g in spec.groups):
        raise UserError(f"{source}: `documents` are fixed, so take out corpus and collections.")
    if "collections" not in fields:
        return spec
    sizes = quantities.collections(fields["collections"], _place(source, "collections"))
    if sizes[-1] * spec.other_tokens > 2 * quantities.MAX_TOKENS:
        raise UserError(f"{source}: the limit is 20 million tokens a collection. Ask for less.")
    return replace(spec, collections=sizes)


def _groups(fields: Mapping[str, Any]) -> list[dict[str, Any]]:
    shared = {name: fields[name] for name in schema.GROUP_FIELDS if name in fields}
    groups = [shared | group for group in fields.get("groups", [{}])]
    for group in groups:  # Shared settings reach the groups of their own shape.
        if "settings" in shared and _shape_name(group) == _shape_name(shared):
            group["settings"] = shared["settings"] | group["settings"]
    return groups


def _resolved(given: dict[str, Any], source: str) -> list[Group]:
    name = _shape_name(given)
    group = Group(given.get("category", name), given.get("samples", 1))
    if "documents" in given:
        return [replace(group, documents=given["documents"])]
    if "lengths" not in given:
        raise UserError(f"{source}: lengths is missing. Add a line such as `lengths: [4k, 32k]`.")
    settings = given.get("settings", {})
    known = shapes.shape(name).settings
    schema.validate(settings, schema.fields(**known), source, (f"settings of {name}",))
    group = replace(
        group,
        shape=name,
        settings=settings,
        haystack=given.get("haystack", group.haystack),
        lengths=quantities.lengths(given["lengths"], _place(source, "lengths")),
    )
    if "depths" in given:
        group = replace(group, depths=quantities.depths(given["depths"], _place(source, "depths")))
    if (name == "fact") != ("needles" in given):
        raise UserError(
            f"{source}: needles go with the shape fact alone. Give `needles`, no shape."
        )
    needles = [_needle(n, each, source) for n, each in enumerate(given.get("needles", ()), 1)]
    own = [replace(group, category=each["name"], settings={"needle": each}) for each in needles]
    return own or [group]


def _needle(number: int, given: dict[str, Any], source: str) -> dict[str, Any]:
    needle = {"name": f"needle_{number}", "near_misses": [], **given}
    for name, value in needle.items():
        if name in ("answers", "near_misses"):
            needle[name] = [str(each) for each in (value if isinstance(value, list) else [value])]
        else:
            needle[name] = " ".join(value.split())
    for left, right in itertools.pairwise(needle["answers"]):
        if (
            re.search(r"\b\d{1,3}$", left)
            and re.match(r"\d{3}\b", right)
            and f"{left},{right}" in needle["text"]
        ):
            raise UserError(
                f"{source}: a comma splits the answer {left},{right}. Put it in quotes."
            )
    return needle


def _place(source: str, name: str) -> str:
    return f"--{name}" if source == _FLAGS else f"{source}: {name}"


def _shape_name(group: Mapping[str, Any]) -> str:
    return str(group.get("shape", "fact" if "needles" in group else "lookup"))


def _given(**values: object) -> dict[str, Any]:
    return {
        name: list(value) if isinstance(value, tuple | range) else value
        for name, value in values.items()
        if value is not None
    }


def _distinct(groups: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return list({repr(group): group for group in groups}.values())
