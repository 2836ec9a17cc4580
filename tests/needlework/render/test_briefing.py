import itertools
import re
import shlex

import needlework
from builder import shapes
from builder.memory.stories import Kind
from needlework.render import glossary, overview
from needlework.render.briefing import briefing
from needlework.solvers import baselines
from needlework.solvers.baselines import keyword
from tests.helpers import write
from tests.needlework.render.runs import grid, reader


def texts(table):
    return [[cell.text for cell in line] for line in table.lines[1:]]


def test_the_headline_of_a_search_is_a_length_that_was_shown_to_pass():
    perfect, hopeless, turns = reader(), reader(1), itertools.count()

    def fading(prompt):  # At 2k it gets just the pass rate, 4 of every 5.
        size = len(prompt.document)
        is_right = size < 7_000 or (size < 14_000 and next(turns) % 5)
        return (perfect if is_right else hopeless)(prompt)

    report = needlework.limit("grid", {"ours": fading}, max_length="4k", concurrency=1)
    assert report.to_dict()["solvers"][0]["effective_length"] == 2_000
    brief = briefing(report)
    assert brief.headline == "ours was shown to pass up to 1k tokens."
    [[_, shown, _, close, fails, _]] = texts(brief.table)
    assert (shown, close, fails) == ("1k tokens", "2k: too close to call", "4k tokens")
    assert report.verdict.startswith("ours was shown to pass at 1k tokens, and fails at 4k.")
    assert brief.headline in report.page.read_text()


def test_after_choose_no_solver_has_one_verdict_or_score_for_all_lengths():
    solvers = {"small": reader(1_000), "large": reader(price=10)}
    report = needlework.choose("grid", solvers, lengths="1k,4k")
    brief = briefing(report)
    assert brief.headline == "Use small at 1k tokens and large at 4k."
    [_, verdict, score, *_], _ = texts(overview.solvers(report))
    assert (verdict, "%" in score) == ("passes at 1k", False)


def test_shared_documents_are_called_another_test():
    report = grid({"ours": reader()}, lengths="2k", per_document=4, no_report=True)
    assert "4 questions share each document, so this is another test" in briefing(report).tested


def test_an_unfinished_run_is_to_be_resumed_and_not_begun_afresh():
    write("ours.py", "def answer(prompt):\n    raise OSError('no route')\n")
    brief = briefing(grid("ours.py:answer", fresh=True, no_report=True))
    assert brief.headline == "The run is not complete, so there is no decision yet."
    words = shlex.split(brief.step.command)
    assert words[:5] == ["needlework", "run", "grid", "-m", "ours.py:answer"]
    assert "--fresh" not in words


def test_a_notebook_shows_the_decision_as_text():
    html = grid({"<i>ours</i>": reader()}, no_report=True)._repr_html_()
    assert "use &lt;i&gt;ours&lt;/i&gt; up to 4k tokens." in html
    assert "<i>" not in html
    assert "<script" not in html


def test_names_are_sorted_by_their_meaning():
    for names in (
        ["500", "2k", "11.5k", "128k", "1m"],
        ["10", "100", "1,000"],
        ["system prompt at 0%", "system prompt at 50%", "system prompt at 100%"],
        ["retrieval_clean", "retrieval_topic_distractors", "retrieval_long_doc_precision"],
    ):
        assert glossary.in_order(sorted(names)) == names


def test_every_built_in_name_is_explained():
    for name in shapes.NAMES:
        shape = shapes.shape(name)
        assert shape.skill
        assert {*shape.settings, *shape.variants} <= {"", *glossary.SHAPE_TERMS, *shape.terms}
    assert set(baselines.BASELINES) == glossary.BASELINES.keys()
    assert set(Kind) == glossary.KINDS_OF_FACT.keys()


def test_the_picks_time_and_the_length_stand_beside_its_cost():
    solver = {
        "ours": lambda prompt: needlework.Answer(
            keyword(prompt.document, prompt.question), cost_usd=0.002
        )
    }
    [[_, _, _, cost, _]] = briefing(needlework.run("core", solver, no_report=True)).table.rows
    assert cost.text == "$2.00"
    assert re.fullmatch(r"at about [\d.]+k tokens, \d\.\d\d s a reply", cost.note)


def test_a_solver_that_passes_is_not_told_to_fix_anything():
    perfect, turns = reader(), itertools.count()
    solver = {"ours": lambda prompt: perfect(prompt) if next(turns) else "0"}
    report = grid(solver, retrievers="bm25", lengths="1k", samples=10, no_report=True)
    assert (report.solvers[0].score, briefing(report).advice) == (0.95, [])
