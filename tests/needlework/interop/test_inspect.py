"""The real Inspect, against the stand-in provider."""

import json
import sys
from pathlib import Path

import pytest

import needlework
from builder.spec.file import BUILT_IN
from needlework import UserError
from tests.helpers import TINY, python, write
from tests.stand_in import completion, find_in_page, refusal, serving

# One process runs them all, since Inspect takes seconds to start.
EVALS = """
import json, sys, inspect_ai
url, evals = sys.argv[1], json.loads(sys.argv[2])
for name, (task, options, more) in evals.items():
    [log] = inspect_ai.eval(
        f"needlework/{task}", task_args=options, model_base_url=url, log_dir=name, display="none",
        **{"model": "openai-api/local/reader", "max_retries": 0} | more,
    )
    metrics = log.results.scores[0].metrics if log.results else {}
    print(json.dumps([name, log.location, {k: v.value for k, v in metrics.items()}]))
"""
IMPLIED = TINY | {"shape": "implied", "settings": "decoys=3"}
HOSTING = {"lengths": "1k", "collections": 3, "depths": 50, "tags": "hosting"}
RUNS = {
    "json": ("grid", TINY, {"log_format": "json", "epochs": 2}),
    "part": ("grid", TINY, {"limit": 4}),
    "faults": ("grid", TINY, {"model": "openai-api/local/faulty", "fail_on_error": False}),
    "controls": ("grid", IMPLIED, {}),
    "own": ("own", {"path": "own.yaml"}, {}),
    "echo": ("rag", HOSTING, {"model": "openai-api/local/echo"}),
    "core": ("core", {"tags": "retrieval_clean", "seed": 2}, {}),
    "skills": ("skills", {"lengths": "1k", "depths": 50}, {}),
    "hard": ("hard", {"shape": "lookup", "lengths": "8k"}, {}),
    "rules": ("rules", {"lengths": "2k", "samples": 1}, {}),
    "rag": ("rag", {"lengths": "1k", "collections": 3, "depths": 50, "tags": "indemnity"}, {}),
    "memory": ("memory", {"lengths": "8k", "samples": 1}, {}),
}
# The rules are certain of it only if they can tell the question's words from the reply's own.
ECHO = (
    "As for In which city are the servers that keep the live records of Halvane Logistics, it is "
    "Trondheim."
)
FAULTS = [
    lambda request: refusal(400, "no such thing"),
    lambda request: completion(request, "Let me think", finish="length"),
    lambda request: completion(request, "1234", read=100),
]


def set_up_inspect(patch, folder):
    for name in ("XDG_DATA_HOME", "XDG_CACHE_HOME"):
        patch.setenv(name, str(folder / "inspect"))
    patch.setenv("LOCAL_API_KEY", "none")


@pytest.fixture(scope="module")
def evals(tmp_path_factory):
    """By a run's name: its log, and Inspect's metrics. And then the requests."""
    folder, faults = tmp_path_factory.mktemp("evals"), list(FAULTS)
    write(folder / "own.yaml", "lengths: 1k\nsamples: 2\n")

    def respond(request):
        if request.body["model"] == "echo":
            return completion(request, ECHO)
        is_faulty = request.body["model"] == "faulty" and faults
        return faults.pop()(request) if is_faulty else find_in_page(request)

    with serving() as provider, pytest.MonkeyPatch.context() as patch:
        set_up_inspect(patch, folder)
        provider.respond = respond
        done = python("-c", EVALS, provider.url, json.dumps(RUNS), cwd=folder)
    assert done.returncode == 0, done.stderr
    rows = map(json.loads, done.stdout.splitlines())
    return {name: (folder / log, metrics) for name, log, metrics in rows}, provider.requests


def solver_of(evals, name):
    [solver] = needlework.load(evals[0][name][0]).solvers
    return solver


