"""Answers a question from the finished messages alone. It knows the wordings, and not the plan."""

import csv
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import product
from typing import NamedTuple, TypeAlias

from msgspec import Struct

from builder.case import Message
from builder.memory.agency import NAME
from builder.memory.phrasebook import Act, Figure, Rule, Side, all_spellings, speech, topics
from builder.memory.stories import Kind

NUMBER = re.compile(r"\b\d{4}\b")
SENTENCE = re.compile(r"\S.*?[.?](?= |$)")
_ROW = re.compile(r"^(?:\| )?([^|:\n]+)(?::| \|) (.+)", re.MULTILINE)
_Term: TypeAlias = Figure | Rule | Side


class Unreadable(Exception):
    """The messages or the question say something that the wordings do not account for."""


class Span(NamedTuple):
    message: int  # its place in the chat
    start: int
    end: int


class Mention(NamedTuple):
    """What a sentence or a file says of one topic of one subject."""

    act: Act
    span: Span  # from the subject's name to the end of what is said
    values: dict[str, str]  # under the first words of each side of a rule, or else under ""
    numbers: list[str]  # all that it names, whether or not they hold


class Finding(Struct, frozen=True):
    answer: str | None
    kind: Kind
    subject: str  # whose fact it is, once any link has been followed
    topic: str
    evidence: list[Span]
    replaced: list[str]
    withdrawn: list[str]
    rivals: dict[str, str]  # every number that is said of the subject, to its topic


class _Query(NamedTuple):
    topic: str
    link: str | None = None
    side: str = ""


class _Meaning(NamedTuple):
    act: Act
    topic: str | None  # None if the sentence has the topic's noun
    slots: list[str]  # those that hold its numbers or, for a link, its names, in order


class Reader:
    def __init__(self, chat: Sequence[Message]) -> None:
        self._mentions: dict[str, dict[str, list[Mention]]] = defaultdict(lambda: defaultdict(list))
        for number, message in enumerate(chat):
            if message["role"] == "user":
                self._hear(number, message["content"])
            elif message["role"] == "tool":
                self._read_file(number, message["content"])

    def answer(self, question: str) -> Finding:
        """`question` is without its instructions on how to reply."""
        query = _queries().get(NAME.sub("@", question))
        if query is None:
            raise Unreadable(question)
        [subject] = NAME.findall(question)
        links = self.mentions(subject, query.link)[-1:] if query.link else []
        if query.link:
            subject = links[0].values[""] if links else ""
        said = self.mentions(subject, query.topic)
        history = [each for each in said if not each.act.is_idle]
        standing: list[Mention] = []
        withdrawn: list[Mention] = []
        for mention in history:
            if mention.act is Act.UNDO:
                withdrawn, standing = withdrawn + standing[-1:], standing[:-1]
            elif mention.act is Act.WITHDRAW:
                withdrawn, standing = withdrawn + standing, []
            else:
                standing.append(mention)
        since = history[history.index(standing[-1]) :] if standing else history[-1:]
        return Finding(
            answer=standing[-1].values[query.side] if standing else None,
            kind=_kind(query, history),
            subject=subject,
            topic=query.topic,
            evidence=sorted({each.span for each in (*links, *since)}),
            replaced=[each.values[query.side] for each in standing[:-1]],
            withdrawn=[each.values[query.side] for each in withdrawn],
            rivals={
                number: topic
                for topic, mentions in self._mentions[subject].items()
                for mention in mentions
                for number in mention.numbers
            },
        )

    def mentions(self, subject: str, topic: str) -> list[Mention]:
        return self._mentions[subject][topic]

    def _hear(self, message: int, content: str) -> None:
        """A sentence that names no subject is about the one that was last named."""
        subject, named_at = "", 0
        for match in SENTENCE.finditer(content):
            sentence = match[0]
            named, numbers = NAME.findall(sentence), NUMBER.findall(sentence)
            marked, terms = outline(sentence)
            meaning = _meanings().get(marked)
            if meaning and "target" in meaning.slots:
                roles = dict(zip(meaning.slots, named, strict=True))
                subject, named_at, values = roles["s"], match.start(), {"": roles["target"]}
            else:
                if named:
                    subject, named_at = named[0], match.start()
                if meaning is None:
                    if numbers:
                        raise Unreadable(sentence)
                    continue
                values = _values(meaning, terms, numbers)
            topic = meaning.topic or next(t.name for t in terms if not isinstance(t, Side))
            span = Span(message, named_at, match.end())
            self._mentions[subject][topic].append(Mention(meaning.act, span, values, numbers))

    def _read_file(self, message: int, content: str) -> None:
        span = Span(message, 0, len(content))
        for field, value in _fields(content):
            if isinstance(topic := _terms().get(field.replace("_", " ").lower()), Figure):
                [subject], [number] = NAME.findall(content), NUMBER.findall(value)
                mention = Mention(Act.RECORD, span, {"": number}, [number])
                self.mentions(subject, topic.name).append(mention)


def _fields(result: str) -> Iterable[tuple[str, str]]:
    """Of a tool's result in JSON, in CSV, as a table or as lines with colons."""
    if result.startswith("{"):
        return [(field, str(value)) for field, value in json.loads(result).items()]
    if result.startswith("file,"):
        header, row = csv.reader(result.splitlines())
        return zip(header, row, strict=True)
    return _ROW.findall(result)


