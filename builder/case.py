"""The records that the builder hands on."""

import hashlib
import json
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from string import ascii_lowercase
from typing import Any, TypedDict


class Message(TypedDict):
    role: str
    content: str


class Labels(TypedDict, total=False):
    """What is known of a case before it is built. Reports group by these."""

    category: str
    shape: str
    difficulty: str
    variant: str
    control: bool  # outside the score
    haystack: str
    target_tokens: int
    target_depth: float
    collection: int
    draw: str  # cases that share it are twins, and count as one piece of evidence


@dataclass(frozen=True)
class Document:
    """One document of a collection, as a retriever gets it."""

    id: str
    text: str


@dataclass(frozen=True)
class Case:
    """One document, one question, and in `expected` the contents of its `answer.json`."""

    id: str
    document: str
    question: str
    expected: dict[str, Any]
    messages: tuple[Message, ...] = ()
    collection: tuple[Document, ...] = ()
    # The document as its builder joined it. Pieces hash much faster than one long, wide string.
    pieces: Sequence[str] = field(default=(), compare=False, repr=False)

    @cached_property
    def fingerprint(self) -> str:
        """Changes with anything that a solver is shown."""
        shown = [self.id, self.question, self.messages, [each.id for each in self.collection]]
        return digest(shown, *self.pieces or [self.document])


@dataclass(frozen=True)
class Plan:
    """A case that is built only when it is needed. Plans of one `kind` are of one size."""

    id: str
    labels: Labels
    tags: tuple[str, ...]
    kind: Hashable
    build: Callable[[], Case]
    sample: int = 0

    @property
    def draw(self) -> str:
        """The same for twins."""
        return self.labels.get("draw", self.id)


def digest(fields: object, *texts: str) -> str:
    hashed = hashlib.sha256(json.dumps(fields, sort_keys=True, default=str).encode())
    for text in texts:
        hashed.update(text.encode(errors="replace"))
    return hashed.hexdigest()[:20]


def opaque_name(*fields: object) -> str:
    """A name that gives nothing away: letters only, so that no codeword can turn up in it."""
    return "".join(ascii_lowercase[byte % 26] for byte in bytes.fromhex(digest(fields)))
