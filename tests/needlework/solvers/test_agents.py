import asyncio
import json
import shutil
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

import needlework
from needlework import Answer, UserError
from needlework.solvers.baselines import keyword
from tests.helpers import ROOT, TINY, command, everything_in, rows, write
from tests.stand_in import completion

GREP = f"cmd:{sys.executable} {ROOT}/examples/agents/grep_command.py"
ONE = {"depths": 50, "samples": 1}


def find(prompt):
    return keyword(prompt.document, prompt.question)


def run(solvers, task="grid", **options):
    defaults = {"out": "run", "no_report": True} | (TINY if task == "grid" else {})
    return needlework.run(task, solvers, **defaults | options)


def is_alive(pid):
    """A process that was killed, and that nobody has waited for, is still listed."""
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    return bool(state.stdout.strip()) and not state.stdout.strip().startswith("Z")


def test_functions_commands_and_trap_solutions_meet_in_one_table():
    async def later(prompt):
        await asyncio.sleep(0)
        return find(prompt)

    class Clerk:
        def answer(self, prompt):
            return find(prompt)

    write("mine/solve.py", (ROOT / "examples/agents/grep_command.py").read_text())
    write("mine/trap.yaml", f"cmd: {sys.executable} solve.py\ntasks: {{a: {{source: x}}}}")
    write("agent.py", "def answer(prompt):\n    return '0'")
    report = run([find, later, Clerk(), GREP, "mine/trap.yaml", "agent.py:answer"])
    assert [s.n_passed for s in report.solvers] == [6, 6, 6, 6, 6, 0]
    assert [s.name for s in report.solvers][:3] == ["find", "later", "Clerk"]
    assert [s.cost_usd for s in report.solvers] == [None, None, None, 0, 0, None]
    assert all(solver.heatmaps for solver in report.solvers)
    assert report.exit_status == 1


@pytest.mark.parametrize(
    ("task", "options", "files"),
    [
        ("core", {"tags": "retrieval_clean"}, set()),
        ("hard", {"shape": "chain", "lengths": "2k"}, set()),
        ("rules", {"lengths": "1k", "samples": 1}, {"messages.json"}),
        ("rag", {"lengths": "1k", "collections": 3, "depths": 50}, set()),
        (
            "rag",
            {"lengths": "1k", "collections": 3, "depths": 50, "retrievers": "none"},
            {"collection.jsonl"},
        ),
    ],
)
def test_on_every_task_the_folder_has_the_inputs_and_nothing_else(task, options, files):
    folders = []

    def look(prompt):
        assert {p.name for p in prompt.folder.iterdir()} == {"document.txt", "question.txt"} | files
        assert [p.name for p in prompt.folder.parent.iterdir()] == [prompt.folder.name]
        assert (prompt.folder / "document.txt").read_text() == prompt.document
        assert prompt.question in prompt.messages[-1]["content"]
        folders.append(prompt.folder)
        return "0"

    [solver] = run(look, task, **options).solvers
    assert solver.complete
    assert len(set(folders)) == solver.n_total
    assert not any(folder.exists() or Path.cwd() in folder.parents for folder in folders)


def test_an_agents_limit_is_searched_for():
    def short_sighted(prompt):
        return find(prompt) if len(prompt.document) < 30_000 else "0"

    [solver] = needlework.limit("grid", short_sighted, no_report=True).solvers
    assert (solver.effective_length, solver.search["bracket"]) == (4_000, (4_000, 8_000))


@pytest.mark.parametrize("is_async", [False, True])
def test_functions_run_side_by_side(is_async):
    meeting = threading.Barrier(3, timeout=30)

    def plain(prompt):
        return str(meeting.wait())

    async def awaiting(prompt):
        return await asyncio.to_thread(plain, prompt)

    assert run(awaiting if is_async else plain, concurrency=3).solvers[0].complete


def test_a_slow_solver_holds_up_no_other():
    quick_is_done, answered = threading.Event(), []

    def slow(prompt):
        assert quick_is_done.wait(30)
        return "0"

    def quick(prompt):
        answered.append(prompt)
        if len(answered) == 30:
            quick_is_done.set()
        return "0"

    assert all(solver.complete for solver in run([slow, quick], samples=10).solvers)


@pytest.mark.parametrize(
    ("body", "reason", "detail"),
    [
        ("def f(p): raise KeyError('shard')", "raised KeyError", "agent.py"),
        ("def f(p): sys.exit(4)", "raised SystemExit", "agent.py"),
        ("async def f(p): sys.exit(4)", "called for an exit", "agent.py"),
        ("def f(p): time.sleep(5)", "timed out", "time.sleep"),
        ("async def f(p): await asyncio.sleep(5)", "timed out", ""),
        ("def f(p): return None", "must return a string", ""),
        ("def f(p): return Answer('1', cost_usd=-1)", "cost_usd", ""),
        ("def f(p): return Answer('1', cost_usd=float('nan'))", "cost_usd", ""),
    ],
)
def test_a_function_that_fails_is_an_error_with_its_traceback(body, reason, detail):
    write("agent.py", f"import asyncio, sys, time\nfrom needlework import Answer\n{body}")
    assert run("agent.py:f", timeout=0.5, **ONE).exit_status == 3
    [row] = rows()
    assert (row["outcome"], reason in row["reason"], detail in row["traceback"]) == (
        "error",
        True,
        True,
    )


