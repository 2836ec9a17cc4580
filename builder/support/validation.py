"""Validates what users write with pydantic, and says in one line what is wrong."""

import re
from collections.abc import Collection, Mapping, Sequence
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeAlias, TypeVar, Union, get_args, get_origin

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)
from pydantic_core import ErrorDetails, PydanticKnownError

from builder.support.errors import UserError, nearest

VERSION = 1  # of the formats of specs, configs and languages
_Model = TypeVar("_Model", bound=BaseModel)
Text: TypeAlias = Annotated[str, Field(pattern=r"\S")]

_SECRET = re.compile("key|token|secret|headers|password|authorization", re.I)
_LISTS = {list, tuple, Sequence}
_MAPPING = "a set of `name: value` lines"
# By the first word of pydantic's type of error, as in `int_parsing` and `int_type`.
_WANTED = {
    "bool": "true or false",
    "int": "a whole number",
    "float": "a number",
    "finite": "a number",
    "string": "text",
    "path": "a path",
    "callable": "a function",
    **dict.fromkeys(("list", "tuple"), "a list"),
    **dict.fromkeys(("dict", "model"), _MAPPING),
}
_PROBLEMS = {
    "value_error": "{error}",
    "greater_than_equal": "{value} is less than {ge:,}. Give {ge:,} or more.",
    "greater_than": "{value} is too small. Give more than {gt:,}.",
    "less_than_equal": "{value} is more than {le:,}. Give {le:,} or less.",
    "too_short": "there are too few items. Give at least {min_length:,}.",
    "too_long": "the limit is {max_length:,} items. Give fewer.",
    "string_pattern_mismatch": (
        "{value} is empty or has characters that cannot be used here. Change it."
    ),
}


class Model(BaseModel):
    """A record that users write.

    It is lenient where the meaning is plain: "8" for 8, one item for a list, a choice in any
    letter case, and an empty field for its default. A validator of its own raises `ValueError`
    with the cause and the fix.
    """

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        coerce_numbers_to_str=True,
        allow_inf_nan=False,
        arbitrary_types_allowed=True,
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _known_fields(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return given
        fields = {field.alias or name: field for name, field in cls.model_fields.items()}
        for name in given:  # A mistyped name is reported before the field that it leaves missing.
            if name not in fields and cls.model_config["extra"] == "forbid":
                advice = nearest(name, fields) if fields else "Remove it."
                raise ValueError(f"unknown field {str(name)[:60]}. {advice}")
        return {
            name: value
            for name, value in given.items()
            if value is not None
            or (name in fields and NoneType in _members(fields[name].annotation))
        }

    @field_validator("*", mode="before")
    @classmethod
    def _as_meant(cls, value: Any, info: ValidationInfo) -> Any:
        members = _members(cls.model_fields[str(info.field_name)].annotation)
        kinds = {get_origin(member) or member for member in members} - {NoneType}
        if value is None:
            return None
        if isinstance(value, bool | float) and kinds == {int}:
            raise PydanticKnownError("int_type")
        if isinstance(value, bool) and kinds <= {int, float, str, list}:
            raise PydanticKnownError("float_type" if float in kinds else "string_type")
        if isinstance(value, float) and kinds == {str}:  # 1.10 would become 1.1.
            raise PydanticKnownError("string_type")
        if kinds <= _LISTS and (isinstance(value, str) or not isinstance(value, Collection)):
            return [value]
        if kinds != {Literal}:
            return value
        choices = {str(choice).lower(): choice for each in members for choice in get_args(each)}
        if (name := str(value).strip().lower()) not in choices:
            raise ValueError(not_known(value, list(map(str, choices.values()))))
        return choices[name]


class Versioned(Model):
    """A whole file that users write."""

    version: int = Field(default=VERSION, ge=1, description="The version of this format.")

    @model_validator(mode="before")
    @classmethod
    def _readable(cls, given: Any) -> Any:
        """First, since a later format may have fields that this one lacks."""
        version = given.get("version") if isinstance(given, dict) else None
        if str(version).isdecimal() and int(str(version)) > VERSION:
            raise ValueError(f"version {version} is from a later Needlework. Upgrade to read it.")
        return given


def validate(data: object, model: type[_Model], place: str) -> _Model:
    """`place` starts the message."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        path, problem = _first_problem(error.errors(), data)
        raise UserError(": ".join(filter(None, (place, path, problem)))) from None


def not_known(name: object, names: Collection[str]) -> str:
    shown = repr(name)[:60] if isinstance(name, str | int | float) else "the value"
    return f"{shown} is not known. {nearest(name, names)}"


def _members(kind: Any) -> list[Any]:
    """The types that a field may have."""
    if get_origin(kind) is Annotated:
        return _members(get_args(kind)[0])
    if get_origin(kind) in (Union, UnionType):
        return [member for each in get_args(kind) for member in _members(each)]
    return [kind]


def _first_problem(errors: list[ErrorDetails], data: object) -> tuple[str, str]:
    """A union gives an error for each member. The member that came closest is the one meant."""
    # A list is also called too short when its only item is wrong.
    errors = [error for error in errors if error["type"] != "too_short"] or errors
    paths = [_path(error["loc"], data) for error in errors]
    path = max((each for each in paths if each.startswith(paths[0])), key=len)
    here = [error for error, each in zip(errors, paths, strict=True) if each == path]
    value = here[0]["input"]
    may_show = isinstance(value, str | int | float) and not _SECRET.search(path)
    shown = repr(value)[:60] if may_show else "the value"
    for error in here:
        if error["type"] == "missing":
            name = error["loc"][-1]
            missing = f"item {name + 1}" if isinstance(name, int) else name
            return path, f"{missing} is missing. Add it."
        if error["type"] in _PROBLEMS:
            return path, _PROBLEMS[error["type"]].format(value=shown, **error.get("ctx", {}))
    kinds = (error["type"].partition("_")[0] for error in here)
    wanted = dict.fromkeys(filter(None, map(_WANTED.get, kinds)))
    if not wanted:
        return path, f"{here[0]['msg']}."
    # Text in the place of a mapping may be a whole line that holds a key.
    instead = f", not {shown}" if may_show and _MAPPING not in wanted else ""
    return path, f"give {' or '.join(wanted)}{instead}."


def _path(steps: Sequence[int | str], data: Any) -> str:
    """As in `groups[0].samples`. pydantic's steps also name a union's members: those go."""
    path = ""
    for step in steps:
        if isinstance(data, Mapping) and data.get(step) is not None:
            path, data = f"{path}.{step}", data[step]
        elif isinstance(data, list | tuple) and isinstance(step, int) and step < len(data):
            path, data = f"{path}[{step}]", data[step]
    return path.removeprefix(".")
