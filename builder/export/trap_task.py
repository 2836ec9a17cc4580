"""A trap task's folder: how ours is written and checked, and how anyone's is read."""

import contextlib
import json
import re
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
import yaml
from msgspec import Struct

import judges
from builder.case import Document, Expected, Labels, Plan, PlannedCase
from builder.export.trap_cases import INPUTS, case_files, read_document, refuse_if_too_long
from builder.spec import quantities
from builder.spec.file import TASKS
from builder.support.errors import UserError, log
from builder.support.hashes import digest, file_digest
from builder.support.textfiles import read_text, write_whole
from builder.support.yamlfiles import read_yaml
from judges import judge
from judges.matchers import MATCHERS

MANIFEST = "built.json"
FORMAT = 1
# trap hands the grader every verdict in one environment variable, which Linux caps at 128 KiB.
_MOST_CASES_FOR_TRAP = 300
TRAPTASK = "traptask.yaml"
_MAX_MB = 20


class Manifest(msgspec.Struct, frozen=True):
    """`built.json`: what the builder made in a folder, and from which spec."""

    format: int = FORMAT
    spec: dict[str, Any] | None = None
    files: list[str] = []


def read_manifest(folder: Path) -> Manifest:
    """An empty one, if the builder has made nothing there."""
    path = folder / MANIFEST
    if not path.is_file():
        return Manifest()
    try:
        fields = json.loads(path.read_bytes())
        if fields["format"] > FORMAT:
            raise UserError(f"{path} comes from a later Needlework. Upgrade to open it.")
        return msgspec.convert(fields, Manifest)
    except (ValueError, KeyError, TypeError, msgspec.ValidationError):
        raise UserError(f"{path} is damaged. Restore it, or build into a new folder.") from None


class TrapTask(Struct, frozen=True):
    name: str
    pass_rate: float
    plans: list[Plan]
    spec: dict[str, Any] | None

    @property
    def cases(self) -> list[PlannedCase]:
        return [case for plan in self.plans for case in plan.cases]


def write_task(task: TrapTask, folder: Path) -> None:
    """Builds every case aside first, so that a failed build leaves the old ones whole."""
    if len(task.cases) > _MOST_CASES_FOR_TRAP:
        log.warning(
            f"With {len(task.cases):,} cases, `tp` may crash before it grades: the verdicts must "
            f"fit in 128 KiB. Keep to {_MOST_CASES_FOR_TRAP}, or use `needlework run`."
        )
    listed, whole = read_manifest(folder).files, folder.resolve()
    earlier = {name for name in listed if (folder / name).resolve().is_relative_to(whole)}
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix=".building-") as temporary:
        aside = Path(temporary)
        names = []
        for name, content in _files(task, folder):
            target = folder / name
            if name not in earlier and target.exists() and not _holds(target, content):
                raise UserError(f"{target} is not the builder's. Move it, or choose another --out.")
            (aside / name).parent.mkdir(parents=True, exist_ok=True)
            (aside / name).write_bytes(content)
            names.append(name)
        # Claiming old and new files alike lets the next build finish one that is killed here.
        write_whole(folder / MANIFEST, _manifest(task, {*earlier, *names}))
        for name in names:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (aside / name).replace(folder / name)
    for name in earlier - set(names):
        (folder / name).unlink(missing_ok=True)
        with contextlib.suppress(OSError):  # The folder stays if anything else is in it.
            (folder / name).parent.rmdir()
    write_whole(folder / MANIFEST, _manifest(task, names))


def stale_files(task: TrapTask, folder: Path) -> list[str]:
    """The files that a build would change."""
    current = {name: _holds(folder / name, content) for name, content in _files(task, folder)}
    current[MANIFEST] = _holds(folder / MANIFEST, _manifest(task, current))
    return [name for name, same in current.items() if not same]


def _files(task: TrapTask, folder: Path) -> Iterator[tuple[str, bytes]]:
    for plan in task.plans:
        for planned, case in zip(plan.cases, plan.build().cases, strict=True):
            for name, text in case_files(case, planned.labels):
                yield name, text.encode()
    in_the_repo = folder.resolve().parent == TASKS
    if not in_the_repo:
        package = Path(judges.__file__).parent
        for file in sorted([*package.rglob("*.py"), *package.rglob("*.ini")]):
            yield f"judges/{file.relative_to(package).as_posix()}", file.read_bytes()
    yield TRAPTASK, _traptask(task, "../../judges" if in_the_repo else "judges").encode()


