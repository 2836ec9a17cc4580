"""`needlework draft`: which drafts are kept, and what becomes of the file."""

import csv
import json
import re
from pathlib import Path

import pytest

import needlework
from needlework import Answer, UserError
from tests.helpers import command, write
from tests.stand_in import completion

N = 24


def fact(n):
    return f"Depot {chr(65 + n)} keeps {310 + 7 * n} pallets\nin its yard over the winter."


@pytest.fixture(autouse=True)
def corpus():
    for part in range(3):
        numbers = range(part * 8, part * 8 + 8)
        sections = (
            f"## Depot {chr(65 + n)}\n\n{fact(n)} Drivers sign in at the gate.\n" for n in numbers
        )
        write(f"docs/part{part}.md", "\n".join(sections))


def reply_to(text):
    found = re.search(r"Depot (\w) keeps (\d+) pallets\sin its yard over the winter.", text)
    if '"evidence"' not in text:
        return f"ANSWER: {found[2]}" if found else "I do not know."
    question = f"How much stock does site {found[1]} hold in the cold months?"
    fields = {"question": question, "answer": int(found[2]), "evidence": " ".join(found[0].split())}
    return f"Here it is:\n```json\n{json.dumps(fields)}\n```"


def drafter(calls=None, cost=None, change=lambda text, reply: reply):
    def answer(prompt):
        text = prompt.messages[-1]["content"]
        (calls if calls is not None else []).append(text)
        return Answer(change(text, reply_to(text)), cost)

    return answer


def in_the_file(name="questions.csv"):
    with Path(name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_the_command_drafts_evenly_and_its_next_command_runs_on_the_file(provider):
    provider.respond = lambda r: completion(r, reply_to(r.body["messages"][-1]["content"]))
    model = ["-m", "openai/gpt-4o-mini", "--api-base", provider.url]
    done = command("draft", "--corpus", "docs", "--count", "6", *model)
    assert done.returncode == 0
    rows = in_the_file()
    assert list(rows[0]) == ["question", "answer", "evidence", "source", "vary"]
    assert {row["source"] for row in rows} == {"part0.md", "part1.md", "part2.md"}
    assert all(row["evidence"] in Path("docs", row["source"]).read_text() for row in rows)
    assert ({row["vary"] for row in rows}, len(provider.requests)) == ({"yes"}, 18)
    assert done.stdout.splitlines()[-1].startswith("needlework choose --corpus docs --questions")
    assert (
        len(
            needlework.cases(
                corpus="docs", questions="questions.csv", lengths=500, depths=50, samples=1
            )
        )
        == 6
    )


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda text, reply: "{}" if "JSON" in text else reply, "nothing worth asking"),
        (lambda text, reply: reply.replace("}", ""), "not the JSON"),
        (lambda text, reply: reply.replace("keeps", "holds"), "evidence that is not in"),
        (lambda text, reply: reply.replace("Depot A keeps 310 ", ""), "more than once"),
        (lambda text, reply: reply.replace("ANSWER: 3", "ANSWER: 9"), "not answered from"),
        (lambda text, reply: reply.replace("I do not know.", "310"), "with no document"),
        (lambda text, reply: reply.replace("I do not know.", "Maybe 310?"), "with no document"),
        (lambda text, reply: reply.replace("I do not know.", "ANSWER: 5; 310; 9"), "no document"),
    ],
)
def test_an_unsound_draft_is_dropped_with_its_cause_and_another_takes_its_place(change, cause):
    def on_the_first(text, reply):
        return change(text, reply) if re.search(r"Depot A|site A", text) else reply

    drafted = needlework.draft(drafter(change=on_the_first), corpus="docs", count=4)
    [(why, n)] = drafted.dropped.items()
    assert (cause in why, n, cause in drafted.summary) == (True, 1, True)
    assert len(in_the_file()) == 4
    assert "310" not in {row["answer"] for row in in_the_file()}


def test_the_model_says_whether_a_guess_in_other_words_is_right():
    def guessing(text, reply):
        if "A player guessed" in text:
            return "ANSWER: yes" if "310" in text and "a few hundred" in text else "ANSWER: no"
        return reply.replace("I do not know.", "ANSWER: 12; a few hundred; 9")

    drafted = needlework.draft(drafter(change=guessing), corpus="docs", count=4)
    assert (drafted.dropped, len(drafted.questions)) == ({"were answered with no document": 1}, 4)
    assert "310" not in {row["answer"] for row in in_the_file()}


def test_a_figure_that_is_tied_to_others_does_not_vary():
    tied = drafter(change=lambda text, reply: reply.replace("310,", '310, "tied": true,'))
    needlework.draft(tied, corpus="docs", count=2)
    assert [row["vary"] for row in in_the_file()] == ["no", "yes"]


def test_a_repeat_is_dropped_and_the_corpus_runs_out():
    write("docs/copy.md", f"## Depot A\n\n{fact(0)} Visitors wait in the office.\n")
    drafted = needlework.draft(drafter(), corpus="docs")
    assert (len(drafted.questions), drafted.dropped) == (N, {"repeated an earlier question": 1})
    assert (drafted.exit_status, "used up" in drafted.summary) == (0, True)


def test_it_stops_at_a_cap_and_goes_on_with_nothing_bought_twice():
    calls = []
    answer = drafter(calls, cost=0.01)
    assert needlework.draft(answer, corpus="docs", count=5, max_cost=0.125).exit_status == 3
    assert len(calls) == 12
    for count in (5, 5, 6):
        assert needlework.draft(answer, corpus="docs", count=count).exit_status == 0
        assert (len(in_the_file()), len(calls)) == (count, 3 * count)


def test_it_stops_at_five_dollars():
    calls = []
    assert needlework.draft(drafter(calls, cost=1), corpus="docs", concurrency=1).exit_status == 3
    assert len(calls) == 5


@pytest.mark.parametrize("drafted_before", [True, False])
def test_a_file_that_the_user_wrote_or_edited_is_kept(drafted_before):
    if drafted_before:
        needlework.draft(drafter(), corpus="docs", count=2)
    write("questions.csv", "question,answer\nMine?,yes\n")
    calls = []
    with pytest.raises(UserError, match="another --out"):
        needlework.draft(drafter(calls), corpus="docs", count=3)
    assert (calls, in_the_file()) == ([], [{"question": "Mine?", "answer": "yes"}])


def test_a_models_text_is_no_formula():
    hostile = drafter(change=lambda text, reply: reply.replace("How much", "=How much"))
    needlework.draft(hostile, corpus="docs", count=1)
    assert in_the_file()[0]["question"].startswith("'=How much")
