"""How a model counts a prompt, and how much it may then write, so that nothing is cut unseen."""

import math
import statistics
import threading
from collections import defaultdict, deque
from collections.abc import Sequence

from msgspec.structs import replace

from builder.support import tokens
from needlework.prompt import Prompt, text_of
from needlework.providers import quirks
from needlework.providers.catalog import ModelInfo
from needlework.providers.failures import Failure, Sent
from needlework.records import Reply
from needlework.verdicts import LEAST_SHARE_READ, truncation

MIN_TOKENS_FOR_A_RATIO = 400  # In a shorter one, the chat template weighs too much on the count.
LEAST_OUTPUT_LIMIT = 16
_STEP = 4  # With no figures to go by, each refusal divides the limit by this.
_SLACK = 1.02  # Prompts of one length differ by so much in another tokenizer.
_MOST_ADDED = 600  # tokens that a chat template, tools or a gateway's own prompt may add
_LEAST_SHARE_OF_LEARNED = 0.85  # Texts of one kind differ by far less.
_SMALLEST_WINDOW = 256
_REMEMBERED = 16  # replies for each kind of text


def token_ratio(model: ModelInfo) -> float:
    """The family's count of a text over ours, until replies show the model's own."""
    if tokens.is_a_models_own():
        return 1.0
    ratios = (ratio for family, ratio in quirks.TOKEN_RATIOS if family.search(model.full_name))
    return next(ratios, 1.0)


class TokenCounts:
    """A prompt's size in the model's own tokens: by its family at first, and then by its replies.

    The ratio differs between prose, logs and other scripts, so each kind of text has its own.
    """

    def __init__(self, model: ModelInfo) -> None:
        self._starting_ratio = token_ratio(model)
        self._seen: dict[tuple[int, int], deque[tuple[int, int]]]  # our count and the model's
        self._seen = defaultdict(lambda: deque(maxlen=_REMEMBERED))
        self._was_cut: dict[int, bool] = {}  # by document
        self._lock = threading.Lock()

    def recall(self, stored: Sequence[Reply]) -> None:
        """Their kinds of text are unknown, so they only ever lower the starting ratio."""
        ratios = [
            each.prompt_tokens / size
            for each in stored
            if each.prompt_tokens
            and (size := each.sent_tokens or 0) > MIN_TOKENS_FOR_A_RATIO
            and not truncation(each)
        ]
        if ratios:
            self._starting_ratio = min(self._starting_ratio, max(statistics.median(ratios), 1))

    def expected(self, prompt: Prompt) -> int:
        if seen := self._seen_on_such_text(prompt):
            return round(
                prompt.size * sum(each[1] for each in seen) / sum(each[0] for each in seen)
            )
        return round(prompt.size * self._starting_ratio)

    def held_back(self, prompt: Prompt, window: int | None) -> Reply | None:
        """The reply for a prompt that is over the window. A close call is left to the server."""
        if not window:
            return None
        expected = self.expected(prompt)
        by_family = min(prompt.size * self._starting_ratio, expected)
        if max(prompt.size, 0.95 * by_family, 0.98 * self._shown_by_replies(prompt)) <= window:
            return None
        count = f"about {expected:,}" if expected > prompt.size else f"{prompt.size:,}"
        reason = f"{count} tokens are over the window of {window:,}, so not sent"
        return Reply(failure="too_long", reason=reason)

    def checked(self, prompt: Prompt, reply: Reply) -> Reply:
        """The reply with the counts that show a silent cut. An uncut one is learned from."""
        by_family = LEAST_SHARE_READ * prompt.size * self._starting_ratio
        least = round(max(by_family, _LEAST_SHARE_OF_LEARNED * self._shown_by_replies(prompt)))
        counts = {"expected_tokens": self.expected(prompt), "least_tokens": least}
        reply = replace(reply, sent_tokens=prompt.size, **counts)
        if not (read := reply.prompt_tokens):
            return reply
        is_short, kind = bool(truncation(reply)), _kind_of_text(prompt)
        document = hash((prompt.document, len(prompt.chat), prompt.system))
        with self._lock:
            # A server may count only what its cache did not hold, which is then the question.
            is_the_question = read < _SMALLEST_WINDOW + 2 * tokens.count(prompt.request)
            was_cut = self._was_cut.get(document, not (prompt.shared and is_the_question))
            if is_short and not was_cut and not reply.cached_tokens:
                cost = reply.cost_usd if reply.cost_is_stated else None
                return replace(reply, prompt_tokens=None, cost_usd=cost, list_cost_usd=None)
            self._was_cut[document] = is_short
            if not is_short and prompt.size > MIN_TOKENS_FOR_A_RATIO:
                self._seen[kind].append((prompt.size, read))
        return reply

    def _shown_by_replies(self, prompt: Prompt) -> float:
        """The least that it can count. Two replies must show as much, since one may be wrong."""
        seen = self._seen_on_such_text(prompt)
        ratios = sorted((theirs - _MOST_ADDED) / ours for ours, theirs in seen)
        return prompt.size * ratios[-2] if len(ratios) > 1 else 0.0

    def _seen_on_such_text(self, prompt: Prompt) -> list[tuple[int, int]]:
        if not self._seen:
            return []
        kind = _kind_of_text(prompt)
        with self._lock:
            return list(self._seen.get(kind, ()))


