"""Reads one line of a batch's output, in OpenAI's Batch format."""

import json
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from needlework.providers import redaction
from needlework.providers.catalog import ModelInfo
from needlework.providers.failures import Refusal, Sent, classify
from needlework.providers.pricing import BATCH, Pricing
from needlework.providers.responses import read_response
from needlework.providers.window import Window, token_ratio
from needlework.records import Reply

_NO_COMPLETION = Reply(failure="error", reason="its line is no chat completion")


class Outcome(Struct, frozen=True):
    reply: Reply
    lower_limit: int | None = None  # an output limit with which the request may yet pass


def outcome_of(line: dict[str, Any], model: ModelInfo, sent: Sent, *, again: bool) -> Outcome:
    """`again` is whether the output limit had been lowered after a refusal already."""
    response = line.get("response") or {}
    if not isinstance(response, dict):
        return Outcome(_NO_COMPLETION)
    if "choices" in response:  # vLLM's docs also show a completion with no envelope.
        response = {"status_code": 200, "body": response}
    body, status = response.get("body") or {}, response.get("status_code")
    if not isinstance(body, dict):
        return Outcome(_NO_COMPLETION)
    error = line.get("error") or body.get("error")
    read = round(sent.prompt * token_ratio(model))
    if status == 200 and not error:
        reply = read_response(body, Pricing(model, BATCH), sent)
        return Outcome(replace(reply, expected_tokens=read))

    said = redaction.redacted(json.dumps(error or body, ensure_ascii=False))
    refusal = Refusal(status if isinstance(status, int) and status != 200 else 500, said)
    failure = classify(refusal, sent)
    may_fit = failure.kind == "overflow"
    if may_fit and (lower := Window(model).after_refusal(failure, sent, read, again=again)):
        reason = f"the output limit left it no room, so export again for a lower one ({failure})"
        return Outcome(Reply(failure="error", reason=reason), lower)
    return Outcome(failure.as_reply())
