import pytest

from builder.support.errors import UserError
from judges import judge
from tests.builder.helpers import labelled
from tests.helpers import cases, write

SPEC = "name: mine\nlengths: [1k, 2k]\ndepths: [0, 50]\n"
NEEDLE = """\
lengths: 1k
needles:
  - text: The agent's number is 007, as {{ agreed }}.
    question: What is the agent's number?
    answers: [007, no, 2.50]
"""
BOMB = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]\n" for n in range(12)
)


@pytest.mark.parametrize(
    "saved",
    [
        SPEC.replace("\n", "\r\n").encode("utf-8-sig"),
        SPEC.encode("utf-16"),
        SPEC + 'samples: "1"\nseed: "1"\n',
        SPEC + "description:\nsettings:\ncorpus:\n",
        SPEC.replace(": ", ":\xa0"),
        SPEC.replace(": ", "\xa0: "),
        "---\nname: mine\n\nlengths: 2K, 1000\ndepths: 0% 50%  # typed\n",
        "name: mine\nlengths:\n- 1_000\n- 2 k\ndepths: ['0', 50.0]\n",
    ],
)
def test_a_spec_as_people_type_it_gives_the_same_cases(saved):
    assert cases(write("saved.yaml", saved)) == cases(write("clean.yaml", SPEC))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("lenghts: 1k", "unknown field lenghts. Did you mean lengths?"),
        ("Lengths: 1k", "Did you mean lengths?"),
        (SPEC + "shape: chian", "shape: 'chian' is not known. Did you mean chain?"),
        (SPEC + "settings: {decoy: 3}", "Did you mean decoys?"),
        (SPEC + "settings: {decoys: -1}", "decoys: -1 is less than"),
        (NEEDLE.replace("question", "qestion"), "needles[0]: unknown field qestion"),
        (NEEDLE.replace("[007, no, 2.50]", "[]"), "needles[0].answers"),
        (NEEDLE.replace("007", "2,500"), "a comma splits the answer 2,500"),
        (SPEC + "needles: The fee is 5.", "needles: give a set of `name: value` lines"),
        (SPEC + "samples: many", "samples: give a whole number"),
        (SPEC + "lengths: 4k", "line 4: lengths is given twice"),
        (SPEC + "pass_rate: 80", "such as 0.8 or 80%"),
        (SPEC + "version: 2", "Upgrade"),
        ("lengths: [4,000]", "no comma inside a number"),
        ("lengths: 11m", "10 million"),
        ("lengths: 1k\ndepths: [0.1, 0.5]", "percentages"),
        ("lengths: 1k\ndepths: 101", "0 to 100"),
        ("lengths: 1k\n\tdepths: 1", "line 2"),
        ("name: x", "lengths is missing"),
        ("", "`name: value` lines"),
        ("lengths: !!python/object/apply:os.getcwd []", "line 1"),
        (BOMB, "aliases"),
        ("groups: [" + "{}, " * 1_001 + "]", "1,000 items"),
        ("a: &a [*a]", "aliases"),
        ("a: " + "[" * 50_000, "nest"),
        ("#" * 1_000_001, "1 MB"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_bad_spec_gets_the_file_the_cause_and_the_fix(text, message):
    with pytest.raises(UserError) as caught:
        cases(write("mine.yaml", text))
    assert str(caught.value).startswith("mine.yaml")
    assert message in str(caught.value)


@pytest.mark.parametrize(
    ("task", "flags", "message"),
    [
        ("grid", {"samples": 10**9}, "100,000"),
        ("grid", {"samples": 0}, "samples"),
        ("grid", {"settings": {"decoys": 4.0}}, "whole number"),
        ("grid", {"corpus": "~nobody-here/x"}, "does not exist"),
        ("grid", {"corpus": ""}, "--corpus: '' is empty"),
        ("core", {"lengths": "4k"}, "Use the task grid"),
        ("grid", {"corpus": "a.txt", "haystack": "logs"}, "haystack logs, so they cannot both"),
        ("rag", {"corpus": "a.txt", "haystack": "contracts"}, "Drop the corpus"),
        ("grid", {"corpus": "a.txt", "haystack": "conversation"}, "no place for a corpus"),
        ("rag", {"collections": "0"}, "from 1 to"),
        ("gird", {}, "Did you mean grid?"),
    ],
)
def test_bad_flags_are_refused(task, flags, message):
    with pytest.raises(UserError, match=message):
        cases(task, **flags)


def test_own_needles_and_answers_stay_as_typed():
    [case] = cases(write("mine.yaml", NEEDLE))
    assert "The agent's number is 007, as {{ agreed }}." in case.document.text
    scores = [judge(reply, case.expected.as_json()).score for reply in ("007", "No.", "2.50", "7")]
    assert scores == [1, 1, 1, 0]


def test_a_question_or_corpus_that_gives_the_answer_away_is_warned_of(caplog):
    write("specs/docs/a.txt", "Prices start at 2.50 a day. " * 300)
    cases(write("specs/mine.yaml", NEEDLE.replace("number?", "number, 007?") + "corpus: docs"))
    assert "The question gives away '007'" in caplog.text
    assert "The corpus gives away '2.50'" in caplog.text
    assert "'no'" not in caplog.text


def test_a_shape_narrows_a_task_that_has_it():
    assert {case.fingerprint for case in cases("hard", shape="Chain")} == {
        case.fingerprint for labels, case in labelled("hard") if labels.shape == "chain"
    }


def test_an_answer_in_the_built_in_filler_or_not_in_its_needle_is_warned_of(caplog):
    cases(write("mine.yaml", NEEDLE.replace("[007, no, 2.50]", "[business days]")))
    assert "The haystack gives away 'business days'" in caplog.text
    assert "No answer to needle_1 occurs in its text" in caplog.text


def test_a_group_adds_to_the_shared_settings():
    spec = "lengths: 1k\nsettings: {decoys: 3}\ngroups: [{settings: {twins: 1}}, {shape: chain}]"
    labels, _ = labelled(write("mine.yaml", spec))[0]
    assert labels.difficulty == "decoys=3, twins=1"


def test_a_setting_in_quotes_gives_the_same_cases():
    flags = {"lengths": "1k", "samples": 1}
    assert cases(**flags, settings={"decoys": "4"}) == cases(**flags, settings={"decoys": 4})


def test_a_spec_with_a_corpus_that_would_hide_its_haystack_is_refused():
    with pytest.raises(UserError, match="haystack records, so they cannot both hold"):
        cases(write("mine.yaml", SPEC + "haystack: records\ncorpus: a.txt"))
