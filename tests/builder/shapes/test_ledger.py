import itertools

import pytest

import needlework
from benchmarks import ledger as benchmark
from benchmarks.ledger_reader import read
from benchmarks.ledger_tricks import Guesser
from builder import shapes
from builder.plot import NoRoom
from builder.recipe import clusters
from builder.shapes.ledger import wording
from builder.support import tokens
from judges import judge
from tests.builder.helpers import labelled, task
from tests.helpers import cases, python

LEDGER = shapes.shape("ledger")
SHARED = {"shape": "ledger", "lengths": "8k", "per_document": 20, "samples": 2}
BY_HAND = wording.PREFACE + (
    "2020-01-01, Ada Alvane on duty:\n"
    "Vault-East was set to 1111.\n"
    "2222 became the code of Vault-West.\n"
    "The code of Vault-East was copied to Cache-Main.\n"
    "2020-01-02, Hugo Belmont on duty:\n"
    "It was proposed to set Cache-Main to 3333.\n"
    "Cache-Main and Vault-West swapped codes.\n"
    "2020-01-03, Ada Alvane on duty:\n"
    "Vault-East was set to 4444.\n"
    "A swap of the codes of Vault-East and Vault-West was proposed.\n"
)


def value(locker, day, text=BY_HAND):
    question = wording.VALUE_QUESTION.format(locker=locker, date=f"2020-01-0{day}", digits=4)
    return LEDGER.solve(text, question)


def reader(prompt):
    return LEDGER.solve(prompt.document, prompt.question)[0]


def test_a_small_logbook_is_replayed_as_its_preface_says():
    assert [value("Cache-Main", day) for day in (1, 2)] == [["1111"], ["2222"]]
    assert [value("Vault-West", day) for day in (1, 2, 3)] == [["2222"], ["1111"], ["1111"]]
    assert [value("Vault-East", day) for day in (2, 3)] == [["1111"], ["4444"]]
    for clerk, count in (("Ada Alvane", "4"), ("Hugo Belmont", "1")):
        assert LEDGER.solve(BY_HAND, wording.COUNT_QUESTION.format(clerk=clerk)) == [count]


@pytest.mark.parametrize(
    "line",
    [
        "Filler.\n",
        "2020-01-02, Ada Alvane on duty:\n",
        "Kiosk-Main and Cache-Main swapped codes.\n",
    ],
)
def test_a_logbook_that_makes_no_sense_gives_no_answer(line):
    assert value("Vault-East", 3, BY_HAND + line) == []


@pytest.mark.parametrize(("hops", "length"), [(1, "1k"), (3, "1k"), (17, "1k"), (400, "32k")])
def test_another_reader_finds_each_answer_as_many_links_back(hops, length):
    samples = 6 if length == "1k" else 1
    for case in cases(shape="ledger", lengths=length, samples=samples, settings={"hops": hops}):
        assert benchmark.is_sound(case, hops)
        assert case.expected.tokens == tokens.count(case.document.text)
        assert case.expected.tokens == pytest.approx(int(length[:-1]) * 1000, rel=0.008, abs=32)


def test_no_two_questions_of_a_document_share_an_answer_or_a_chain():
    for plan in task(**SHARED | {"samples": 20}).plans:
        asked = plan.build().cases
        assert len({case.expected.answer for case in asked}) == len(asked) == 20
        links, clerks = [], []
        for case in asked:
            log, question = read(case.document.text, case.question.text)
            assert benchmark.is_sound(case, hops=3)
            if question.clerk:
                clerks.append(question.clerk)
            else:
                links += log.trace(question.key, question.date)[1]
        assert (len(set(links)), len(set(clerks))) == (40, 10)


def test_a_wrong_code_is_named_for_its_mistake():
    outcomes = set()
    for case in cases(**SHARED):
        for decoy in case.expected.distractor_codewords.values():
            outcomes.add(judge(str(decoy), case.expected.as_json()).outcome)
    assert outcomes == {"old_value", "withdrawn_value", "wrong_position"}


def test_no_baseline_or_trick_gets_a_quarter():
    flags = {"lengths": "4k", "per_document": 10, "samples": 30}
    guesser = Guesser(case for _, case in benchmark.labelled(seed=2, **flags))
    scores = benchmark.scores(list(benchmark.labelled(seed=3, **flags)), guesser)
    assert len(scores) > 30
    assert {trick: score for trick, score in scores.items() if score > 0.25} == {}


def test_depth_moves_the_evidence():
    for labels, case in labelled(shape="ledger", lengths="32k", samples=1, per_document=10):
        assert case.expected.depth == pytest.approx(labels.target_depth, abs=5)
        assert all(sentence in case.document.text for sentence in case.expected.evidence)


def test_the_stream_gives_the_cases_of_ever_more_samples():
    rounds = itertools.islice(task(**SHARED).planner.stream(), 2)
    streamed = [case for plans in rounds for plan in plans for case in plan.build().cases]
    assert streamed == cases(**SHARED | {"samples": 4})
    fewer = cases(**SHARED | {"samples": 1})
    assert [case.fingerprint for case in fewer] == [case.fingerprint for case in streamed[:10]]


def test_a_run_scores_both_kinds_and_a_search_climbs():
    small = {"shape": "ledger", "no_report": True}
    [solver] = needlework.run("grid", reader, lengths="1k", samples=1, **small).solvers
    assert (solver.n_passed, solver.n_total) == (10, 10)
    assert list(solver.breakdowns["variant"]) == ["ledger: count", "ledger: value"]
    [solver] = needlework.limit("grid", reader, max_length="2k", **small).solvers
    assert solver.effective_length == 2_000


def test_a_built_ledger_has_the_same_cases():
    flags = "--shape ledger --lengths 4k --per-document 10 --samples 1 --out built"
    assert python("-m", "builder", "grid", *flags.split()).returncode == 0
    made = cases(shape="ledger", lengths="4k", per_document=10, samples=1)
    assert {case.fingerprint for case in cases("built")} == {case.fingerprint for case in made}


def test_what_does_not_fit_is_refused_with_the_length_that_would():
    with pytest.raises(NoRoom, match=r"20 question\(s\) needs 7,700 tokens, not 4,000"):
        cases(**SHARED | {"lengths": "4k"})
    assert len(cases(**SHARED | {"lengths": 7_700})) == 20


@pytest.mark.parametrize("flags", [{"haystack": "logs"}, {"collections": 5}, {"corpus": "."}])
def test_it_takes_no_haystack(flags):
    with pytest.raises(needlework.UserError, match="writes its whole document"):
        task(shape="ledger", **flags)


def test_cases_with_a_logbook_each_are_independent_evidence():
    alone = task(shape="ledger", lengths="2k", depths=50, samples=2)
    assert len({plan.build().text for plan in alone.plans}) == 4
    assert len({case.cluster for case in alone.cases}) == 4
    assert clusters(alone.recipe) == {}
