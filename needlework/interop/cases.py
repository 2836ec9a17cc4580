"""A case as one JSON line that needs no other file: `id`, `input`, `target` and `metadata`."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec
from msgspec import Struct

from builder.case import Case, PlannedCase
from builder.spec.file import BUILT_IN
from builder.spec.overrides import Overrides
from builder.support import tokens
from builder.support.errors import log
from builder.support.hashes import opaque_name
from builder.task import Task
from needlework.prompt import Material
from needlework.records import CaseInfo
from needlework.solvers.wrappers import whole_text

FORMAT = 1
# Whatever these options are, a built-in task never gives one id to two texts.
_HELD_BY_AN_ID = "seed lengths depths samples shape collections haystack settings per_document"
_SEED_OF_CORE = 1
_LONGEST_FOR_PYARROW_27 = 1_000_000  # bytes a line; its error does not say what to do


class ListedCase(Struct, frozen=True):
    """What is kept of a line once its document is gone."""

    id: str
    planned: PlannedCase
    case: CaseInfo


class Line(Struct, frozen=True):
    id: str
    task: str
    planned: PlannedCase
    case: Case

    def listed(self) -> ListedCase:
        return ListedCase(self.id, self.planned, CaseInfo.of(self.case, self.planned.origin))

    def as_json(self) -> dict[str, Any]:
        """Its input is what `run` sends to a model; of a collection, all of it."""
        prompt = whole_text(Material.of(self.case.document)).prompt(self.case.question.text)
        answer = self.case.expected.answer
        return {
            "id": self.id,
            "input": msgspec.to_builtins(prompt.messages),
            "target": "" if answer is None else str(answer),
            "metadata": self._metadata(),
        }

    def _metadata(self) -> dict[str, Any]:
        """Each field is always there, in one type: a table's reader takes types from its start."""
        case, labels = self.case, self.planned.labels
        depth = case.expected.depth if labels.target_depth is None else labels.target_depth
        length = labels.target_tokens or case.expected.tokens
        return {
            "format": FORMAT,
            "task": self.task,
            "case": case.id,  # its id in a run folder
            "category": labels.category,
            "shape": labels.shape or "",
            "variant": labels.variant or "",
            "control": labels.control,
            "cluster": self.planned.cluster or case.id,
            "length": length or tokens.count(case.document.text),
            "depth": None if depth is None else float(depth),
            "question": case.question.text,
            # As text, since its fields differ from shape to shape.
            "expected": json.dumps(msgspec.to_builtins(case.expected)),
        }


def lines_of(task: Task, overrides: Overrides) -> Iterator[Line]:
    """One document is built at a time. `overrides` are those that the task was loaded with."""
    is_marked = not _an_id_names_one_text(task, overrides)
    for plan in task.plans:
        for planned, case in zip(plan.cases, plan.build().cases, strict=True):
            # With the mark, replies to one text cannot be scored against another.
            mark = f"-{opaque_name(case.fingerprint)[:6]}" if is_marked else ""
            yield Line(case.id + mark, task.name, planned, case)


def as_text(lines: Iterable[Line]) -> Iterator[str]:
    n_long = 0
    for line in lines:
        text = json.dumps(line.as_json()) + "\n"
        n_long += len(text) > _LONGEST_FOR_PYARROW_27
        yield text
    if n_long:
        log.warning(
            f"{n_long:,} line(s) are over 1 MB, which pyarrow 27.0.0 cannot read. To load them "
            'with Hugging Face\'s datasets, first run: pip install "pyarrow!=27.0.0"'
        )


def _an_id_names_one_text(task: Task, overrides: Overrides) -> bool:
    spec = task.outline
    given = {name for name in Overrides.model_fields if getattr(overrides, name) is not None}
    if spec is None or task.source not in BUILT_IN or not given <= set(_HELD_BY_AN_ID.split()):
        return False
    if any(group.shape_hash for group in spec.groups):
        return False
    # A whole document has its name as its id, in every edition.
    return spec.seed == _SEED_OF_CORE or not any(group.documents for group in spec.groups)
