"""What a user's function and a user's command share: the prompt they get and the cost they give."""

import copy
import math
import os
import re
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, partial
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec.structs import replace

from builder.case import Message
from builder.export.trap_cases import input_files
from builder.support.errors import log
from builder.support.hashes import digest, file_digest
from judges import MAX_REPLY_BYTES
from needlework.context import Call, Context, Failed, Receipt, timed
from needlework.prompt import Material, Prompt
from needlework.providers.pricing import Spend
from needlework.providers.redaction import redacted, redacted_reply, secrets_in_variable, without
from needlework.records import Reply, SolverInfo, cost_at
from needlework.settings import SolverSettings
from needlework.solvers.base import Solver, Traits, held_back

FIELDS = frozenset("price window concurrency timeout version env system template".split())
ANY_COST = 1e-9  # reserved before a cost is known, so that a cap which is used up stops the agent
_FAILURES_IN_A_ROW = 5
# Under a cap, a call that is lost before any cost is known may have cost anything.
_UNACCOUNTED_IN_A_ROW = 2
_PROGRAMS = {"", ".py", ".js", ".mjs", ".ts", ".sh", ".rb", ".pl", ".jar"}
_LARGEST_FILE_HASHED = 100_000_000  # bytes
SHORTEST_SECRET = 4
# Any other variable's value may be a key that no rule knows, so it is not shown.
_SHOWN_VARIABLE = re.compile(r"(?:\w*_)?(?:MODEL(?:_NAME|_ID)?|TIER|EFFORT)", re.I)
_Count = Annotated[int, msgspec.Meta(ge=0)]


