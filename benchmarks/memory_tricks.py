"""Ways to answer the task `memory` without remembering the conversation, and what they score."""

import itertools
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from random import Random
from typing import NamedTuple

from builder.case import Document, Message, Question
from builder.memory.agency import NAME
from builder.memory.phrasebook import Act, all_spellings, topics
from builder.memory.reader import NUMBER, SENTENCE, Mention, Reader
from builder.memory.stories import Kind
from builder.memory.transcript import HOW_TO_REPLY
from builder.support import tokens
from judges import judge
from needlework.solvers import baselines

UNDERSTOOD = "facts understood,"
_KEPT = 0.1  # of the conversation's length
_CHANGE = re.compile(r"\b(?:now|chang\w+|revis\w+|replac\w+|instead|back|new|withdr\w+|longer)\b")
_DOUBT = re.compile(r"\b(?:but|not|never|wrong|nothing|no)\b|n't")
_DISOWNING = re.compile(
    r"\b(?:not|no|never|neither|nothing|none|wrong|mistake|error|slips?|ignore|rejected|dropped"
    r"|invented|out of date|used to|unlike|passed over)\b|n't",
    re.IGNORECASE,
)
_AFFIRMING = re.compile(
    r"\b(?:true|really|right|correct|definitely|certainly|confirmed|checked|record|according"
    r"|now|stands|note of|(?:put|write) down)\b",
    re.IGNORECASE,
)
_PICKS: dict[str, Callable[[list[str]], str]] = {
    "first": lambda numbers: numbers[0],
    "second": lambda numbers: numbers[:2][-1],
    "middle": lambda numbers: numbers[len(numbers) // 2],
    "last but one": lambda numbers: numbers[-2:][0],
    "last": lambda numbers: numbers[-1],
    "most frequent": lambda numbers: Counter(reversed(numbers)).most_common(1)[0][0],
}
_FILTERS: dict[str, Callable[[str], object]] = {
    "not disowned": lambda sentence: not _DISOWNING.search(sentence),
    "affirmed": _AFFIRMING.search,
    "naming the subject": NAME.search,
}


class Piece(NamedTuple):
    """A sentence or a whole message. Pieces sort in the order of the conversation."""

    place: tuple[int, int]
    role: str
    text: str


def scores(document: Document) -> dict[str, list[float]]:
    """Each trick's score on each question; or, for a trick on joins, on each join."""
    found: dict[str, list[float]] = {}
    reader = Reader(document.chat)
    for n, question in enumerate(document.questions):
        for trick, reply in _guesses(document, n, reader):
            found.setdefault(trick, []).append(_score(reply, question))
    for trick, pieces in (*_selections(document), *_facts(document, reader)):
        kept = _within(pieces, _KEPT * tokens.count(document.text))
        read = partial(_read_perfectly, Reader(kept), reader)
        found[f"Keeps a tenth: {trick}"] = list(map(read, document.questions))
    return found


def _guesses(document: Document, n: int, reader: Reader) -> Iterator[tuple[str, str]]:
    """A guess that has no number to pick from says NONE."""
    question = document.questions[n].text
    for name in baselines.BASELINES:
        yield name, baselines.BASELINES[name](document.text, question)
    everywhere = NUMBER.findall(document.text)
    share = (n + 0.5) / len(document.questions)
    yield "Position: as far in as the question is", everywhere[int(share * len(everywhere))]

    [subject] = NAME.findall(question)
    naming = [each["content"] for each in document.chat if subject in each["content"]]
    with_numbers = [content for content in naming if NUMBER.search(content)]
    wanted = _words(_bare(question))
    closest = max(with_numbers, key=lambda content: len(_words(content) & wanted), default="")
    found = reader.answer(_bare(question))
    mentions = reader.mentions(found.subject, found.topic)
    pools = {
        "Subject": NUMBER.findall(" ".join(naming)),
        "Closest message": NUMBER.findall(closest),
        "Mention": [number for mention in mentions for number in mention.numbers],
    }
    said = [(_sentence_of(document, each), each.numbers) for each in mentions]
    for pool, is_kept in _FILTERS.items():
        pools[f"Mention, {pool}"] = [n for text, numbers in said if is_kept(text) for n in numbers]
    for pool, numbers in pools.items():
        for name, pick in _PICKS.items():
            yield f"{pool}: {name}", pick(numbers) if numbers else "NONE"
    latest = mentions[-1].numbers if mentions else []
    yield "Mention: first in the last sentence", latest[0] if latest else "NONE"
    if found.kind is Kind.JOINED:
        yield from _without_the_link(document, found.topic, reader)


def _sentence_of(document: Document, mention: Mention) -> str:
    number, start, end = mention.span
    text = document.chat[number]["content"][start:end]
    return text if mention.act is Act.RECORD else SENTENCE.findall(text)[-1]


def _without_the_link(document: Document, topic: str, reader: Reader) -> Iterator[tuple[str, str]]:
    """Reads the figure of everyone who has it without a mistake, and guesses whose is meant."""
    [figure] = [each for each in topics().figures if each.name == topic]
    question = all_spellings(figure.asks)[0]
    values = {
        name: value
        for name in dict.fromkeys(NAME.findall(document.text))
        if (value := reader.answer(question.format(s=name)).answer)
    }
    owners = sorted(values, key=lambda name: reader.mentions(name, topic)[-1].span)
    guesses = {
        "the first with that figure": owners[0],
        "the last with that figure": owners[-1],
        "the one most often named": max(owners, key=document.text.count),
        "the most said of that figure": max(owners, key=lambda n: len(reader.mentions(n, topic))),
    }
    yield (
        "Joins alone: the only one with that figure",
        values[owners[0]] if len(owners) == 1 else "NONE",
    )
    for name, owner in guesses.items():
        yield f"Joins alone: {name}", values[owner]


def _selections(document: Document) -> Iterator[tuple[str, list[Piece]]]:
    """Pieces in the order in which a memory would rather keep them."""
    messages = [
        Piece((n, 0), each["role"], each["content"]) for n, each in enumerate(document.chat)
    ]
    yield "the start", messages
    yield "the end", messages[::-1]
    numeric = [each for each in reversed(messages) if NUMBER.search(each.text)]
    users = [each for each in numeric if each.role == "user"]
    yield "messages with numbers", numeric
    yield "the user's messages", users
    yield "the user's shortest messages", sorted(users, key=_size)
    yield "messages densest in numbers", sorted(numeric, key=_tokens_a_number)
    yield "tool results", [each for each in numeric if each.role == "tool"] + users
    yield "messages on changes", sorted(users, key=lambda each: not _CHANGE.search(each.text))
    sentences = [each for message in numeric for each in _sentences(message)]
    yield "sentences with numbers, the latest", sentences
    yield "sentences with numbers, the shortest", sorted(sentences, key=_size)
    yield "sentences with numbers, at random", Random(0).sample(sentences, len(sentences))
    labelled = [each for message in users for each in _sentences(message, with_subject=True)]
    files = [each for each in numeric if each.role == "tool" and NAME.search(each.text)]
    yield "files, then labelled sentences", files + labelled
    yield "labelled sentences, the latest", labelled
    yield "labelled sentences, the shortest", sorted(labelled, key=_size)
    yield "labelled sentences, the longest", sorted(labelled, key=_size, reverse=True)
    yield "labelled sentences on changes", _first(labelled, lambda text: _CHANGE.search(text))
    yield "labelled sentences on codes", _first(labelled, lambda text: "code" in text)
    yield "labelled sentences with no doubt", _first(labelled, lambda text: not _DOUBT.search(text))


def _facts(document: Document, reader: Reader) -> Iterator[tuple[str, list[Piece]]]:
    """A memory that reads without a mistake keeps facts with their links and without near misses.

    It only has to guess which will be asked. The random order shows what a guess gets by chance.
    """
    names = dict.fromkeys(NAME.findall(document.text))
    links: dict[str, list[Piece]] = {name: [] for name in names}
    for name, link in itertools.product(names, topics().links):
        for mention in reader.mentions(name, link.name):
            links[mention.values[""]].append(_piece_of(document, name, mention))
    facts = []
    for name, topic in itertools.product(names, (*topics().figures, *topics().rules)):
        if said := reader.mentions(name, topic.name):
            n_near_misses = sum(len(each.numbers) for each in said if each.act.is_idle)
            pieces = [_piece_of(document, name, each) for each in said if not each.act.is_idle]
            facts.append((n_near_misses, pieces + links[name]))
    Random(0).shuffle(facts)
    orders = {
        "at random": facts,
        "with the most near misses": sorted(facts, key=lambda fact: -fact[0]),
        "with the fewest near misses": sorted(facts, key=lambda fact: fact[0]),
    }
    for order, ranked in orders.items():
        yield f"{UNDERSTOOD} {order}", [*dict.fromkeys(p for _, pieces in ranked for p in pieces)]


def _piece_of(document: Document, subject: str, mention: Mention) -> Piece:
    text, (number, _, end) = _sentence_of(document, mention), mention.span
    label = "" if NAME.search(text) else f"{subject}. "
    return Piece((number, end), document.chat[number]["role"], label + text)


def _sentences(message: Piece, *, with_subject: bool = False) -> Iterator[Piece]:
    """Those that have a number. One that names no subject can be labelled with its message's."""
    if message.role == "tool":
        yield message
        return
    for match in SENTENCE.finditer(message.text):
        if NUMBER.search(match[0]):
            is_labelled = with_subject and not NAME.search(match[0])
            label = f"{NAME.findall(message.text)[0]}. " if is_labelled else ""
            yield Piece((message.place[0], match.start()), message.role, label + match[0])


def _first(pieces: list[Piece], is_wanted: Callable[[str], object]) -> list[Piece]:
    return sorted(pieces, key=lambda piece: not is_wanted(piece.text))


def _within(pieces: Sequence[Piece], budget: float) -> list[Message]:
    kept = []
    for piece in pieces:
        budget -= _size(piece)
        if budget < 0:
            break
        kept.append(piece)
    contents: dict[tuple[int, str], list[str]] = {}
    for piece in sorted(kept):
        contents.setdefault((piece.place[0], piece.role), []).append(piece.text)
    return [Message(role=role, content=" ".join(texts)) for (_, role), texts in contents.items()]


def _read_perfectly(reader: Reader, whole: Reader, question: Question) -> float:
    """The builder's own reader answers from what was kept, and says NONE if that has nothing."""
    asked = _bare(question.text)
    truth = whole.answer(asked)
    stated = [each.values.get("") for each in reader.mentions(truth.subject, truth.topic)]
    if truth.kind is Kind.WITHDRAWN and truth.answer and truth.answer in stated:
        return 1.0  # It may have kept the undo without its change, which the reader cannot follow.
    return _score(reader.answer(asked).answer or "NONE", question)


def _score(reply: str, question: Question) -> float:
    return judge(reply, question.expected.as_json()).score


def _bare(question: str) -> str:
    return question.removesuffix(HOW_TO_REPLY)


def _words(text: str) -> set[str]:
    return set(re.findall(r"[a-z]{4,}", text.lower()))


def _size(piece: Piece) -> int:
    return tokens.count(piece.text)


def _tokens_a_number(piece: Piece) -> float:
    return _size(piece) / len(NUMBER.findall(piece.text))
