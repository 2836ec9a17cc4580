import json
import subprocess
import sys

import pytest

import needlework
from builder.spec.file import BUILT_IN
from judges import judge
from needlework.interop.cases import as_text, lines_of
from needlework.request import Request
from tests.helpers import TINY, ask, command, python, write

SMALL = {
    "grid": TINY,
    "skills": {"lengths": "1k", "depths": 50},
    "hard": {"lengths": "4k", "tags": ["implied", "implied_literal", "multi_needle"]},
    "rules": {"lengths": "2k", "samples": 1},
    "rag": {"lengths": "1k", "collections": 3, "depths": 50},
    "memory": {"lengths": "8k", "samples": 1},
}
LOAD = """
import datasets, json, sys
for path in sys.argv[1:]:
    # Each line is a block of its own, so the first one alone decides the types.
    table = datasets.load_dataset("json", data_files=path, split="train", chunksize=1000)
    print(json.dumps(table.to_list()))
"""


def without_nulls(messages):
    return [{k: v for k, v in message.items() if v is not None} for message in messages]


@pytest.fixture(scope="module")
def every_task():
    return {name: needlework.cases(name, **SMALL.get(name, {})) for name in BUILT_IN}


def test_a_line_alone_is_enough_to_judge_its_target(every_task):
    for name, lines in every_task.items():
        assert len({line["id"] for line in lines}) == len(lines) > 0
        for line in lines:
            metadata = line["metadata"]
            assert list(line) == ["id", "input", "target", "metadata"]
            assert metadata["format"] == 1
            assert line["input"][-1]["content"].endswith(metadata["question"])
            assert judge(line["target"], json.loads(metadata["expected"])).score, name


def test_datasets_loads_every_task_as_it_is(every_task, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hf"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    for name, lines in every_task.items():
        write(f"{name}.jsonl", "".join(json.dumps(line) + "\n" for line in lines))
    done = python("-c", LOAD, *(f"{name}.jsonl" for name in every_task))
    assert done.returncode == 0, done.stderr
    for lines, printed in zip(every_task.values(), done.stdout.splitlines(), strict=True):
        loaded = [row | {"input": without_nulls(row["input"])} for row in json.loads(printed)]
        assert loaded == lines


def test_the_input_is_what_a_run_sends(provider):
    options = SMALL["rag"] | {"tags": "indemnity"}
    ask(provider, task="rag", retrievers="none", **options)
    sent = sorted(json.dumps(request.body["messages"]) for request in provider.requests)
    assert sent == sorted(json.dumps(line["input"]) for line in needlework.cases("rag", **options))


def test_no_id_names_two_texts():
    corpus = write("corpus.txt", " ".join(f"Sentence {n} is about boats." for n in range(900)))
    spec = write("own.yaml", "name: grid\nlengths: 1k\ndepths: 0\nsettings: {decoys: 0}\n")
    changes = [
        {},
        {"seed": 2},
        {"corpus": corpus},
        {"haystack": "logs"},
        {"settings": {"decoys": 2}},
        {"per_document": 2},
        {"per_document": 2, "depths": "0,50"},
        {"collections": 2},
        {"samples": 3},
    ]
    tasks = [("grid", TINY | change) for change in changes]
    tasks += [("core", {"seed": seed, "tags": "retrieval_clean"}) for seed in (None, 2, 3)]
    tasks += [("memory", SMALL["memory"] | {"per_document": n}) for n in (7, 8)]
    texts = {}
    for task, options in [*tasks, (spec, {})]:
        for line in needlework.cases(task, **options):
            assert texts.setdefault(line["id"], line["input"]) == line["input"]
    assert "clean_a" in texts


def test_the_command_prints_the_same_lines_and_stops_for_a_closed_pipe():
    done = command("cases", "grid", "--lengths", "1k", "--depths", "0,50,100", "--samples", "2")
    assert list(map(json.loads, done.stdout.splitlines())) == needlework.cases("grid", **TINY)
    arguments = [sys.executable, "-m", "needlework", "cases", "grid"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_a_line_that_one_pyarrow_cannot_read_is_pointed_out(caplog):
    options = {"lengths": "1k,250k", "depths": 50, "samples": 1}
    request = Request("cases", options)
    short, long = as_text(lines_of(request.load_task("grid"), request.options))
    assert len(short) < 1_000_000 < len(long)
    assert "1 line(s) are over 1 MB" in caplog.text


def test_an_option_about_replies_is_refused():
    with pytest.raises(needlework.UserError, match="drop --system"):
        needlework.cases(system="Be brief.")
