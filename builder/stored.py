"""A case as files in a trap task's folder: ours, or another author's."""

import json
import re
from collections.abc import Iterator
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any, cast

from builder import quantities
from builder.case import Case, Document, Labels, Plan
from builder.errors import UserError
from builder.textfiles import read_text
from builder.yamlfiles import read_yaml
from judges import judge
from judges.matchers import MATCHERS

TRAPTASK = "traptask.yaml"
_INPUTS = {"document.txt", "question.txt", "messages.json", "collection.jsonl"}
_MAX_MB = 20
_MAX_DOCUMENT_BYTES = 10 * quantities.MAX_TOKENS


def files_of(case: Case) -> Iterator[tuple[str, str]]:
    """Each of a case's files, as its path in the task's folder and its text."""
    yield f"inputs/{case.id}/document.txt", case.document
    yield f"inputs/{case.id}/question.txt", case.question + "\n"
    if case.messages:
        yield f"inputs/{case.id}/messages.json", json.dumps(case.messages, indent=1) + "\n"
    if case.collection:
        lines = (json.dumps(asdict(document)) + "\n" for document in case.collection)
        yield f"inputs/{case.id}/collection.jsonl", "".join(lines)
    yield f"expected/{case.id}/answer.json", json.dumps(case.expected, indent=1) + "\n"


def read_case(case_id: str, inputs: dict[str, Path], expected: dict[str, Any]) -> Case:
    """`inputs` maps a file's name to its path."""
    for name in ("document.txt", "question.txt"):
        if name not in inputs:
            raise UserError(f"The case {case_id} has no {name}. Add it, or build the task again.")
    if inputs["document.txt"].stat().st_size > _MAX_DOCUMENT_BYTES:
        raise UserError(f"The case {case_id} is over the limit of 10 million tokens. Shorten it.")
    texts = {name: read_text(inputs[name]) for name in inputs.keys() & _INPUTS}
    try:
        messages = json.loads(texts.get("messages.json", "[]"))
        lines = filter(str.strip, texts.get("collection.jsonl", "").split("\n"))
        collection = tuple(Document(**json.loads(line)) for line in lines)
    except (ValueError, TypeError) as error:
        raise UserError(f"The case {case_id} has damaged JSON ({error}). Build it again.") from None
    question = texts["question.txt"].strip()
    return Case(case_id, texts["document.txt"], question, expected, tuple(messages), collection)


def read_plans(folder: Path) -> tuple[str, list[Plan]]:
    """The task's name and its cases."""
    path = folder / TRAPTASK
    task = read_yaml(path, _MAX_MB)
    try:
        dirs = {"inputs": "inputs", "expected": "expected", **(task.get("dirs") or {})}
        inputs, expected = folder / dirs["inputs"], folder / dirs["expected"]
        listed = task.get("cases") or [{"id": each.name} for each in sorted(inputs.glob("[!.]*/"))]
        tags = {
            str(c["id"]): tuple(map(str, c.get("tags") or ())) for c in listed if not c.get("skip")
        }
    except (AttributeError, KeyError, TypeError):
        raise UserError(f"{path} is no trap task. It needs `cases`, each with an `id`.") from None
    if len(tags) > quantities.MAX_CASES:
        raise UserError(f"{path} is over the limit of 100,000 cases. Split the task.")
    plans = []
    for case_id, case_tags in tags.items():
        answer = _read_expected(expected / case_id / "answer.json")
        given = {"category": next(iter(case_tags), "all"), **answer}
        labels = cast(
            Labels, {k: given[k] for k in Labels.__annotations__ if given.get(k) is not None}
        )
        build = partial(_read, case_id, inputs / case_id, answer)
        plans.append(Plan(case_id, labels, case_tags, case_id, build))
    return re.sub(r"[^\w .-]", "_", str(task.get("name") or folder.resolve().name)), plans


def _read(case_id: str, inputs: Path, expected: dict[str, Any]) -> Case:
    return read_case(case_id, {path.name: path for path in inputs.glob("*")}, expected)


def _read_expected(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise UserError(f"{path} is missing. Add it, or build the task again.")
    try:
        expected: dict[str, Any] = json.loads(read_text(path))
        kinds = {matcher["kind"] for matcher in expected["matchers"]} - {"no_hedge"}
        if not kinds or kinds - MATCHERS.keys():
            unknown = ", ".join(sorted(kinds - MATCHERS.keys())) or "no_hedge alone"
            raise UserError(f"{path} judges by {unknown}. Use one of: {', '.join(MATCHERS)}.")
        # Any field of the wrong kind shows now, before a reply is paid for.
        for matcher in expected["matchers"]:
            judge("1000", expected | {"matchers": [matcher]})
    except (ValueError, KeyError, TypeError, AttributeError, ArithmeticError) as error:
        raise UserError(
            f"{path} is damaged ({error!r}). It needs `matchers` with values."
        ) from None
    return expected
