"""What a spec may hold, and one clear line when it holds something else."""

from typing import Any

import jsonschema

from builder import prose, shapes
from builder.errors import UserError, nearest
from builder.haystacks import HAYSTACKS

VERSION = 1
_TYPES = {
    "array": "a list",
    "boolean": "true or false",
    "integer": "a whole number",
    "number": "a number",
    "object": "a set of `name: value` lines",
    "string": "text",
}


# Draft 4, since later ones take 4.0 for an integer.
_Validator = jsonschema.Draft4Validator


def fields(required: tuple[str, ...] = (), /, **properties: Any) -> dict[str, Any]:
    # Rules are checked in this order, so a mistyped name is reported before the one it lacks.
    return {
        "type": "object",
        "additionalProperties": False,
        **({"required": list(required)} if required else {}),
        "properties": properties,
    }


def _list_of(item: dict[str, Any]) -> dict[str, Any]:
    return {"type": "array", "minItems": 1, "maxItems": 1_000, "items": item}


_TEXT = {"type": "string", "pattern": r"\S"}
_COUNT = {"type": "integer", "minimum": 1}
_NUMBERS = {"type": ["array", "string", "number"], "maxItems": 1_000}
_WORDS = {"type": ["string", "integer"], "pattern": r"\w"}
_PHRASES = {**_list_of(_WORDS), "type": ["array", "string", "integer"], "pattern": r"\w"}
_NEEDLE = fields(
    ("text", "question", "answers"),
    name=_TEXT,
    text=_TEXT,
    question=_TEXT,
    paraphrase=_TEXT,
    answers=_PHRASES,
    near_misses=_PHRASES,
)
_DOCUMENT = fields(
    ("name", "template", "about"),
    name={"type": "string", "pattern": r"^[a-z_]+$"},
    template={
        "enum": [
            name[:-3] for name in (*prose.templates("documents"), *prose.templates("subjects"))
        ]
    },
    about=_TEXT,
    asked=_TEXT,
    chunks=_COUNT,
    keys={"enum": [1, 5]},
)
_GROUP = {
    "category": _TEXT,
    "shape": {"enum": shapes.NAMES},
    "settings": {"type": "object"},
    "haystack": {"enum": list(HAYSTACKS)},
    "lengths": _NUMBERS,
    "depths": _NUMBERS,
    "samples": _COUNT,
    "needles": _list_of(_NEEDLE),
    "documents": _list_of(_DOCUMENT),
}
SPEC = fields(
    version={"type": "integer", "minimum": 1, "maximum": VERSION},
    name={"type": "string", "pattern": r"^\w[\w .-]{0,79}$"},
    description={"type": "string"},
    seed={"type": "integer"},
    pass_rate={"type": ["string", "number"]},
    published={"type": "boolean"},
    corpus=_TEXT,
    collections=_NUMBERS,
    other_tokens={"type": "integer", "minimum": 50, "maximum": 100_000},
    party=_TEXT,
    groups=_list_of(fields(**_GROUP)),
    **_GROUP,
)
GROUP_FIELDS = tuple(_GROUP)


def validate(
    value: object, schema: dict[str, Any], source: str, path: tuple[str, ...] = ()
) -> None:
    if error := next(_Validator(schema).iter_errors(value), None):
        steps = [*path, *error.absolute_path]
        field = "".join(f"[{s}]" if isinstance(s, int) else f".{s}" for s in steps).lstrip(".")
        raise UserError(f"{source}: {field + ': ' if field else ''}{_explained(error)}")


def _explained(error: Any) -> str:
    rule, given = error.validator_value, repr(error.instance)[:60]
    match error.validator:
        case "additionalProperties":
            known = error.schema["properties"]
            unknown = next(name for name in error.instance if name not in known)
            advice = nearest(unknown, known) if known else "Remove it."
            return f"unknown field {str(unknown)[:60]}. {advice}"
        case "enum":
            return f"{given} is not known. {nearest(error.instance, map(str, rule))}"
        case "maximum" if list(error.path) == ["version"]:
            return f"this Needlework reads version {rule}, not {given}. Upgrade Needlework."
        case "required":
            return (
                f"{next(name for name in rule if name not in error.instance)} is missing. Add it."
            )
        case "maxItems":
            return f"the limit is {rule:,} items. Give fewer."
        case "type":
            wanted = _TYPES[rule if isinstance(rule, str) else rule[0]]
            return f"give {wanted}" + (", not " + given if error.instance is not None else "") + "."
        case "pattern":
            return f"{given} is empty or has characters that cannot be used here. Change it."
        case _:
            return f"{error.message[:120]}. Change it."
