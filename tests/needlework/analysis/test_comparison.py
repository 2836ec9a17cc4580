import itertools
import json
import shutil
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

import needlework
from benchmarks import compare as simulation
from benchmarks.simulated import result
from builder.case import Labels
from judges import Verdict
from needlework import UserError
from needlework.analysis.comparison import compare_runs
from needlework.analysis.results import Results, SolverResults
from needlework.analysis.stats import sign_flips
from needlework.records import Reply, SolverInfo
from needlework.render import changes
from needlework.solvers.baselines import keyword
from tests.helpers import ask, command, write
from tests.stand_in import Response, completion

GRID = {"lengths": "500", "samples": 4, "no_report": True, "concurrency": 1}  # twenty cases


def agent(wrong=(), crashes=(), usd=0.001):
    """It misses the calls with these numbers."""
    calls = itertools.count()

    def answer(prompt):
        number = next(calls)
        assert number not in crashes
        text = "0" if number in wrong else keyword(prompt.document, prompt.question)
        return needlework.Answer(text, cost_usd=usd)

    return answer


def solver(name, *lengths):
    """A text of 1 and 0 for each length, from 1k up."""
    results = [
        result(
            f"{n}/{case}",
            f"{n}/{case}",
            Labels("lookup", target_tokens=1000 * n),
            is_right=mark == "1",
        )
        for n, marks in enumerate(lengths, 1)
        for case, mark in enumerate(marks)
    ]
    return SolverResults(SolverInfo(name, "model", name), results)


def run(*solvers):
    return Results("grid", 0.8, list(solvers))


def night(out, options=None, **agents):
    return needlework.run("grid", agents, out=out, **GRID | (options or {}))


def test_a_drop_beyond_chance_exits_with_1_and_names_its_cases():
    before = night("a", ours=agent([19]), steady=agent())
    after = night("b", ours=agent(range(9), usd=0.002), steady=agent([0]))
    done = command("compare", "a", "b", "--json")
    printed = json.loads(done.stdout)
    ours, steady = printed["solvers"]
    assert (done.returncode, printed["regressed"]) == (1, True)
    assert (ours["before"], ours["after"], ours["regressed"]) == (0.95, 0.55, True)
    assert (steady["regressed"], len(steady["lost"])) == (False, 1)
    missed = [
        {row["case"] for row in report.rows() if row["solver"] == "ours" and not row["score"]}
        for report in (after, before)
    ]
    assert [set(ours["lost"]), set(ours["gained"])] == missed
    assert ours["p_value"] == pytest.approx(11 / 1024)
    assert ours["cost_per_1000_usd"] == {"before": 1, "after": 2}
    assert "ours regressed from 95% to 55%" in command("compare", "a", "b").stdout
    assert needlework.compare("b", "a").exit_status == 0


def test_the_chance_of_a_false_alarm_is_shared_among_the_solvers():
    night("a", one=agent(), other=agent())
    night("b", one=agent(range(5)), other=agent())
    night("c", one=agent(range(5)), other=agent([0]))
    assert [needlework.compare("a", later).exit_status for later in "bc"] == [1, 3]


def test_errors_are_no_regression_and_no_pass():
    night("a", ours=agent())
    night("b", ours=agent(crashes=[n for n in range(20) if n % 5 < 3]))  # too few in a row to stop
    comparison = needlework.compare("a", "b")
    assert (comparison.exit_status, comparison.solvers[0].lost) == (3, [])
    assert comparison.solvers[0].n_paired == 8


def test_one_lost_document_is_one_piece_of_evidence():
    shared = {"per_document": 10, "samples": 12, "lengths": "1k"}
    night("a", shared, ours=agent())
    night("b", shared, ours=agent(range(10)))
    night("c", shared, ours=agent(range(0, 60, 5)))
    assert [needlework.compare("a", later).solvers[0].p_value for later in "bc"] == [
        pytest.approx(1 / 2),
        pytest.approx(1 / 64),
    ]


def test_one_folder_compares_its_last_two_runs():
    night("a", ours=agent())
    with pytest.raises(UserError, match="--fresh"):
        needlework.compare("a")
    night("a", {"fresh": True}, ours=agent(range(8)))
    assert needlework.compare("a").regressed
    night("a", {"fresh": True}, ours=agent(range(8)))
    assert not needlework.compare("a", "a").regressed


def test_a_last_run_that_failed_altogether_is_not_passed_over():
    night("old", ours=agent())
    for crashes in ((), (), range(20)):
        night("a", ours=agent(crashes=crashes))
    assert needlework.compare("a", no_report=True).exit_status == 3
    assert needlework.compare("old", "a", no_report=True).exit_status == 3


def test_one_of_two_settings_of_a_model_is_paired_with_itself(provider):
    for temperature in (0, 1):
        ask(provider, params={"temperature": temperature})
    provider.respond = lambda request: completion(request, "0")
    ask(provider, params={"temperature": 0}, fresh=True)
    [change] = needlework.compare("run", no_report=True).solvers
    assert (change.name, change.regressed) == ("openai/gpt-4o-mini (temperature=0)", True)


