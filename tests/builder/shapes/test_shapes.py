import re
from collections import Counter
from dataclasses import replace

import pytest

from builder import shapes
from builder.draw import Draw
from builder.gallery import gallery
from builder.planting import check
from judges import judge
from needlework.solvers import baselines
from tests.builder.helpers import labelled
from tests.helpers import ROOT, cases, files

SHAPES = [name for name in shapes.NAMES if name not in ("fact", "ledger")]
IN_HARD = "lookup multi_needle combine chain count implied ordinal amended absent".split()
STOP_WORDS = set(
    "a an and at by for from has have if in is it its of on one out the to who with".split()
)


def small(shape, samples=1, **flags):
    return cases(shape=shape, lengths="1k", samples=samples, **flags)


@pytest.mark.parametrize("name", SHAPES)
def test_the_answer_is_derived_from_the_text_and_judged_correct(name):
    for case in small(name, samples=12):
        derived = shapes.shape(name).solve(case.document.text, case.question.text)
        assert judge(", ".join(derived), case.expected.as_json()).outcome == "correct"
        for decoy in case.expected.distractor_codewords.values():
            assert not judge(str(decoy), case.expected.as_json()).score
            assert not judge(f"{case.expected.answer}, {decoy}", case.expected.as_json()).score


@pytest.mark.parametrize("name", SHAPES)
def test_the_check_refuses_a_lost_needle_a_wrong_answer_and_a_leak(name):
    shape = shapes.shape(name)
    plot = shape.plot(Draw("cell", 0, variant=shape.variants[-1]), **shape.defaults)
    texts = [needle.text for needle in sorted(plot.needles, key=lambda needle: needle.depth)]
    document = " ".join(texts)
    check.verify([plot], document, shape.solve)
    for planned, text in [
        (plot, document.replace(plot.needles[0].text, "", 1)),
        (replace(plot, answers=["1000"]), document),
        (plot, f"{document} Room {plot.answers[0]}."),
    ]:
        with pytest.raises(check.Unsound):
            check.verify([planned], text, shape.solve)


@pytest.mark.parametrize("name", SHAPES)
def test_a_shape_keeps_its_depth_in_any_haystack(name):
    for haystack in ("chunks", "logs"):
        for labels, case in labelled(
            shape=name, lengths="8k", depths="0,60,100", samples=1, haystack=haystack
        ):
            assert case.expected.depth == pytest.approx(labels.target_depth, abs=1)


@pytest.mark.parametrize(
    ("name", "outcomes"),
    [
        ("amended", {"old_value", "withdrawn_value", "wrong_key"}),
        ("ordinal", {"wrong_position", "wrong_key"}),
        ("combine", {"wrong_pick", "wrong_key"}),
    ],
)
def test_outcomes_say_what_went_wrong(name, outcomes):
    expected = small(name)[0].expected
    decoys = expected.distractor_codewords.values()
    assert {judge(str(decoy), expected.as_json()).outcome for decoy in decoys} == outcomes


def test_naming_a_key_on_the_chain_is_stopping_early():
    expected = small("chain")[0].expected
    assert (
        judge(f"The same as {expected.waypoints[0]}.", expected.as_json()).outcome
        == "stopped_early"
    )


def test_every_codeword_of_count_is_as_frequent_as_any_other():
    for case in small("count"):
        assert len(set(Counter(re.findall(r"\d{4}", case.document.text)).values())) == 1


def test_absent_twins_share_their_question_and_their_number_of_needles():
    twins = small("absent")
    for absent, present in zip(twins[::2], twins[1::2], strict=True):
        assert absent.question.text == present.question.text
        assert absent.expected.answer == "NONE" != present.expected.answer
        assert absent.document.text.count("codeword") == present.document.text.count("codeword")


def test_no_implied_question_shares_a_content_word_with_its_needle():
    def stems(text):
        return {word[:4] for word in set(re.findall(r"[a-z]+", text.lower())) - STOP_WORDS}

    links = sum(len(field["links"]) for field in shapes.data("implied"))
    twins = cases(shape="implied", lengths=500, depths=50, samples=links)
    assert len({case.expected.needle_key for case in twins}) == links >= 60
    for implied, literal in zip(twins[::2], twins[1::2], strict=True):
        assert not stems(implied.question.text) & stems(implied.expected.evidence[0])
        assert literal.document.text == implied.document.text
    controls = [labels.control for labels, _ in labelled(shape="implied", lengths=500, samples=1)]
    assert controls == [False, True] * 5


def test_no_message_quotes_its_rule():
    for topic, messages in shapes.data("rule").items():
        for message in messages:
            assert not any(word[:5] in message.lower() for word in topic.split())


def test_rules_come_as_real_messages_with_the_rule_where_it_is_meant_to_be():
    for case in cases("rules"):
        roles = [message["role"] for message in case.messages]
        [holder] = [m for m in case.messages if case.expected.evidence[0] in m["content"]]
        assert roles == ["system", *["user", "assistant"] * (len(roles) // 2 - 1), "user"]
        assert case.messages[-1]["content"] == case.question.text
        assert holder["role"] == ("user" if "[tool result]" in case.document.text else "system")


def test_hard_is_published_whole_and_small():
    scored = [labels for labels, _ in labelled("hard") if not labels.control]
    assert len(scored) >= 45
    assert {each.shape for each in scored} == set(IN_HARD)
    lengths = [labels.target_tokens for labels in scored]
    assert (min(lengths), max(lengths)) == (4_000, 32_000)
    assert sum(map(len, files(ROOT / "tasks" / "hard").values())) < 4_000_000


@pytest.mark.parametrize("seed", [None, 2, 3])
def test_no_baseline_gets_a_quarter_of_hard(seed):
    scored = [case for labels, case in labelled("hard", seed=seed) if not labels.control]
    for answer in baselines.BASELINES.values():
        right = sum(
            judge(answer(c.document.text, c.question.text), c.expected.as_json()).score
            for c in scored
        )
        assert right <= len(scored) / 4


def test_traits_are_known_by_a_shapes_label_and_are_false_for_any_other():
    assert [name for name in shapes.NAMES if shapes.traits(name).compares_placements] == ["rule"]
    assert [name for name in shapes.NAMES if shapes.traits(name).variants_are_wordings] == ["fact"]
    assert shapes.traits(None) == shapes.traits("theirs")
    assert not shapes.traits(None).compares_placements
    assert not shapes.traits(None).variants_are_wordings


def test_the_gallery_is_current():
    assert (ROOT / "docs" / "gallery.md").read_text() == gallery()
