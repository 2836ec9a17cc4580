import json
import shutil
from pathlib import Path

import pytest

from builder.export.trap_task import write_task
from builder.haystacks.built_in import HAYSTACKS
from builder.languages import built_in
from builder.recipe import subjects
from builder.support.errors import UserError
from judges import judge
from tests.builder.helpers import labelled, task
from tests.helpers import ROOT, cases, python, write

EXAMPLE = ROOT / "examples" / "own_shape.py"
SOURCE = EXAMPLE.read_text()
ONE = {"lengths": "1k", "depths": 50, "samples": 1}
WITH_QUOTES = """
import re
from builder.plot import Plot, Shape

def plot(draw):
    [key], [code] = draw.keys(1), draw.codewords(1)
    needles = draw.scatter(f'Door "{key}" opens with {code}.', [])
    return Plot(needles, f"What opens {key}", [code], key=key)

def solve(document, question):
    return re.findall(f'Door "{question.split()[-1]}" opens with ([0-9]+)', document)

SHAPE = Shape(plot, solve, shares_documents=True)
"""


@pytest.mark.parametrize("haystack", HAYSTACKS)
def test_the_example_works_with_settings_in_every_haystack(haystack):
    [(labels, case)] = labelled(**ONE, shape=EXAMPLE, haystack=haystack, settings={"moves": 4})
    assert (labels.shape, labels.difficulty) == ("own_shape", "moves=4")
    last = f"Move 4 took the {case.expected.needle_key} parcel to locker {case.expected.answer}."
    assert last in case.document.text
    assert judge(case.expected.answer, case.expected.as_json()).score == 1


def test_cases_do_not_depend_on_where_the_file_lies_and_its_letter_case_is_kept():
    write("Specs/Shapes/own_shape.py", SOURCE)
    spec = write("Specs/mine.yaml", "shape: Shapes/own_shape.py\nlengths: 1k\ndepths: 50")
    assert cases(spec) == cases(**ONE, shape=str(EXAMPLE))
    assert task(spec).cases == task(**ONE, shape="Specs/Shapes/own_shape.py").cases


def test_a_named_shape_is_labelled_by_its_name_and_serves_any_cell():
    write("mine.py", SOURCE.replace("SHAPE =", "Parcels ="))
    [plan] = task(shape="mine.py:Parcels").planner.cell(0, 3_000, 30, 7)
    assert plan.cases[0].labels.shape == "Parcels"
    assert plan.build().cases[0].expected.tokens == pytest.approx(3_000, abs=40)


def test_an_edit_to_the_file_is_noticed():
    shape, spec = write("t/mine.py", SOURCE), write("t/task.yaml", "shape: mine.py\nlengths: 1k")
    before = task(spec)
    write_task(before.for_trap(), spec.parent)
    write(shape, SOURCE.replace("locker", "shelf"))
    assert task(spec).cases[0].origin != before.cases[0].origin
    assert "shelf" in cases(spec.parent)[0].question.text


def test_a_built_task_opens_elsewhere_without_the_file():
    shape, spec = write("t/mine.py", SOURCE), write("t/task.yaml", "shape: mine.py\nlengths: 1k")
    made, tested = cases(spec), subjects(task(spec).recipe)
    assert python("-m", "builder", spec).returncode == 0
    shape.unlink()
    shutil.move("t", "moved")
    assert cases(Path("moved")) == made
    assert subjects(task(Path("moved")).recipe) == tested


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("answer = next(lockers)", "answer = {}['x']", "line 17: the shape's plot failed with Key"),
        ("[parcel] =", "[parcel, _] =", "line 41: the shape's solve failed with ValueError"),
        ("    return Plot(", "    Plot(", "must return a Plot"),
        ("[answer],", "answer,", "answers"),
        ("[answer],", "['blue'],", 'matcher="phrase"'),
        ("answer), draw.depth)", "answer), 10)", "must have the case's depth"),
        ("== last", "== 1", "the plot and the solve of mine agree"),
        ("SHAPE =", "SHAEP =", "Did you mean SHAEP?"),
        ("SHAPE =", "SHAPE = 1; _ =", "is no shape"),
        ("whole_number(3, 1, 20)", "3", "whole_number or one_of"),
    ],
)
def test_a_mistake_in_the_shape_is_one_line(old, new, message):
    write("mine.py", SOURCE.replace(old, new))
    with pytest.raises(UserError) as caught:
        cases(**ONE, shape="mine.py")
    assert message in str(caught.value)
    assert "\n" not in str(caught.value)


def test_a_shape_that_takes_a_wording_follows_the_language():
    write("mine.py", "from builder.shapes.lookup import SHAPE")
    [(labels, case)] = labelled(**ONE, shape="mine.py", language="de")
    assert (labels.shape, labels.language) == ("mine", "de")
    key, codeword = case.expected.needle_key, case.expected.answer
    assert built_in("de").stating(key, codeword) in case.document.text


@pytest.mark.parametrize("per_document", [1, 2])
def test_solve_reads_its_own_quotation_marks_in_json_records(per_document):
    write("mine.py", WITH_QUOTES)
    [(_, case)] = labelled(**ONE, shape="mine.py", haystack="records", per_document=per_document)
    texts = [json.loads(line).get("text") for line in case.document.text.splitlines()]
    assert f'Door "{case.expected.needle_key}" opens with {case.expected.answer}.' in texts
