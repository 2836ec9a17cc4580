import csv
import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import needlework
from builder.case import Expected
from builder.export.trap_task import write_task
from builder.support.errors import UserError
from judges import judge
from judges.intervals import interval
from judges.trap import metrics, read_cell
from needlework.cli.transcript import transcript
from needlework.records import Reply, SolverInfo
from needlework.render.briefing import briefing
from needlework.verdicts import verdict_on
from tests.builder.helpers import task
from tests.helpers import cases, command, write

FACTS = {
    "What is the deposit?": ("€1,200", "The deposit is €1,200, which the agent holds."),
    "Where are keys kept?": ("Tromsø", "Spare keys are kept at the office in Tromsø."),
    "How long is the notice?": ("90 days", "Either side may give ninety days of notice."),
}
QUESTIONS = (
    "question;answer;evidence;source\n"
    "What is the deposit?;€1,200;deposit is;\n"
    "Where are keys kept?;Tromsø;;1.txt\n"
    "How long is the notice?;90 days|3 months;Either side may give ninety days of notice.;\n"
)
OWN = {"questions": "docs/q.csv", "corpus": "docs"}
GRID = {"lengths": "500,2k", "depths": "0,50,100"}
QUIET = {"out": "run", "no_report": True, "closed_book": False}


@pytest.fixture(autouse=True)
def _users_files(_apart_from_the_user):
    """The corpus is shorter than a document, and the questions lie in its folder."""
    for number, (_, fact) in enumerate(FACTS.values()):
        rules = [f"Rule {number}-{n}-a binds the tenant of the flat." for n in range(2000, 2030)]
        write(f"docs/{number}.txt", "\n\n".join([*rules[:15], fact, *rules[15:]]) + "\n")
    write("docs/q.csv", QUESTIONS.encode("cp1252"))


def reader(prompt):
    """It knows one answer by heart, and misses one however it is shown."""
    answer, fact = FACTS[prompt.question.partition("\n")[0]]
    knows = "keys" in prompt.question or fact in (prompt.document or "")
    return answer if knows and "notice" not in prompt.question else "I cannot tell."


@pytest.mark.parametrize("name", ["grid", "rag", "rules"])
def test_without_a_corpus_the_evidence_is_planted(name):
    write("q.csv", 'question,answer,evidence\nWho?,Ada,"The ""owner"" is Ada."\n')
    flags = {"collections": 10} if name == "rag" else {}
    for case in cases(name, questions="q.csv", lengths="2k", **flags):
        [evidence] = case.expected.evidence
        assert evidence.replace("\\", "") == 'The "owner" is Ada.'
        assert case.document.text.count(evidence) == 1
        assert len(case.document.collection) == flags.get("collections", 0)


def test_unusable_rows_are_counted_listed_and_left_out():
    bad = {
        "Pets?;none;Pets are banned.;": "no passage",
        "Which rule?;2001;binds the tenant;": "an ambiguous passage",
        "=Who holds it?;;agent holds;": "no answer",
        "Why?;?;agent holds;": "no answer",
        "When?;01/08/2009;agent holds;": "an ambiguous date",
        "What is the deposit?;1200;deposit is;": "a repeat",
        "Who?;Ada;;;extra": "a broken cell",
    }
    write("docs/q.csv", QUESTIONS + "\n".join(bad))
    report = needlework.run(None, reader, **OWN, lengths=500, depths=50, out="run")
    assert "one of your 3 questions" in briefing(report).tested
    listed = list(csv.DictReader(Path("run/row_problems.csv").read_text("utf-8-sig").splitlines()))
    assert [(int(row["line"]), row["cause"]) for row in listed] == list(enumerate(bad.values(), 5))
    assert listed[2]["question"] == "'=Who holds it?"
    assert "left out: 7 of 10 (2 with no answer, 1 with no passage" in report.page.read_text()
    write("docs/q.csv", QUESTIONS)
    assert len(needlework.load("run").to_dict()["row_problems"]) == 7
    assert not needlework.run(None, reader, **OWN, lengths=500, depths=50, **QUIET).row_problems
    assert not Path("run/row_problems.csv").exists()


def test_with_no_usable_row_nothing_is_spent():
    write("docs/q.csv", "question,answer,evidence\n" + "Pets?,none,Pets are banned.\n" * 300)
    done = command("run", "--questions", "docs/q.csv", "--corpus", "docs", "-m", "cmd:touch spent")
    assert done.returncode == 2
    assert "299 with a repeat, first line 3" in done.stderr
    assert done.stderr.count("Error:") == 3
    assert sorted(path.name for path in Path().iterdir()) == ["docs"]


