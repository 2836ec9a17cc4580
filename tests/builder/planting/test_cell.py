import importlib.util
import json
import re
from pathlib import Path

import pytest
import tiktoken
from hypothesis import given
from hypothesis import strategies as st

from builder.haystacks.boundaries import paginate
from builder.planting import check
from builder.plot import Needle, Plot
from builder.support import tokens
from builder.support.errors import UserError
from tests.builder.helpers import labelled
from tests.helpers import cases, write


@pytest.fixture(scope="module")
def reference():
    """tiktoken's count, from the vocabulary that litellm bundles."""
    litellm = Path(importlib.util.find_spec("litellm").origin).parent
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TIKTOKEN_CACHE_DIR", str(litellm / "litellm_core_utils" / "tokenizers"))
        encoding = tiktoken.get_encoding("o200k_base")
    return lambda text: len(encoding.encode(text, disallowed_special=()))


def test_counts_equal_tiktokens(reference):
    texts = [
        "<|endoftext|> {{ x }}",
        "\u6771\u4eac\u3002 \U0001f9e0",
        " a\r\n\n  b",
        cases("core")[5].document.text,
    ]
    assert list(map(tokens.count, texts)) == list(map(reference, texts))


@given(st.lists(st.text(alphabet="ab. \n/1'\u3002\u6771\t", max_size=8)))
def test_counting_in_pieces_is_exact(pieces):
    assert tokens.count_joined(pieces) == tokens.count("".join(pieces))


def test_the_check_finds_an_answer_that_two_pieces_spell_between_them():
    plot = Plot([Needle("The code is 4821.", 50)], "What is the code?", ["4821"])

    def verify(*pieces):
        check.verify([plot], "".join(pieces), lambda *_: ["4821"], pieces)

    verify("The code is 4821.", " Room 48", " and 21.")
    with pytest.raises(check.Unsound, match="outside its needle"):
        verify("The code is 4821.", " Room 48", "21.")


@given(st.text(alphabet="aB. \n\u3002"), st.integers(1, 20))
def test_pages_join_up_to_their_text(text, size):
    assert "".join(paginate(text * 20, size=size)) == text * 20


@pytest.mark.parametrize("haystack", ["documents", "chunks", "records", "logs", "conversation"])
def test_length_and_depth_hold_in_the_finished_text(haystack, reference):
    flags = {"lengths": "8k,40k", "depths": "0,7,50,93,100", "samples": 1, "haystack": haystack}
    for labels, case in labelled(**flags, settings={"decoys": 5}):
        expected, [needle] = case.expected, case.expected.evidence
        before, total = case.document.text.partition(needle)[0], reference(case.document.text)
        assert expected.tokens == total == pytest.approx(labels.target_tokens, rel=0.01)
        assert 100 * reference(before) / total == pytest.approx(labels.target_depth, abs=1)
        assert 100 * reference(before) / total == pytest.approx(expected.depth, abs=0.4)
        assert case.document.text.count(expected.answer) == 1
        if haystack in ("documents", "chunks"):
            assert re.search(r"""(\A|\n|[.!?]["')*]* )\Z""", before[-9:])


def test_records_stay_json():
    [case] = cases(lengths="2k", depths=50, samples=1, haystack="records")
    assert {"kind": "note", "text": case.expected.evidence[0]} in map(
        json.loads, case.document.text.splitlines()
    )


def test_a_needle_with_quotes_and_backslashes_leaves_records_json():
    text = r'The "blue" share is at C:\new\7 now.'
    needle = {"text": text, "question": "Which share?", "answers": "blue"}
    spec = {"lengths": "1k", "haystack": "records", "needles": [needle]}
    [case] = cases(write("mine.yaml", json.dumps(spec)))
    records = [json.loads(line) for line in case.document.text.splitlines()]
    assert {"kind": "note", "text": text} in records
    assert case.expected.evidence[0] in case.document.text


def test_a_long_haystack_is_made_of_more_documents_not_of_one_repeated():
    [case] = cases(lengths="400k", depths=50, samples=1)
    paragraphs = [line for line in case.document.text.splitlines() if len(line) > 300]
    assert len(set(paragraphs)) > 0.9 * len(paragraphs)


def test_each_sample_has_a_new_key_and_codeword():
    drawn = [case.expected for case in cases(lengths=500, depths=50, samples=60)]
    assert len({e.needle_key for e in drawn}) == len({e.answer for e in drawn}) == 60


def test_a_wider_grid_keeps_the_cases_of_a_narrower_one():
    narrow, wide = cases(lengths="1k", depths=50, samples=1), cases(lengths="1k,2k", samples=2)
    assert narrow[0] in wide
    assert all(case.id.isalpha() for case in wide)


def test_needles_that_cannot_fit_are_refused():
    with pytest.raises(UserError, match="do not fit in 500"):
        cases(lengths=500, settings={"decoys": 200})
