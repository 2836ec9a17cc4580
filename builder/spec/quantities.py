"""Lengths, depths and sizes as people type them: `4k,32k`, `[0, 50%]`, `1M`."""

import re
from decimal import Decimal
from functools import partial
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from builder.support.errors import UserError

MIN_TOKENS = 500
MAX_TOKENS = 10_000_000
MAX_CASES = 100_000
MAX_COLLECTION = 100_000
_QUANTITY = re.compile(r"(\d{1,15}(?:\.\d{1,9})?|\.\d{1,9})([km%]?)")
_SCALE = {"k": 1_000, "m": 1_000_000}


def _lengths(typed: object) -> list[int]:
    values = _parsed(typed, "4k,32k,1m")
    if values[-1] > MAX_TOKENS:
        raise ValueError("the limit is 10 million tokens a document. Ask for less.")
    if values[0] < MIN_TOKENS:
        raise ValueError(
            f"{values[0]} is under the least of {MIN_TOKENS} tokens. Write 4000 or 4k, since a "
            "comma separates lengths."
        )
    return list(dict.fromkeys(map(round, values)))


def _depths(typed: object) -> list[float]:
    values = _parsed(typed, "0,50,100")
    if values[-1] > 100:
        raise ValueError(f"{values[-1]} is past the end. Give percentages from 0 to 100.")
    if values[-1] <= 1 and any(value % 1 for value in values) and "%" not in str(typed):
        raise ValueError("these are percentages. Write 50 for the middle, or 0.5% if meant.")
    return [float(value) if value % 1 else int(value) for value in values]


def _collections(typed: object) -> list[int]:
    values = _parsed(typed, "10,100,1k")
    if values[0] < 1 or values[-1] > MAX_COLLECTION or any(value % 1 for value in values):
        raise ValueError(f"give whole numbers from 1 to {MAX_COLLECTION}, such as 10,1000.")
    return [int(value) for value in values]


def _count(typed: object) -> int:
    value, *more = _parsed(typed, "500 or 2k")
    if more or value % 1:
        raise ValueError("give one whole number, such as 500 or 2k.")
    return int(value)


def _window(typed: object) -> int:
    if type(typed) is int and typed > 0:
        return typed
    window, *more = _lengths(typed)
    if more:
        raise ValueError("give one number of tokens, such as 128k or 131072.")
    return window


def _pass_rate(typed: object) -> float:
    value, *more = _parsed(typed, "0.8")
    rate = value / 100 if "%" in str(typed) else value
    if more or not 0 < rate <= 1:
        raise ValueError("give a share above 0 and up to 1, such as 0.8 or 80%.")
    return float(rate)


_one = partial(BeforeValidator, json_schema_input_type=str | float)
_several = partial(BeforeValidator, json_schema_input_type=list[Any] | str | float)
_FEW = Field(max_length=1_000)
Lengths = Annotated[list[int], _FEW, _several(_lengths)]
Depths = Annotated[list[int | float], _FEW, _several(_depths)]  # Ids tell 50 from 50.0.
Collections = Annotated[list[int], _FEW, _several(_collections)]
Tokens = Annotated[int, Field(ge=1, le=1_000_000), _one(_count)]
Window = Annotated[int, _one(_window)]
PassRate = Annotated[float, _one(_pass_rate)]


def lengths(typed: object, flag: str) -> list[int]:
    """For those that are no model's field."""
    try:
        return _lengths(typed)
    except ValueError as error:
        raise UserError(f"{flag}: {error}") from None


def short(n: float) -> str:
    """4000 as 4k."""
    for suffix, scale in reversed(_SCALE.items()):
        if n >= scale and n % (scale // 10) == 0:
            return f"{n / scale:g}{suffix}"
    return f"{n:,.0f}"


def _parsed(typed: object, example: str) -> list[Decimal]:
    text = ",".join(map(str, typed)) if isinstance(typed, list | tuple | range) else str(typed)
    closed_up = re.sub(r"(?<=\d) (?=[km%])|_", "", text.lower())  # 2 k, 1_000
    words = re.findall(r"[^\s,;]+", closed_up)
    values = set()
    for word in words or [""]:
        quantity = _QUANTITY.fullmatch(word)
        # 500 in 2,500 cannot be told from a list, but 000 in 4,000 can.
        if not quantity or re.match(r"0\d\d", word):
            raise ValueError(
                f"cannot read {word[:30]!r}. Write it like {example}, with no comma inside a "
                "number."
            )
        values.add(Decimal(quantity[1]) * _SCALE.get(quantity[2], 1))
    return sorted(values)