def test_the_cases_that_either_run_has_alone_are_counted():
    night("a", {"depths": "0,50"}, ours=agent())
    night("b", {"depths": "50,100"}, ours=agent())
    comparison = needlework.compare("a", "b", no_report=True)
    assert comparison.exit_status == 3
    assert "8 cases in one run only" in comparison.verdict


def test_cases_that_changed_are_named_as_the_cause():
    before, after = run(solver("a", "1111", "1111")), run(solver("a", "1111", "1111"))
    for number, old in enumerate(after.solvers[0].results[4:], 4):
        after.solvers[0].results[number] = replace(old, case=replace(old.case, fingerprint=number))
    comparison = compare_runs(before, after)
    assert comparison.exit_status == 3
    assert "the task's cases have changed, so 4 cases" in comparison.verdict


def test_a_solver_that_was_swapped_is_no_pass():
    night("a", ours=agent(), old=agent())
    night("b", ours=agent(), new=agent())
    comparison = needlework.compare("a", "b", no_report=True)
    assert comparison.exit_status == 3
    assert "Only the earlier run has old" in comparison.verdict


def test_the_same_stored_calls_are_no_pass_and_equal_text_is_one():
    night("a", ours=agent())
    night("b", ours=agent())
    shutil.copytree("a", "copy")
    assert needlework.compare("a", "b", no_report=True).exit_status == 0
    comparison = needlework.compare("a", "copy", no_report=True)
    assert (comparison.exit_status, "--fresh" in comparison.verdict) == (3, True)


def test_a_large_drop_that_may_be_chance_is_no_pass():
    shared = {"per_document": 5, "samples": 4, "lengths": "1k"}
    night("a", shared, ours=agent())
    night("b", shared, ours=agent(range(20)))
    comparison = needlework.compare("a", "b", no_report=True)
    [change] = comparison.solvers
    assert (change.after, change.n_independent, comparison.exit_status) == (0, 4, 3)
    before = run(solver("a", "1" * 15), solver("b", "1" * 15))
    after = run(*(solver(name, "0" * 5 + "1" * 10) for name in "ab"))
    assert compare_runs(before, after).exit_status == 3


@pytest.mark.parametrize(
    ("later", "max_drop", "status"),
    [
        (["0" + "1" * 9, "1" * 9 + "0"], None, 0),
        (["00" + "1" * 8, "1" * 9 + "0"], None, 3),  # exactly 10 points
        (["0" + "1" * 9, "1" * 9 + "0"], 5, 0),
        (["0" + "1" * 9, "1" * 9 + "0"], 4.9, 1),
        (["0" + "1" * 9, "1" * 10], 0, 1),  # A gain at the other length does not offset it.
        (["1" * 10, "1" * 10], 0, 0),
    ],
)
def test_max_drop_fails_on_any_larger_drop(later, max_drop, status):
    before = run(solver("a", "1" * 10, "1" * 9 + "0"))
    assert compare_runs(before, run(solver("a", *later)), max_drop).exit_status == status


def test_a_drop_at_one_length_is_found_though_the_others_hide_it():
    before = run(solver("a", "1" * 15, *["00" + "1" * 13] * 5))
    after = run(solver("a", "0" * 7 + "1" * 8, *["1" * 14 + "0"] * 5))
    comparison = compare_runs(before, after)
    assert comparison.solvers[0].p_value > 0.3
    assert comparison.verdict.startswith("a regressed at 1k from 100% to 53%")
    assert comparison.exit_status == 1


def test_a_drop_in_retrieval_is_found_though_the_answers_hold():
    def pipeline(n_found):
        made = solver("a", "1" * 60)
        replies = (Reply("known", needle_retrieved=number < n_found) for number in range(60))
        made.results[:] = (
            replace(r, reply=each) for r, each in zip(made.results, replies, strict=True)
        )
        return run(made)

    comparison = compare_runs(pipeline(60), pipeline(24))
    assert comparison.exit_status == 1
    assert comparison.verdict.startswith("a's retrieval regressed from 100% to 40%")


def test_a_refused_key_or_a_long_prompt_is_named_first(provider):
    ask(provider, out="a", lengths="500,2k", samples=4)
    ask(provider, out="long", lengths="500,2k", samples=4, windows={"openai/gpt-4o-mini": 1500})
    provider.respond = lambda request: Response({"error": {"message": "Incorrect API key"}}, 401)
    ask(provider, out="refused", lengths="500,2k", samples=4)
    refused, long = (needlework.compare("a", out, no_report=True) for out in ("refused", "long"))
    assert (refused.exit_status, long.exit_status) == (3, 1)
    assert "key" in refused.verdict
    assert long.verdict.index("too_long") < long.verdict.index("regressed")
    assert "--samples" not in refused.verdict + long.verdict
    cost = long.solvers[0].cost_per_1000_usd
    assert cost.before == cost.after > 0