class Answer(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """An agent's reply, with what it cost. What is left out is unknown."""

    text: str = ""
    cost_usd: Annotated[float, msgspec.Meta(ge=0, le=1e9)] | None = None
    prompt_tokens: _Count | None = None
    completion_tokens: _Count | None = None


class AgentPrompt:
    """What a user's function is called with."""

    def __init__(self, prompt: Prompt, cleaning: ExitStack) -> None:
        self.document: str = prompt.document or ""
        self.question: str = prompt.request
        self._prompt = prompt
        self._cleaning = cleaning

    @cached_property
    def messages(self) -> list[Message]:
        """A copy, so that what one call does to it reaches no other."""
        return copy.deepcopy(self._prompt.messages)

    @cached_property
    def folder(self) -> Path:
        """A fresh folder with trap's input files, far from any answer. It lasts for the call."""
        temporary = tempfile.TemporaryDirectory(prefix="needlework-", ignore_cleanup_errors=True)
        inputs = Path(self._cleaning.enter_context(temporary), "inputs")
        inputs.mkdir()
        prompt = self._prompt
        chat = prompt.messages if prompt.chat else ()
        files = input_files(self.document, self.question, chat, prompt.collection, prompt.files)
        for name, text in files:
            (inputs / name).parent.mkdir(parents=True, exist_ok=True)
            (inputs / name).write_bytes(text.encode(errors="replace"))
        return inputs

    def __getstate__(self) -> dict[str, object]:
        """For a function in another process. The folder stays this one's to remove."""
        return {name: getattr(self, name) for name in "document question messages folder".split()}


@dataclass
class AgentFailed(Exception):
    reason: str
    details: str = ""  # a traceback, or standard error
    spent: Answer | None = None
    timed_out: bool = False
    ended: bool = False  # Its process is gone, or is of no more use.


@dataclass(frozen=True)
class Code:
    """Which code an agent is."""

    source: str  # as it is shown
    identity: object  # with the full path of its `folder`
    portable_identity: object  # without
    folder: Path
    files: Sequence[Path]  # A user's `version` is believed for as long as these stay the same.
    is_a_memory: bool = False
    keys: Sequence[str] = ()  # to take out of its replies and errors
    secrets: Sequence[str] = ()  # to take out of its errors alone


class Agent(Solver, ABC):
    def __init__(self, settings: SolverSettings, code: Code) -> None:
        self._keys = [*code.keys, *_keys_in(settings.env)]
        self._secrets = [*self._keys, *code.secrets, *secrets_in(settings.env)]
        env = {
            name: without(secrets_in_variable(name, value), value)
            for name, value in settings.env.items()
        }
        shown = {name: env[name] if _SHOWN_VARIABLE.fullmatch(name) else "..." for name in env}
        described = {"version": settings.version, "env": shown or None}
        hashed = [settings.version, *([env] if env else [])]
        self._files = _by_name(code.files, code.folder)
        hashes = {name: _hash_of(path) for name, path in self._files.items()}
        # Only files of its own can show, in another place, that it is the same agent.
        may_move = any(path.resolve().is_relative_to(code.folder) for path in code.files)
        info = SolverInfo(
            name=redacted(code.source if settings.name == settings.source else settings.name),
            kind="agent",
            setup=digest([code.identity, *hashed]),
            portable_setup=digest([code.portable_identity, hashes, *hashed]) if may_move else None,
            folder=str(code.folder) if may_move else None,
            source=redacted(code.source),
            settings={name: value for name, value in described.items() if value is not None},
            repeats=settings.repeats,
            window=settings.window,
            price=settings.price,
            code=hashes,
        )
        changes_unseen = settings.version is None
        traits = Traits(settings.concurrency, changes_unseen=changes_unseen, users_code=True)
        super().__init__(info, traits)
        self._costs = _Costs()
        self._capped = self._warned = self._was_stopped = False
        # By whether it had no document. To fail without one must not stop it from reading.
        self._failures_in_a_row = {False: 0, True: 0}
        self._unaccounted_in_a_row = 0

    @abstractmethod
    def call(self, prompt: AgentPrompt, run: Context) -> Answer:
        """Raises `AgentFailed`."""

    def _answer(self, prompt: Prompt, run: Context) -> Reply:
        return self.paid(prompt, partial(self.call, run=run), run)

    def estimate(self, material: Material, question: str, n: int, reply_tokens: int) -> Spend:
        """At its price, if it has one, for reading the prompt once. It may do more, or less."""
        prompt, price = material.prompt(question), self.info.price
        if held_back(prompt, self.info.window):
            return Spend(over_window=n, cost_usd=0.0 if price else None)
        cost = cost_at(price, prompt.size, reply_tokens) if price else None
        one = Spend(requests=1, input_tokens=prompt.size, output_tokens=reply_tokens, cost_usd=cost)
        return one * n

    def prepare(self, stored: Sequence[Reply], *, capped: bool) -> None:
        self._capped = capped
        self._costs = _Costs(max((reply.cost_usd or 0.0 for reply in stored), default=0.0))

    def edited_files(self, earlier: SolverInfo, last_answered: str) -> list[str]:
        """A file that is no program, and last changed while the agent ran, is its own output."""
        ended = datetime.fromisoformat(last_answered).timestamp() if last_answered else 0
        return [
            name
            for name, path in self._files.items()
            if earlier.code.get(name, self.info.code[name]) != self.info.code[name]
            and (path.suffix in _PROGRAMS or path.stat().st_ctime > ended + 0.01)
        ]

    def paid(self, prompt: Prompt, call: Callable[[AgentPrompt], Answer], run: Context) -> Reply:
        """One call, which raises `AgentFailed`. Its cost is known only afterwards, if ever."""
        if too_long := held_back(prompt, self.info.window):
            return too_long
        size = prompt.size

        def send(_: int) -> Receipt[Reply]:
            if self._must_stop(prompt):  # It waited for the calls that showed this.
                return Receipt(Reply(failure="skipped", reason="the agent was stopped"), 0.0)
            reply = self._reply(prompt, call)
            if (cost := reply.cost_usd) is None:  # The cap still counts what is known of it.
                price = self.info.price
                reading = cost_at(price, reply.prompt_tokens or 0, 0) if price else 0.0
                cost = max(self._costs.expected(size), reading)
            if not reply.failure or reply.cost_usd is not None:
                self._costs.add(size, cost)
            return Receipt(reply, cost)

        receipt = run.pay(
            Call(
                send,
                max_cost=lambda _: max(self._costs.expected(size), ANY_COST),
                request=prompt.messages,
                headroom=lambda: 0.0 if self._costs.covers(size) else math.inf,
            )
        )
        reply = replace(receipt.result, prompt_hash=receipt.request_hash)
        if self._capped and reply.cost_usd is None and not (reply.failure or self._warned):
            self._warned = True
            log.warning(f"{self.info.name} reports no cost, so --max-cost cannot hold it back.")
        if reply.failure and self._must_stop(prompt):
            if reply.failure == "error" and not self._was_stopped:
                self._was_stopped = True
                name = self.info.name + " (closed book)" * (prompt.document is None)
                log.error(f"{name} is stopped after failures in a row: {reply.reason}")
            raise Failed(reply, stop=True)
        return reply

    def failed(self, failure: AgentFailed) -> Reply:
        return Reply(
            failure="error",
            reason=redacted(without(self._secrets, failure.reason))[:300],
            traceback=redacted(without(self._secrets, failure.details)),
            cost_usd=self._cost(failure.spent) if failure.spent else None,
        )

    def billed(self, answer: Answer) -> Reply:
        """With no text yet."""
        cost = self._cost(answer)
        return Reply(
            prompt_tokens=answer.prompt_tokens,
            completion_tokens=answer.completion_tokens,
            cost_usd=cost,
            list_cost_usd=cost,
        )

    def _must_stop(self, prompt: Prompt) -> bool:
        is_unaccounted = self._capped and self._unaccounted_in_a_row >= _UNACCOUNTED_IN_A_ROW
        n_failures = self._failures_in_a_row[prompt.document is None]
        return is_unaccounted or n_failures >= _FAILURES_IN_A_ROW

    def _reply(self, prompt: Prompt, call: Callable[[AgentPrompt], Answer]) -> Reply:
        try:
            with ExitStack() as cleaning:
                answer, latency = timed(call, AgentPrompt(prompt, cleaning))
        except AgentFailed as failure:
            reply = self.failed(failure)
            self._failures_in_a_row[prompt.document is None] += 1
            is_unknown = reply.cost_usd is None and not self._costs.covers(prompt.size)
            self._unaccounted_in_a_row += failure.timed_out and is_unknown
            return reply
        self._failures_in_a_row[prompt.document is None] = self._unaccounted_in_a_row = 0
        given = [prompt.document or "", prompt.question, *(i.text for i in prompt.collection)]
        text = redacted_reply(answer.text[: MAX_REPLY_BYTES + 1], given, self._keys)
        return replace(self.billed(answer), text=text, latency_s=latency)

    def _cost(self, answer: Answer) -> float | None:
        has_uncounted_output = answer.text and answer.completion_tokens is None
        if self.info.price and answer.prompt_tokens and not has_uncounted_output:
            return cost_at(self.info.price, answer.prompt_tokens, answer.completion_tokens or 0)
        return answer.cost_usd


class _Costs:
    """The most that an agent's replies have cost, by the size of their prompts."""

    def __init__(self, earlier_usd: float = 0.0) -> None:
        self._earlier_usd = earlier_usd  # the most in earlier commands, at any size
        self._by_band: dict[int, float] = {}

    def add(self, size: int, usd: float) -> None:
        self._by_band = self._by_band | {_band(size): max(self._by_band.get(_band(size), 0), usd)}

    def covers(self, size: int) -> bool:
        """Whether a prompt of about this size, or a longer one, has been answered."""
        return any(band >= _band(size) for band in self._by_band)

    def expected(self, size: int) -> float:
        if longer := [band for band in self._by_band if band >= _band(size)]:
            return self._by_band[min(longer)]
        return max([self._earlier_usd, *self._by_band.values()])


def secrets_in(env: Mapping[str, str]) -> list[str]:
    """The keys among an agent's variables, and every value that may be one."""
    others = (v for name, v in env.items() if len(v) >= 8 and not _SHOWN_VARIABLE.fullmatch(name))
    return [*_keys_in(env), *others]


def _keys_in(env: Mapping[str, str]) -> list[str]:
    keys = (key for name, value in env.items() for key in secrets_in_variable(name, value))
    return [key for key in keys if len(key) >= SHORTEST_SECRET]


def _band(size: int) -> int:
    return round(math.log(size, 1.25))


def _by_name(files: Sequence[Path], folder: Path) -> dict[str, Path]:
    """Of several with one name, all but the last go by their path from the folder."""
    last = {path.name: path for path in files}
    others = (path for path in files if not path.samefile(last[path.name]))
    return last | {f"./{os.path.relpath(path, folder)}": path for path in others}


def _hash_of(path: Path) -> str:
    status = path.stat()
    if status.st_size > _LARGEST_FILE_HASHED:
        return digest([status.st_size, status.st_mtime_ns])
    return file_digest(path)
