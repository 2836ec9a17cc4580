"""Cost is the bill, and the cap holds by the server's own tally."""

import time

import pytest

import needlework
from needlework import UserError
from tests.helpers import ask, rows
from tests.stand_in import Response, find_in_page

ONE = {"depths": 50, "samples": 1}
MODEL = "openai/dear"


def using(usage, **fields):
    """`usage` is a function of the request."""

    def respond(request):
        response = find_in_page(request)
        response.body["usage"] = usage(request)
        response.body |= fields
        return response

    return respond


@pytest.mark.parametrize(
    "details", [{}, {"completion_tokens_details": {"reasoning_tokens": 3_000}}]
)
def test_reasoning_that_only_the_total_shows_is_counted(provider, details):
    counts = {"prompt_tokens": 1_000, "completion_tokens": 5, "total_tokens": 4_005}
    provider.respond = using(lambda request: counts | details)
    [solver] = ask(provider, MODEL, prices={MODEL: (1, 10)}, max_cost=0.2, samples=10).solvers
    billed = len(provider.requests) * (1_000 + 10 * 3_005) / 1e6
    assert 0.15 < billed <= 0.2
    assert solver.cost_usd == pytest.approx(billed)


def test_cache_writes_are_in_the_cost_the_estimate_and_the_cap(provider):
    def written(request):
        details = {"cache_write_tokens": 4_000}
        return {"prompt_tokens": 4_000, "completion_tokens": 5, "prompt_tokens_details": details}

    provider.respond = using(written)
    [solver] = ask(provider, "openai/gpt-6-sol", lengths="4k", samples=10, max_cost=0.1).solvers
    each = (4_000 * 2.5 + 5 * 10) / 1e6
    assert solver.cost_usd == pytest.approx(each * len(provider.requests))
    assert 0.07 < solver.cost_usd <= 0.1
    assert rows()[0]["list_cost_usd"] == pytest.approx(each)
    [estimate] = needlework.estimate("grid", "openai/gpt-6-sol", lengths="4k", **ONE)
    assert estimate.cost_usd == pytest.approx(each, rel=0.04)


def test_anthropics_cache_reads_and_writes_are_priced(provider):
    counts = {"input_tokens": 10, "output_tokens": 5, "cache_read_input_tokens": 600}
    counts |= {"cache_creation_input_tokens": 400, "inference_geo": "us"}
    provider.respond = using(lambda request: counts)
    [solver] = ask(provider, "anthropic/claude-sonnet-5", **ONE).solvers
    assert solver.cost_usd == pytest.approx(1.1 * (10 * 2 + 600 * 0.2 + 400 * 2.5 + 5 * 10) / 1e6)


@pytest.mark.parametrize(("served", "share"), [("flex", 0.5), ("default", 1), (None, 0.5)])
def test_the_service_tier_that_served_is_the_one_billed(provider, served, share):
    counts = {"prompt_tokens": 1_000, "completion_tokens": 5}
    provider.respond = using(lambda request: counts, service_tier=served)
    [solver] = ask(provider, "openai/gpt-6-sol", params={"service_tier": "flex"}, **ONE).solvers
    assert solver.cost_usd == pytest.approx(share * 0.00205)


@pytest.mark.parametrize(
    ("model", "stated", "options"),
    [
        ("openrouter/openai/gpt-6.2-sal", {"cost": 0.25}, {}),
        ("openrouter/a/b", {"cost": 0.25}, {"prices": {"openrouter/a/b": (1, 1)}}),
        (
            "openrouter/a/b",
            {"cost": 0.05, "is_byok": True, "cost_details": {"upstream_inference_cost": 0.2}},
            {},
        ),
        ("openai/gpt-4o", {"cost": 0.25}, {}),
    ],
)
def test_a_cost_that_the_reply_states_is_the_cost(provider, monkeypatch, model, stated, options):
    monkeypatch.setenv("OPENROUTER_API_KEY", "dummy")
    provider.respond = using(lambda r: {"prompt_tokens": 1_000, "completion_tokens": 5, **stated})
    [solver] = ask(provider, model, **ONE, **options).solvers
    assert (solver.cost_usd, solver.charged_usd) == pytest.approx((0.25, 0.25))


