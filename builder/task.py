"""Finds the task that a user named, and makes it again from a stored recipe."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from builder import spec as specs
from builder import stored
from builder.case import Plan
from builder.errors import UserError, nearest
from builder.grid import Grid
from builder.planner import Planner
from builder.textfiles import home_expanded
from judges.grading import PASS_RATE

TASKS = Path(__file__).resolve().parent.parent / "tasks"
BUILT_IN = {
    "core": TASKS / "core_needle_in_haystack",
    **{name: TASKS / name for name in ("grid", "hard", "rules", "rag")},
}
SPEC = "task.yaml"
MANIFEST = "built.json"
MANIFEST_FORMAT = 1


@dataclass(frozen=True)
class Task:
    """`recipe` is plain data from which `from_recipe` makes the same task."""

    name: str
    pass_rate: float
    recipe: dict[str, Any]
    plans: list[Plan]
    planner: Planner | None = None

    def tagged(self, tags: Sequence[str]) -> "Task":
        known = {tag for plan in self.plans for tag in plan.tags}
        for tag in set(tags) - known:
            raise UserError(f"No case of {self.name} has the tag {tag}. {nearest(tag, known)}")
        plans = [plan for plan in self.plans if not tags or set(tags) & set(plan.tags)]
        return replace(self, plans=plans)


def locate(task: str | Path) -> Path:
    """The spec or the folder that a name or a path stands for."""
    folders = BUILT_IN | {folder.name: folder for folder in BUILT_IN.values()}
    path = home_expanded(task)
    if isinstance(task, str) and task.strip().lower() in folders and not _holds_a_task(path):
        return folders[task.strip().lower()]
    if path.is_file():
        return path.parent if path.name in (stored.TRAPTASK, MANIFEST) else path
    if not path.exists():
        raise UserError(f"{task} is no built-in task, file or folder. {nearest(task, BUILT_IN)}")
    if not _holds_a_task(path):
        raise UserError(f"{task} has no {SPEC} or {stored.TRAPTASK}. Give a task's folder or spec.")
    return path


def load_task(task: str | Path, grid: Grid) -> Task:
    """A folder's built cases as they stand; or, for a spec or with flags, cases made afresh."""
    path = locate(task)
    if (path / stored.TRAPTASK).is_file() and not grid.changes_the_task() and not _edited(path):
        return from_recipe({"folder": str(path.resolve())})
    return from_recipe({"spec": specs.overridden(spec_fields(path), grid)})


def from_recipe(recipe: dict[str, Any]) -> Task:
    if "spec" in recipe:
        planner = Planner(specs.resolve(recipe["spec"]))
        plans = planner.plans()
        if len({plan.id for plan in plans}) < len(plans):
            raise UserError("Two documents of the spec have the same name. Rename one.")
        return Task(planner.spec.name, planner.spec.pass_rate, recipe, plans, planner)
    folder = locate(Path(recipe["folder"]))
    name, plans = stored.read_plans(folder)
    if not plans:
        raise UserError(f"{folder} has no cases. List some in its {stored.TRAPTASK}.")
    fields = read_manifest(folder).get("spec")
    if not fields:
        return Task(name, PASS_RATE, recipe, plans)
    # The spec makes the same cases wherever the folder has gone.
    return Task(name, specs.resolve(fields).pass_rate, recipe | {"built_from": fields}, plans)


def spec_fields(path: Path) -> dict[str, Any]:
    if path.is_file() or (path / SPEC).is_file():
        return specs.read_spec(path if path.is_file() else path / SPEC)
    fields: dict[str, Any] | None = read_manifest(path).get("spec")
    if not fields:
        raise UserError(f"{path} has no {SPEC}, so its cases cannot be changed. Drop the flags.")
    return fields


def read_manifest(folder: Path) -> dict[str, Any]:
    """What the builder made in the folder, and from which spec."""
    path = folder / MANIFEST
    if not path.is_file():
        return {}
    try:
        manifest: dict[str, Any] = json.loads(path.read_bytes())
        newer = manifest["format"] > MANIFEST_FORMAT
    except (ValueError, KeyError, TypeError):
        raise UserError(f"{path} is damaged. Restore it, or build into a new folder.") from None
    if newer:
        raise UserError(f"{path} comes from a later Needlework. Upgrade to open it.")
    return manifest


def _edited(folder: Path) -> bool:
    """Whether the folder's own spec has changed since we built its cases."""
    built_from = read_manifest(folder).get("spec")
    if not built_from or not (folder / SPEC).is_file():
        return False
    return bool(specs.overridden(spec_fields(folder), Grid()) != built_from)


def _holds_a_task(folder: Path) -> bool:
    return (folder / SPEC).is_file() or (folder / stored.TRAPTASK).is_file()
