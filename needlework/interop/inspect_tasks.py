"""Inspect's tasks `needlework/core`, `needlework/grid` and so on. Inspect imports this itself."""

import json
from typing import Any

import msgspec
from inspect_ai import Task, task
from inspect_ai._util.error import PrerequisiteError  # the one that it shows with no traceback
from inspect_ai.dataset import MemoryDataset, Sample
from inspect_ai.model import ChatMessage
from inspect_ai.scorer import CORRECT, INCORRECT, Score, Scorer, Target, accuracy, scorer, stderr
from inspect_ai.solver import TaskState, generate
from pydantic import TypeAdapter
from rich.markup import escape

from builder.case import Expected
from builder.recipe import subjects
from builder.spec.file import BUILT_IN
from builder.support.errors import UserError
from builder.support.flags import pairs
from needlework.interop import inspect_logs
from needlework.interop.cases import FORMAT, lines_of
from needlework.records import SolverInfo
from needlework.request import Request
from needlework.verdicts import verdict_on

_ANY_MODEL = SolverInfo("", "model", "")
_MESSAGES = TypeAdapter(list[ChatMessage])


@scorer(metrics=[accuracy(), stderr(cluster="cluster")], name="judge")
def judge() -> Scorer:
    """Our judges. A control case is judged, and stays outside the score."""

    async def score(state: TaskState, target: Target) -> Score:
        expected = Expected.from_json(json.loads(state.metadata["expected"]))
        reply = inspect_logs.reply_of(state.output, state.messages)
        verdict = verdict_on(reply, expected, _ANY_MODEL, state.metadata["question"])
        found: dict[str, Any] = {
            "answer": reply.text,
            "explanation": ": ".join(filter(None, (verdict.outcome, verdict.reason))),
            "metadata": {"outcome": verdict.outcome},
        }
        if state.metadata["control"]:
            return Score.unscored(**found)
        return Score(value=CORRECT if verdict.score else INCORRECT, **found)

    return score


@task
def own(path: str, **options: Any) -> Task:
    """A spec or a task folder of the user's own."""
    return _task(path, options)


def _register(name: str) -> None:
    @task(name=name)
    def built_in(**options: Any) -> Task:
        return _task(name, options)


def _task(named: str, options: dict[str, Any]) -> Task:
    samples, listed = [], []
    try:
        settings = options.get("settings")
        if isinstance(settings, str | list):  # -T settings=hops=4,decoys=9
            typed = [settings] if isinstance(settings, str) else list(map(str, settings))
            options = options | {"settings": pairs(typed, "-T settings")}
        request = Request("cases", options)
        ours = request.load_task(named)
        for line in lines_of(ours, request.options):
            fields = line.as_json()
            samples.append(Sample(_messages(fields.pop("input")), **fields))
            listed.append(line.listed())
    except UserError as error:
        raise PrerequisiteError(escape(f"Error: {error}")) from None
    tested = sorted(subjects(ours.recipe))
    listing = inspect_logs.ListedTask(
        inspect_logs.FORMAT, ours.name, ours.pass_rate, tested, listed, ours.decide_by_skill
    )
    return Task(
        dataset=MemoryDataset(samples, name=ours.name),
        solver=generate(),
        scorer=judge(),
        version=FORMAT,
        metadata={inspect_logs.KEY: msgspec.to_builtins(listing)},
    )


def _messages(messages: list[dict[str, Any]]) -> list[ChatMessage]:
    functions = {}  # by call. Bedrock and Gemini want a result to name its own.
    for message in messages:
        for call in message.get("tool_calls", ()):
            name, arguments = call["function"]["name"], json.loads(call["function"]["arguments"])
            call.update(function=name, arguments=arguments)
            functions[call["id"]] = name
        if message["role"] == "tool":
            message["function"] = functions.get(message["tool_call_id"])
    return _MESSAGES.validate_python(messages)


for _name in BUILT_IN:
    _register(_name)