@pytest.mark.parametrize("price", [(0.1, 0.1), (0, 0)])
def test_a_stated_cost_far_above_the_price_cannot_break_the_cap(provider, price):
    def stating(request):
        time.sleep(0.1)
        return {"prompt_tokens": 1_000, "completion_tokens": 5, "cost": 0.03}

    provider.respond = using(stating)
    for _ in range(2):
        ask(provider, MODEL, prices={MODEL: price}, max_cost=0.2, samples=5)
    assert 0.14 < 0.03 * len(provider.requests) <= 0.2


@pytest.mark.parametrize("name", ["max_tokens", "max_completion_tokens"])
def test_an_output_limit_inside_extra_body_is_under_the_cap_too(provider, name):
    provider.respond = using(lambda r: {"prompt_tokens": 1_000, "completion_tokens": r.body[name]})
    params = {"extra_body": {name: 30_000, "top_k": 3}}
    ask(provider, MODEL, prices={MODEL: (1, 10)}, max_cost=1, params=params)
    assert 0.9 < sum(1_000 + 10 * r.body[name] for r in provider.requests) / 1e6 <= 1
    assert (provider.requests[0].body[name], provider.requests[0].body["top_k"]) == (30_000, 3)


@pytest.mark.parametrize("cap", [9, 10.5, 12])
def test_a_count_that_jumps_after_the_first_reply_cannot_break_the_cap(provider, cap):
    def jumping(request):
        time.sleep(0.2)
        read = 1_000 if request is provider.requests[0] else 3_000
        return {"prompt_tokens": read, "completion_tokens": 5}

    provider.respond = using(jumping)
    for _ in range(2):
        ask(provider, MODEL, prices={MODEL: (1_000, 0)}, max_cost=cap, samples=4)
    assert cap - 4 < 1 + 3 * (len(provider.requests) - 1) <= cap


def test_a_dropped_connection_is_charged_at_its_most(provider):
    provider.respond = lambda r: Response(None) if r is provider.requests[0] else find_in_page(r)
    [solver] = ask(provider, MODEL, prices={MODEL: (0, 10)}, **ONE).solvers
    assert solver.charged_usd - solver.cost_usd == pytest.approx(16_384 * 10 / 1e6)


def test_a_price_with_cache_rates_prices_stored_replies_too(provider):
    details = {"cached_tokens": 600, "cache_write_tokens": 300}
    counts = {"prompt_tokens": 1_000, "completion_tokens": 5, "prompt_tokens_details": details}
    provider.respond = using(lambda request: counts)
    ask(provider, MODEL, **ONE)
    [solver] = ask(provider, MODEL, prices={MODEL: "2,10,0.2,2.5"}, **ONE).solvers
    assert solver.cost_usd == pytest.approx((100 * 2 + 5 * 10 + 600 * 0.2 + 300 * 2.5) / 1e6)


@pytest.mark.parametrize("model", ["claude-haiku-7-5", "claude-haiku-4-5-fast", "claude-ode-1"])
def test_a_model_newer_than_the_table_is_no_typo(model):
    with pytest.raises(UserError, match="needs a key"):
        needlework.run("core", f"anthropic/{model}")
    with pytest.raises(UserError, match="pip install --upgrade litellm"):
        needlework.run("core", f"anthropic/{model}", max_cost=1)


def test_a_retired_model_is_warned_of(caplog):
    needlework.estimate("grid", ["openai/gpt-5.1-codex", "openai/gpt-6-luna"], lengths="1k")
    [warning] = [line for line in caplog.text.splitlines() if "retired" in line]
    assert "openai/gpt-5.1-codex is listed as retired since 2026-07-23" in warning


def test_an_alias_has_the_price_of_its_model():
    alias, model = needlework.estimate(
        "core", ["claude-haiku-latest", "anthropic/claude-haiku-5-5"]
    )
    assert alias.cost_usd == model.cost_usd > 0
