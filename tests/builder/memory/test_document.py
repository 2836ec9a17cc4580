from itertools import islice
from pathlib import Path

import pytest

from builder.export.trap_task import write_task
from builder.support.errors import UserError
from needlework.runner.limit import balanced_rounds
from needlework.runner.rounds import Rounds
from tests.builder.helpers import task


def fingerprints(plans):
    return {case.fingerprint for plan in plans for case in plan.build().cases}


def test_a_conversation_is_one_cluster_with_all_its_questions():
    made = task("memory", lengths="4k,8k", samples=2, per_document=7)
    assert len(made.cases) == made.planner.spec.n_cases == 28
    for plan in made.plans:
        [(cluster, draw, n)] = {
            (c.cluster, c.labels.draw, c.labels.per_document) for c in plan.cases
        }
        assert (cluster, n) == (draw, 7)
    assert len({case.cluster for case in made.cases}) == 4


def test_a_short_conversation_holds_fewer_questions_and_says_so(caplog):
    made = task("memory", lengths="2k", samples=1)
    assert len(made.plans[0].build().questions) == made.planner.spec.n_cases == 5
    assert "room for 5 of the 20 questions" in caplog.text


def test_the_seed_gives_a_fresh_edition():
    first, again, other = (task("memory", lengths="2k", seed=seed).plans for seed in (1, 1, 2))
    assert fingerprints(first) == fingerprints(again)
    assert not fingerprints(first) & fingerprints(other)


def test_a_stream_has_the_cases_that_more_samples_give():
    rounds = islice(task("memory").planner.stream(3_000), 3)
    listed = task("memory", lengths="3k", samples=3).plans
    assert [plan.cases for [plan] in rounds] == [plan.cases for plan in listed]


def test_a_search_asks_whole_conversations_that_can_be_found_again():
    made = task("memory")
    [plan] = Rounds(balanced_rounds(made, 16_000))[3]
    assert len(plan.cases) == 20
    [again] = made.planner.cell(0, 16_000, None, 3)
    assert again.cases == plan.cases


def test_a_conversation_too_short_for_rivals_has_no_join():
    for length, has_joins in [(1_600, False), (2_000, True)]:
        kinds = {case.labels.category for case in task("memory", lengths=length).cases}
        assert ("joined" in kinds) == has_joins


def test_a_trap_task_opens_as_the_same_conversations():
    made = task("memory", lengths="2k", samples=2)
    write_task(made.for_trap(), Path("built"))
    opened = task(Path("built")).plans
    assert fingerprints(opened) == fingerprints(made.plans)
    assert [plan.build().told_in_turns for plan in opened] == [True, True]

    def ages(plans):
        return {case.id: case.expected.age for plan in plans for case in plan.build().cases}

    assert ages(opened) == ages(made.plans)


@pytest.mark.parametrize(
    "flags", [{"depths": "50"}, {"shape": "chain"}, {"settings": {"hops": 2}}, {"language": "de"}]
)
def test_a_flag_that_does_not_apply_is_refused(flags):
    with pytest.raises(UserError, match="does not apply to the conversations of memory"):
        task("memory", **flags)


@pytest.mark.parametrize("line", ["shape: chain", "collections: 10", "depths: 50"])
def test_a_field_that_does_not_apply_is_refused(line):
    Path("mine.yaml").write_text(f"conversation: agency\nlengths: 2k\n{line}\n")
    with pytest.raises(UserError, match="conversation"):
        task(Path("mine.yaml"))
