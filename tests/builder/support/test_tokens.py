"""A model's own tokenizer. Those here are tiny, and are trained on the spot."""

import json
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import pytest
import tokenizers
from tokenizers import models, normalizers, pre_tokenizers, processors, trainers

import needlework
from builder.export.trap_task import write_task
from builder.recipe import subjects
from builder.support import tokens
from builder.support.errors import UserError
from tests import stand_in
from tests.builder.helpers import task
from tests.helpers import TINY, ask, cases, command, rows, write


@cache
def trained(kind):
    """`bytes` is of GPT-2's kind. `pieces` is of Llama 2's, and puts a space before each text."""
    made = tokenizers.Tokenizer(models.BPE(unk_token="<unk>"))
    if kind == "bytes":
        made.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    else:
        made.normalizer = normalizers.Sequence([normalizers.Prepend("▁")])
        made.pre_tokenizer = pre_tokenizers.Metaspace(prepend_scheme="never")
    size = 1_500 if kind == "bytes" else 800
    trainer = trainers.BpeTrainer(
        vocab_size=size, special_tokens=["<unk>", "<s>"], show_progress=False
    )
    made.train_from_iterator([cases(lengths="8k", depths=50, samples=1)[0].document.text], trainer)
    return made


def size(text, kind="bytes"):
    return len(trained(kind).encode(text))


@pytest.fixture(autouse=True)
def _files():
    """With the settings that real files have, none of which may reach a count."""
    for kind in ("bytes", "pieces"):
        saved = tokenizers.Tokenizer.from_str(trained(kind).to_str())
        saved.enable_truncation(64)
        saved.enable_padding(length=64)
        saved.post_processor = processors.TemplateProcessing("<s> $A", special_tokens=[("<s>", 1)])
        saved.model.dropout = 0.5
        write(f"{kind}/tokenizer.json", saved.to_str())


@pytest.mark.parametrize("kind", ["bytes", "pieces"])
@pytest.mark.parametrize("length", [1_000, 8_000])
def test_lengths_and_depths_are_measured_in_it(kind, length):
    for case in cases(lengths=length, depths=30, samples=3, tokenizer=f"{kind}/tokenizer.json"):
        text = case.document.text
        assert case.expected.tokens == size(text, kind) == pytest.approx(length, rel=0.01)
        before, _, after = text.partition(case.expected.evidence[0])
        depth = 100 * size(before, kind) / size(before + after, kind)
        assert depth == pytest.approx(case.expected.depth, abs=0.5)
        assert depth == pytest.approx(30, abs=max(1, 3_500 / length))
        assert tokens.count(text) < 0.9 * length


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("memory", {"per_document": 5}),
        ("grid", {"shape": "ledger", "depths": 50}),
        ("grid", {"per_document": 5}),
        ("grid", {"settings": {"decoys": 150}, "depths": 50}),
    ],
)
def test_every_kind_of_document_has_its_length(name, flags):
    case = cases(name, lengths="8k", samples=1, tokenizer="pieces", **flags)[0]
    assert size(case.document.text, "pieces") == pytest.approx(8_000, rel=0.02)


def test_text_that_looks_like_a_special_token_is_text():
    own = tokens.load(tokens.located("bytes", Path.cwd()))
    assert own.count("<s>") > 1 == size("<s>")
    assert own.count("\ud800") == 1


def test_runs_side_by_side_count_their_prompts_apart(provider):
    def sizes(kind):
        ask(provider, tokenizer=kind, out=f"run-{kind}")
        return sorted(row["sent_tokens"] for row in rows(f"run-{kind}"))

    def wanted(kind):
        count = (lambda text: size(text, kind)) if kind else tokens.count
        lines = needlework.cases("grid", tokenizer=kind, **TINY)
        return sorted(count(line["input"][0]["content"]) + 4 for line in lines)

    kinds = ["bytes", "pieces", None]
    with ThreadPoolExecutor() as pool:
        assert list(pool.map(sizes, kinds)) == list(map(wanted, kinds))


def test_an_estimate_and_a_window_take_no_ratio_for_the_family():
    model = "anthropic/claude-haiku-5-5"
    how = {"windows": {model: 1_200}, **TINY}
    [usual], [own] = (
        needlework.estimate("grid", model, tokenizer=t, **how) for t in (None, "bytes")
    )
    assert (usual.over_window, own.over_window) == (6, 0)
    assert 6_000 < own.input_tokens < 6 * 1_150


def test_a_server_that_counts_in_it_is_not_taken_to_cut(provider):
    """Each character is a token, so o200k_base would count a fraction of what was read."""
    write("chars.json", tokenizers.Tokenizer(models.BPE({"?": 0}, [], unk_token="?")).to_str())
    for share, outcome in [(1, "wrong_value"), (0.4, "truncated")]:
        provider.respond = lambda r, s=share: stand_in.completion(r, "1", read=int(s * len(r.text)))
        report = ask(provider, tokenizer="chars.json", out=outcome)
        assert report.solvers[0].outcomes == {outcome: 6}


@pytest.mark.parametrize("search", [needlework.choose, needlework.limit])
def test_a_search_makes_its_cases_in_it(provider, search):
    lengths = {"lengths": "1k"} if search is needlework.choose else {"max_length": "1k"}
    how = {"api_base": provider.url, "no_report": True, **lengths}
    search("grid", "openai/gpt-4o-mini", tokenizer="bytes", **how)
    assert provider.requests
    assert all(1_000 < size(request.text) < 1_150 for request in provider.requests)


def test_a_run_is_known_by_the_hash_and_reports_without_the_file(provider):
    Path("copy.json").write_bytes(Path("bytes/tokenizer.json").read_bytes())
    tested = [subjects(task(tokenizer=t).recipe) for t in ("bytes", "copy.json", "pieces", None)]
    assert tested[0] == tested[1] and len(set(tested)) == 3
    ask(provider, tokenizer="bytes")
    report = ask(provider, tokenizer="copy.json")
    assert len(provider.requests) == 6
    for file in ("copy.json", "bytes/tokenizer.json"):
        Path(file).unlink()
    assert needlework.load("run").to_dict()["solvers"] == report.to_dict()["solvers"]


def test_a_built_task_runs_without_its_tokenizer_and_makes_no_cases_with_another(provider, caplog):
    write_task(task(tokenizer="bytes", **TINY).for_trap(), Path("built"))
    Path("pieces/tokenizer.json").replace("bytes/tokenizer.json")
    assert ask(provider, task="built").solvers[0].n_passed == 6
    assert "has changed" in caplog.text
    with pytest.raises(UserError, match="has changed"):
        needlework.choose("built", "baseline/keyword")


def test_a_spec_and_a_config_name_it_from_their_own_folder():
    write("bytes/task.yaml", "lengths: 1k\ntokenizer: tokenizer.json\n")
    write("bytes/config.yaml", "tokenizer: tokenizer.json\n")
    [by_spec] = needlework.cases("bytes/task.yaml")
    by_config = needlework.cases("grid", config="bytes/config.yaml", **TINY)[0]
    assert all(1_000 < size(line["input"][0]["content"]) < 1_150 for line in (by_spec, by_config))


@pytest.mark.parametrize(
    ("name", "cause"),
    [("gone.json", "no file"), ("other.json", "no usable tokenizer"), ("no name!", "Hugging Face")],
)
def test_a_bad_name_is_one_line(name, cause):
    write("other.json", json.dumps({"model_max_length": 8}))
    done = command("cases", "grid", "--tokenizer", name)
    [line] = done.stderr.splitlines()
    assert done.returncode == 2 and cause in line
