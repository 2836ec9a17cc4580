"""Finds the task that a user named, and makes it again from a stored recipe."""

import itertools
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from builder.case import Plan, PlannedCase
from builder.export.trap_task import MANIFEST, TRAPTASK, TrapTask, read_manifest, read_task
from builder.planner import Planner
from builder.planting.group_sets import could_share
from builder.recipe import Recipe, Searchers, clusters, has_changed, to_store
from builder.spec.corrections import (
    corrected_between,
    migrated,
    refuse_if_not_current,
    warn_if_not_current,
    warn_of_retired,
)
from builder.spec.file import BUILT_IN, read_spec
from builder.spec.overrides import Overrides
from builder.spec.resolved import Spec, resolve
from builder.support import tokens
from builder.support.errors import UserError, log, nearest
from builder.support.textfiles import home_expanded
from judges.grading import PASS_RATE

_SPEC = "task.yaml"


class Task(Struct, frozen=True, dict=True):
    name: str
    pass_rate: float
    recipe: Recipe  # from which `from_recipe` makes the same task
    plans: list[Plan]
    outline: Spec | None = None  # Another author's task has none.
    planner: Planner | None = None  # A built task has none.
    source: str = ""  # a built-in name, or the whole path of the spec or the folder

    @cached_property
    def cases(self) -> list[PlannedCase]:
        return [case for plan in self.plans for case in plan.cases]

    @property
    def description(self) -> str:
        return self.outline.description if self.outline else ""

    @property
    def decide_by_skill(self) -> bool:
        return self.outline is not None and self.outline.decide_by_skill

    @cached_property
    def has_own_questions(self) -> bool:
        return any(case.labels.own_question for case in self.cases)

    @cached_property
    def tokenizer(self) -> tokens.Tokenizer:
        """In which its lengths are measured. Built cases can do without theirs."""
        if self.planner:
            return self.planner.tokenizer
        try:
            return self.outline.load_tokenizer() if self.outline else tokens.O200K
        except UserError as error:
            log.warning(f"{error} Until then, the sizes of prompts are estimates.")
            return tokens.O200K

    @property
    def could_share_documents(self) -> bool:
        return self.planner is not None and could_share(self.planner.spec)

    def tagged(self, tags: Sequence[str]) -> "Task":
        """The cases that have any of the tags; or all, if none is given."""
        if not tags:
            return self
        known = {tag for case in self.cases for tag in case.tags}
        if unknown := [tag for tag in tags if tag not in known]:
            advice = nearest(unknown[0], known)
            raise UserError(f"No case of {self.name} has the tag {unknown[0]}. {advice}")
        chosen = {case.id for case in self.cases if set(tags) & set(case.tags)}
        plans = [plan.only(chosen) for plan in self.plans]
        return replace(self, plans=[plan for plan in plans if plan.cases])

    def refuse_to_mix(self, earlier_recipes: Sequence[Recipe], folder: Path) -> None:
        """Raises if a run folder's cases and these lie on two sides of a correction."""
        if (ours := self.outline) is None:
            return
        for theirs in filter(None, map(Recipe.outline, earlier_recipes)):
            if subject := corrected_between(theirs, ours) or corrected_between(ours, theirs):
                raise UserError(
                    f"Needlework corrected {subject}, so the cases in {folder} are not those of "
                    "this command, and the two cannot be mixed. The folder still opens with "
                    f"`needlework report`. Add --out {_unused_name(folder)}."
                )

    def for_trap(self) -> TrapTask:
        return TrapTask(self.name, self.pass_rate, self.plans, self.recipe.rebuildable().spec)


def load_task(
    task: str | Path,
    overrides: Overrides,
    config: Path | None = None,
    searchers: Searchers | None = None,
) -> Task:
    """A folder's built cases as they stand; or, for a spec or with flags, cases made afresh.

    `config` is the run's config file, which is kept out of a corpus.
    """
    path = locate(task)
    is_built = (path / TRAPTASK).is_file()
    if is_built and not overrides.given() and not _edited_since_its_build(path):
        recipe = Recipe(folder=str(path.resolve()))
    else:
        recipe = Recipe(spec=to_store(spec_fields(path), overrides, config, searchers))
    return replace(from_recipe(recipe), source=_source(path))


