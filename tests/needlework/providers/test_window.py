"""Our output limit never makes a prompt too long."""

import pytest

from tests.helpers import ask, rows
from tests.stand_in import Response, find_in_page, refusal

WINDOW = 4_096
WORDINGS = {
    "SGLang": "Requested token count exceeds the model's maximum context length of {window} "
    "tokens. You requested a total of {total} tokens: {prompt} tokens from the input messages and "
    "{limit} tokens for the completion.",
    "OpenRouter": "This endpoint's maximum context length is {window} tokens. However, you "
    "requested about {total} tokens ({prompt} of text input, {limit} in the output).",
    "Anthropic": "input length and `max_tokens` exceed context limit: "
    "{prompt} + {limit} > {window}",
    "vLLM": "'max_tokens' is too large: {limit}. This model's maximum context length is {window} "
    "tokens and your request has {prompt} input tokens ({limit} > {window} - {prompt}).",
    "only a bound": "This model's maximum context length is {window} tokens. However, you "
    "requested {limit} output tokens and your prompt contains at least {bound} input tokens.",
    "made up": "Cannot fit {total:,} into {window:,}.",
    "in French": "Demande trop grande : {prompt} + {limit} jetons, au plus {window} permis.",
}


def outcomes(report):
    return report.solvers[0].outcomes


def limit_of(request):
    return request.body.get("max_tokens") or request.body["max_completion_tokens"]


def counting_the_limit(wording, status=400, window=WINDOW):
    def respond(request):
        prompt, limit = request.tokens, limit_of(request)
        if prompt + limit <= window:
            return find_in_page(request)
        figures = {"total": prompt + limit, "bound": max(window + 1 - limit, 1)}
        return refusal(status, wording.format(window=window, prompt=prompt, limit=limit, **figures))

    return respond


@pytest.mark.parametrize("wording", WORDINGS.values(), ids=WORDINGS)
def test_the_window_is_learnt_from_the_first_refusal(provider, wording):
    provider.respond = counting_the_limit(wording)
    assert outcomes(ask(provider, "openai/local", lengths="1k,3k", concurrency=1)) == {
        "correct": 12
    }
    assert len(provider.requests) == 13
    assert all(limit_of(r) > (WINDOW - r.tokens) / 4 for r in provider.requests)


@pytest.mark.parametrize("wording", WORDINGS.values(), ids=WORDINGS)
def test_a_prompt_that_is_too_long_by_itself_is_final(provider, wording):
    provider.respond = counting_the_limit(wording)
    sent = []
    for _ in range(2):
        assert outcomes(ask(provider, "openai/local", lengths="6k", concurrency=1)) == {
            "too_long": 6
        }
        sent.append(len(provider.requests))
    # A refusal that does not count the prompt has to be heard at the lowest limit too.
    assert sent[0] == sent[1] <= (14 if "at least" in wording else 7)


def test_a_refusal_with_no_figures_is_tried_with_less_and_remembered(provider):
    provider.respond = counting_the_limit("Input is too long for requested model.")
    assert outcomes(ask(provider, "openai/local", concurrency=1)) == {"correct": 6}
    assert len(provider.requests) == 6 + 2


@pytest.mark.parametrize(
    ("model", "options"),
    [
        ("openai/local", {"windows": {"openai/local": 8_192}}),
        ("openai/local", {"windows": {"openai/local": 8_192}, "params": {"max_tokens": 5_000}}),
        ("openai/gpt-4", {}),
    ],
)
def test_a_known_window_needs_no_refusal(provider, model, options):
    provider.respond = counting_the_limit(WORDINGS["SGLang"], window=8_192)
    assert outcomes(ask(provider, model, lengths="6k", **options)) == {"correct": 6}
    assert len(provider.requests) == 6


def test_a_window_for_input_alone_leaves_the_room_to_think(provider):
    ask(provider, "openai/gpt-5.4-mini", lengths="265k", depths=50, samples=1)
    assert limit_of(provider.requests[0]) == 16_384


