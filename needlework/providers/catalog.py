"""litellm, and what its table says of a model, under the user's own price and window."""

import difflib
import os
import re
import warnings
from collections.abc import Sequence
from datetime import date
from functools import cache
from typing import Any

from msgspec import Struct

from builder.support.errors import UserError, log
from needlework.providers import quirks

_NEWER_PRICES = "pip install --upgrade litellm"
_RATES = ("input_cost_per_token", "output_cost_per_token", "tiered_pricing", "input_cost_per_query")


class ModelInfo(Struct, frozen=True):
    name: str
    provider: str
    bare_name: str
    entry: dict[str, Any]  # empty if the table has none
    price: Sequence[float] | None
    window: int | None
    full_name: str  # PROVIDER/MODEL, with the model that an alias or a deployment stands for

    @property
    def priced(self) -> bool:
        """The table also gives $0 for models whose price it does not know."""
        return self.price is not None or any(map(self.entry.get, _RATES))


@cache
def library() -> Any:
    """litellm, quiet and offline. Its import takes seconds, so it waits until a model is named."""
    os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")  # or it downloads prices
    os.environ.setdefault("LITELLM_MODE", "PRODUCTION")  # or it loads a stray .env
    os.environ.setdefault("LITELLM_OFFLINE_MODE", "true")
    os.environ.setdefault("LITELLM_LOG", "CRITICAL")
    import litellm

    litellm.suppress_debug_info = True  # or errors print banners on standard output
    # It warns of every reply that is not quite in OpenAI's form. `responses` reads those.
    warnings.filterwarnings("ignore", "Pydantic serializer warnings")
    return litellm


def table() -> dict[str, dict[str, Any]]:
    entries: dict[str, dict[str, Any]] = library().model_cost
    return entries


@cache
def providers() -> frozenset[str]:
    return frozenset(getattr(each, "value", each) for each in library().provider_list)


def look_up(
    name: str,
    price: Sequence[float] | None = None,
    window: int | None = None,
    base_model: object = None,
) -> ModelInfo:
    """`base_model` is litellm's setting for the model behind a deployment's own name."""
    provider, bare_name = _resolved(name)
    model = str(base_model).removeprefix(f"{provider}/") if base_model else bare_name
    entry = {} if provider.startswith("ollama") else _entry(provider, model)
    window = window or int(entry.get("max_input_tokens") or 0) or None
    return ModelInfo(name, provider, bare_name, entry, price, window, f"{provider}/{model}")


def check_price(model: ModelInfo, *, capped: bool, own_server: bool) -> None:
    """Refuses a model with no price where that cannot go well, and otherwise warns of it."""
    if model.priced:
        return
    name = model.name
    hosted = not own_server and not model.provider.startswith(quirks.LOCAL_PROVIDERS)
    give = f"--price {name}=IN,OUT"
    advice = f"Give {give}."
    if model.provider == "azure":
        advice = f"Name the deployment's model with --param base_model=azure/MODEL, or give {give}."
    elif hosted:
        advice = f"If it is new, get newer prices with `{_NEWER_PRICES}`, or give {give}."
    states_its_cost = model.provider in quirks.STATE_THEIR_COST
    if hosted and not states_its_cost and not model.entry and (meant := _misspelt(name)):
        raise UserError(f"{name} has no known price. Did you mean {meant}? {advice}")
    if capped:
        raise UserError(f"--max-cost cannot hold: {name} has no known price. {advice}")
    if states_its_cost:
        log.info(f"{name} has no known price, so its cost is taken from its replies.")
    else:
        log.warning(f"{name} has no known price. {advice}")


def warn_if_retired(model: ModelInfo) -> None:
    retired = model.entry.get("deprecation_date")
    if retired and retired <= date.today().isoformat():
        successor = model.entry.get("successor_model")
        advice = f"Its successor is {successor}." if successor else "Choose a newer model."
        log.warning(f"{model.name} is listed as retired since {retired}. {advice}")


def suggestion(name: str) -> str:
    nearest = _nearest(name)
    return f"Did you mean {nearest}?" if nearest else ""


def _resolved(name: str) -> tuple[str, str]:
    """The provider, and the model's name there."""
    provider, _, bare_name = name.partition("/")
    is_named = bool(bare_name) and provider in providers()
    may_be_an_alias = "latest" in bare_name and not provider.startswith(quirks.LOG_IN_WHEN_NAMED)
    if is_named and not may_be_an_alias:
        return provider, bare_name
    litellm = library()
    try:
        bare_name, found, *_ = litellm.get_llm_provider(name)
    except litellm.BadRequestError:
        advice = suggestion(name) or "Write PROVIDER/MODEL; for your own server, openai/NAME."
        raise UserError(f"litellm knows no provider for the model {name}. {advice}") from None
    return provider if is_named else found, bare_name


def _entry(provider: str, model: str) -> dict[str, Any]:
    """Exact names only: asked about a lookalike, litellm invents a window and a price of $0."""
    unrouted = quirks.ROUTE.sub("", model)
    for key in (f"{provider}/{model}", model, f"{provider}/{unrouted}", unrouted):
        entry = table().get(key, {})
        if entry.get("litellm_provider", "").startswith(provider):
            return entry
    return {}


def _nearest(name: str) -> str | None:
    names = {
        key if "/" in key else f"{entry.get('litellm_provider')}/{key}"
        for key, entry in list(table().items())
    }
    by_spelling = {full if "/" in name else full.partition("/")[2]: full for full in sorted(names)}
    close = difflib.get_close_matches(name.lower(), by_spelling, n=1, cutoff=0.85)
    return by_spelling[close[0]] if close and close[0] != name else None


def _misspelt(name: str) -> str | None:
    """The name that was meant. Another version or suffix is more likely a model that is new."""
    meant = _nearest(name)
    if not meant:
        return None
    same_version = re.findall(r"\d", name) == re.findall(r"\d", meant)
    alike = difflib.SequenceMatcher(None, name.lower(), meant).ratio() >= 0.93
    return meant if same_version and alike and abs(len(name) - len(meant)) <= 1 else None
