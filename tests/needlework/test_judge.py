"""`--judge`: a solver settles the verdicts that the rules are uncertain of, and no others."""

import itertools
import json
from pathlib import Path

import pytest

import needlework
from needlework import Answer, UserError
from tests.helpers import command, rows, write
from tests.stand_in import completion

SPEC = """lengths: [500]
depths: [50]
samples: 5
needles:
  - name: keeper
    text: The spare keys are held by the night porter.
    question: Who holds the spare keys?
    answers: [the night porter]
"""
IN_OTHER_WORDS = "Whoever minds the front desk after dark has them."
JUDGE = """from pathlib import Path
from needlework import Answer
def judge(prompt):
    with Path("asked").open("a") as file:
        file.write(repr(prompt.messages) + "\\n")
    return Answer("It names the same person.\\nVERDICT: correct", cost_usd=0.25)
"""


def paraphrases(prompt):
    return Answer(IN_OTHER_WORDS, cost_usd=0.01)


def quotes(prompt):
    return Answer("ANSWER: the night porter", cost_usd=0.02)


def run(solvers=paraphrases, command=needlework.run, **options):
    write("task.yaml", SPEC)
    write("judge.py", JUDGE)
    return command("task.yaml", solvers, **{"out": "run", "no_report": True} | options)


def asked():
    return Path("asked").read_text().splitlines() if Path("asked").exists() else []


def test_uncertain_replies_that_could_turn_the_result_lead_the_verdict():
    report = run()
    assert report.to_dict()["solvers"][0]["n_uncertain"] == 5
    assert report.verdict.startswith("Not sure: the rules cannot settle 5 replies")
    assert report.next_command == "needlework report run --judge MODEL"
    assert not any(choice.sure for choice in report.choices)


def test_certain_replies_go_to_no_judge():
    report = run(quotes, judge="judge.py:judge")
    assert (report.solvers[0].n_passed, report.solvers[0].n_uncertain, asked()) == (5, 0, [])


def test_a_judge_is_asked_once_for_one_text_and_sees_no_name_and_no_document():
    report = run({"first-one": paraphrases, "second-one": paraphrases}, judge="judge.py:judge")
    assert [(each.n_passed, each.n_uncertain) for each in report.solvers] == [(5, 0)] * 2
    [prompt] = asked()
    assert all(part in prompt for part in ("Who holds", "held by the night", IN_OTHER_WORDS))
    assert "-one" not in prompt
    assert len(prompt) < 1_200
    assert [each.cost_usd for each in report.solvers] == [pytest.approx(0.05)] * 2
    assert [(each.n_judged, each.cost_usd) for each in report.judges] == [(10, 0.25)]


def test_a_stored_run_is_judged_once_and_later_reports_need_no_judge():
    run()
    for _ in range(2):
        done = command("report", "run", "--judge", "judge.py:judge", "--json")
    assert (json.loads(done.stdout)["solvers"][0]["n_passed"], len(asked())) == (5, 1)
    Path("judge.py").unlink()
    [row, *_] = needlework.load("run").rows()
    assert (row["score"], row["judge"], row["reason"]) == (
        1,
        "judge.py:judge",
        "It names the same person.",
    )


@pytest.mark.parametrize("search", [needlework.choose, needlework.limit])
def test_a_search_goes_by_the_judged_verdicts(search):
    options = {"max_length": "1k"} if search is needlework.limit else {}
    report = run(command=search, judge="judge.py:judge", **options)
    assert (report.exit_status, report.solvers[0].passed, len(asked())) == (0, True, 1)


@pytest.mark.parametrize("search", [needlework.choose, needlework.limit])
def test_a_search_that_ended_on_guesses_goes_on_once_they_are_judged(search, provider):
    provider.respond = lambda request: completion(request, IN_OTHER_WORDS)
    options = {"max_length": "1k"} if search is needlework.limit else {}
    options |= {"solvers": "openai/gpt-4o-mini", "api_base": provider.url, "command": search}
    assert run(**options).exit_status == 1
    n_before = len(provider.requests)
    report = run(judge="judge.py:judge", **options)
    assert (report.exit_status, len(provider.requests) > n_before) == (0, True)
    assert all(choice.sure for choice in report.choices)


@pytest.mark.parametrize(
    "judge",
    [
        lambda prompt: 1 / 0,
        lambda prompt: "I would rather not say.",
        lambda prompt: prompt.question,
        lambda prompt: prompt.question.partition("The reply:")[2].partition("\n\n")[0],
    ],
)
def test_a_judge_that_fails_or_echoes_leaves_the_verdict_uncertain(judge):
    report = run(lambda prompt: f"{IN_OTHER_WORDS}\nVERDICT: correct", judge=judge)
    assert (report.solvers[0].n_passed, report.solvers[0].n_uncertain) == (0, 5)
    assert (report.judges[0].n_judged, report.judges[0].n_failed) == (0, 5)


def test_the_cap_covers_solver_and_judge_together():
    replies = iter(range(5))
    report = run(
        lambda prompt: Answer(f"{IN_OTHER_WORDS} {'So. ' * next(replies)}", cost_usd=0.1),
        judge="judge.py:judge",
        max_cost=1.1,
    )
    assert (len(asked()), report.solvers[0].n_uncertain, report.exit_status) == (2, 3, 3)


def test_a_model_that_judges_itself_is_named_and_gets_none_of_the_solvers_prompt(provider):
    def respond(request):
        is_judging = "VERDICT" in request.body["messages"][-1]["content"]
        return completion(request, "No.\n**VERDICT: wrong**" if is_judging else IN_OTHER_WORDS)

    provider.respond = respond
    model = "openai/gpt-4o-mini"
    report = run(model, judge=model, api_base=provider.url, system="Be a pirate.")
    assert (report.solvers[0].n_passed, report.solvers[0].n_uncertain) == (0, 0)
    assert report.judges[0].judged_itself
    assert len(provider.requests) == len(rows()) + 1
    assert "pirate" not in json.dumps(provider.requests[-1].body)


def test_a_configs_judge_is_not_scored():
    write("mine.py", f"def answer(prompt):\n    return {IN_OTHER_WORDS!r}\n")
    write(
        "c.yaml",
        "solvers:\n  mine: {function: 'mine.py:answer'}\n  strong: {function: 'judge.py:judge'}",
    )
    report = run((), config="c.yaml", judge="strong")
    assert [(each.name, each.n_passed) for each in report.solvers] == [("mine", 5)]


def test_replies_from_elsewhere_are_judged():
    write("task.yaml", SPEC)
    replies = {case["id"]: IN_OTHER_WORDS for case in needlework.cases("task.yaml")}
    judge = lambda prompt: "VERDICT: correct"  # noqa: E731
    report = needlework.score("task.yaml", replies, name="theirs", judge=judge, no_report=True)
    assert report.solvers[0].n_passed == 5


def test_a_baseline_cannot_judge():
    with pytest.raises(UserError, match="cannot judge"):
        run(judge="baseline/keyword")


@pytest.mark.parametrize("read", [needlework.load, needlework.compare])
def test_one_cap_holds_for_a_judge_over_several_runs(read):
    def varies(prompt):
        return f"{IN_OTHER_WORDS} {'Truly. ' * next(count)}"

    count = itertools.count()
    for out in ("first", "second"):
        run(varies, out=out)
    read("first", "second", judge="judge.py:judge", max_cost=1.1)
    assert 0 < len(asked()) * 0.25 <= 1.1
