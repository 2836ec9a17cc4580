"""What a solver's replies cost: on the test's own bill, as they would in use, and in time."""

from collections.abc import Iterable
from statistics import fmean, median

from judges.grading import p95, total_cost
from needlework.analysis.results import Result


def billed(results: Iterable[Result]) -> float | None:
    """Unknown if any reply's cost is, or if there is no reply."""
    return total_cost([r.reply.cost_usd for r in results if not r.reply.failure], 10)


def in_use(results: Iterable[Result]) -> float | None:
    """The mean for one request, thinking included, with no cache and no batch to lower it."""
    costs = [result.reply.list_cost_usd for result in results if not result.reply.failure]
    known = [cost for cost in costs if cost is not None]
    return fmean(known) if known and len(known) == len(costs) else None


def per_1000(results: Iterable[Result]) -> float | None:
    cost_usd = in_use(results)
    return None if cost_usd is None else round(1000 * cost_usd, 8)


def latency_ms(results: Iterable[Result], *, slow: bool = False) -> float | None:
    """The median; or with `slow`, the time within which 95% of the replies came."""
    times = sorted(1000 * r.reply.latency_s for r in results if r.reply.latency_s is not None)
    return round(p95(times) if slow else median(times), 1) if times else None


def token_counts(results: list[Result]) -> dict[str, int | None]:
    """Our count beside the provider's, over the same replies."""
    replies = [result.reply for result in results if not result.reply.failure]
    counted = [reply for reply in replies if reply.prompt_tokens]
    return {
        "sent": _total(reply.sent_tokens for reply in counted),
        "provider": _total(reply.prompt_tokens for reply in counted),
        "cached": _total(reply.cached_tokens for reply in counted),
        "output": _total(reply.completion_tokens for reply in counted),
        "n_unverified": sum(bool(each.sent_tokens) and not each.prompt_tokens for each in replies),
    }


def _total(counts: Iterable[int | None]) -> int | None:
    known = [count for count in counts if count is not None]
    return sum(known) if known else None