def guessed(*texts):
    """Each reply is uncertain, and the rules take it for right."""
    made, verdict = solver("a", "1" * len(texts)), Verdict("correct", certain=False)
    pairs = zip(made.results, texts, strict=True)
    made.results[:] = (replace(each, reply=Reply(text), verdict=verdict) for each, text in pairs)
    return run(made)


def test_uncertain_verdicts_raise_a_doubt_only_where_the_texts_differ():
    assert compare_runs(guessed(*"abcdef"), guessed(*"abcdef")).next_command is None
    assert compare_runs(guessed(*"abcdef"), guessed(*"abcdeX")).next_command is None
    comparison = compare_runs(guessed(*"abcdef"), guessed(*"ABCDEF"))
    assert comparison.verdict.startswith("Not sure")
    assert changes.headline(comparison).startswith("Not sure")


@pytest.mark.parametrize("folders", [("a", "b"), ("a", "a")])
def test_the_command_in_the_headline_settles_the_doubt(folders):
    for n in range(8):
        write(f"docs/{n}.txt", f"Ship {n} is kept by Ida Berg. " + "The tide came in. " * 20)
    rows = (f"Who keeps ship {n}?,Ida Berg,Ship {n} is kept by Ida Berg." for n in range(8))
    write("q.csv", "\n".join(["question,answer,evidence", *rows]))
    write("judge.py", "def judge(prompt):\n    return 'VERDICT: correct'\n")
    own = {"corpus": "docs", "questions": "q.csv", "lengths": "500", "depths": "50", "fresh": True}
    for out, reply in zip(folders, ("Ida Berg", "The harbour master keeps that one."), strict=True):
        needlework.run(
            "grid", {"a": lambda prompt, text=reply: text}, out=out, no_report=True, **own
        )
    comparison = needlework.compare(*folders, no_report=True)
    assert (comparison.regressed, comparison.verdict[:8]) == (True, "Not sure")
    words = comparison.next_command.replace("MODEL", "judge.py:judge").split()[1:]
    done = command(*words, "--json", "--no-report")
    assert (done.returncode, json.loads(done.stdout)["next_command"]) == (0, None)


def test_junit_has_a_test_for_each_solver_and_length_and_its_text_stays_text():
    odd = 'a<b>&"\x1b\uffff]]>'
    before = run(solver(odd, "1" * 40, "1" * 7), solver("gone", "1", "1"))
    after = run(solver(odd, "1" * 40, "0" * 7), solver("new", "1"))
    root = ElementTree.fromstring(changes.as_junit(compare_runs(before, after)).encode())
    shown = 'a<b>&"\\x1b?]]>'
    assert [(t.get("classname"), t.get("name"), t[0].tag) for t in root.iter("testcase")] == [
        (shown, "1k", "system-out"),
        (shown, "2k", "failure"),
        ("gone", "1k", "error"),
        ("gone", "2k", "error"),
        ("new", "1k", "error"),
        (shown, "overall", "failure"),
    ]
    assert root.attrib == {"tests": "6", "failures": "2", "errors": "3"}


def test_the_command_takes_max_drop_and_junit_and_shows_the_time_by_length():
    night("a", {"lengths": "500,1k"}, ours=agent())
    night("b", {"lengths": "500,1k"}, ours=agent([0]))
    done = command("compare", "a", "b", "--max-drop", "0", "--junit", "ci/out.xml", "--no-report")
    assert done.returncode == 1
    assert "Median time by length" in done.stdout
    assert "four times in five" in done.stdout
    assert ElementTree.parse("ci/out.xml").find(".//failure") is not None


def test_runs_with_nothing_in_common_are_refused():
    night("a", ours=agent(), other=agent())
    night("b", {"seed": 5}, ours=agent())
    night("c", third=agent())
    with pytest.raises(UserError, match="same task, seed"):
        needlework.compare("a", "b")
    with pytest.raises(UserError, match="no solver in common"):
        needlework.compare("a", "c")


def test_the_lengths_that_are_named_are_those_of_both_runs():
    comparison = compare_runs(run(solver("a", "11")), run(solver("a", "11", "11")))
    assert changes.tested(comparison).endswith("on the 2 cases in both, of up to 1k tokens.")


def test_a_run_too_small_to_show_any_drop_says_so():
    night("a", {"depths": "50"}, ours=agent())
    night("b", {"depths": "50"}, ours=agent(range(4)))
    assert "not even a drop to 0%" in changes.sensitivity(needlework.compare("a", "b"))


@given(st.lists(st.integers(-5, 5), max_size=8))
def test_sign_flips_counts_every_way(drops):
    sums = [sum(each) for each in itertools.product(*((drop, -drop) for drop in drops))]
    assert sign_flips(drops) == pytest.approx(sum(s >= sum(drops) for s in sums) / len(sums))


def test_in_simulation_false_alarms_are_rare_and_a_drop_is_found():
    table = simulation.Setting(n_solvers=2, n_lengths=2, n_documents=20)
    assert simulation.alarms(table, runs=150) <= 0.05
    assert simulation.stated_drop_found(table, runs=50)[1] >= 0.75
