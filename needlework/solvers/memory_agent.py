"""An agent with a memory of its own: it is told a conversation a message at a time, then asked."""

import copy
from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Protocol, TypeVar

from msgspec.structs import replace

from builder.case import Message
from needlework.context import Call, Context, Failed, Receipt
from needlework.prompt import Material, Prompt
from needlework.records import INTERRUPTED, IngestionCost, Reply
from needlework.solvers.agent import ANY_COST, Agent, AgentFailed, Answer
from needlework.solvers.base import Session, held_back

_T = TypeVar("_T")
# So one fatal question does not take the others with it, and broken code is not paid for each.
_MOST_BREAKS_IN_A_ROW = 2


class UserMemory(Protocol):
    """The user's code, for one conversation. `tell` and `ask` raise `AgentFailed`."""

    def tell(self, message: Message) -> Answer | None:
        """What that cost, if it says."""

    def ask(self, question: str) -> Answer: ...

    def close(self, gently: bool) -> None:
        """`gently` lets it finish by itself."""


class MemoryAgent(Agent):
    most_for_a_message_usd = 0.0

    @abstractmethod
    def new_memory(self) -> UserMemory:
        """A new one, which has been told nothing. Raises `AgentFailed`."""

    @contextmanager
    def open(self, material: Material, run: Context) -> Iterator[Session]:
        conversation = _Conversation(self, material)
        try:
            with run.cleanup(conversation.end):
                if not held_back(material.prompt(""), self.info.window):
                    conversation.tell(run)
                yield Session(conversation.ask, parallel=False)
        finally:
            conversation.end()


class _Conversation:
    """A memory that breaks is replaced by a new one, which is told it all again."""

    def __init__(self, agent: MemoryAgent, material: Material) -> None:
        self._agent, self._material = agent, material
        self._memory: UserMemory | None = None
        self._ingestion: IngestionCost | None = None
        self._is_sound = True  # It is neither broken nor in the middle of a step.
        self._breaks_in_a_row = 0
        self._failure: Reply | None = None  # once it is set, the reply to every question left

    def tell(self, run: Context) -> UserMemory:
        messages, _ = _told_and_asked(self._material.prompt(""))
        bills = []
        # This stores what is told, and a cap that is used up stops it.
        run.pay(Call(lambda _: Receipt(None, 0.0), lambda _: ANY_COST, request=messages))
        try:
            memory = self._memory = self._agent.new_memory()
            self._is_sound = True
            for message in messages:
                if run.stopping.is_set():
                    raise Failed(INTERRUPTED)
                if bill := self._tell(memory, message, run):
                    bills.append(bill)
        except (AgentFailed, Failed) as error:
            self.end()
            failed = error if isinstance(error, Failed) else Failed(self._agent.failed(error))
            self._failure = failed.reply
            raise failed from None
        n_questions = self._material.n_questions if self._material.shared else 1
        self._ingestion = IngestionCost.of(bills, n_questions) if bills else None
        return memory

    def ask(self, question: str, run: Context) -> Reply:
        prompt = self._material.prompt(question)
        if unasked := held_back(prompt, self._agent.info.window) or self._failure:
            return unasked
        memory = self._memory or self.tell(run)
        _, asked = _told_and_asked(prompt)
        reply = self._agent.paid(prompt, lambda _: self._step(lambda: memory.ask(asked)), run)
        self._breaks_in_a_row = 0 if self._is_sound else self._breaks_in_a_row + 1
        if self._breaks_in_a_row == _MOST_BREAKS_IN_A_ROW:
            self._failure = replace(reply, cost_usd=None)
        if not (self._is_sound and self._material.shared):
            self.end()
        return reply.with_share_of(self._ingestion)

    def end(self) -> None:
        memory, self._memory = self._memory, None
        if memory:
            memory.close(gently=self._is_sound)

    def _tell(self, memory: UserMemory, message: Message, run: Context) -> Reply | None:
        """What that cost, if it says. The most that any message has cost is reserved for it."""
        agent = self._agent

        def send(_: int) -> Receipt[Reply | None]:
            spent = self._step(lambda: memory.tell(copy.deepcopy(message)))
            bill = agent.billed(spent) if spent else None
            return Receipt(bill, (bill.cost_usd or 0.0) if bill else 0.0)

        receipt = run.pay(Call(send, lambda _: agent.most_for_a_message_usd))
        agent.most_for_a_message_usd = max(agent.most_for_a_message_usd, receipt.cost_usd or 0.0)
        return receipt.result

    def _step(self, step: Callable[[], _T]) -> _T:
        self._is_sound = False
        try:
            result = step()
        except AgentFailed as failure:
            self._is_sound = not (failure.timed_out or failure.ended)
            raise
        self._is_sound = True
        return result


def _told_and_asked(prompt: Prompt) -> tuple[Sequence[Message], str]:
    """A plain document is told as one message of the user's."""
    *told, last = prompt.messages
    if prompt.chat or prompt.template or prompt.document is None:
        return told, last["content"]
    return [*told, Message(role="user", content=prompt.document)], prompt.request
