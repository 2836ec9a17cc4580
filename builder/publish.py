"""Writes a task as a trap task, and checks one that is written."""

import contextlib
import json
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import yaml

import judges
from builder import stored
from builder.errors import UserError, log
from builder.task import MANIFEST, MANIFEST_FORMAT, TASKS, Task, read_manifest

# trap hands the grader every verdict in one environment variable, which Linux caps at 128 KiB.
_MOST_CASES_FOR_TRAP = 300


def publish(task: Task, folder: Path) -> None:
    """Builds every case aside first, so that a failed build leaves the old ones whole."""
    if len(task.plans) > _MOST_CASES_FOR_TRAP:
        log.warning(
            f"With {len(task.plans):,} cases, `tp` may crash before it grades: the verdicts must "
            f"fit in 128 KiB. Keep to {_MOST_CASES_FOR_TRAP}, or use `needlework run`."
        )
    earlier = _made_earlier(folder)
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix=".building-") as temporary:
        aside, names = Path(temporary), []
        for name, content in _files(task, folder):
            target = folder / name
            if name not in earlier and target.exists() and not _holds(target, content):
                raise UserError(f"{target} is not the builder's. Move it, or choose another --out.")
            (aside / name).parent.mkdir(parents=True, exist_ok=True)
            (aside / name).write_bytes(content)
            names.append(name)
        # Claiming old and new files alike lets the next build finish one that is killed here.
        _claim(task, {*earlier, *names}, aside, folder)
        for name in names:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (aside / name).replace(folder / name)
        for name in earlier - set(names):
            _remove(folder, name)
        _claim(task, names, aside, folder)


def stale(task: Task, folder: Path) -> list[str]:
    """The files that a build would change."""
    current = {name: _holds(folder / name, content) for name, content in _files(task, folder)}
    current[MANIFEST] = _holds(folder / MANIFEST, _manifest(task, current))
    return [name for name, same in current.items() if not same]


def _files(task: Task, folder: Path) -> Iterator[tuple[str, bytes]]:
    for plan in task.plans:
        for name, text in stored.files_of(plan.build()):
            yield name, text.encode()
    in_the_repo = folder.resolve().parent == TASKS
    if not in_the_repo:
        for module in sorted(Path(judges.__file__).parent.glob("*.py")):
            yield f"judges/{module.name}", module.read_bytes()
    yield stored.TRAPTASK, _traptask(task, "../../judges" if in_the_repo else "judges").encode()


def _traptask(task: Task, judges_folder: str) -> str:
    # By id, so that a case's place in the list says nothing of its depth or of its twin.
    plans = sorted(task.plans, key=lambda plan: (plan.tags, plan.id))
    fields = {
        "name": task.name,
        "judge": {"cmd": f"python3 -B {judges_folder} judge"},
        "grader": {"cmd": f"python3 -B {judges_folder} grade {task.pass_rate}"},
        "cases": [{"id": plan.id, "tags": list(plan.tags)} for plan in plans],
    }
    listed = yaml.safe_dump(fields, sort_keys=False, allow_unicode=True)
    return f"# Made by `python -m builder`. Edit the spec, not this file.\n{listed}"


def _manifest(task: Task, names: Iterable[str]) -> bytes:
    fields = {"format": MANIFEST_FORMAT, "spec": task.recipe["spec"], "files": sorted(names)}
    return (json.dumps(fields, indent=1) + "\n").encode()


def _claim(task: Task, names: Iterable[str], aside: Path, folder: Path) -> None:
    (aside / MANIFEST).write_bytes(_manifest(task, names))
    (aside / MANIFEST).replace(folder / MANIFEST)


def _made_earlier(folder: Path) -> set[str]:
    names = map(str, read_manifest(folder).get("files", ()))
    return {name for name in names if (folder / name).resolve().is_relative_to(folder.resolve())}


def _holds(path: Path, content: bytes) -> bool:
    return path.is_file() and path.read_bytes() == content


def _remove(folder: Path, name: str) -> None:
    (folder / name).unlink(missing_ok=True)
    with contextlib.suppress(OSError):  # The folder stays if anything else is in it.
        (folder / name).parent.rmdir()
