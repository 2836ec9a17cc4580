import json
import signal
import subprocess
import sys
import threading
import time
from datetime import UTC, datetime
from pathlib import Path

import pytest

import needlework
from builder.planting.cell import Cell
from needlework import UserError
from tests.helpers import ask, command, rows, write
from tests.stand_in import find_in_page


def test_a_prompt_is_stored_once_compressed_and_outlives_its_corpus(provider):
    corpus = write("text.txt", "".join(f"Ship {n} left at dawn. " for n in range(900)))
    ask(provider, ["openai/a", "openai/b"], corpus=corpus, repeats=2)
    stored = list(Path("run/prompts").rglob("*.gz"))
    sent = {request.text for request in provider.requests}
    assert len(stored) == len(sent) == 6
    assert sum(path.stat().st_size for path in stored) < sum(map(len, sent)) / 3
    corpus.unlink()
    shown = command("show", "run", rows()[0]["case"]).stdout
    assert sum(shown.count(text) for text in sent) == 1


def test_rows_have_their_time(provider):
    before = datetime.now(UTC).replace(microsecond=0)
    ask(provider)
    assert all(before <= datetime.fromisoformat(row["time"]) <= datetime.now(UTC) for row in rows())


def test_a_resume_builds_no_case(provider, monkeypatch):
    first = ask(provider).to_dict()
    monkeypatch.delattr(Cell, "_attempt")
    assert ask(provider).to_dict() == first


def test_accepting_another_answer_judges_again_and_pays_nothing(provider):
    spec = (
        "lengths: 1k\nneedles: [{text: The ferry is green., question: 'Which ferry?', answers: %s}]"
    )
    scores = [
        ask(provider, task=write("task.yaml", spec % answer)).solvers[0].score
        for answer in ("blue", "green", "blue")
    ]
    assert (scores, len(provider.requests)) == ([0, 1, 0], 1)


def test_fresh_asks_again_and_keeps_the_earlier_replies(provider):
    ask(provider)
    ask(provider, fresh=True)
    ask(provider)
    assert len(provider.requests) == len(rows()) == 12
    assert command("show", "run", rows()[0]["case"]).stdout.count(": correct") == 2


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("results.jsonl", '"cost_usd": ', '"cost_usd": "0.002", "was": ', "line 1: .*cost_usd"),
        ("run.json", '"labels":', '"labels":null,"was":', "damaged.*labels"),
        ("cases.jsonl", '"expected": ', '"expected": 3, "was": ', "cases.jsonl, line 1"),
    ],
)
def test_a_field_of_the_wrong_kind_is_named_and_nothing_is_bought_again(
    provider, name, old, new, message
):
    ask(provider)
    write(f"run/{name}", Path("run", name).read_text().replace(old, new, 1))
    for again in (lambda: needlework.load("run"), lambda: ask(provider)):
        with pytest.raises(UserError, match=message):
            again()
    assert len(provider.requests) == 6


def test_replies_bought_with_no_price_count_against_a_later_cap(provider):
    ask(provider, "openai/m", samples=1)
    report = ask(provider, "openai/m", prices={"openai/m": (100, 0)}, max_cost=0.5, samples=5)
    assert sum(100 * request.tokens for request in provider.requests) / 1e6 <= 0.5
    assert report.exit_status == 3


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGTERM, signal.SIGHUP])
def test_a_request_in_flight_is_kept_after_a_gentle_stop_and_charged_after_a_kill(provider, stop):
    release = threading.Event()
    provider.respond = lambda request: release.wait(60) and find_in_page(request)
    flags = f"--lengths 1k --depths 50 --samples 1 --api-base {provider.url} --price openai/m=1,1"
    arguments = f"-m needlework run grid -m openai/m --out run --no-report {flags}"
    with subprocess.Popen([sys.executable, *arguments.split()]) as process:
        while not provider.requests and process.poll() is None:
            time.sleep(0.05)
        process.send_signal(stop)
        time.sleep(1)
        release.set()
    [solver] = ask(provider, "openai/m", prices={"openai/m": (1, 1)}, depths=50, samples=1).solvers
    [reserved, *_] = map(json.loads, Path("run/charges.jsonl").read_text().splitlines())
    lost = reserved["usd"] if stop == signal.SIGKILL else 0
    assert len(provider.requests) == (2 if lost else 1)
    assert solver.charged_usd == pytest.approx(solver.cost_usd + lost)
