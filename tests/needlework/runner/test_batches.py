import json
import os
from pathlib import Path

import pydantic
import pytest
from openai.types.chat import ChatCompletion
from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming

import needlework
from needlework import UserError
from needlework.runner import batches
from needlework.store.prompts import stored_prompt
from tests.helpers import TINY, ask, command, rows, write
from tests.stand_in import Request, find_in_page

MODEL = "openai/gpt-4o-mini"


def export(model=MODEL, **options):
    paths = needlework.export_batch("grid", model, out="run", **TINY | options)
    return [json.loads(line) for path in paths for line in path.read_text().splitlines()]


def answered(request):
    body = find_in_page(Request(request["url"], {}, request["body"])).body
    ChatCompletion.model_validate(body)
    response = {"status_code": 200, "request_id": "r", "body": body}
    return {"id": "b", "custom_id": request["custom_id"], "response": response, "error": None}


def output(lines, name="output.jsonl"):
    return write(name, "".join(json.dumps(line) + "\r\n" for line in lines))


def test_requests_have_the_openai_packages_form_and_no_key():
    requests = export(params={"temperature": 0.5, "api_key": "a", "headers": {"a": "b"}}, repeats=2)
    assert len({request["custom_id"] for request in requests}) == 12
    for request in requests:
        assert (request["method"], request["url"]) == ("POST", "/v1/chat/completions")
        adapter = pydantic.TypeAdapter(CompletionCreateParamsNonStreaming)
        checked = adapter.validate_python(request["body"])
        assert request["body"] == {**checked, "messages": list(checked["messages"])}
        assert (request["body"]["model"], request["body"]["temperature"]) == ("gpt-4o-mini", 0.5)


@pytest.mark.parametrize(
    ("name", "most", "counts"), [("MAX_REQUESTS", 4, [4, 2]), ("MAX_BYTES", 13_000, [2, 2, 2])]
)
def test_files_are_split_at_either_limit(monkeypatch, name, most, counts):
    monkeypatch.setattr(batches, name, most)
    export()
    assert [p.read_text().count("\n") for p in sorted(Path("run").glob("requests-*"))] == counts


def test_output_comes_back_in_any_order_and_what_failed_is_exported_again():
    lines = list(map(answered, export()))
    expired = lines[0] | {"response": None, "error": {"code": "batch_expired", "message": "late"}}
    too_long = {"status_code": 400, "body": {"error": {"message": "maximum context length is 9"}}}
    duplicate = json.loads(json.dumps(lines[5]))
    duplicate["response"]["body"]["choices"][0]["message"]["content"] = "0"
    good = output([*lines[:2:-1], duplicate, {"custom_id": "foreign", "error": None}])
    bad = output([expired, lines[1] | {"response": too_long}], "errors.jsonl")
    report = needlework.import_batch("run", good, bad, no_report=True)
    assert (report.solvers[0].outcomes, report.exit_status) == (
        {"correct": 3, "error": 2, "too_long": 1},
        3,
    )

    again = export()
    assert len(again) == 2
    report = needlework.import_batch("run", output(map(answered, again)), no_report=True)
    assert (report.solvers[0].outcomes, report.exit_status) == ({"correct": 5, "too_long": 1}, 0)


def test_a_batch_costs_half_of_a_live_run(provider):
    live = ask(provider, out="live").solvers[0].cost_usd
    report = needlework.import_batch("run", output(map(answered, export())), no_report=True)
    assert report.solvers[0].cost_usd == pytest.approx(live / 2)


def test_the_wrong_file_is_refused_and_changes_nothing():
    requests = output(export())
    with pytest.raises(UserError, match="not the output"):
        needlework.import_batch("run", requests)
    assert not Path("run/results.jsonl").exists()


def test_the_commands_make_the_round_trip():
    exported = command("export", "-m", MODEL, "--tag", "retrieval_clean", "--out", "run")
    lines = Path(exported.stdout.strip()).read_text().splitlines()
    done = command("import", "run", output(answered(json.loads(line)) for line in lines), "--json")
    assert json.loads(done.stdout)["solvers"][0]["n_passed"] == 5


