"""What a user may change in a task without editing its spec."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, TypeAlias

Numbers: TypeAlias = str | float | Sequence[str | float]


@dataclass(frozen=True, kw_only=True)
class Grid:
    """Each field is the flag of the same name. None leaves the spec's value."""

    seed: int | None = None
    lengths: Numbers | None = None
    depths: Numbers | None = None
    samples: int | None = None
    corpus: str | Path | None = None
    shape: str | None = None
    collections: Numbers | None = None
    haystack: str | None = None
    settings: Mapping[str, Any] | None = None

    def changes_the_task(self) -> bool:
        return any(getattr(self, field.name) not in (None, {}) for field in fields(Grid))
