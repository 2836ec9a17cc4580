"""The ways in which a request fails, and the limits and waits that a refusal states."""

import json
import re
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from email.utils import mktime_tz, parsedate_tz
from typing import Any, Literal

from msgspec import Struct

from builder.support.errors import UserError
from needlework.providers import quirks
from needlework.records import Reply

Kind = Literal[
    "rate_limited",  # It has to wait its turn.
    "context_full",  # Too many were in flight for a context that they share.
    "transient",
    "unreachable",
    "timeout",
    "unsent",  # litellm failed before it sent anything.
    "limit_name",  # The output limit has another name here.
    "overflow",  # A lower output limit may let it through.
    "over_quota",  # Likewise.
    "too_long",
    "filtered",
    "rejected",  # It is about this request alone.
    "unauthorized",
    "no_model",
    "fatal",
]
LONGEST_WAIT = 120  # seconds; a minute's quota never asks for more
_LONGEST_REASON = 300
# A number of tokens stands apart from names, dates and addresses.
_COUNT = re.compile(r"(?<![A-Za-z\d_./-])\d{2,9}(?=\.0\b|(?![A-Za-z\d_/-]|\.\d))")
_LEAST_WINDOW = 256
_MOST_COUNTS = 6
_NUMBER = r"\d{1,15}(?:\.\d+)?"
_AMOUNT = re.compile(rf"({_NUMBER}) ?(ms|milli|[hms])", re.I)
_SECONDS_IN = {"ms": 0.001, "milli": 0.001, "s": 1, "m": 60, "h": 3_600}


class Sent(Struct, frozen=True):
    """What its reply is read against: a request's size in our own tokens, and its cache mark."""

    prompt: int
    output_limit: int = 0
    marked: bool = False

    @property
    def fewest_in_any_tokenizer(self) -> float:
        return 0.6 * self.prompt

    def may_be_prompt(self, count: int) -> bool:
        return self.fewest_in_any_tokenizer <= count <= 2 * self.prompt + 100


class Limits(Struct, frozen=True):
    """In the server's tokens. None is what the refusal does not say."""

    window: int | None = None
    prompt: int | None = None
    output_ceiling: int | None = None
    quota: int | None = None  # a minute's, where it counts the output limit


@dataclass
class Failure(Exception):
    kind: Kind
    reason: str
    wait: float | None = None  # as the server states it
    limits: Limits = field(default_factory=Limits)
    headers: Mapping[str, str] = field(default_factory=dict)
    cost_usd: float | None = 0.0  # None if it may have been billed
    request_hash: str | None = None  # names the stored request

    def __str__(self) -> str:
        return self.reason

    @property
    def is_over_the_window(self) -> bool:
        return self.kind in ("too_long", "overflow") and not self.limits.output_ceiling

    def as_reply(self) -> Reply:
        """Once there is no other try."""
        if self.kind == "filtered":
            cost = self.cost_usd
            return Reply(finish_reason="content_filter", cost_usd=cost, list_cost_usd=cost)
        return Reply(failure="too_long" if self.is_over_the_window else "error", reason=self.reason)

    def for_a_retriever(self, what: str) -> Exception:
        """A passing failure costs one search. Any other would meet every later one too."""
        return self if self.kind == "transient" else UserError(f"{what}: {self}")


@dataclass(frozen=True)
class Refusal:
    """What a server sent in place of a reply, with no key in it."""

    status: int
    body: str
    headers: Mapping[str, str] = field(default_factory=dict)

    @property
    def said(self) -> str:
        """The server's own words."""
        return " ".join(_words(self.body).split())

    @property
    def brief(self) -> str:
        return self.said[:_LONGEST_REASON] or f"status {self.status}"

    @property
    def wait(self) -> float | None:
        return stated_wait(self.headers, self.body)


def classify(refusal: Refusal, sent: Sent) -> Failure:
    failure = _of_the_account(refusal) or _of_a_quota(refusal, sent) or _of_the_rest(refusal, sent)
    failure.headers = refusal.headers
    if failure.wait and failure.wait > LONGEST_WAIT:
        reason = f"the server asks for a wait of {failure.wait:,.0f} s: run again later"
        return Failure("fatal", f"{reason} ({refusal.brief})")
    return failure


