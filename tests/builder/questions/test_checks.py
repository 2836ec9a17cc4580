import pytest

from builder.haystacks.corpus import read_corpus
from builder.questions.checks import check_rows
from builder.questions.rows import Row
from builder.sections import Sections
from tests.helpers import cases, write

GOOD = Row(2, "Who?", ("Ada",), "The owner is Ada.")
FILLER = "The parties meet when it suits them. " * 8


@pytest.mark.parametrize(
    ("answer", "evidence", "asked", "detail"),
    [
        ("0.025", "The fee is 2.5% from 1 May.", False, "stores the passage's 2.5%"),
        ("0,025", "The fee is 2.5 percent.", False, "stores the passage's 2.5%"),
        ("45719", "It began on 3 March 2025, at 9.", False, "stores the passage's 2025-03-03"),
        ("30 days", "The notice is 60 days.", False, "the passage says 60"),
        ("12", "There are 5 flats and 7 shops.", True, "the passage has no answer"),
        ("Oslo", "The keys are in Bergen.", True, "the passage has no answer"),
    ],
)
def test_an_answer_that_its_passage_does_not_give_is_never_passed_over(
    answer, evidence, asked, detail
):
    row = Row(3, "What?", (answer,), evidence)
    usable, [problem] = check_rows([GOOD, row], "q.csv", None, None)
    assert (problem.line, problem.asked, row in usable) == (3, asked, asked)
    assert detail in problem.detail


@pytest.mark.parametrize(
    ("answer", "evidence"),
    [
        ("0.025", "The factor is 0.025, or 2.5%."),
        ("45719", "The postcode is 45719."),
        ("3 years", "It lasts 36 months."),
        ("The agent looks after all 900 of them until the tenant has left.", "The agent has 900."),
    ],
)
def test_an_answer_in_another_spelling_or_in_a_sentence_is_asked(answer, evidence):
    row = Row(3, "What?", (answer,), evidence)
    usable, problems = check_rows([row], "q.csv", None, None)
    assert (list(usable), problems) == ([row], [])


def test_a_copy_of_a_file_is_no_second_place_and_a_copy_of_the_questions_is_no_text():
    for name in ("lease.md", "lease (copy).md", "old/lease.md"):
        write(f"docs/{name}", FILLER + GOOD.evidence)
    for name in ("q.csv", "docs/backup.csv"):
        questions = write(name, "question,answer,evidence\nWho?,Ada,owner is Ada\n")
    corpus = read_corpus(questions.parent, [questions.parent.parent / "q.csv"])
    usable, problems = check_rows([GOOD], "q.csv", Sections(corpus), None)
    assert (usable[GOOD].file, problems, len(corpus.files)) == ("lease.md", [], 3)


def test_a_retriever_must_find_each_quotation_and_not_what_lies_between():
    write("docs/a.md", f"The owner is Ada. {FILLER}Ada lives in Oslo.")
    write("docs/b.md", "Oslo is cold.")
    rows = [
        {"question": "Where?", "answer": "Oslo", "contexts": ["lives in Oslo", other]}
        for other in ("owner is Ada", "Oslo is cold")
    ]
    [case] = cases("rag", questions=rows, corpus="docs")
    assert case.expected.evidence == ["The owner is Ada.", "Ada lives in Oslo."]
