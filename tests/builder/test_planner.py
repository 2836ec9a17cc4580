from itertools import islice

import pytest

import needlework
from builder.support.errors import UserError
from tests.builder.helpers import task
from tests.helpers import command, rows


def planned(rounds):
    return {case for plans in rounds for plan in plans for case in plan.cases}


@pytest.mark.parametrize("name", ["grid", "hard", "rag", "rules"])
def test_a_round_is_the_next_sample_of_every_group(name):
    stream = task(name, seed=1).planner.stream()
    assert planned(islice(stream, 3)) == set(task(name, samples=3).cases)


def test_whole_documents_stream_too_but_have_one_length():
    planner = task("core", samples=1).planner
    assert planned(islice(planner.stream(), 2)) == set(task("core", samples=2).cases)
    with pytest.raises(UserError, match="fixed in length"):
        planner.stream(8_000)


def test_a_round_of_shared_documents_has_all_their_questions():
    first, second = islice(task(per_document=20, samples=1).planner.stream(), 2)
    assert [len(plan.cases) for plan in first] == [20] * 6
    assert planned([first, second]) == set(task(per_document=20, samples=8).cases)


@pytest.mark.parametrize("per_document", [1, 5])
def test_a_stream_at_a_length_has_the_cases_of_that_length(per_document):
    streamed = next(task(per_document=per_document).planner.stream(3_000))
    listed = task(per_document=per_document, lengths="3k", samples=1).plans
    assert planned([streamed]) == planned([listed])
    assert [plan.build() for plan in streamed] == [plan.build() for plan in listed]


def test_a_cell_of_a_shared_document_has_its_case_in_the_task():
    listed = task(per_document=4, lengths="2k")
    [wanted] = [c for c in listed.cases if (c.labels.target_depth, c.sample) == (75, 2)]
    [plan] = [each for each in listed.planner.cell(0, 2_000, 75, 2) if wanted in each.cases]
    assert wanted.id in [case.id for case in plan.build().cases]


def test_show_finds_a_shared_document_that_limit_asked():
    needlework.limit("grid", "baseline/keyword", per_document=20, max_length="1k", out="run")
    assert len(rows()) > 20
    last = rows()[-1]
    assert f" is {last['reply']}." in command("show", "run", last["case"]).stdout
