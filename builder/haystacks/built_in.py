"""The built-in haystacks: how each is written, and how a needle is dressed in it."""

import json
import re
from collections.abc import Sequence
from functools import partial
from random import Random

from builder.case import Message
from builder.haystacks import prose
from builder.haystacks.boundaries import LINES, Cuts, matching
from builder.haystacks.haystack import Haystack

DOCUMENTS = (
    "service_tos",
    "employee_handbook",
    "api_reference",
    "retention_policy",
    "product_manual",
)
_CONTRACTS = ("service_tos", "retention_policy")
_SYSTEM = "system: You are the support agent of an online shop for outdoor gear.\n"
_TOLD = "user: For the rest of this chat: "
_EPISODES: Cuts = (matching(r"\n(?=user: (?!\[))"),)  # A tool's result starts no episode.
_TIMESTAMP = re.compile(r"^\d\S+ ", re.M)


def _as_record(needle: str, before: str, after: str) -> str:
    return f'{{"kind": "note", "text": "{needle}"}}\n'


def _escaped_for_json(needle: str) -> str:
    return json.dumps(needle, ensure_ascii=False)[1:-1]


def _as_log_line(needle: str, before: str, after: str) -> str:
    stamps = _TIMESTAMP.findall(before[-400:] + after[:40]) or ["2025-01-01T00:00:00.000Z "]
    return f"{stamps[-1]}INFO notes {needle}\n"


def _as_turn(needle: str, before: str, after: str) -> str:
    return f"{_TOLD}{needle}\nassistant: Understood.\n"


def _one_message(pieces: Sequence[str]) -> tuple[Message, ...]:
    return (_message("".join(pieces)),)


def _turns(pieces: Sequence[str]) -> tuple[Message, ...]:
    """Each is one line, but for a needle's, which may have lines that look like turns."""
    turns = []
    for piece in pieces:
        turns += piece.rstrip().rsplit("\n", 1) if piece.startswith(_TOLD) else piece.splitlines()
    return tuple(map(_message, turns))


def _message(turn: str) -> Message:
    role, content = turn.split(": ", 1)
    return Message(role=role, content=content.strip())


def _document(names: tuple[str, ...], rng: Random, number: int) -> str:
    head, chapters = prose.parts(prose.render(f"documents/{names[number % len(names)]}.md", rng))
    return prose.without_slots(prose.as_document(head, prose.shuffled_chapters(chapters, rng)))


def _chunks(rng: Random, number: int) -> str:
    subjects = (prose.render(name, rng) for name in prose.templates("subjects"))
    chunks = [chunk for subject in subjects for chunk in prose.parts(subject)[1]]
    return prose.without_slots(prose.as_chunks(rng.sample(chunks, len(chunks))))


def _records(rng: Random, number: int) -> str:
    return prose.render("tools/records", rng)


def _logs(rng: Random, number: int) -> str:
    return prose.render("tools/logs", rng)


def _system_prompt(rng: Random, number: int) -> str:
    _, sections = prose.parts(prose.render("agent/system_prompt.md", rng))
    return "".join(rng.sample(sections, len(sections)))


def _conversation(rng: Random, number: int) -> str:
    _, episodes = prose.parts(prose.render("agent/conversation", rng))
    turns = []
    for episode in rng.sample(episodes, len(episodes)):
        _, asks, calls, returns, answers = episode.strip().splitlines()
        # Some need no tool: episodes all of one size would leave most depths out of reach.
        turns += [asks, answers] if rng.random() < 0.3 else [asks, calls, returns, answers]
    return "\n".join(turns) + "\n"


HAYSTACKS = {
    "documents": Haystack(partial(_document, DOCUMENTS)),
    "contracts": Haystack(partial(_document, _CONTRACTS), starts_anywhere=False),
    "chunks": Haystack(_chunks, with_corpus="refused"),
    "records": Haystack(_records, LINES, _as_record, _escaped_for_json, with_corpus="refused"),
    "logs": Haystack(_logs, LINES, _as_log_line, with_corpus="refused"),
    "system_prompt": Haystack(
        _system_prompt, preface=_SYSTEM, chat=_one_message, starts_anywhere=False
    ),
    "conversation": Haystack(
        _conversation, _EPISODES, _as_turn, preface=_SYSTEM, chat=_turns, with_corpus="kept"
    ),
}