def test_a_batch_is_imported_whatever_was_exported_since():
    first = output(map(answered, export()))
    export(params={"temperature": 1})
    assert needlework.import_batch("run", first, no_report=True).solvers[0].outcomes == {
        "correct": 6
    }


def test_an_overflow_that_the_output_limit_caused_is_exported_again_with_less():
    def as_vllm(request):
        limit = request["body"]["max_completion_tokens"]
        if 1_050 + limit <= 4_096:
            return answered(request)
        said = f"The maximum context length is 4096 tokens. You requested {1_050 + limit} tokens."
        return {"custom_id": request["custom_id"], "response": {"status_code": 400}, "error": said}

    found = []
    for _ in range(2):
        report = needlework.import_batch("run", output(map(as_vllm, export())), no_report=True)
        found.append(report.solvers[0].outcomes)
    assert found == [{"error": 6}, {"correct": 6}]


def test_a_batchs_whole_usage_is_priced():
    [request] = export(depths=50, samples=1)
    line = answered(request)
    usage = {"prompt_tokens": 1_000, "completion_tokens": 5, "total_tokens": 1_505}
    line["response"]["body"]["usage"] = usage | {"prompt_tokens_details": {"cached_tokens": 800}}
    [solver] = needlework.import_batch("run", output([line]), no_report=True).solvers
    assert solver.cost_usd == pytest.approx((200 * 0.15 + 800 * 0.075 + 505 * 0.6) / 2e6)
    assert rows()[0]["list_cost_usd"] == pytest.approx((1_000 * 0.15 + 505 * 0.6) / 1e6)


@pytest.mark.parametrize("count", ["prompt_tokens", "completion_tokens"])
def test_nan_in_a_line_is_an_unknown_count_and_loses_no_reply(count):
    lines = list(map(answered, export()))
    for line in lines[:2]:
        line["response"]["body"]["usage"] |= dict.fromkeys([count, "total_tokens"], float("nan"))
    [solver] = needlework.import_batch("run", output(lines), no_report=True).solvers
    assert (solver.outcomes, solver.cost_usd) == ({"correct": 6}, None)


def test_an_import_waits_for_the_disk_once_and_a_run_for_each_reply(provider, monkeypatch):
    synced = []
    monkeypatch.setattr(os, "fsync", lambda descriptor: synced.append(os.fstat(descriptor)))

    def sizes(path):
        return [each.st_size for each in synced if os.path.samestat(each, Path(path).stat())]

    needlework.import_batch("run", output(map(answered, export())), no_report=True)
    assert sizes("run/results.jsonl") == [Path("run/results.jsonl").stat().st_size]
    synced.clear()
    ask(provider, out="live")
    assert len(sizes("live/results.jsonl")) == 6


def test_an_import_that_leaves_gaps_says_to_export_again():
    report = needlework.import_batch("run", output(map(answered, export()[1:])), no_report=True)
    assert "so export again for the rest" in report.verdict


def imported(lines):
    return needlework.import_batch("run", output(lines), no_report=True)


def test_a_large_export_needs_consent():
    expensive = {"prices": {MODEL: [1_000, 1_000]}}
    with pytest.raises(UserError, match=r"would cost about \$6.*--yes"):
        export(**expensive)
    assert not Path("run").exists()
    assert len(export(yes=True, **expensive)) == 6


def test_under_a_cap_no_more_is_exported_than_it_covers_at_worst(caplog):
    options = {"prices": {MODEL: [0, 1_000]}, "params": {"max_tokens": 400}, "max_cost": 1}
    first = export(**options)  # Each can cost $0.40.
    assert len(first) == 2
    assert "fit under --max-cost" in caplog.text
    assert not export(**options)
    lines = list(map(answered, first))
    for line, written in zip(lines, (400, 100), strict=True):
        usage = line["response"]["body"]["usage"]
        usage |= {"completion_tokens": written, "total_tokens": usage["prompt_tokens"] + written}
    assert imported(lines).solvers[0].charged_usd == pytest.approx(0.5)
    assert len(export(**options)) == 1
    with pytest.raises(UserError, match="no known price"):
        export("openai/my-model", max_cost=1)