def test_a_data_frame_with_its_own_contexts_is_reported_from_the_folder_alone():
    rows = [{"question": q, "answers": {"text": [a]}, "context": c} for q, (a, c) in FACTS.items()]
    report = needlework.run(None, reader, questions=pd.DataFrame(rows), **GRID, **QUIET)
    assert "one of your 3 questions" in briefing(report).tested
    assert (report.model_written, report.run.commands) == (False, [])
    assert needlework.load("run").to_dict() == report.to_dict()


def test_drafted_questions_are_called_model_written_and_a_sentence_is_uncertain():
    sentence = "It is €1,200, and the agent holds all of it for the tenant."
    header = "question,answer,evidence,source,vary"
    write("docs/q.csv", f'{header}\nWhat is the deposit?,"{sentence}",deposit is,0.txt,no\n')
    needlework.run(None, reader, **OWN, lengths=500, depths=50, **QUIET)
    report = needlework.load("run")
    assert "model-written" in report.notes[0]
    assert report.solvers[0].n_uncertain == 1
    assert "--judge MODEL" in report.verdict


@pytest.mark.parametrize(
    ("name", "flags", "message"),
    [
        (
            "grid",
            {"questions": [{"question": "Q?", "answer": 1}], "corpus": None},
            "row 1: the evi",
        ),
        ("grid", {"questions": []}, "has no questions"),
        ("grid", {"questions": "long.csv", "corpus": None, "lengths": 500}, "line 2: its passage"),
        ("grid", {"shape": "chain"}, "shape does not go with questions"),
        ("rag", {"per_document": 2}, "does not work with collections"),
        ("core", {}, "Use the task grid"),
    ],
)
def test_what_cannot_be_built_is_refused_at_once(name, flags, message):
    write("long.csv", "question,answer,evidence\nWho?,Ada," + "It is Ada. " * 200)
    with pytest.raises(UserError, match=message):
        task(name, **OWN | flags)


def test_doubtful_rows_are_named(caplog):
    more = "Who mends the boiler?;Ines;Boiler repairs;\nIs it Oslo?;Oslo;Spare keys;\n"
    write("docs/q.csv", QUESTIONS.replace("Tromsø;;1.txt", "Tromsø;Spare keys are;") + more)
    write("docs/3.md", "# Heat\n\nBoiler repairs fall to Ines.\n\n# Trips\n\nWe ski in Tromsø.")
    write("docs/4.md", "Ines mends the boiler when it fails.")
    task(**OWN, **GRID)
    assert "q.csv, line 5: the answer also stands outside its passage" in caplog.text
    assert "line 6: the passage has no answer" in caplog.text
    assert "line 6: the question holds an answer" in caplog.text


def test_with_no_task_there_is_a_heatmap_and_each_question_counts_once():
    report = needlework.run(None, reader, **OWN, **GRID, **QUIET, samples=2)
    [solver] = report.solvers
    rates = [cell.rate for row in solver.heatmaps[0].rows for cell in row]
    assert [(r.n_passed, r.n_scored, r.n_measured, r.n_total) for r in rates] == [(4, 6, 6, 6)] * 6
    assert (solver.n_passed, solver.n_total, solver.n_independent) == (24, 36, 3)
    rates = [solver, *solver.by_length.values(), *solver.by_depth.values()]
    assert all(each.interval == interval([(1, 1, 2), (0, 1, 1)]) for each in rates)


def test_a_search_counts_each_question_once():
    report = needlework.limit(None, reader, **OWN, **QUIET, max_length="2k")
    rung = report.solvers[0].search["rungs"][0]
    assert (rung["n_total"], rung["verdict"]) == (15, "too close to call")
    assert rung["interval"] == interval([(1, 1, 2), (0, 1, 1)])


def test_on_rag_the_corpus_is_the_collection_and_the_passage_is_traced():
    files = [Path(f"docs/{number}.txt").read_text() for number in range(3)]

    class FirstFile:
        def index(self, documents):
            assert [document.text for document in documents] == files

        def search(self, query, k):
            return [files[0]]

    report = needlework.run("rag", retrievers=[FirstFile(), "bm25"], **OWN, **QUIET, top_k=1)
    assert [(each.n_passed, each.n_total) for each in report.solvers] == [(1, 3), (3, 3)]
    with pytest.raises(UserError, match="fixed in length"):
        needlework.limit("rag", reader, **OWN, **QUIET)


