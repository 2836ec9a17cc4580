"""Cases from before a correction still open, and are never mixed with those from after it."""

import json
from pathlib import Path

import pytest

import needlework
from builder.export.trap_task import write_task
from builder.recipe import Recipe, subjects
from builder.spec import corrections
from builder.support.errors import UserError
from builder.task import from_recipe
from tests.builder.helpers import task
from tests.helpers import TINY, ask, write

QUOTED = 'lengths: 1k\nhaystack: records\nneedles: [{text: Say "hi", question: Q?, answers: hi}]'


@pytest.fixture(autouse=True)
def _files():
    write("corpus/a.txt", "".join(f"Hale read clause {n} to the Assembly. " for n in range(900)))
    write("quoted.yaml", QUOTED)
    write("q.csv", "question,answer,evidence\nWhich?,Assembly,clause 77 to the Assembly\n")


def stored(made, **fields):
    spec = {name: value for name, value in made.recipe.spec.items() if name != "corrections"}
    return Recipe(spec=spec | fields)


@pytest.mark.parametrize(
    ("name", "flags", "subject"),
    [
        ("grid", {"corpus": "corpus", **TINY}, "how a corpus is read"),
        ("quoted.yaml", {}, "escaping of needles"),
        ("rag", {"lengths": "1k"}, "long rivals"),
        ("hard", {"lengths": "4k"}, "shortcuts in count and ordinal"),
        ("memory", {}, "near misses"),
    ],
)
def test_older_cases_are_not_mixed_with_new_ones(name, flags, subject):
    made = task(name, **flags)
    made.refuse_to_mix([made.recipe, task(**TINY).recipe, Recipe(folder="theirs")], Path("run"))
    write("run-2/taken.txt", "")
    with pytest.raises(UserError, match=f"{subject}.* Add --out .*run-3"):
        made.refuse_to_mix([stored(made)], Path("run"))


def test_a_recipe_with_the_earlier_fields_gives_the_same_cases():
    made = task(corpus="corpus", **TINY)
    earlier = stored(made, corpus_version=2)
    made.refuse_to_mix([earlier], Path("run"))
    assert from_recipe(earlier).cases == made.cases


@pytest.mark.parametrize(
    ("name", "flags", "fields"),
    [
        ("quoted.yaml", {}, {"escape_needles": True}),
        (
            "grid",
            {"corpus": "corpus", "questions": "q.csv", **TINY},
            {"corpus_version": 2, "questions_version": 1},
        ),
    ],
)
def test_own_questions_and_needles_with_no_answer_line_are_not_mixed_in(name, flags, fields):
    made = task(name, **flags)
    with pytest.raises(UserError, match=r"own questions and needles are asked.* Add --out"):
        made.refuse_to_mix([stored(made, **fields)], Path("run"))


def test_an_older_recipe_is_described_and_not_built_again():
    made = task(corpus="corpus", **TINY)
    assert subjects(stored(made)) == subjects(made.recipe)
    with pytest.raises(UserError, match=r"before Needlework corrected.*new --out"):
        from_recipe(stored(made))
    with pytest.raises(UserError, match="a later Needlework"):
        from_recipe(stored(made, corrections=["corpus", "yet to come"]))


def test_an_older_built_task_runs_and_reports_and_its_folder_takes_no_new_cases(provider):
    write_task(task(corpus="corpus", **TINY).for_trap(), Path("built"))
    manifest = json.loads(Path("built/built.json").read_text())
    del manifest["spec"]["corrections"]
    write("built/built.json", json.dumps(manifest))
    for _ in range(2):
        ask(provider, task="built")
    with pytest.raises(UserError, match="cannot be mixed"):
        ask(provider, corpus="corpus")
    replies = {line["id"]: "1234" for line in needlework.cases("grid", corpus="corpus", **TINY)}
    with pytest.raises(UserError, match="cannot be mixed"):
        needlework.score("grid", replies, name="mine", out="run", corpus="corpus", **TINY)
    assert len(provider.requests) == 6
    assert needlework.load("run").to_dict()["solvers"][0]["n_passed"] == 6


def test_a_later_correction_needs_one_entry(monkeypatch):
    chain, lookup = task(shape="chain", **TINY), task(**TINY)
    correction = corrections.Correction("chains", lambda spec: spec.groups[0].shape_name == "chain")
    monkeypatch.setitem(corrections.CORRECTIONS, "chains", correction)
    task(**TINY).refuse_to_mix([lookup.recipe, chain.recipe], Path("run"))
    with pytest.raises(UserError, match="corrected chains"):
        task(shape="chain", **TINY).refuse_to_mix([chain.recipe], Path("run"))


@pytest.mark.parametrize(
    ("spec", "retired", "name"),
    [
        ("collections: 12", "long_rivals: 0", "long_rivals"),
        ("shape: count", "settings: {shortcuts: open}", "shortcuts"),
        ("groups: [{shape: ordinal}]", "settings: {shortcuts: closed}", "shortcuts"),
    ],
)
def test_a_retired_setting_is_ignored_with_a_notice(spec, retired, name, caplog):
    plain = task(write("own.yaml", f"lengths: 2k\n{spec}"))
    assert not caplog.messages
    assert task(write("own.yaml", f"lengths: 2k\n{spec}\n{retired}")).cases == plain.cases
    [notice] = caplog.messages
    assert f"{name} is ignored" in notice


def test_cases_that_had_their_shortcuts_closed_are_still_the_same(caplog):
    made = task(shape="ordinal", settings={"shortcuts": "closed"}, **TINY)
    assert "shortcuts is ignored" in caplog.text
    [group] = made.recipe.spec["groups"]
    earlier = stored(made, groups=[group | {"settings": {"shortcuts": "closed"}}])
    made.refuse_to_mix([earlier], Path("run"))
    assert from_recipe(earlier).cases == made.cases


def test_a_built_task_from_before_a_correction_says_so(caplog):
    write_task(task(shape="ordinal", **TINY).for_trap(), Path("built"))
    manifest = json.loads(Path("built/built.json").read_text())
    del manifest["spec"]["corrections"]
    manifest["spec"]["groups"][0]["settings"] = {"shortcuts": "open"}
    write("built/built.json", json.dumps(manifest))
    assert len(task("built").cases) == 6
    assert "shortcuts is ignored" in caplog.text
    assert "built before Needlework corrected the shortcuts" in caplog.text