def _traptask(task: TrapTask, judges_folder: str) -> str:
    # By id, so that a case's place in the list says nothing of its depth or of its twin.
    cases = sorted(task.cases, key=lambda case: (case.tags, case.id))
    fields = {
        "name": task.name,
        "judge": {"cmd": f"python3 -B {judges_folder} judge"},
        "grader": {"cmd": f"python3 -B {judges_folder} grade {task.pass_rate}"},
        "cases": [{"id": case.id, "tags": list(case.tags)} for case in cases],
    }
    listed = yaml.safe_dump(fields, sort_keys=False, allow_unicode=True)
    return f"# Made by `python -m builder`. Edit the spec, not this file.\n{listed}"


def _manifest(task: TrapTask, names: Iterable[str]) -> bytes:
    fields = msgspec.structs.asdict(Manifest(spec=task.spec, files=sorted(names)))
    return (json.dumps(fields, indent=1) + "\n").encode()


def _holds(path: Path, content: bytes) -> bool:
    return path.is_file() and path.read_bytes() == content


def read_task(folder: Path, clusters: Mapping[str, str]) -> tuple[str, list[Plan]]:
    """The task's name and its plans. `clusters` has those that the `draw` label does not tell."""
    path = folder / TRAPTASK
    task = read_yaml(path, _MAX_MB)
    try:
        dirs = {"inputs": "inputs", "expected": "expected", **(task.get("dirs") or {})}
        inputs, answers = folder / dirs["inputs"], folder / dirs["expected"]
        tags_by_id = _listed_cases(task.get("cases"), inputs)
    except (AttributeError, KeyError, TypeError):
        raise UserError(f"{path} is no trap task. It needs `cases`, each with an `id`.") from None
    if len(tags_by_id) > quantities.MAX_CASES:
        raise UserError(f"{path} is over the limit of 100,000 cases. Split the task.")
    documents: dict[tuple[str, str], dict[PlannedCase, Expected]] = {}
    for case_id, tags in tags_by_id.items():
        answer_file = answers / case_id / "answer.json"
        fields = _read_answer(answer_file)
        labels = Labels.from_json(fields, category=tags[0] if tags else "all")
        cluster = clusters.get(case_id) or labels.draw or case_id
        origin = _origin(case_id, inputs / case_id, answer_file)
        case = PlannedCase(case_id, labels, cluster, origin, tags=tags)
        key = ("shared", labels.document or cluster) if labels.per_document else ("own", case_id)
        documents.setdefault(key, {})[case] = Expected.from_json(fields)
    plans = [
        Plan(tuple(each), key, partial(_read, inputs, each)) for key, each in documents.items()
    ]
    return re.sub(r"[^\w .-]", "_", str(task.get("name") or folder.resolve().name)), plans


def _read(inputs: Path, cases: Mapping[PlannedCase, Expected]) -> Document:
    """trap gives each case a copy of its document. Those of a shared one become one again."""
    copies = (
        read_document(case.id, {path.name: path for path in (inputs / case.id).glob("*")}, expected)
        for case, expected in cases.items()
    )
    first, labels = next(copies), next(iter(cases)).labels
    if not labels.per_document:
        return first
    questions = first.questions
    for copy in copies:
        if replace(copy, questions=first.questions) != first:
            raise UserError(
                f"The cases {questions[0].id} and {copy.questions[0].id} share a document, but "
                "their copies of it differ. Build the task again."
            )
        questions += copy.questions
    return replace(first, questions=questions, is_shared=True, told_in_turns=labels.told_in_turns)


def _listed_cases(listed: Any, inputs: Path) -> dict[str, tuple[str, ...]]:
    """Each case's tags, by its id. With no list, every folder of inputs is a case."""
    if not listed:
        return {folder.name: () for folder in sorted(inputs.glob("[!.]*/"))}
    kept = [case for case in listed if not case.get("skip")]
    return {str(case["id"]): tuple(map(str, case.get("tags") or ())) for case in kept}


def _origin(case_id: str, inputs: Path, answer_file: Path) -> str:
    refuse_if_too_long(case_id, inputs / "document.txt")
    files = [answer_file, *(inputs / name for name in INPUTS)]
    return digest({file.name: file_digest(file) for file in files if file.is_file()})


def _read_answer(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise UserError(f"{path} is missing. Add it, or build the task again.")
    try:
        fields: dict[str, Any] = json.loads(read_text(path))
        kinds = {matcher["kind"] for matcher in fields["matchers"]} - {"no_hedge"}
        unknown = sorted(kinds - MATCHERS.keys())
        if unknown or not kinds:
            named = ", ".join(unknown) or "no_hedge alone"
            raise UserError(f"{path} judges by {named}. Use one of: {', '.join(MATCHERS)}.")
        # Any field of the wrong kind shows now, before a reply is paid for.
        for matcher in fields["matchers"]:
            judge("1000", fields | {"matchers": [matcher]})
    except (ValueError, KeyError, TypeError, AttributeError, ArithmeticError) as error:
        raise UserError(
            f"{path} is damaged ({error!r}). It needs `matchers` with values."
        ) from None
    return fields
