import os
import shutil
from pathlib import Path

import pytest

from builder.errors import UserError
from builder.grid import Grid
from builder.publish import publish, stale
from builder.task import load_task
from tests.helpers import ROOT, cases, files, python, write


def grid(**flags):
    return load_task("grid", Grid(**{"lengths": "1k", "depths": "0,50", "samples": 1} | flags))


def test_the_command_makes_the_committed_bytes_again():
    for folder in ("builder", "judges", "tasks"):
        shutil.copytree(ROOT / folder, folder, ignore=shutil.ignore_patterns("inputs", "expected"))
    assert python("-m", "builder", "core", "--check").returncode == 1
    assert python("-m", "builder", env=os.environ | {"PYTHONHASHSEED": "7"}).returncode == 0
    assert files("tasks") == files(ROOT / "tasks")


def test_a_built_task_reads_back_as_the_cases_that_made_it():
    flags = {"lengths": "1k", "depths": 50, "samples": 1}
    for name, more in {"rules": {}, "rag": {"collections": 5}}.items():
        publish(load_task(name, Grid(**flags, **more)), Path(name))
        built = sorted(cases(Path(name)), key=lambda case: case.id)
        shutil.rmtree(name)
        assert built == sorted(cases(name, **flags, **more), key=lambda case: case.id)


def test_a_changed_file_is_stale():
    publish(grid(), Path("out"))
    assert stale(grid(), Path("out")) == []
    changed = write(next(Path("out").rglob("question.txt")), "Another?")
    assert stale(grid(), Path("out")) == [str(changed.relative_to("out"))]


def test_a_rebuild_removes_its_own_old_files_and_no_others():
    publish(grid(), Path("out"))
    theirs = [write(f"{folder}/notes.txt", "mine") for folder in Path("out/inputs").iterdir()]
    publish(grid(depths=100), Path("out"))
    assert all(path.exists() for path in theirs)
    assert len(list(Path("out").rglob("document.txt"))) == 1


def test_a_file_that_it_did_not_make_is_never_overwritten():
    write("out/traptask.yaml", "name: theirs")
    with pytest.raises(UserError, match="not the builder's"):
        publish(grid(), Path("out"))
    assert files("out") == {"traptask.yaml": b"name: theirs"}


def test_a_failed_build_leaves_the_old_cases_whole():
    publish(grid(), Path("out"))
    before = files("out")
    spec = "groups: [{lengths: 1k}, {lengths: 500, settings: {decoys: 300}}]"
    with pytest.raises(UserError):
        publish(load_task(write("bad.yaml", spec), Grid()), Path("out"))
    assert files("out") == before


def test_a_task_too_large_for_trap_is_warned_of(caplog):
    publish(grid(lengths=500, samples=151), Path("out"))
    assert "128 KiB" in caplog.text


def test_an_edition_cannot_overwrite_the_published_task():
    done = python("-m", "builder", "core", "--seed", "5")
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "--out" in done.stderr


def test_a_spec_edited_since_its_build_is_not_served_the_old_cases():
    spec = write("mine/task.yaml", "lengths: 1k")
    publish(load_task(spec, Grid()), spec.parent)
    write(spec, "lengths: 2k")
    assert [case.expected["target_tokens"] for case in cases(spec.parent)] == [2_000]


def test_built_cases_never_become_their_own_corpus():
    write("mine/notes.txt", "A plain sentence is here. " * 300)
    spec = write("mine/task.yaml", "lengths: 4k\ncorpus: .")
    publish(load_task(spec, Grid()), spec.parent)
    assert stale(load_task(spec, Grid()), spec.parent) == []