def from_spec(fields: dict[str, Any], overrides: Overrides) -> Task:
    return from_recipe(Recipe(spec=to_store(fields, overrides)))


def from_recipe(recipe: Recipe, *, as_corrected: bool = False) -> Task:
    """`as_corrected` gives today's cases for an older recipe. Some may not be those it stored."""
    if recipe.spec is None:
        return _from_folder(recipe)
    spec = resolve(migrated(recipe.spec))
    if not as_corrected:
        refuse_if_not_current(spec)
    planner = Planner(spec)
    recipe = recipe.with_problems(planner.row_problems)
    task = Task(spec.name, spec.pass_rate, recipe, planner.plans(), spec, planner)
    if len({case.id for case in task.cases}) < len(task.cases):
        if spec.questions:
            raise UserError(
                f"Several groups of {spec.name} ask your questions at the same length and depth, "
                "so their shared documents would repeat. Use the task grid, or --per-document 1."
            )
        raise UserError("Two documents of the spec have the same name. Rename one.")
    return task


def locate(task: str | Path) -> Path:
    """The spec or the folder that a name or a path stands for."""
    folders = BUILT_IN | {folder.name: folder for folder in BUILT_IN.values()}
    path = home_expanded(task)
    if isinstance(task, str) and task.strip().lower() in folders and not _holds_a_task(path):
        return folders[task.strip().lower()]
    if path.is_file():
        return path.parent if path.name in (TRAPTASK, MANIFEST) else path
    if not path.exists():
        raise UserError(f"{task} is no built-in task, file or folder. {nearest(task, BUILT_IN)}")
    if not _holds_a_task(path):
        raise UserError(f"{task} has no {_SPEC} or {TRAPTASK}. Give a task's folder or spec.")
    return path


def spec_fields(path: Path) -> dict[str, Any]:
    """From a spec's file, from the one in a folder, or from what a folder was built from."""
    file = path if path.is_file() else path / _SPEC
    if file.is_file():
        fields = read_spec(file)
        # A mistake is laid to the file, before flags are mixed in.
        resolve(migrated(fields), str(file))
        return fields
    if built_from := read_manifest(path).spec:
        return built_from
    raise UserError(f"{path} has no {_SPEC}, so its cases cannot be changed. Drop the flags.")


def _from_folder(recipe: Recipe) -> Task:
    if recipe.folder is None:
        raise UserError("The stored task has no spec and no folder. Restore the run's files.")
    folder = locate(Path(recipe.folder))
    recipe = Recipe(folder=recipe.folder, built_from=read_manifest(folder).spec or None)
    name, plans = read_task(folder, clusters(recipe))
    if not plans:
        raise UserError(f"{folder} has no cases. List some in its {TRAPTASK}.")
    if spec := recipe.outline():
        warn_of_retired(recipe.built_from or {})
        warn_if_not_current(spec)
    return Task(name, spec.pass_rate if spec else PASS_RATE, recipe, plans, spec)


def _edited_since_its_build(folder: Path) -> bool:
    built_from = read_manifest(folder).spec
    if not built_from or not (folder / _SPEC).is_file():
        return False
    return has_changed(read_spec(folder / _SPEC), built_from)


def _source(path: Path) -> str:
    resolved = (path.parent if path.name == _SPEC else path).resolve()
    names = {folder: name for name, folder in BUILT_IN.items()}
    return names.get(resolved, str(resolved))


def _unused_name(folder: Path) -> Path:
    names = (Path(f"{folder.resolve()}-{number}") for number in itertools.count(2))
    return next(name for name in names if not name.exists())


def _holds_a_task(folder: Path) -> bool:
    return (folder / _SPEC).is_file() or (folder / TRAPTASK).is_file()