def stated_wait(headers: Mapping[str, str], body: str) -> float | None:
    """In seconds."""
    if milliseconds := headers.get("retry-after-ms"):
        return seconds_until(f"{milliseconds}ms")
    if (wait := seconds_until(headers.get("retry-after", ""))) is not None:
        return wait
    waits = [seconds_until(each) for each in quirks.WAIT_IN_THE_BODY.findall(body)]
    return max((wait for wait in waits if wait is not None), default=None)


def seconds_until(text: str) -> float | None:
    """From seconds, a duration such as 6m0s, a Unix time, or a date in HTTP's or ISO's form."""
    text = text.strip()
    if re.fullmatch(_NUMBER, text):
        number = float(text)
        if number < 1e9:
            return number
        return _from_now(number / 1_000 if number > 1e11 else number)
    if _AMOUNT.match(text):
        return sum(float(n) * _SECONDS_IN[unit.lower()] for n, unit in _AMOUNT.findall(text))
    try:
        date = parsedate_tz(text)
        return _from_now(mktime_tz(date) if date else datetime.fromisoformat(text).timestamp())
    except (ValueError, OverflowError):
        return None


def _from_now(moment: float) -> float:
    return max(moment - time.time(), 0.0)


def _of_the_account(refusal: Refusal) -> Failure | None:
    status, body, said, wait = refusal.status, refusal.body, refusal.brief, refusal.wait
    if status == 402 and (wait is not None or quirks.SPENDING_IN_FLIGHT.search(body)):
        return Failure("rate_limited", said, wait)
    if quirks.QUOTA_FOR_THE_DAY.search(body):
        return Failure("fatal", f"the quota for the day is used up: run again later ({said})")
    if quirks.USAGE_LIMIT.search(body):
        return Failure("fatal", f"the account is at its usage limit: raise that, or wait ({said})")
    passing = status == 429 and (wait is not None or "RESOURCE_EXHAUSTED" in body)
    if status == 402 or (quirks.NO_CREDIT.search(body) and not passing):
        return Failure("fatal", f"the account is out of credit: top it up ({said})")
    if status in (400, 403) and quirks.FILTERED.search(body):
        return Failure("filtered", said, cost_usd=None if status == 400 else 0.0)
    if status in (401, 403) or quirks.BAD_KEY.search(body):
        return Failure("unauthorized", f"the key was refused: check what it may use ({said})")
    if status == 404 or (status in (400, 422) and quirks.NO_SUCH_MODEL.search(body)):
        return Failure("no_model", f"the server has no such model or path: check both ({said})")
    return None


def _of_a_quota(refusal: Refusal, sent: Sent) -> Failure | None:
    if refusal.status not in (413, 429):
        return None
    said, wait = refusal.brief, refusal.wait
    alone = f"the request alone is over the quota for a minute ({said})"
    found = quirks.QUOTA_FIGURES.search(_plain_numbers(refusal.said))
    if found and int(found["requested"]) > int(found["limit"]):
        requested, prompt = int(found["requested"]), sent.prompt
        with_the_limit = abs(requested - prompt - sent.output_limit) < abs(requested - prompt)
        if with_the_limit or requested == sent.output_limit:
            return Failure("over_quota", alone, limits=Limits(quota=int(found["limit"])))
        return Failure("rejected", alone)
    if not found and quirks.OVER_THE_QUOTA.search(refusal.body):
        return Failure("rejected", alone)
    if (wait or 0) > LONGEST_WAIT and quirks.COUNTS_THE_OUTPUT_LIMIT.search(refusal.body):
        return Failure("over_quota", alone, limits=Limits(quota=sent.prompt + sent.output_limit))
    if found or refusal.status == 429:
        return Failure("rate_limited", said, wait)
    return None


