"""How a task is run. Each field is a flag of the command and a keyword of the Python API."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Self

from builder.errors import UserError, nearest
from builder.grid import Grid

DEFINITIONS = ("pass-rate", "ruler", "nolima")
_RANGES = {
    "concurrency": (1, 1_000),
    "repeats": (1, 1_000),
    "top_k": (1, 1_000_000),
    "chunk_size": (8, 1_000_000),
}


@dataclass(frozen=True, kw_only=True)
class Options(Grid):
    out: str | Path | None = None
    tags: Sequence[str] = ()
    no_report: bool = False
    effective: str = DEFINITIONS[0]

    api_base: str | None = field(default=None, repr=False)
    params: Mapping[str, Any] = field(default_factory=dict, repr=False)
    concurrency: int = 8
    repeats: int = 1
    closed_book: bool = False
    quote_first: bool = False

    max_cost: float | None = None
    yes: bool = False
    prices: Mapping[str, Sequence[float]] = field(default_factory=dict)
    windows: Mapping[str, int] = field(default_factory=dict)

    retrievers: Sequence[str] = ()
    top_k: int = 5
    chunk_size: int = 256
    overlap: int = 0

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Self:
        known = [each.name for each in fields(cls)]
        for name in given.keys() - set(known):
            raise UserError(f"There is no option {name}. {nearest(name, known)}")
        values = {name: value for name, value in given.items() if value is not None}
        for name in ("tags", "retrievers"):
            if isinstance(values.get(name), str):
                values[name] = [values[name]]
        return cls(**values)

    def __post_init__(self) -> None:
        for name, (least, most) in _RANGES.items():
            if not least <= getattr(self, name) <= most:
                raise UserError(f"--{name.replace('_', '-')} must be from {least} to {most:,}.")
        if not 0 <= self.overlap < self.chunk_size:
            raise UserError("--overlap must be at least 0 and under --chunk-size, in tokens.")
        if self.max_cost is not None and not 0 <= self.max_cost < math.inf:
            raise UserError("--max-cost must be a number of US dollars, such as 2.50.")
        if self.effective not in DEFINITIONS:
            raise UserError(f"--effective is not known. {nearest(self.effective, DEFINITIONS)}")
        if self.api_base and not self.api_base.startswith(("http://", "https://")):
            raise UserError("--api-base must start with http:// or https://.")
        for model, price in self.prices.items():
            if len(price) != 2 or not all(0 <= part < math.inf for part in price):
                raise UserError(f"--price for {model} must be IN,OUT in dollars a million tokens.")
