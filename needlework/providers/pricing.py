"""What a request used, and what that costs: at the user's own price, or by litellm."""

import math
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from needlework.providers import quirks
from needlework.providers.catalog import ModelInfo, library
from needlework.records import cost_at

BATCH = "batches"  # The table names batch rates as it does a service tier's.
_TOKEN_RATE = re.compile(
    r"(\w+(?:token_cost|per_token|reasoning_token)(?:_above_1hr)?)(_above_\d+k_tokens)?"
)


class Usage(Struct, frozen=True):
    read: int  # the whole prompt, with the three counts that follow `written`
    written: int = 0  # the whole reply, with its reasoning
    cached: int = 0
    cache_written: int = 0
    cache_written_for_an_hour: int = 0  # of `cache_written`
    reasoning: int = 0
    service_tier: str | None = None
    options: dict[str, str] = {}  # Anthropic's `inference_geo` and `speed`, which cost more


@dataclass(frozen=True, kw_only=True)
class Spend:
    """What requests are expected to use. Those over the window are not sent, and so not priced."""

    requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float | None = 0.0  # None is unknown
    cached_tokens: int = 0  # of the input
    unpriced_tokens: int = 0  # those for a hosted model whose price is unknown
    over_window: int = 0
    summaries: int = 0  # requests beside those for answers; the tokens and cost include them

    def __add__(self, other: "Spend") -> "Spend":
        pairs = {f.name: (getattr(self, f.name), getattr(other, f.name)) for f in fields(Spend)}
        sums: dict[str, Any] = {name: None if None in p else sum(p) for name, p in pairs.items()}
        return Spend(**sums)

    def __mul__(self, times: int) -> "Spend":
        return Spend(**{name: value and value * times for name, value in vars(self).items()})


class Pricing(Struct, frozen=True):
    """A model's prices, under the settings that change them."""

    model: ModelInfo
    service_tier: str | None = None
    options: dict[str, str] = {}  # as in `Usage`
    data_residency: str | None = None
    vertex_location: str | None = None

    @classmethod
    def of(cls, model: ModelInfo, address: str | None, params: Mapping[str, Any]) -> "Pricing":
        given = {**params, **params.get("extra_body", {})}
        region = quirks.REGIONAL_ADDRESS.search(address or "")
        location = None
        if model.provider == "vertex_ai":
            named = os.environ.get("VERTEXAI_LOCATION") or os.environ.get("VERTEX_LOCATION")
            location = params.get("vertex_location") or named or quirks.VERTEX_LOCATION
        tier = str(given.get("service_tier", "")) or None
        return cls(model, tier, _options_in(given), region[1] if region else None, location)

    def cost(self, usage: Usage, *, now: bool = False) -> float | None:
        """None if it is unknown. Off-peak rates apply only to a request that is made `now`."""
        price, entry = self.model.price, self.model.entry
        if price is not None:
            return cost_at(price, usage.read, usage.written, usage.cached, usage.cache_written)
        if not self.model.priced:
            return None
        # The service tier that a reply names goes before the one that was asked for.
        tier = (usage.service_tier or self.service_tier or "").lower()
        rates = {name: rate for name, rate in entry.items() if now or name != "off_peak_pricing"}
        if self.service_tier == BATCH:
            if not entry.get(f"input_cost_per_token_{BATCH}"):
                return None
            tier, rates = "", rates | _rates_of_tier(entry, BATCH) | {"off_peak_pricing": None}
        elif tier:
            rates |= {f"{name}_{tier}": rate for name, rate in _rates_of_tier(entry, tier).items()}
        fee = float(entry.get("input_cost_per_request", 0))  # litellm leaves it out.
        return self._by_litellm(usage, rates, tier or None) + fee

    def most(self, read: int, written: int) -> float:
        """The most that so many tokens can cost. An unknown price counts as nothing."""
        plain, all_premium = Usage(read, written), Usage(read, written, 0, read, reasoning=written)
        return max(self.cost(plain) or 0.0, self.cost(all_premium) or 0.0)

    def list_cost(self, usage: Usage) -> float | None:
        """At no batch or off-peak rate. A write rate of 0 may only mean that there is no fee."""
        live = self
        if self.service_tier == BATCH:
            live, usage = replace(self, service_tier=None), replace(usage, service_tier=None)
        cost = live.cost(usage)
        if cost is None or not usage.cache_written:
            return cost
        unwritten = replace(usage, cache_written=0, cache_written_for_an_hour=0)
        return max(cost, live.cost(unwritten) or 0.0)

    def _by_litellm(self, usage: Usage, rates: dict[str, Any], tier: str | None) -> float:
        """It gets the entry's rates, so that it guesses at no name."""
        litellm, model, for_an_hour = library(), self.model, usage.cache_written_for_an_hour
        counts = litellm.Usage(
            prompt_tokens=usage.read,
            completion_tokens=usage.written,
            total_tokens=usage.read + usage.written,
            prompt_tokens_details={
                "cached_tokens": usage.cached,
                "cache_write_tokens": usage.cache_written,
                "cache_creation_token_details": {
                    "ephemeral_5m_input_tokens": usage.cache_written - for_an_hour,
                    "ephemeral_1h_input_tokens": for_an_hour,
                },
            },
            completion_tokens_details={"reasoning_tokens": usage.reasoning},
            **self.options | usage.options,
        )
        costs: tuple[float, float] = litellm.cost_per_token(
            model.bare_name,
            custom_llm_provider=model.provider,
            requested_model_info_override=rates,
            usage_object=counts,
            service_tier=tier,
            data_residency=self.data_residency,
            vertex_location=self.vertex_location,
        )
        return sum(costs)