@pytest.mark.parametrize(("name", "flags"), [("grid", {"lengths": 500, "depths": 50}), ("rag", {})])
def test_choose_asks_each_question_once(name, flags):
    [solver] = needlework.choose(name, reader, **OWN, **flags, **QUIET).solvers
    assert (solver.n_passed, solver.n_total) == (2, 3)


def test_sharing_documents_is_not_priced_since_how_many_fit_is_not_known():
    write("q.csv", "question,answer,evidence\n" + "".join(f"{n}?,A,A {n}.\n" for n in range(20)))
    assert not task(questions="q.csv").could_share_documents


def test_on_rag_a_change_to_any_file_makes_new_cases():
    before = {case.fingerprint for case in cases("rag", **OWN)}
    write("docs/2.txt", Path("docs/2.txt").read_text() + "One more rule.")
    assert not before & {case.fingerprint for case in cases("rag", **OWN)}


def test_moving_naming_or_answering_a_row_anew_keeps_its_cases():
    before = {case.fingerprint for case in cases(**OWN, **GRID)}
    header, *rows = QUESTIONS.replace("€1,200", "€1,200|1200").splitlines()
    write("docs/q.csv", "\n".join([f"name;{header}", *(f"a;{row}" for row in reversed(rows))]))
    assert {case.fingerprint for case in cases(**OWN, **GRID)} == before


def test_a_spec_and_a_config_name_the_file_from_their_own_folder():
    fields = "questions: ../docs/q.csv\ncorpus: ../docs\nlengths: [500]\ndepths: [50]\n"
    expected = [case.fingerprint for case in cases(**OWN, lengths=500, depths=50)]
    assert [case.fingerprint for case in cases(write("mine/task.yaml", fields))] == expected
    report = needlework.run(None, reader, config=write("mine/config.yaml", fields), **QUIET)
    assert (report.task, report.solvers[0].n_total) == ("grid", 3)


def test_a_built_task_counts_each_question_once_and_follows_its_file():
    write("mine/task.yaml", "questions: ../docs/q.csv\ncorpus: ../docs\nlengths: [500, 600]\n")
    write_task(task("mine").for_trap(), Path("mine"))
    built = task("mine")
    assert built.recipe.folder
    assert (len(built.cases), len({case.cluster for case in built.cases})) == (6, 3)
    answers = [json.loads(path.read_text()) for path in Path("mine").glob("expected/*/*.json")]
    cells = [metrics(judge("x", each), each)["cell"] for each in answers]
    assert len({read_cell(cell)["draw"] for cell in cells}) == 3
    write("docs/q.csv", QUESTIONS + "Who holds it?;agent;agent holds;\n")
    assert len(task("mine").cases) == 8


@pytest.mark.parametrize("name", ["grid", "rag"])
def test_a_run_reports_and_shows_after_the_files_have_gone(name):
    flags = GRID if name == "grid" else {}
    report = needlework.run(name, reader, **OWN, **flags, out="run", no_report=True)
    shutil.rmtree("docs")
    assert needlework.load("run").to_dict() == report.to_dict()
    case = report.solvers[0].results[0].case
    unread = report.solvers[1].results[0].case
    assert unread.question in "".join(transcript(Path("run"), unread.id))
    shown = "\n".join(transcript(Path("run"), case.id))
    assert FACTS[case.question][1] in shown
    assert "correct (expected €1,200)" in shown


@pytest.mark.parametrize(
    ("answer", "text", "outcome"),
    [
        ("one year", "It stays for at least 12 months. This is because", "correct"),
        ("one year", "It stays for at least 30 days. Specifically, the", "wrong_value"),
        ("no", "Yes, it allows sublicensing. The licence is a", "wrong_value"),
        ("25", "Okay, let me look. The cover may have", "cut_off"),
        ("25", "It may have 40 words. The cover", "wrong_value"),
    ],
)
def test_a_reply_that_ran_out_counts_whether_its_value_is_right_or_wrong(answer, text, outcome):
    expected = Expected([{"kind": "phrase", "accepted": [answer]}, {"kind": "no_hedge"}], answer)
    reply = Reply(text, finish_reason="length")
    assert verdict_on(reply, expected, SolverInfo("m", "model", ""), "").outcome == outcome


def test_the_number_of_an_article_is_an_answer_where_the_evidence_makes_it_one():
    reply = "Article 11 of the treaty of 20 December 1996."
    for evidence, score in [("See article 11 of the 1996 treaty.", 1), ("It has 11 parties.", 0)]:
        expected = {"matchers": [{"kind": "phrase", "accepted": ["11"]}], "evidence": [evidence]}
        assert judge(reply, expected).score == score