def test_the_command_runs_core_and_its_log_joins_a_run(provider, monkeypatch, tmp_path):
    set_up_inspect(monkeypatch, tmp_path)
    flags = f"--model openai-api/local/reader --model-base-url {provider.url} --display none"
    done = python(
        Path(sys.executable).with_name("inspect"), "eval", "needlework/core", *flags.split()
    )
    assert done.returncode == 0, done.stdout + done.stderr
    sent = sorted(json.dumps(request.body["messages"]) for request in provider.requests)
    assert sent == sorted(json.dumps(line["input"]) for line in needlework.cases())

    [log] = Path("logs").glob("*.eval")
    needlework.run("core", "baseline/keyword", out="run", no_report=True)
    theirs, ours = needlework.load(log, "run").solvers
    assert (theirs.name, theirs.complete) == ("openai-api/local/reader", True)
    assert (theirs.outcomes, theirs.cost_usd) == (ours.outcomes, None)


@pytest.mark.parametrize("name", [*sorted(BUILT_IN.keys() - {"grid"}), "own", "controls", "json"])
def test_inspect_and_our_report_give_one_score(evals, name):
    solver = solver_of(evals, name)
    assert solver.complete
    assert solver.score == pytest.approx(evals[0][name][1]["accuracy"])


def test_a_log_is_judged_with_its_questions_as_a_run_is(evals):
    solver = solver_of(evals, "echo")
    assert (solver.n_passed > 0, solver.n_uncertain) == (True, 0)


def test_control_cases_stay_outside_the_score(evals):
    solver = solver_of(evals, "controls")
    assert (solver.n_total, solver.score) == (6, 0)
    assert solver.breakdowns["variant"]["implied: literal (control)"].n_passed == 6


def test_epochs_are_repeats_and_add_no_evidence(evals):
    solver = solver_of(evals, "json")
    assert (solver.n_passed, solver.n_independent, list(solver.by_length)) == (12, 6, [1000])


def test_what_was_not_run_or_not_measured_is_no_miss(evals):
    assert solver_of(evals, "part").outcomes == {"correct": 4, "skipped": 2}
    faulty = solver_of(evals, "faults")
    assert faulty.outcomes == {"correct": 3, "error": 1, "cut_off": 1, "truncated": 1}
    assert not faulty.complete


def test_a_conversation_keeps_its_tool_calls(evals):
    line, *_ = needlework.cases("memory", **RUNS["memory"][1])
    sent = next(
        request.body["messages"]
        for request in evals[1]
        if request.body["messages"][-1] == line["input"][-1]
    )

    def calls(messages):
        return [
            (m["role"], m.get("tool_call_id"), [call["id"] for call in m.get("tool_calls", ())])
            for m in messages
        ]

    assert calls(sent) == calls(line["input"])
    assert any(role == "tool" for role, _, _ in calls(sent))


def test_a_tools_result_names_its_function(evals):
    from inspect_ai.log import read_eval_log

    messages = read_eval_log(evals[0]["memory"][0]).samples[0].messages
    called = {c.id: c.function for m in messages for c in getattr(m, "tool_calls", None) or ()}
    assert called
    assert {m.tool_call_id: m.function for m in messages if m.role == "tool"} == called


def test_a_log_that_is_not_ours_or_is_damaged_is_refused(evals):
    log = json.loads(evals[0]["json"][0].read_text())
    log["eval"]["metadata"]["needlework"]["format"] = 2
    with pytest.raises(UserError, match="later Needlework"):
        needlework.load(write("later.json", json.dumps(log)))
    log["eval"] |= {"metadata": None, "task": "arithmetic"}
    with pytest.raises(UserError, match="arithmetic, which is none of our tasks"):
        needlework.load(write("other.json", json.dumps(log)))
    with pytest.raises(UserError, match="a folder of Inspect's logs"):
        needlework.load(evals[0]["part"][0].parent)
    for name in ("json", "part"):
        path = evals[0][name][0]
        with pytest.raises(UserError, match="damaged"):
            needlework.load(write(path.name, path.read_bytes()[:3000]))


def test_a_log_of_skills_is_decided_by_skill_as_a_run_is(evals):
    logged = needlework.load(evals[0]["skills"][0])
    ran = needlework.run("skills", lambda prompt: "", no_report=True, **RUNS["skills"][1])
    assert [each.skill for each in logged.choices] == [each.skill for each in ran.choices]
    assert len({each.skill for each in logged.choices}) == 4