def test_a_quota_that_counts_the_limit_gets_a_lower_one(provider):
    wording = "Request too large for `m` on tokens per minute: Limit {window}, Requested {total}"
    provider.respond = counting_the_limit(wording, 413)
    report = ask(provider, "groq/small", lengths="1k,6k", concurrency=1)
    assert outcomes(report) == {"correct": 6, "error": 6}
    assert all("over the quota" in row["reason"] for row in rows() if row["outcome"] == "error")


@pytest.mark.parametrize(
    "wording",
    [
        "The maximum tokens you requested exceeds the model limit of 4096.",
        "max_tokens is too large: 16384. This model supports at most 4096 completion tokens.",
        "`max_tokens` must be less than or equal to `4096`",
    ],
)
def test_a_ceiling_on_the_output_is_no_window(provider, wording):
    provider.respond = lambda r: refusal(400, wording) if limit_of(r) > 4_096 else find_in_page(r)
    assert outcomes(ask(provider, "openai/local", lengths="6k", concurrency=1)) == {"correct": 6}
    assert list(map(limit_of, provider.requests)) == [16_384] + [4_096] * 6


@pytest.mark.parametrize(
    ("params", "refused"), [({}, 1), ({"max_completion_tokens": 99}, 0), ({"max_tokens": 99}, 1)]
)
def test_a_server_gets_the_name_that_it_asks_for(provider, params, refused):
    old = refusal(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
    provider.respond = lambda r: old if "max_tokens" in r.body else find_in_page(r)
    assert outcomes(ask(provider, "openai/local", params=params, concurrency=1)) == {"correct": 6}
    assert len(provider.requests) == 6 + refused
    assert limit_of(provider.requests[-1]) == (99 if params else 16_384)


def test_ollama_is_told_to_refuse_what_it_would_cut(provider):
    too_long = Response({"error": "the input length exceeds the context length"}, 400)
    provider.respond = lambda r: too_long if r.body.get("truncate") is False else find_in_page(r)
    assert outcomes(ask(provider, "ollama/small", params={"num_ctx": 512})) == {"too_long": 6}
    assert [(r.path, r.body["options"]["num_ctx"]) for r in provider.requests] == [
        ("/api/chat", 512)
    ] * 6


def test_a_limit_leaves_room_for_a_thinking_budget(provider):
    thinking = {"type": "enabled", "budget_tokens": 20_000}
    ask(provider, "anthropic/claude-haiku-4-5", params={"thinking": thinking}, depths=50, samples=1)
    assert (
        limit_of(provider.requests[0])
        > 20_000
        == provider.requests[0].body["thinking"]["budget_tokens"]
    )


def test_a_limit_leaves_room_for_the_budget_that_an_effort_stands_for(provider):
    params = {"reasoning_effort": "max"}
    ask(provider, "anthropic/claude-haiku-4-5", params=params, depths=50, samples=1)
    [request] = provider.requests
    assert limit_of(request) - request.body["thinking"]["budget_tokens"] == 16_384


def test_azure_gets_a_lower_limit_before_its_days_wait_is_believed(provider):
    wording = "Requests have exceeded token rate limit. Please retry after 86400 seconds."
    provider.respond = counting_the_limit(wording, 429, window=10_000)
    report = ask(provider, "azure/gpt-4o", lengths="1k,16k", concurrency=1)
    assert outcomes(report) == {"correct": 6, "error": 6}
    assert min(limit_of(r) for r in provider.requests if r.tokens < 2_000) > 2_000


def test_ollama_has_room_for_the_whole_limit_and_never_shifts(provider):
    ask(provider, "ollama/small", depths=50, samples=1)
    [request] = provider.requests
    options = request.body["options"]
    assert options["num_ctx"] > request.tokens + options["num_predict"] > 16_384
    assert request.body["shift"] is False
