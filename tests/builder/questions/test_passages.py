import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from builder.haystacks.corpus import read_corpus
from builder.questions.passages import PassageFinder, Unusable
from builder.questions.rows import Row
from tests.helpers import write

FILLER = "The parties meet when it suits them. " * 8
LEASE = "Gov. Ames set the **deposit** at €1,200,\npayable within thirty days of the sig-\nning."


def found(files, **cells):
    """The passage, or the fault."""
    for name, text in files.items():
        folder = write(f"docs/{name}", text).parents[name.count("/")]
    corpus, row = read_corpus(folder), Row(2, "Q?", **{"answers": ("x",), **cells})
    try:
        passage = PassageFinder(corpus, [row]).find(row)
    except Unusable as fault:
        return fault.args[1]
    assert corpus.text_of(passage.file).startswith(passage.text, passage.start)
    return passage.text


@pytest.mark.parametrize(
    "cells",
    [
        {"evidence": "the deposit at €1,200, payable within thirty days of the signing"},
        {"evidence": "“DEPOSIT”"},
        {"answers": ("30 days",), "source": "LEASE"},
        {"answers": ("1200 euros",), "source": "docs\\flat\\lease.md"},
        {"answers": ("never", "30 days")},
    ],
)
def test_the_passage_is_the_whole_sentence(cells):
    assert found({"flat/lease.md": f"{FILLER}{LEASE} Keys follow."}, **cells) == LEASE


@pytest.mark.parametrize(
    ("before", "passage", "after", "evidence"),
    [
        ("# Fees\n\n", "The fee is $5.", "\n\nMore.", "fee is"),
        ("Do this.\n\n  ", "b) Offer it for three years.", "\n\n  c) Or not.", "three years"),
        ("", "The tenant shall pay the deposit in full to the\n\nLandlord in May.", "", "in May"),
        ("双方每月开会。" * 30, "押金为三千元。", "钥匙随后交付。", "三千"),
        ("ok row\n" * 400, "db-7 moved to rack 12", "\nok row" * 400, "rack 12"),
    ],
    ids=["heading", "list", "wide spacing", "Chinese", "log"],
)
def test_a_passage_ends_where_its_sentence_does(before, passage, after, evidence):
    files = {"a.txt": before + passage + after, "b.txt": FILLER}
    assert found(files, evidence=evidence) == passage


def test_a_passage_is_found_whole_wherever_pages_end():
    sentences = [f"Clause number {n} binds the tenant of flat {n}." for n in range(1000, 1250)]

    @given(st.integers(0, 249), st.integers(1, 120))
    def check(first, n):
        quoted = " ".join(sentences[first : first + n])
        evidence = quoted[3:-1].partition(" ")[2]
        assert found({"a.txt": " ".join(sentences)}, evidence=evidence) == quoted

    check()


@pytest.mark.parametrize("cells", [{"evidence": "TRIES = 7"}, {"answers": ("7",)}])
def test_in_code_the_passage_is_whole_lines(cells):
    code = f"# {FILLER}\nimport os\n\nMAX_TRIES = 7  # enough\n\n\ndef run():\n    pass\n"
    assert found({"a.py": code}, **cells) == "MAX_TRIES = 7  # enough"


def test_a_passage_ends_before_a_heading():
    item = "- Any boat that is over twelve metres long needs a pilot"
    assert found({"a.md": f"{FILLER}\n\n{item}\n\n## Fees\n\nNone."}, evidence="a pilot") == item


def test_a_source_tells_copies_apart():
    files = {"a.txt": f"{FILLER}Notice is 30 days here.", "b.txt": "Notice is 30 days there."}
    assert "ambiguous: it stands in both a.txt and b.txt" in found(files, evidence="is 30 days")
    assert found(files, evidence="is 30 days", source="b.txt") == "Notice is 30 days there."


@pytest.mark.parametrize(
    ("cells", "fault"),
    [
        ({"evidence": "30 days"}, "the evidence is missing from the corpus"),
        ({"evidence": "rate is 25%"}, "the evidence is missing"),
        ({"evidence": "rate is 2"}, "the evidence is missing"),
        ({"evidence": "parties meet"}, "ambiguous: it stands more than once in x/a.txt"),
        ({"evidence": "130 days", "source": "y/a.txt"}, "missing from y/a.txt"),
        ({"evidence": "130 days", "source": "a.txt"}, "fits both x/a.txt and y/a.txt"),
        ({"evidence": "130 days", "source": "x/b.txt"}, "no file x/b.txt. Did you mean x/a.txt?"),
        ({"answers": ("30 days",)}, "the answer '30 days' is missing"),
        ({"answers": ("parties",), "source": "x/a"}, "the answer 'parties' is ambiguous"),
        ({"answers": ("yes",), "source": "x/a"}, "a yes or a no cannot be looked up"),
    ],
)
def test_what_is_not_there_once_is_a_fault(cells, fault):
    files = {"x/a.txt": f"{FILLER}It takes 130 days. The rate is 2.5%.", "y/a.txt": "Other."}
    assert fault in found(files, **cells)


def test_the_search_holds_far_less_than_the_corpus():
    for n in range(40):
        folder = write(f"docs/{n}.md", f"{FILLER * 60}Berth {n} is taken.").parent
    corpus, row = read_corpus(folder), Row(2, "Q?", ("x",), "Berth 7 is taken")
    tracemalloc.start()
    try:
        assert PassageFinder(corpus, [row]).find(row).file == "7.md"
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < sum(map(len, corpus.pages)) / 2
