"""The messages that a model gets for a case."""

from collections.abc import Sequence

from builder import tokens
from builder.case import Case, Message
from needlework.records import SolverInfo

_QUOTE_FIRST = (
    "Whatever is said above about the form of your reply, first quote the most relevant sentence "
    'of the document. Then end with a line that starts with "ANSWER:" and has nothing but your '
    "answer."
)
_PREFILL = "The most relevant sentence of the document is:"
_TOKENS_A_MESSAGE = 4


def context(case: Case, solver: SolverInfo, passages: Sequence[str] | None) -> str:
    """The text that a solver is given to read."""
    if solver.style == "closed book":
        return ""
    return case.document if passages is None else "\n\n---\n\n".join(passages)


def messages(
    case: Case, solver: SolverInfo, passages: Sequence[str] | None = None
) -> list[Message]:
    question = case.question + (f"\n\n{_QUOTE_FIRST}" if solver.style == "quote first" else "")
    if solver.style == "closed book":
        chat = [Message(role="user", content=question)]
    elif case.messages and passages is None:
        chat = [*case.messages[:-1], Message(role="user", content=question)]
    else:
        document = context(case, solver, passages).strip()
        # Plain words, since tags lead small models to copy the document out.
        content = f"Start of the document.\n\n{document}\n\nEnd of the document.\n\n{question}"
        chat = [Message(role="user", content=content)]
    return [*chat, Message(role="assistant", content=_PREFILL)] if solver.prefill else chat


def size(chat: Sequence[Message]) -> int:
    return sum(tokens.count(message["content"]) + _TOKENS_A_MESSAGE for message in chat)
