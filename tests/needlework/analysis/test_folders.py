import json
import shutil
from pathlib import Path

import pytest

import needlework
from builder.recipe import Recipe
from needlework import UserError
from needlework.solvers.baselines import BASELINES
from tests.helpers import TINY, ask, write
from tests.stand_in import refusal

MODEL = "openai/gpt-4o-mini"


def columns(*runs):
    return {s.name: (s.n_passed, s.n_total) for s in needlework.load(*runs or ["run"]).solvers}


def test_a_second_setting_is_a_second_column_labelled_by_what_differs(provider):
    for effort in ("low", "high"):
        params = {
            "reasoning_effort": effort,
            "seed": 1,
            "allowed_openai_params": ["reasoning_effort"],
        }
        report = ask(provider, params=params)
    low, high = f"{MODEL} (reasoning_effort=low)", f"{MODEL} (reasoning_effort=high)"
    assert columns() == {low: (6, 6), high: (6, 6)}
    assert [solver.name for solver in report.solvers] == [high]
    assert "`needlework report run` has them" in report.notes[0]


def test_a_second_chunk_size_is_a_second_column():
    options = {"lengths": "1k", "collections": 3, "tags": "hosting", "out": "run"}
    for size in (64, 128):
        needlework.run("rag", chunk_size=size, **options)
    assert list(columns()) == ["bm25 (chunk_size=64)", "bm25 (chunk_size=128)"]
    assert "chunk_size=64" in Path("run/report.html").read_text()


@pytest.mark.parametrize("later", ["a tag", "an export", "a refused key"])
def test_a_later_command_does_not_hide_a_finished_run(provider, later):
    task = write("task.yaml", "lengths: 1k\nsamples: 3\ngroups: [{category: a}, {category: b}]")
    ask(provider, task=task)
    if later == "a tag":
        assert ask(provider, task=task, tags="a").solvers[0].n_total == 3
    elif later == "an export":
        needlework.export_batch(task, MODEL, lengths="2k", out="run")
    else:
        provider.respond = lambda request: refusal(401, "no")
        ask(provider, task=task, api_base=f"{provider.url}/other")
    assert columns() == {MODEL: (6, 6)}
    assert needlework.load("run").exit_status == 0


@pytest.mark.parametrize("change", [{"seed": 2}, {"shape": "absent"}, {"fresh": True}])
def test_paid_replies_that_are_left_out_are_spoken_of(provider, change, caplog):
    ask(provider, "openai/a")
    ask(provider, "openai/a", **change)
    caplog.clear()
    [note] = needlework.load("run").notes
    assert "6 paid replies of openai/a, which are left out" in note
    assert note in caplog.text


def test_solvers_on_other_shapes_are_not_put_under_one_verdict(provider):
    for model, shape in {"openai/a": "lookup", "openai/b": "chain"}.items():
        ask(provider, model, shape=shape)
        ask(provider, model, shape=shape, out=shape)
    assert list(columns()) == ["openai/b"]
    with pytest.raises(UserError, match="test different things"):
        needlework.load("lookup", "chain")


def test_a_copied_run_counts_once_and_its_further_cases_are_pooled(provider):
    ask(provider)
    shutil.copytree("run", "copy")
    ask(provider, samples=3, out="copy")
    assert columns("run", "copy") == columns("copy", "run") == {MODEL: (9, 9)}


def test_the_same_replies_on_two_nights_are_two_columns(provider):
    for night in "ab":
        ask(provider, out=night)
    assert columns("a", "b") == {MODEL: (6, 6), f"{MODEL} (b)": (6, 6)}


def test_two_specs_in_folders_of_one_name_have_a_run_folder_each():
    specs = [write(f"{team}/needles/task.yaml", f"lengths: {n}k") for n, team in enumerate("ab", 1)]
    folders = [
        needlework.run(spec, "baseline/keyword", no_report=True).folder for spec in specs * 2
    ]
    assert folders[0] == folders[2] == Path("runs/needles") != folders[1] == folders[3]


def test_a_new_token_is_no_new_setup(provider):
    for token in ("first-secret", "second-secret"):
        address = provider.url.replace("://", f"://me:{token}@")
        ask(provider, params={"extra_headers": {"x-token": token}}, api_base=address)
    assert len(provider.requests) == 6


def test_a_baseline_is_always_run(monkeypatch):
    for expected in (6, 0):
        needlework.run("grid", "baseline/keyword", out="run", no_report=True, **TINY)
        assert columns() == {"baseline/keyword": (expected, 6)}
        monkeypatch.setitem(BASELINES, "baseline/keyword", lambda document, question: "0")


def test_twins_are_one_piece_of_evidence():
    options = {"shape": "absent", "lengths": "1k", "samples": 1, "no_report": True}
    [solver] = needlework.run("grid", "baseline/keyword", **options).solvers
    assert (solver.n_total, solver.n_independent) == (10, 5)


def test_a_grid_of_rules_has_its_heatmap_and_its_lengths():
    options = {"shape": "rule", "lengths": "1k,2k", "samples": 1, "no_report": True}
    [solver] = needlework.run("grid", "baseline/keyword", **options).solvers
    assert (list(solver.by_length), len(solver.heatmaps)) == ([1_000, 2_000], 1)


def test_another_authors_labels_do_not_stop_the_report():
    write("theirs/traptask.yaml", "name: theirs")
    labels = {"a": {"difficulty": "easy", "variant": 1}, "b": {"difficulty": 3, "variant": "x"}}
    for name, own in labels.items():
        write(f"theirs/inputs/{name}/document.txt", "The gate's code is 3141.")
        write(f"theirs/inputs/{name}/question.txt", "What is the gate's code?")
        matchers = [{"kind": "leading_numeric", "value": 3141}]
        write(f"theirs/expected/{name}/answer.json", json.dumps({"matchers": matchers, **own}))
    [solver] = needlework.run("theirs", "baseline/keyword").solvers
    assert (solver.score, sorted(solver.breakdowns["difficulty"])) == (1, ["3", "easy"])


def test_a_report_resolves_no_spec(provider, monkeypatch):
    ask(provider)
    ask(provider, "openai/other", seed=2)
    monkeypatch.setattr(Recipe, "outline", lambda recipe: pytest.fail("a spec was resolved"))
    assert [solver.n_total for solver in needlework.load("run").solvers] == [6, 6]
