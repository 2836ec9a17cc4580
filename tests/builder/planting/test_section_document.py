import ast
import json
import re
from collections import Counter
from pathlib import Path
from random import Random

import pytest

import needlework
from builder.export.trap_cases import input_files
from builder.export.trap_task import write_task
from builder.plot import IN_ITS_OWN_WORDS
from builder.support import tokens
from builder.support.errors import UserError
from judges import judge
from judges.intervals import interval
from tests.builder.helpers import labelled, task
from tests.helpers import cases, write

WORDS = "lamp rope keel mast tide gull deck hull sail oar net cove reef buoy fog pier".split()
OWN = {"questions": "q.csv", "corpus": "docs"}
QUIET = {"out": "run", "no_report": True}
N = 12


def section(number):
    rng = Random(number)
    prose = [" ".join(rng.choices(WORDS, k=rng.randint(8, 70))).capitalize() for _ in range(2)]
    fee = f"Its fee is ${number + 1},250 a year." if number < N else "It is free."
    name = chr(65 + number % 26) + "x" * (number // 26)
    return f"## Berth {name}\n\n{prose[0]}. {fee}\n\n{prose[1]}."


def questions(vary="", more=""):
    rows = [f'What does berth {chr(65 + n)} cost?,"${n + 1},250",,{vary}\n' for n in range(N)]
    write("q.csv", "question,answer,evidence,vary\n" + "".join(rows) + more)


@pytest.fixture(autouse=True)
def _harbour(_apart_from_the_user):
    for file in range(6):
        body = "\n\n".join(map(section, range(file, 120, 6)))
        write(f"docs/quay/{'uvwxyz'[file]}.md", f"# Quay\n\nAll of it is ours.\n\n{body}\n")
    questions()


def shown(text):
    """The title and the text of each section of a document."""
    _, *parts = re.split(r"^File: (.*)\n\n", text, flags=re.M)
    return [(title, body.rstrip()) for title, body in zip(parts[::2], parts[1::2], strict=True)]


def read(document, question):
    """As a reader would: by the heading, since the sentence does not say whose fee it is."""
    berth = re.search(r"berth (\w)", question)[1]
    [body] = [body for title, body in shown(document) if title.endswith(f"> Quay > Berth {berth}")]
    return re.search(r"\$[\d,]+", body)[0]


def reader(prompt):
    return f"Not $9 or $8.\nANSWER: {read(prompt.document, prompt.question)}"


@pytest.mark.parametrize(("per_document", "off"), [(1, 3), (20, 12)])
def test_a_section_moves_whole_to_its_depth_among_whole_sections(per_document, off):
    whole = {section(n) for n in range(120)} | {"# Quay\n\nAll of it is ours."}
    built = labelled(**OWN, lengths="2k,5k", samples=1, per_document=per_document)
    cells = Counter((each.draw, each.target_tokens, each.target_depth) for each, _ in built)
    assert len(cells) == len(built) == N * 2 * 5
    for labels, case in built:
        text = case.document.text
        bodies = [body for _, body in shown(text) if "All of it" not in body]
        assert set(bodies) <= whole
        assert len(set(bodies)) == len(bodies)
        assert read(text, case.question.text) == case.expected.answer
        assert 0.94 * labels.target_tokens <= tokens.count(text) <= 1.02 * labels.target_tokens
        before, after = re.split(rf"File: .*Berth {case.question.text[16]}\n", text)
        others = tokens.count(before), tokens.count("".join(after.partition("File: ")[1:]))
        assert 100 * others[0] / sum(others) == pytest.approx(case.expected.depth, abs=0.5)
        assert case.expected.depth == pytest.approx(labels.target_depth, abs=off)


def test_groups_that_would_share_the_same_documents_are_named_as_the_cause():
    with pytest.raises(UserError, match="Several groups of hard ask your questions at the same"):
        task("hard", **OWN, lengths="3k", per_document=3)
    for name, per_document in (("grid", 3), ("hard", 1)):  # as the message advises
        assert task(name, **OWN, lengths="3k", per_document=per_document).cases


def test_a_document_takes_as_many_questions_as_fit():
    def sizes(length, most):
        planner = task(**OWN, lengths=length, per_document=most).planner
        return [len(plan.cases) for plans in planner.stream() for plan in plans]

    assert sizes("5k", 20) == [N]
    assert sizes("5k", 5) == [5, 5, 2]
    assert len(sizes(600, 20)) > 2
    assert sum(sizes(600, 20)) == N


@pytest.mark.parametrize("per_document", [1, 5])
@pytest.mark.parametrize("corpus", ["docs", None])
def test_a_stream_has_each_question_once_a_length_at_rotating_depths(per_document, corpus):
    if not corpus:
        rows = [f"Who has berth {n}?,Ada,Berth {n} is let to Ada.\n" for n in range(N)]
        write("q.csv", "question,answer,evidence\n" + "".join(rows))
    made = task(questions="q.csv", corpus=corpus, lengths="2k,4k", per_document=per_document)
    rounds = list(made.planner.stream(2_000))
    first, second = (
        {c.cluster: c for plans in each for plan in plans for c in plan.cases}
        for each in (rounds, made.planner.stream(4_000))
    )
    assert sum(len(plan.cases) for plans in rounds for plan in plans) == len(first) == N
    assert len(rounds) > 1
    assert set(Counter(case.labels.target_depth for case in first.values()).values()) == {2, 3}
    assert all(first[n].labels.target_depth != second[n].labels.target_depth for n in first)
    assert {*first.values(), *second.values()} <= set(made.cases)
    assert all(
        each.expected.evidence[0] in plan.build().text
        for plan in rounds[0]
        for each in plan.build().cases
    )


@pytest.mark.parametrize("per_document", [1, 20])
def test_each_case_has_a_fresh_value_in_the_same_form(per_document):
    questions(vary="yes")
    flags = {**OWN, "lengths": "2k", "samples": 1, "per_document": per_document}
    built = labelled(**flags)
    for labels, case in built:
        old = f"${ord(case.question.text[16]) - 64},250"
        new = read(case.document.text, case.question.text)
        assert labels.fresh_value
        assert new == case.expected.answer != old
        assert re.sub(r"\d", "9", new) == re.sub(r"\d", "9", old)
        assert old not in case.document.text + "".join(case.document.files.values())
        assert case.expected.evidence == [f"Its fee is {new} a year."]
        assert [judge(each, case.expected.as_json()).score for each in (new, old)] == [1, 0]
    answers = [case.expected.answer for _, case in built]
    assert len(set(answers)) > 0.9 * len(answers)
    assert [case.expected.answer for case in cases(**flags)] == answers
    assert [case.expected.answer for case in cases(**flags, seed=2)] != answers


def test_a_value_stays_unless_the_file_says_that_it_varies_and_we_supply_the_text():
    assert not any(case.labels.fresh_value for case in task(**OWN).cases)
    questions(vary="yes")
    on_the_files = labelled("rag", **OWN)
    assert not any(labels.fresh_value for labels, _ in on_the_files)
    assert on_the_files[0][1].expected.answer == "$1,250"
    questions(vary="maybe")
    with pytest.raises(UserError, match="vary is 'maybe'"):
        task(**OWN)


@pytest.mark.parametrize("name", ["grid", "rules"])
def test_planted_evidence_has_a_fresh_value_too(name):
    write("q.csv", "question,answer,evidence,vary\nFee?,475 euros|a lot,It is 475 euros.,yes\n")
    for labels, case in labelled(name, questions="q.csv", lengths="1k", samples=1):
        [answer] = case.expected.matchers[0]["accepted"]
        assert labels.fresh_value
        assert answer != "475 euros"
        assert f"It is {answer}." in case.document.text


@pytest.mark.parametrize("per_document", [1, 20])
def test_what_would_contradict_a_fresh_value_or_copy_the_evidence_stays_out(per_document):
    write(
        "docs/rules.md", "# Notice\n\nNotice to quit a berth is 30 days.\n\n# Cats\n\nWe feed 30."
    )
    write("docs/faq.md", "# Leaving\n\nTell Ines thirty days before you quit.\n")
    write("docs/copy.md", "# Old\n\nWe feed 30.\n")
    rows = "How much notice?,30 days,Notice to quit,,yes\nWho is told?,Ines,Tell Ines,,no\n"
    write("q.csv", f"question,answer,evidence,source,vary\n{rows}Cats?,30,We feed,rules,no\n")
    built = cases(**OWN, lengths="20k", samples=1, per_document=per_document)
    for case in built:
        text, question = case.document.text, case.question.text
        if "notice" in question:
            assert "thirty days" not in text
            assert "We feed 30" in text  # It is about something else.
        if "Cats" in question:
            assert text.count("We feed 30") == 1


def test_an_answer_that_cannot_vary_is_named_and_keeps_its_value(caplog):
    write("docs/rules.md", "# Notice\n\nNotice is 30 days. On day 30 you leave.\n")
    write("q.csv", "question,answer,evidence,vary\nNotice?,30 days,Notice is,yes\n")
    [(labels, case)] = labelled(**OWN, lengths="1k", depths=50, samples=1)
    assert (labels.fresh_value, case.expected.answer) == (False, "30 days")
    assert "line 2: vary is yes, but" in caplog.text


def test_two_questions_on_one_section_share_it():
    write("docs/rules.md", "# Notice\n\nNotice is 45 days. The fine is $725. Ines takes it.\n")
    rows = "Notice?,45 days,Notice is,yes\nFine?,$725,The fine,yes\nWho gets the $725?,Ines,Ines,\n"
    write("q.csv", f"question,answer,evidence,vary\n{rows}")
    plans = task(**OWN, lengths="2k", depths=50, samples=1, per_document=20).plans
    assert len(plans) == 2  # The last question needs the fine as it is.
    for case in (case for plan in plans for case in plan.build().cases):
        assert case.document.text.count("# Notice") == 1
        assert case.expected.answer in case.expected.evidence[0]
        assert case.expected.evidence[0] in case.document.text
        assert "Who" not in case.question.text or "$725" in case.document.text


def test_a_small_corpus_keeps_sections_to_fill_with():
    for n in range(3):
        write(f"few/{n}.md", section(n))
    write("one.md", "# All\n\n" + "\n\n".join(section(n).replace("## ", "") for n in range(3)))
    write("q.csv", "question,answer\n" + "".join(f'{n}?,"${n + 1},250"\n' for n in range(3)))
    for corpus in ("few", "one.md"):
        built = cases(questions="q.csv", corpus=corpus, lengths="8k", samples=1, per_document=20)
        assert len(built) == 15
        for case in built:
            assert case.document.text.count(case.expected.answer) == 1
            assert case.expected.tokens > 7_600


def test_text_with_no_headings_reaches_its_depth_in_a_short_document():
    sentences = [f"Clause {n} binds the tenant of the flat." for n in range(1000, 1600)]
    write("plain/a.txt", " ".join(sentences))
    write("q.csv", "question,answer,evidence\nWho?,tenant,Clause 1300\n")
    for labels, case in labelled(questions="q.csv", corpus="plain", lengths="1k", samples=1):
        assert case.expected.depth == pytest.approx(labels.target_depth, abs=10)
        assert 900 <= case.expected.tokens <= 1_020


def test_code_moves_as_whole_definitions_and_an_agent_gets_them_as_a_tree():
    package = Path(needlework.__file__).parents[1] / "builder" / "planting"
    write("q.csv", "question,answer,evidence,vary\nMost tries?,60,_ATTEMPTS = 60,yes\n")
    functions = {
        ast.get_source_segment(text, node)
        for text in map(Path.read_text, package.glob("*.py"))
        for node in ast.walk(ast.parse(text))
        if isinstance(node, ast.FunctionDef)
    }

    given = []

    def agent(prompt):
        files = {path.name: path.read_text() for path in (prompt.folder / "files").iterdir()}
        assert set(files) == {title.split(" > ")[0] for title, _ in shown(prompt.document)}
        given.extend((text, prompt.document) for text in files.values())
        return re.search(r"_ATTEMPTS = (\d+)", files["check.py"])[1]

    flags = {"questions": "q.csv", "corpus": package, "lengths": "1k,4k", "samples": 1}
    solver = needlework.run(None, agent, **flags, **QUIET).solvers[0]
    assert (solver.n_passed, solver.n_total) == (10, 10)
    # Not in the agent: Python 3.11's `ast.parse` can fail while the builder's thread calls it too.
    for text, document in given:
        for node in ast.walk(ast.parse(text)):
            if isinstance(node, ast.FunctionDef):
                assert ast.get_source_segment(text, node) in functions
                assert ast.get_source_segment(text, node) in document


def test_a_function_that_is_longer_than_the_document_is_refused_and_never_cut():
    write("docs/m.py", "def f():\n" + "    step(1)\n\n" * 300 + "    return 4711\n")
    write("q.csv", "question,answer\nWhat does f give?,4711\n")
    with pytest.raises(UserError, match="No function is cut"):
        task(**OWN, lengths="1k")


def test_no_path_leaves_an_agents_folder():
    paths = ["../a", "/etc/b", "c/../../d", "..\\e", "C:/f", "g.pdf"]
    names = [name for name, _ in input_files("", "", (), (), dict.fromkeys(paths, ""))][2:]
    expected = ["_/a", "_/etc/b", "c/_/_/d", ".._e", "C_/f", "g.pdf.txt"]
    assert names == [f"files/{name}" for name in expected]


def test_a_built_task_has_the_same_documents_instruction_and_tree():
    questions(vary="yes")
    made = task(**OWN, lengths="2k", depths="10,90", samples=1, per_document=5)
    write_task(made.for_trap(), Path("built"))
    built = task("built")
    assert len(built.plans) == len(made.plans)
    ours = {case.id: case for plan in made.plans for case in plan.build().cases}
    for case in (case for plan in built.plans for case in plan.build().cases):
        assert case.question == ours[case.id].question
        assert case.document.files == ours[case.id].document.files != {}
        asked = Path("built/inputs", case.id, "question.txt").read_text()
        assert asked == f"{case.question.text}\n\n{IN_ITS_OWN_WORDS}\n" == f"{case.request}\n"
        answer = json.loads(Path("built/expected", case.id, "answer.json").read_text())
        assert (answer["question"], answer["answer_line"]) == (case.question.text, True)


@pytest.mark.parametrize("per_document", [1, 20])
def test_every_command_counts_a_question_once(per_document):
    questions(vary="yes")
    flags = {**OWN, "per_document": per_document, "no_report": True}
    ran = needlework.run(None, reader, **flags, lengths="2k", samples=1, out="a").solvers[0]
    assert (ran.n_passed, ran.n_independent) == (N * 5, N)
    if per_document == 1:
        assert ran.interval == interval([(1, 1, N)])
    else:  # A document counts once too, and for less if it has fewer questions than others.
        n_documents = len({result.labels.document for result in ran.results})
        assert 0.4 < ran.interval[0] <= interval([(1, 1, min(N, n_documents))])[0]
    for _ in range(2):  # The second time, it resumes.
        chosen = needlework.choose(None, reader, **flags, lengths="2k", out="b").solvers[0]
        assert chosen.n_passed == chosen.n_total == chosen.n_independent == N
    search = needlework.limit(None, reader, **flags, max_length="2k", out="c").solvers[0].search
    assert [rung["n_passed"] == rung["n_total"] >= N for rung in search["rungs"]] == [True] * 2


def test_a_renamed_file_gives_another_origin_since_its_path_is_shown():
    before = task(**OWN, lengths="2k", depths=50).plans[0]
    assert "File: quay/" in before.build().text
    Path("docs/quay").rename("docs/pier")
    after = task(**OWN, lengths="2k", depths=50).plans[0]
    assert "File: pier/" in after.build().text
    assert after.cases[0].id == before.cases[0].id
    assert after.cases[0].origin != before.cases[0].origin
