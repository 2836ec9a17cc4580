"""Every case and reply, as the JSON that `explorer.js` reads.

A text is stored once in `texts`, and stands elsewhere as its number there. So a passage that many
cases retrieve, or a conversation that many questions share, does not swell the page.
"""

import json
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import count
from typing import Any

from builder.support.commands import printable
from judges import MAX_REPLY_BYTES
from judges.reply import judged_text
from needlework.analysis.results import Result, Results
from needlework.prompt import text_of
from needlework.records import CaseInfo, Kept, SolverInfo
from needlework.render import filters, glossary
from needlework.render.tables import Badge

# In characters. Past this, what a memory kept is left to `needlework show`.
_MOST_KEPT = 8_000_000
_WORD = re.compile(r"\w+")
_ANSWER_LABEL = re.compile(r"answer[*_ ]{0,4}:", re.I)


@dataclass(frozen=True)
class Column:
    """One solver's replies. In a comparison it has a `run`, and `moved` has the changed cases."""

    info: SolverInfo
    results: list[Result]
    badge: Badge
    run: str = ""
    moved: Mapping[str, str] = field(default_factory=dict)


def as_json(columns: Sequence[Column], runs: Sequence[Results]) -> str:
    """Safe inside a script element, as it has no `<`."""
    packer = _Packer(runs)
    grouped = _by_case(columns)
    labels = [filters.of_case(replies[0][1]) for replies in grouped]
    found = {name: {each.get(name) for each in labels} for name in filters.TITLES}
    # Those in which the cases differ, each with its values in order.
    facets = {n: glossary.in_order(filter(None, found[n])) for n in found if len(found[n]) > 1}
    places = {name: {value: n for n, value in enumerate(values)} for name, values in facets.items()}
    cases = [
        packer.case(replies, columns)
        | {"labels": [places[name].get(own.get(name, ""), -1) for name in facets]}
        for replies, own in zip(grouped, labels, strict=True)
    ]
    content = {
        "columns": [_column(column) for column in columns],
        "facets": [
            {"name": name, "title": filters.TITLES[name], "values": list(map(printable, values))}
            for name, values in facets.items()
        ],
        "cases": cases,
        "outcomes": [list(map(printable, each)) for each in packer.outcomes],
        "meanings": glossary.OUTCOMES,
        "texts": [printable(text.replace("\r\n", "\n")) for text in packer.texts],
    }
    text = json.dumps(content, ensure_ascii=False, separators=(",", ":"))
    return text.replace("<", "\\u003c")


def _column(column: Column) -> dict[str, Any]:
    solver = column.info
    return vars(column.badge) | {
        "name": printable(solver.name),
        "run": column.run,
        "stage": glossary.handed_on(solver),
        "approximate": glossary.is_approximate(solver.memory),
        "answers": solver.answers,
        "repeats": solver.repeats,
    }


def _by_case(columns: Sequence[Column]) -> list[list[tuple[int, Result]]]:
    """Each case's replies with their columns. Those that moved, or that a rival missed, lead."""
    results = [(n, result) for n, column in enumerate(columns) for result in column.results]
    built = {r.case.id: r.case.fingerprint for _, r in results if r.case.fingerprint}
    cases: dict[tuple[str, str], list[tuple[int, Result]]] = {}
    for number, result in results:
        case = result.case
        identity = case.id, case.fingerprint or built.get(case.id, "")
        cases.setdefault(identity, []).append((number, result))

    def rank(replies: list[tuple[int, Result]]) -> tuple[bool, bool]:
        moved = any(columns[n].moved.get(r.case.id) == filters.LOST for n, r in replies)
        missed = any(
            r.measured and not r.verdict.score and not columns[n].info.control for n, r in replies
        )
        return not moved, not missed

    return sorted(cases.values(), key=rank)