def test_a_command_that_fails_is_an_error_with_its_standard_error_and_no_key(monkeypatch):
    monkeypatch.setenv("MY_API_KEY", "secret-for-the-test")
    run("cmd:sh -c 'echo 4821; echo refused $MY_API_KEY >&2; exit 7'", **ONE)
    [row] = rows()
    assert (row["outcome"], row["traceback"]) == ("error", "refused [key]\n")
    assert "status 7" in row["reason"]
    assert "secret-for-the-test" not in everything_in("run")


@pytest.mark.parametrize(("ending", "outcome"), [("sleep 60", "error"), ("echo 0", "wrong_value")])
def test_nothing_that_a_command_starts_outlives_it(ending, outcome):
    report = run(f"cmd:sh -c 'sleep 60 & echo $! > pid; {ending}'", timeout=1, **ONE)
    assert report.solvers[0].outcomes == {outcome: 1}
    time.sleep(0.2)
    assert not is_alive(int(Path("pid").read_text()))


def test_a_run_that_is_told_to_stop_ends_its_commands():
    solver = "cmd:sh -c 'echo $$ > pid.tmp; mv pid.tmp pid; exec sleep 60'"
    flags = "-m needlework run grid --lengths 1k --depths 50 --samples 1 --no-report".split()
    with subprocess.Popen([sys.executable, *flags, "-m", solver]) as process:
        while not Path("pid").exists() and process.poll() is None:
            time.sleep(0.05)
        process.send_signal(signal.SIGTERM)
    assert process.returncode == 3
    assert not is_alive(int(Path("pid").read_text()))


def test_a_command_gets_the_prompt_on_standard_input_and_no_shell():
    run("cmd:echo '$HOME;'", out="no-shell", **ONE)
    assert rows("no-shell")[0]["reply"].strip() == "$HOME;"
    run("cmd:cat", **ONE)
    [row] = rows()
    assert row["reply"].startswith("Start of the document.")
    assert row["reply"] in command("show", "run", row["case"]).stdout.partition("=== cmd")[0]


def test_what_an_agent_prints_stays_out_of_the_result():
    noise = "print('{'); os.write(1, b'['); os.system('echo ]')"
    write("agent.py", f"import os\n{noise}\ndef f(p):\n    {noise}\n    return '0'")
    done = command(*"run grid --lengths 1k --samples 1 --json --no-report -m agent.py:f".split())
    assert json.loads(done.stdout)["solvers"][0]["n_total"] == 5


def test_a_reported_cost_is_shown_and_counts_against_the_cap_across_commands():
    calls = []

    def dear(prompt):
        calls.append(prompt)
        return Answer(find(prompt), cost_usd=0.3, prompt_tokens=7, completion_tokens=2)

    for _ in range(2):
        report = run(dear, max_cost=1)
    [solver] = report.solvers
    assert (len(calls), solver.outcomes) == (3, {"correct": 3, "skipped": 3})
    assert (solver.cost_usd, solver.tokens["provider"]) == (pytest.approx(0.9), 21)
    assert "raise --max-cost" in report.verdict


def test_an_unreported_cost_is_unknown_and_a_cap_says_that_it_cannot_hold(caplog):
    report = run(find, max_cost=1)
    assert (report.solvers[0].cost_usd, report.cheapest) == (None, None)
    assert caplog.text.count("reports no cost") == 1


def test_output_that_is_not_counted_is_not_priced_at_nothing():
    def reader(cost):
        return lambda prompt: Answer("0", cost_usd=cost, prompt_tokens=1_000_000)

    solvers, prices = {"stated": reader(3), "silent": reader(None)}, (1, 50)
    run(solvers, prices=dict.fromkeys(solvers, prices), max_cost=100, **ONE)
    assert {(row.get("cost_usd"), row["charged_usd"]) for row in rows()} == {(3, 3), (None, 1)}


def test_a_usage_file_that_cannot_be_read_is_no_free_reply():
    script = "import json, os\nout = json.loads(os.environ['TRAP_MANIFEST'])['outputs_dir']\n"
    write("solve.py", script + "open(out + '/usage.json', 'w').write('{\"cost\": 3}')")
    run(f"cmd:{sys.executable} solve.py", **ONE)
    assert "unknown field `cost`" in rows()[0]["reason"]


def test_an_unfinished_run_resumes_and_a_finished_one_is_asked_again():
    calls = []

    def flaky(prompt):
        calls.append(prompt)
        return find(prompt) if len(calls) != 2 else 1 / 0

    counts = []
    for _ in range(3):
        run(flaky, concurrency=1)
        counts.append(len(calls))
    assert counts == [6, 7, 13]
    report = needlework.load("run")
    assert [solver.n_total for solver in report.solvers] == [6]
    assert "6 paid replies of flaky" in report.notes[0]