def _kind_of_text(prompt: Prompt) -> tuple[int, int]:
    """Characters and bytes for each of our tokens, in steps of a fifth."""
    texts = list(map(text_of, prompt.messages))
    n_bytes = sum(len(t) if t.isascii() else len(t.encode(errors="replace")) for t in texts)
    characters, bytes_ = (
        math.log(1 + n / prompt.size, 1.2) for n in (sum(map(len, texts)), n_bytes)
    )
    return round(characters), round(bytes_)


class Window:
    """What is known of one model's limits. It starts from the table, and learns from refusals."""

    def __init__(self, model: ModelInfo) -> None:
        named_so = quirks.WINDOW_IS_FOR_INPUT_ALONE.search(model.full_name)
        self._for_input_alone = bool(model.entry and named_so)
        self._window = None if self._for_input_alone else model.window
        self._ceiling = math.inf  # on the output, whatever the prompt
        self._quota = math.inf
        self._shortest_too_long = math.inf
        # Where refusals have no figures, prompt and limit together lie between these two.
        self._passes, self._fails = 0, math.inf

    def fitted(self, read: int, wanted: int) -> int:
        """The output limit for a prompt that the model is expected to count as `read` tokens."""
        rooms = [wanted, self._ceiling]
        if self._window:
            rooms.append(_left_of(self._window, read))
        if self._quota < math.inf:
            # All that is left would use up a minute's quota with each request.
            rooms.append(min(_left_of(self._quota, read), self._quota / 4))
        if read < self._fails <= (read + wanted) * _SLACK:
            rooms.append(max(self._passes - read, (self._fails - read) / _STEP))
        return int(max(min(rooms), min(wanted, LEAST_OUTPUT_LIMIT)))

    def after_refusal(self, failure: Failure, sent: Sent, read: int, *, again: bool) -> int | None:
        """A lower output limit that may pass, or None if the prompt alone is too long."""
        limits = failure.limits
        self._ceiling = min(self._ceiling, limits.output_ceiling or math.inf)
        self._quota = min(self._quota, limits.quota or math.inf)
        if limits.window and not self._for_input_alone:
            self._window = limits.window

        if failure.kind == "too_long" or (failure.is_over_the_window and self._for_input_alone):
            return None
        if limits.window and limits.window <= (limits.prompt or sent.fewest_in_any_tokenizer):
            return None
        lower = self.fitted(limits.prompt or read, sent.output_limit)
        if limits.prompt and limits.window:
            lower = min(limits.window - limits.prompt, lower)
        if lower < sent.output_limit and not again:
            return lower
        if sent.output_limit <= LEAST_OUTPUT_LIMIT:
            self._shortest_too_long = min(self._shortest_too_long, sent.prompt)
            return None
        if sent.prompt * _SLACK >= self._shortest_too_long:
            return LEAST_OUTPUT_LIMIT
        return max(min(lower, sent.output_limit // _STEP), LEAST_OUTPUT_LIMIT)

    def after_reply(self, read: int, limit: int, refused_limit: int | None) -> None:
        """`refused_limit` is the last with which this prompt was refused, if any."""
        self._passes = max(self._passes, read + limit)
        has_figures = self._window or min(self._ceiling, self._quota) < math.inf
        if refused_limit and not has_figures:
            self._fails = min(self._fails, read + refused_limit)


def _left_of(whole: float, read: int) -> float:
    """Errs low, since counts differ by text. Near the window, a refusal will tell."""
    return max(whole - 1.2 * read - 32, (whole - read) / 2, min(whole / 32, 1_024))
