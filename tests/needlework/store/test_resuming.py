import asyncio
import json
import logging
import os
import resource
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

import needlework
from needlework import UserError
from tests.helpers import TINY, ask, command, rows, write
from tests.stand_in import find_in_page


def test_only_what_is_missing_is_sent(provider, caplog):
    caplog.set_level(logging.INFO, "needlework")
    ask(provider, "openai/a")
    ask(provider, ["openai/a", "openai/b"])
    assert "Reused 6" in caplog.text
    ask(provider, "openai/b", samples=3, params={"api_key": "a-new-key"})
    assert [request.body["model"] for request in provider.requests] == ["a"] * 6 + ["b"] * 9
    assert [solver.name for solver in needlework.load("run").solvers] == ["openai/a", "openai/b"]


@pytest.mark.parametrize("change", ["seed", "setting", "endpoint", "environment", "corpus"])
def test_a_change_is_never_served_an_old_reply(provider, monkeypatch, change):
    monkeypatch.setenv("OPENAI_API_KEY", "key")
    monkeypatch.setenv("OPENAI_BASE_URL", provider.url)
    options = {"api_base": None, "corpus": write("text.txt", "Some filler is here. " * 400)}
    ask(provider, **options)
    if change == "environment":
        monkeypatch.setenv("OPENAI_BASE_URL", f"{provider.url}/other")
    if change == "corpus":
        write("text.txt", "More filler is here. " * 400)
    options |= {
        "seed": {"seed": 2},
        "setting": {"params": {"temperature": 0.5}},
        "endpoint": {"api_base": f"{provider.url}/other"},
    }.get(change, {})
    ask(provider, **options)
    assert len(provider.requests) == 12
    assert needlework.load("run").solvers[0].n_total == 6


def test_repeats_ask_again_but_do_not_narrow_the_interval(provider):
    [once], [thrice] = ask(provider).solvers, ask(provider, repeats=3).solvers
    assert (len(provider.requests), thrice.n_total, thrice.n_independent) == (18, 18, 6)
    assert thrice.interval == once.interval


def test_a_torn_last_row_costs_only_itself(provider):
    ask(provider)
    write("run/results.jsonl", Path("run/results.jsonl").read_bytes()[:-40])
    assert needlework.load("run").solvers[0].outcomes == {"correct": 5, "skipped": 1}
    assert ask(provider).exit_status == 0
    assert (len(rows()), len(provider.requests)) == (6, 7)


def test_a_folder_saved_by_an_editor_opens_whole(provider):
    before = ask(provider).to_dict()
    for path in Path("run").glob("*.json*"):
        write(path, path.read_text().strip().replace("\n", "\r\n\r\n").encode("utf-8-sig"))
    assert needlework.load("run").to_dict() == before
    assert ask(provider, samples=3).solvers[0].outcomes == {"correct": 9}
    assert len(provider.requests) == 9


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("run.json", lambda text: text.replace('"format":2', '"format":3'), "later Needlework"),
        ("run.json", lambda text: text[:50], "damaged"),
        ("results.jsonl", lambda text: text.encode("utf-16"), "UTF-16"),
    ],
)
def test_a_folder_that_cannot_be_read_is_left_alone(provider, name, change, message):
    ask(provider)
    saved = write(f"run/{name}", change(Path("run", name).read_text())).read_bytes()
    with pytest.raises(UserError, match=message):
        ask(provider)
    assert Path("run", name).read_bytes() == saved


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGKILL, -9), (signal.SIGINT, 3)])
def test_a_stopped_run_loses_no_reply_and_holds_its_folder_while_it_lives(provider, stop, status):
    release = threading.Event()

    def three_then_hang(request):
        if len(provider.requests) > 3:
            release.wait(60)
        return find_in_page(request)

    provider.respond = three_then_hang
    flags = f"--lengths 1k --depths 0,50,100 --samples 2 --concurrency 1 --api-base {provider.url}"
    arguments = f"-m needlework run grid -m openai/gpt-4o-mini --out run --no-report {flags}"
    with subprocess.Popen([sys.executable, *arguments.split()], stderr=subprocess.PIPE) as process:
        while len(provider.requests) < 4 and process.poll() is None:
            time.sleep(0.05)
        with pytest.raises(UserError, match="Another run"):
            ask(provider)
        process.send_signal(stop)
        time.sleep(0.3)
        release.set()
        assert b"Traceback" not in process.communicate()[1]
    stored = len(rows())
    assert (process.returncode, stored) == (status, 3 if stop == signal.SIGKILL else 4)
    assert ask(provider).exit_status == 0
    assert len(provider.requests) == 4 + 6 - stored


def test_a_full_disk_stops_the_run_and_loses_nothing_stored():
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    line = "run rag --lengths 1k --collections 3 --tag hosting --out run --json".split()
    done = command(*line, preexec_fn=limit_files)
    stored = Path("run/results.jsonl").read_text().count("\n")
    assert (done.returncode, "Traceback" in done.stderr) == (3, False)
    assert "Cannot write" in done.stderr
    again = command(*line, "--no-report")
    assert f"Reused {stored} " in again.stderr
    assert all(solver["complete"] for solver in json.loads(again.stdout)["solvers"])


def test_it_runs_inside_a_running_event_loop(provider):
    async def notebook_cell():
        return ask(provider)

    assert asyncio.run(notebook_cell()).solvers[0].score == 1


def test_a_narrower_command_leaves_other_solvers_scores_alone():
    needlework.run("core", "baseline/first-number", out="run", no_report=True)
    needlework.run("core", "baseline/keyword", out="run", no_report=True, tags="retrieval_clean")
    needlework.run("core", "baseline/last-number", out="run", no_report=True, seed=2)
    scores = [(s.n_passed, s.n_total, s.complete) for s in needlework.load("run").solvers]
    assert scores[:2] == [(5, 15, True), (5, 5, True)]


def test_a_run_opens_though_a_flag_had_a_byte_that_is_not_utf_8():
    system = os.fsdecode(b"caf\xe9 rules")
    report = needlework.run("grid", "baseline/keyword", system=system, out="run", **TINY)
    assert needlework.load("run").solvers[0].n_passed == report.solvers[0].n_passed > 0