def test_a_version_says_that_the_code_has_not_changed():
    write("agent.py", "def f(p):\n    open('calls', 'a').write('.')\n    return '0'")
    for version, calls in [(1, 6), (1, 6), (2, 12)]:
        write("c.yaml", f"solvers: {{mine: {{function: 'agent.py:f', version: {version}}}}}")
        run((), config="c.yaml")
        assert len(Path("calls").read_text()) == calls
    names = [solver.name for solver in needlework.load("run").solvers]
    assert names == ["mine (version=1)", "mine (version=2)"]


COUNTED = {"function": "agent.py:f", "command": "sh agent.sh"}


def project(name, way):
    write(f"{name}/agent.py", "def f(p):\n    open('calls', 'a').write('.')\n    return '0'")
    write(f"{name}/agent.sh", "printf . >> calls; echo 0")
    write(f"{name}/c.yaml", json.dumps({"solvers": {"mine": {way: COUNTED[way], "version": 1}}}))
    return Path(name).resolve()


@pytest.mark.parametrize("way", COUNTED)
def test_a_project_that_moves_with_its_run_folder_keeps_its_replies(way, monkeypatch):
    first = project("first", way)
    monkeypatch.chdir(first)
    run((), config="c.yaml", closed_book=True)
    monkeypatch.chdir(shutil.copytree(first, first.with_name("second")))
    assert all(each.complete for each in run((), config="c.yaml", closed_book=True).solvers)
    assert len(Path("calls").read_text()) == 12
    assert len(needlework.load("run").solvers) == 2


@pytest.mark.parametrize("way", COUNTED)
def test_another_copy_of_an_agent_is_asked_for_itself(way, monkeypatch):
    for folder in [project("first", way), project("second", way)]:
        monkeypatch.chdir(folder)
        run((), config="c.yaml", out="../shared")
        assert len(Path("calls").read_text()) == 6


@pytest.mark.parametrize("command", ["sh -c 'cat r.txt'", "/bin/sh -c 'cat r.txt'", "cat r.txt"])
def test_a_run_folder_that_moves_into_another_project_lends_it_no_replies(command, monkeypatch):
    config = json.dumps({"solvers": {"mine": {"command": command, "version": 1}}})
    for name in ("first", "second"):
        write(f"{name}/c.yaml", config)
        write(f"{name}/r.txt", name)
    monkeypatch.chdir("first")
    run((), config="c.yaml")
    monkeypatch.chdir(Path("run").rename("../second/run").parent)
    run((), config="c.yaml")
    assert [row["reply"] for row in rows()] == ["first"] * 6 + ["second"] * 6


def test_an_edit_is_seen_in_each_of_two_files_with_one_name():
    write("a/part.sh", "echo 1")
    write("b/part.sh", "")
    config = {"solvers": {"mine": {"command": "sh a/part.sh b/part.sh", "version": 1}}}
    run((), config=write("c.yaml", json.dumps(config)))
    write("a/part.sh", "echo 2")
    run((), config="c.yaml")
    assert [row["reply"].strip() for row in rows()] == ["1"] * 6 + ["2"] * 6


@pytest.mark.parametrize(
    ("solver", "message"),
    [
        ("agent.py", "as in agent.py:answer"),
        ("agent.py:anwser", "Did you mean answer"),
        ("agent.py:two", "one argument"),
        ("agent.py:N", "is no function"),
        ("gone.py:answer", "does not exist"),
        ("cmd:no-such-program x", "is not found"),
        ("cmd:echo 'open", "not closed"),
        ("cmd:", "is empty"),
        ("gone/trap.yaml", "does not exist"),
        ("trap.yaml", "cmd is missing"),
        (7, "is no function"),
    ],
)
def test_an_agent_that_cannot_run_is_refused_before_the_start(solver, message):
    write("agent.py", "N = 3\ndef answer(p): ...\ndef two(a, b): ...")
    write("trap.yaml", "name: x")
    with pytest.raises(UserError, match=message):
        run(solver)
    assert not Path("run").exists()


def test_the_example_agent_uses_its_tool_and_reports_its_tokens(provider, monkeypatch):
    def call_a_tool(request):
        """Searches first, and then answers with what the tool found."""
        said = json.dumps(request.body["messages"][1:])
        if "The magic codeword for" in said:
            number = said.partition("The magic codeword for")[2].partition(".")[0][-4:]
            call = {"name": "final_answer", "arguments": json.dumps({"answer": number})}
        else:
            call = {"name": "search", "arguments": json.dumps({"text": "magic codeword"})}
        response = completion(request, None, "tool_calls", read=100)
        calls = [{"id": "a", "type": "function", "function": call}]
        response.body["choices"][0]["message"]["tool_calls"] = calls
        return response

    provider.respond = call_a_tool
    monkeypatch.setenv("AGENT_API_BASE", provider.url)
    config = ROOT / "examples/agents/solvers.yaml"
    searcher, grep = run(["searcher", "grep"], config=config, prices={"searcher": (1, 0)}).solvers
    assert (searcher.score, grep.score, len(provider.requests)) == (1, 1, 12)
    assert searcher.cost_usd == pytest.approx(12 * 100 / 1e6)