def _of_the_rest(refusal: Refusal, sent: Sent) -> Failure:
    status, body, said = refusal.status, refusal.body, refusal.brief
    if quirks.CONTEXT_IS_SHARED.search(body):
        return Failure("context_full", said)
    if quirks.OUTPUT_LIMIT_RENAMED.search(refusal.said):
        return Failure("limit_name", said)
    if quirks.OUTPUT_CEILING.search(body) and not quirks.OVERFLOW.search(body):
        counts = map(int, _COUNT.findall(_plain_numbers(refusal.said)))
        if ceiling := max((n for n in counts if n < sent.output_limit), default=None):
            return Failure("overflow", said, limits=Limits(output_ceiling=ceiling))

    found = _overflow(refusal.said, sent)
    if quirks.PROMPT_TOO_LONG.search(body):
        return Failure("too_long", said, limits=found)
    by_its_figures = status in (400, 413, 422) and found.window
    if by_its_figures or quirks.OVERFLOW.search(body):
        return Failure("overflow", said, limits=found)
    if status == 413:
        return Failure("too_long", said)
    if 400 <= status < 500 and status not in (408, 409):
        if refusal.said:
            return Failure("rejected", f"status {status}: {said}")
        hint = f"if {sent.prompt:,} tokens are over its window, say so with --window MODEL=N"
        return Failure("rejected", f"status {status}, with no reason given ({hint})")
    return Failure("transient", said, refusal.wait)


def _plain_numbers(text: str) -> str:
    return re.sub(r"(?<=\d),(?=\d{3}\b)", "", text)


def _overflow(said: str, sent: Sent) -> Limits:
    """The window is given only where it is named as one, or the request could be over it."""
    text = re.sub(r"at least \d+", "", _plain_numbers(said))  # vLLM's bound, which is no count
    counts = {int(each) for each in _COUNT.findall(text)}
    labelled = quirks.WINDOW_FIGURE.search(text)
    window = int(next(filter(None, labelled.groups()))) if labelled else None
    if readings := list(_readings(counts, window, sent)):
        # Where the numbers can be read in two ways, the one that allows another try is taken.
        prompt, window = min(readings, key=lambda r: (r[0] >= r[1], abs(r[0] - sent.prompt)))
        return Limits(window, prompt)
    others = counts - {sent.output_limit}
    if not window and len(others) == 1 and re.search("token|context", text, re.I):
        [only] = others
        if _LEAST_WINDOW <= only < 1.3 * sent.prompt + sent.output_limit:
            window = only
    return Limits(window)


def _readings(counts: set[int], labelled: int | None, sent: Sent) -> Iterator[tuple[int, int]]:
    """Each prompt and window that would explain the refusal.

    It may give the prompt's count, the sum of that and the output limit, or both.
    """
    limit = sent.output_limit
    limit_is_named = limit in counts and limit != labelled
    counts = counts - {limit, labelled or limit}
    if len(counts) > _MOST_COUNTS:  # It quotes the request, whose numbers say nothing.
        return
    sums = {count for count in counts if limit and count - limit in counts}
    for count in sums or counts:
        if sums:
            prompts = [count - limit]
        else:
            either = [count] if limit_is_named else [count, count - limit]
            prompts = list(filter(sent.may_be_prompt, either))
        for prompt in prompts:
            for window in [labelled] if labelled else counts - {count, prompt}:
                if _LEAST_WINDOW <= window < prompt + limit:
                    yield prompt, window


def _words(body: str) -> str:
    try:
        parsed = json.loads(body)
    except (ValueError, RecursionError):
        return re.sub(r"<[^<>]*>", " ", body)  # A gateway's error is often a page.
    return " ".join(dict.fromkeys(_messages(parsed, depth=0)))


def _messages(part: Any, depth: int) -> Iterator[str]:
    """A gateway wraps the words of the server behind it in its own, so there may be several."""
    if depth > 6:
        return
    if isinstance(part, str):
        yield _words(part) if part.startswith('{"') else part
    elif isinstance(part, list):
        for each in part:
            yield from _messages(each, depth + 1)
    elif isinstance(part, dict):
        for name in ("error", "message", "Message", "detail", "msg", "errors", "metadata", "raw"):
            yield from _messages(part.get(name), depth + 1)