def test_the_cap_and_the_window_count_the_prompt_as_it_is_exported():
    long = {"system": "Be brief. " * 3_000}  # 9,000 tokens, before a document of 1,000
    assert len(export(prices={MODEL: [10, 0]}, max_cost=0.2, **long)) == 1
    assert not export(windows={MODEL: 4_000}, resend=True, **long)
    assert {row["failure"] for row in rows()} == {"too_long"}


def test_pending_requests_are_named_and_not_bought_again(provider, caplog):
    export(api_base=provider.url, depths=50)
    [file] = Path("run").glob("requests-*")
    assert (ask(provider).exit_status, len(provider.requests)) == (3, 4)
    assert f"2 exported request(s) are pending, in {file.name}" in caplog.text
    assert not export(api_base=provider.url)
    assert file.exists()
    assert len(export(api_base=provider.url, resend=True)) == 2
    assert not file.exists()
    assert (ask(provider, resend=True).exit_status, len(provider.requests)) == (0, 6)


def test_a_search_buys_no_pending_request_either(provider):
    export(api_base=provider.url)
    options = {"lengths": "1k", "depths": TINY["depths"], "api_base": provider.url, "out": "run"}
    assert needlework.choose("grid", MODEL, no_report=True, **options).exit_status == 3
    assert not provider.requests
    assert needlework.choose("grid", MODEL, no_report=True, resend=True, **options).exit_status == 0


def test_the_output_of_one_file_leaves_the_others_pending(monkeypatch):
    monkeypatch.setattr(batches, "MAX_REQUESTS", 3)
    requests = export()
    imported(map(answered, requests[:2]))
    assert [each["custom_id"] for each in export()] == [requests[2]["custom_id"]]
    assert sorted(path.name[-9:-6] for path in Path("run").glob("requests-*")) == ["002", "003"]


def test_every_line_is_charged_once_and_a_duplicate_too(provider):
    lines = list(map(answered, export(api_base=provider.url)))
    live = ask(provider, resend=True).solvers[0].cost_usd
    for _ in range(2):
        [solver] = imported(lines).solvers
        assert (solver.cost_usd, solver.charged_usd) == pytest.approx((live, 1.5 * live))
    again = [line | {"id": "of a second batch"} for line in lines]
    assert imported(again).solvers[0].charged_usd == pytest.approx(2 * live)


def test_a_file_that_is_imported_twice_is_charged_once():
    lines = list(map(answered, export()))
    first, second = (imported(lines).solvers[0] for _ in range(2))
    assert second.charged_usd == pytest.approx(first.cost_usd)
    assert len(rows()) == 6


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        ("anthropic/claude-haiku-4-5", "does not take OpenAI's Batch format"),
        ("bedrock/amazon.nova-pro-v1:0", "does not take OpenAI's Batch format"),
        ("openai/gpt-5-pro", "Responses API"),
        ("openai/responses/gpt-4o-mini", "Responses API"),
    ],
)
def test_what_no_batch_service_would_take_is_refused(model, reason):
    with pytest.raises(UserError, match=reason):
        export(model)


def test_a_conversation_is_stored_with_its_tool_calls():
    options = {"lengths": "8k", "samples": 1}
    needlework.export_batch("memory", MODEL, out="run", **options)
    record = json.loads(Path("run/exported.jsonl").read_text().splitlines()[0])
    [line, *_] = needlework.cases("memory", **options)
    stored = stored_prompt(Path("run"), record["prompt_hash"], line["metadata"]["question"])
    assert any("tool_calls" in message for message in stored)
    assert stored == line["input"]