def read_usage(response: Mapping[str, Any]) -> Usage | None:
    """From a response in OpenAI's form. None if a count is no number, or the prompt's is 0."""
    usage = _fields(response, "usage")
    prompt = _fields(usage, "prompt_tokens_details")
    cached = count(prompt, "cached_tokens") or count(usage, "prompt_cache_hit_tokens")
    cache_written = count(prompt, "cache_write_tokens") or count(prompt, "cache_creation_tokens")
    read = count(usage, "prompt_tokens")
    if read < cached + cache_written:  # Some servers count only what their cache did not hold.
        read += cached + cache_written
    if not read or _number(usage.get("completion_tokens", 0)) is None:
        return None

    written = count(usage, "completion_tokens")
    reasoning = count(_fields(usage, "completion_tokens_details"), "reasoning_tokens")
    if reasoning > written:
        written += reasoning
    # Some servers leave reasoning out of completion_tokens. It is billed, and the total shows it.
    written = max(written, count(usage, "total_tokens") - read)

    lifetimes = _fields(prompt, "cache_creation_token_details")
    for_an_hour = min(count(lifetimes, "ephemeral_1h_input_tokens"), cache_written)
    tier = response.get("service_tier") or usage.get("service_tier")
    tier = tier if isinstance(tier, str) else None
    options = _options_in(usage)
    return Usage(read, written, cached, cache_written, for_an_hour, reasoning, tier, options)


def tells_of_its_cache(response: Mapping[str, Any]) -> bool:
    details = _fields(_fields(response, "usage"), "prompt_tokens_details")
    return details.get("cached_tokens") is not None


def stated_cost(response: Mapping[str, Any], model: ModelInfo) -> float | None:
    """In US dollars, where the response says what it cost."""
    usage = _fields(response, "usage")
    cost = _number(usage.get("cost"))
    if cost is None:
        cost = _number(_fields(usage, "cost").get("total_cost"))  # Perplexity's form
    elif usage.get("is_byok"):  # With the user's own key, OpenRouter's cost is only its fee.
        cost += _number(_fields(usage, "cost_details").get("upstream_inference_cost")) or 0.0
    # Gateways state 0 for a model that they have no price for.
    return None if not cost and model.priced else cost


def count(parent: Mapping[str, Any], name: str) -> int:
    """0 for anything that is no count."""
    return int(_number(parent.get(name)) or 0)


def _rates_of_tier(entry: Mapping[str, Any], tier: str) -> dict[str, float]:
    """The table seldom spells out every rate of a tier. The others take the tier's share."""
    rates = {}
    for found in filter(None, map(_TOKEN_RATE.fullmatch, entry)):
        name = found[0]
        side = "output_cost_per_token" if name.startswith("output") else "input_cost_per_token"
        for like in (side, found[1], name):  # The nearest that the table has wins.
            if entry.get(like) and f"{like}_{tier}" in entry:
                rates[name] = entry[name] * entry[f"{like}_{tier}"] / entry[like]
    return rates


def _options_in(given: Mapping[str, Any]) -> dict[str, str]:
    return {k: given[k] for k in ("inference_geo", "speed") if isinstance(given.get(k), str)}


def _fields(parent: Mapping[str, Any], name: str) -> Mapping[str, Any]:
    child = parent.get(name)
    return child if isinstance(child, dict) else {}


def _number(value: object) -> float | None:
    if isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value < math.inf:
        return value
    return None
