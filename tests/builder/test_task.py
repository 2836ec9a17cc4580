import json
import shutil
from pathlib import Path

import msgspec
import pytest

from builder.case import Document, Expected, Labels, Plan, PlannedCase, Question
from builder.export.trap_task import write_task
from builder.recipe import Recipe, clusters, subjects
from builder.task import Task, from_recipe
from tests.builder.helpers import task
from tests.helpers import cases, write

PROSE = "A plain sentence is here. " * 900
NEEDLES = """\
lengths: 1k
corpus: a.txt
collections: 3
party: Acme
needles:
  - {text: Acme pays 7 pounds., question: How much?, answers: [7 pounds]}
  - {text: Acme has 9 vans., question: How many?, answers: [9 vans], near_misses: [2 vans]}
"""


def built(loaded):
    return [case for plan in loaded.plans for case in plan.build().cases]


def test_twins_are_one_cluster_in_a_spec_a_stored_run_and_a_built_folder():
    pairs = task(shape="absent", lengths="1k", samples=1)
    by_id = {case.id: case.cluster for case in pairs.cases}
    assert (len(by_id), len(set(by_id.values()))) == (10, 5)
    assert clusters(pairs.recipe) == {
        case.id: case.cluster for case in pairs.cases if case.cluster != case.labels.draw
    }
    write_task(pairs.for_trap(), Path("out"))
    assert {case.id: case.cluster for case in task("out").cases} == by_id


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("a.txt", "plain", "short"),
        ("mine.yaml", "How much?", "What sum?"),
        ("mine.yaml", "[7 pounds]", "[7 pounds, seven pounds]"),
        ("mine.yaml", "2 vans", "3 vans"),
        ("mine.yaml", "party: Acme", "party: Acme\nother_tokens: 300"),
    ],
)
def test_the_origin_changes_with_what_the_id_does_not_hold(file, old, new):
    write("a.txt", PROSE)
    before = task(write("mine.yaml", NEEDLES)).cases[0]
    write(file, Path(file).read_text().replace(old, new))
    after = task("mine.yaml").cases[0]
    assert after.id == before.id
    assert after.origin != before.origin


def test_the_origin_of_a_whole_document_changes_with_the_seed():
    assert task("core", seed=2).cases[0].origin != task("core", seed=3).cases[0].origin


def test_a_wider_grid_keeps_its_origins():
    narrow = task(lengths="1k", depths=50, samples=1)
    assert narrow.cases[0] in task(lengths="1k,2k", samples=2).cases


def test_a_recipe_makes_the_same_task_after_it_is_stored():
    loaded = task("rules", samples=1, lengths="1k")
    stored = msgspec.json.encode(loaded.recipe)
    assert list(json.loads(stored)) == ["spec"]
    assert built(from_recipe(msgspec.json.decode(stored, type=Recipe))) == built(loaded)


def test_a_corpus_still_serves_the_tasks_that_name_a_haystack():
    flags = {"corpus": write("a.txt", PROSE), "lengths": "1k", "depths": 50, "samples": 1}
    assert "A plain sentence" in cases("rag", collections=2, **flags)[0].document.text
    in_prompt, in_chat = cases("rules", **flags)
    assert "A plain sentence" in in_prompt.document.chat[0]["content"]
    assert "A plain sentence" not in in_chat.document.text


def test_subjects_say_what_is_tested_and_not_how_much():
    grid = subjects(task().recipe)
    assert grid == {"lookup: lookup (decoys=0, twins=0, values=number) in documents"}
    assert subjects(task(seed=2, lengths="9k", settings={"decoys": 0}).recipe) == grid
    assert subjects(task(settings={"decoys": 1}).recipe) != grid
    assert subjects(task("hard", shape="chain").recipe) < subjects(task("hard").recipe)
    assert subjects(Recipe(folder="theirs")) == frozenset()


def test_subjects_need_no_file():
    recipe = task(corpus=write("books/a.txt", PROSE).parent, lengths="1k").recipe
    shutil.rmtree("books")
    [subject] = subjects(recipe)
    assert subject.endswith(" in corpus books")


def test_a_task_knows_where_it_came_from():
    spec = write("mine/task.yaml", "lengths: 1k\ndescription: Mine.")
    assert task(spec).source == task("mine").source == str(spec.parent.resolve())
    assert task("core_needle_in_haystack").source == "core"
    assert from_recipe(task(spec).recipe).source == ""
    assert task(spec).description == "Mine."


def test_a_tag_chooses_among_the_questions_on_one_document():
    planned = tuple(PlannedCase(name, Labels(name), "one", "", tags=(name,)) for name in "ab")
    questions = tuple(Question(name, "Which?", Expected([])) for name in "ab")
    plan = Plan(planned, 0, lambda: Document("Some text.", questions))
    chosen = Task("two", 0.8, Recipe(), [plan]).tagged(["b"])
    assert [case.id for case in chosen.cases] == [case.id for case in built(chosen)] == ["b"]
