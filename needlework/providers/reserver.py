"""How much to set aside for a request, so that the cap holds whatever the provider counts."""

from needlework.context import TOKEN_MARGIN
from needlework.prompt import Prompt, text_of
from needlework.providers.failures import Sent
from needlework.providers.pricing import Pricing
from needlework.providers.window import MIN_TOKENS_FOR_A_RATIO, token_ratio
from needlework.records import Reply

_LEAST_OUTPUT_LIMIT = 256  # that is worth paying for a prompt


class Reserver:
    def __init__(self, pricing: Pricing, thinking_budget: int) -> None:
        self.least_limit = thinking_budget + _LEAST_OUTPUT_LIMIT
        self._pricing = pricing
        self._margin = max(TOKEN_MARGIN, 1.25 * token_ratio(pricing.model))
        self._beyond_the_limit = 0  # Some providers do not hold reasoning to the output limit.
        self._markup = 1.0  # the most that a stated cost has been over the known price
        self._highest_stated = 0.0  # of those that the known price makes out to be free

    def max_cost(self, prompt: Prompt, output_limit: int) -> float:
        read = round(prompt.size * self._margin)
        return self._most(read, output_limit + self._beyond_the_limit)

    def headroom(self, prompt: Prompt, output_limit: int) -> float:
        """A provider's count can jump, but no tokenizer makes more tokens than there are bytes."""
        n_bytes = sum(len(text_of(each).encode(errors="replace")) for each in prompt.messages)
        return max(self._most(n_bytes, output_limit) - self.max_cost(prompt, output_limit), 0.0)

    def learn(self, reply: Reply, sent: Sent) -> None:
        written = reply.completion_tokens or 0
        if sent.prompt > MIN_TOKENS_FOR_A_RATIO:
            self._margin = max(self._margin, 1.1 * (reply.prompt_tokens or 0) / sent.prompt)
        self.least_limit = max(self.least_limit, written)
        if written > sent.output_limit > 0:
            self._beyond_the_limit = max(self._beyond_the_limit, 2 * written)
        if reply.cost_is_stated and reply.cost_usd:
            if by_price := self._pricing.most(reply.prompt_tokens or sent.prompt, written):
                self._markup = max(self._markup, reply.cost_usd / by_price)
            else:
                self._highest_stated = max(self._highest_stated, reply.cost_usd)

    def stop_lowering(self, output_limit: int) -> None:
        """A reply was cut short to fit the cap, so a lower limit only wastes money."""
        self.least_limit = max(self.least_limit, output_limit)

    def _most(self, read: int, written: int) -> float:
        return max(self._markup * self._pricing.most(read, written), self._highest_stated)