class _Packer:
    def __init__(self, runs: Sequence[Results]) -> None:
        # Each new one gets the next number.
        self.texts = defaultdict(count(1).__next__, {"": 0})
        self.outcomes: dict[tuple[str, ...], int] = defaultdict(count().__next__)
        self._runs = runs
        self._split = cache(split_at_judged)
        self._messages: dict[str, int | None] = {}
        self._room = _MOST_KEPT

    def case(self, replies: list[tuple[int, Result]], columns: Sequence[Column]) -> dict[str, Any]:
        case = max((result.case for _, result in replies), key=lambda case: len(case.question))
        answers = [] if case.expected.answer is None else case.accepted
        return {
            "id": printable(case.id),
            "question": self.texts[case.question],
            "title": self.texts[case.title],
            "source": self.texts[case.source],
            "answers": [self.texts[answer] for answer in answers],
            "evidence": self._evidence(case),
            "replies": [self._reply(number, columns[number], result) for number, result in replies],
        }

    def _evidence(self, case: CaseInfo) -> list[list[Any]]:
        """For each sentence: the text before it, itself, the text after it, and its depth."""
        expected, texts = case.expected, self.texts
        pieces: list[tuple[int, str, str, float | None]] = [
            (place.number, place.before, place.after, place.depth) for place in case.places
        ]
        sentences = expected.evidence or [str(expected.answer)]
        for number in sorted(set(range(len(sentences))) - {piece[0] for piece in pieces}):
            before, found, after = case.excerpt.partition(sentences[number] or "\0")
            if found and not number:
                pieces.append((0, before, after, expected.depth if len(sentences) == 1 else None))
            elif expected.evidence:
                pieces.append((number, "", "", None))
        if expected.waypoints:  # A chain is read link by link. Its first sentence has the answer.
            pieces.sort(key=lambda piece: (piece[0] == 0, piece[0]))
        return [
            [texts[before], texts[sentences[number]], texts[after], depth]
            for number, before, after, depth in pieces
        ]

    def _reply(self, number: int, column: Column, result: Result) -> list[Any]:
        """Its column, outcomes, reason, text in three parts, and whatever else it has."""
        reply, text, solver, texts = result.reply, result.reply.text, column.info, self.texts
        outcomes = filters.of_reply(result)
        if result.case.id in column.moved:
            outcomes += (column.moved[result.case.id],)
        aloud = result.case.expected.answer_line or solver.works_aloud
        parts = self._split(text, answer_line=aloud) if result.measured else (text, "", "")
        said = [texts[each] for each in (result.verdict.reason, *parts)]
        more: dict[str, Any] = {
            "repeat": result.repeat or None,
            "traceback": reply.traceback and texts[reply.traceback],
            "bySource": reply.by_source_alone or None,
            "reached": reply.needle_retrieved,
            "rank": reply.needle_rank,
            "passages": reply.passages and [texts[passage] for passage in reply.passages],
            "kept": reply.kept and self._kept(reply.kept),
        }
        if judged := result.judgement:
            failure, own = judged.why if judged.correct is None else "", judged.is_by(solver)
            more["judge"] = {"name": texts[judged.name], "own": own, "failure": texts[failure]}
        more = {name: value for name, value in more.items() if value is not None}
        return [number, self.outcomes[outcomes], *said, *([more] if more else [])]

    def _kept(self, kept: Kept) -> dict[str, int | None]:
        """With no messages if they are no longer in the run folder, or if the page is full."""
        if kept.prompt_hash not in self._messages and self._room > 0:
            stored = (run.stored_prompt(kept.prompt_hash) for run in self._runs)
            messages = next(filter(None, stored), [])
            text = "\n".join(f"{each['role']}: {text_of(each)}" for each in messages)
            self._room -= len(text)
            self._messages[kept.prompt_hash] = self.texts[text] if text else None
        return {"tokens": kept.tokens, "messages": self._messages.get(kept.prompt_hash)}


def split_at_judged(reply: str, *, answer_line: bool) -> tuple[str, str, str]:
    """The text before the part that the judge read, that part (perhaps empty), and the rest."""
    if reply.isalnum() and len(reply) < 100:
        return "", reply, ""
    if len(reply) > MAX_REPLY_BYTES:
        return reply, "", ""
    said = judged_text(reply, answer_line=answer_line).strip()
    start, end = _span(said, reply, answer_line) if said else (len(reply), len(reply))
    return reply[:start], reply[start:end], reply[end:]


def _span(said: str, reply: str, answer_line: bool) -> tuple[int, int]:
    labels = list(_ANSWER_LABEL.finditer(reply)) if answer_line else []
    start = reply.find(said, labels[-1].end()) if labels else -1
    if start < 0:
        start = reply.rfind(said)
    if start >= 0:
        return start, start + len(said)
    # Its markup was taken off, so it is followed word by word from the end, past any reasoning.
    start = end = len(reply)
    n_lost = 0
    for word in reversed(_WORD.findall(said)):
        found = reply.rfind(word, 0, start)
        if found >= 0:
            end = found + len(word) if start == len(reply) else end
            start = found
        elif (n_lost := n_lost + 1) > 100:  # Each costs a pass over the reply.
            break
    return start, end