def _values(meaning: _Meaning, terms: list[_Term], numbers: list[str]) -> dict[str, str]:
    if sides := [term.words[0] for term in terms if isinstance(term, Side)]:
        return dict(zip(sides, numbers, strict=True))
    filled = dict(zip(meaning.slots, numbers, strict=True))
    return {"": filled["new"]} if "new" in filled else {}


def _kind(query: _Query, history: Sequence[Mention]) -> Kind:
    if not history:
        return Kind.NEVER_SAID
    if query.link:
        return Kind.JOINED
    if query.side:
        return Kind.RULE
    if history[-1].act in (Act.UNDO, Act.WITHDRAW):
        return Kind.WITHDRAWN
    if len(history) > 1:
        return Kind.CHANGED
    return Kind.TOOL_RESULT if history[0].act is Act.RECORD else Kind.SAID_ONCE


def outline(text: str) -> tuple[str, list[_Term]]:
    """The text with marks for names, numbers, settings and terms; and what its terms stand for."""
    amounts, other_settings, terms = _patterns()
    text = other_settings.sub("^", amounts.sub("#", NAME.sub("@", text)).lower())
    return terms.sub("~", text), [_terms()[term] for term in terms.findall(text)]


@cache
def _terms() -> dict[str, _Term]:
    """By each noun of a topic, and by the words for each side of a rule."""
    with_nouns: list[Figure | Rule] = [*topics().figures, *topics().rules]
    terms: dict[str, _Term] = {noun.lower(): each for each in with_nouns for noun in each.nouns}
    sides = [side for pair in topics().conditions for side in pair]
    return terms | {words.lower(): side for side in sides for words in side.words}


@cache
def _patterns() -> tuple[re.Pattern[str], ...]:
    """Of a number with any unit; of the kin and past times that asides speak of; and of a term."""
    units = sorted({figure.form.partition("{}")[2] for figure in topics().figures}, reverse=True)
    kin = "|".join(each for phrases in speech().kin.values() for each in phrases)
    past = "|".join(each for phrases in speech().past.values() for each in phrases)
    longest_first = sorted(_terms(), key=len, reverse=True)
    return (
        re.compile(rf"\$?\b\d{{4}}\b(?:{'|'.join(units)})"),
        re.compile(rf"(?:its|their|@'s?) (?:{kin})|{past}"),  # in lower case, with names marked
        re.compile(rf"\b(?:{'|'.join(map(re.escape, longest_first))})\b"),
    )


@cache
def _meanings() -> dict[str, _Meaning]:
    """By the outline of each sentence that can bear on a fact."""
    side, someone = topics().conditions[0][0].words[0], "Any Hall"
    fillers = dict.fromkeys(["new", "second", "old", "other", "another"], "1234")
    fillers |= {"s": someone, "target": someone, "when": side, "otherwise": side}
    fillers |= dict.fromkeys(["kin", "other_kin"], f"its {speech().kin['job'][0]}")
    fillers |= dict.fromkeys(["past", "other_past"], speech().past["job"][0])
    meanings: dict[str, _Meaning] = {}
    for block, act, topic, noun in _blocks():
        for wording in all_spellings(block):
            slots = re.findall(r"\{(new|second|old|other|another|s|target)\}", wording)
            meaning = _Meaning(act, topic, slots)
            for it in (noun, f"{noun} for {someone}"):
                marked, _ = outline(wording.format(it=it, noun=noun, **fillers))
                if meanings.setdefault(marked, meaning) != meaning:
                    raise Unreadable(f"{wording} has two meanings")
    return meanings


def _blocks() -> Iterator[tuple[str, Act, str | None, str]]:
    """Wordings; their act; their topic, if they have just one; and a noun that fits them."""
    for act, block in [*speech().figure.items(), *speech().money.items()]:
        yield block, act, None, f"the {topics().figures[0].nouns[0]}"
    for act, block in speech().rule.items():
        yield block, act, None, topics().rules[0].nouns[0]
    for figure in topics().figures:
        yield figure.says, Act.STATE, figure.name, ""
        yield figure.beside, Act.ASIDE, figure.name, ""
    for link in topics().links:
        yield link.says, Act.STATE, link.name, ""


@cache
def _queries() -> dict[str, _Query]:
    """By each question, with a mark for its subject."""
    queries: dict[str, _Query] = {}
    for figure in topics().figures:
        ways: dict[str, str | None] = {"@": None}
        for link in topics().links:
            if link.target == figure.owner:
                ways |= {way.format(s="@"): link.name for way in all_spellings(link.asks)}
        for wording in all_spellings(figure.asks):
            queries |= {wording.format(s=way): _Query(figure.name, ways[way]) for way in ways}
    sides = [side for pair in topics().conditions for side in pair]
    for rule, frame, side in product(topics().rules, all_spellings(speech().rule_question), sides):
        for example, case in product(all_spellings(rule.asks), side.cases):
            question = frame.format(s="@", example=example, case=case)
            queries[question] = _Query(rule.name, side=side.words[0])
    return queries
