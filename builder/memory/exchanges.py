"""One exchange: the user's message on a subject, any use of a tool, and the assistant's reply."""

import json
from collections.abc import Callable, Mapping, Sequence
from random import Random
from string import ascii_letters
from typing import TypeAlias

from builder.case import FunctionCall, Message, ToolCall
from builder.memory.agency import WEEKDAYS, Agency, Fact, Subject
from builder.memory.phrasebook import Act, Figure, Link, Rule, chores, speech, spellings

Move: TypeAlias = tuple[Act, Fact]

_OWN_WORDS = 0.35  # the share of statements and single asides that use their topic's own wordings
_MONEY_WORDS = 0.5  # the share of the other asides on money that use the wordings for money
_NO_OPENER = 0.3  # the share of messages that name their subject in a fact's own sentence
_NAMED_ASIDES = 0.4  # so that naming the subject again is no mark of an answer
_REMARKS = 0.6  # the share of replies to a statement that add a remark
_CALL_ID_LETTERS = 9  # Some providers take no other length.
_TRIES_AT_NEW_WORDS = 30


class Voice:
    """Puts acts into words, using up every wording before it uses one again."""

    def __init__(self, agency: Agency, rng: Random) -> None:
        self._agency, self._rng = agency, rng
        self._decks: dict[str, list[str]] = {}

    def say(self, block: str, **slots: object) -> str:
        """One of the block's wordings, filled in."""
        line = self._deal(f"block {block}", block.splitlines())
        return _as_a_sentence(self._deal(line, spellings(line)).format(**slots))

    def sentence(self, act: Act, fact: Fact, *, names_subject: bool) -> tuple[str, bool]:
        """For an act that has just been applied, and whether it strays to another subject."""
        topic, subject = fact.topic, fact.subject
        if isinstance(topic, Link):
            assert fact.target
            fact.target.is_introduced = True
            return self.say(topic.says, s=subject.in_a_sentence, target=fact.target.name), True
        wording = self._wording(act, fact, names_subject)
        slots = {
            "it": self.noun(fact, names_subject=names_subject),
            "noun": self.noun(fact, names_subject=False),
            **self._other_numbers(wording, fact),
            **self._other_settings(wording, fact, names_subject),
        }
        if isinstance(topic, Rule):
            slots |= self._sides(fact)
        else:
            slots |= {"new": shown(topic, fact.value), "old": shown(topic, fact.former)}
        return _as_a_sentence(wording.format(**slots)), "{kin}" in wording

    def noun(self, fact: Fact, *, names_subject: bool) -> str:
        assert not isinstance(fact.topic, Link)
        noun = self._rng.choice(fact.topic.nouns)
        if isinstance(fact.topic, Figure):
            noun = f"the {noun}"
        return f"{noun} for {fact.subject.in_a_sentence}" if names_subject else noun

    def _wording(self, act: Act, fact: Fact, names_subject: bool) -> str:
        while True:
            block = self._block(act, fact, names_subject)
            line = self._deal(f"block {block}", block.splitlines())
            lacks_subject = names_subject and "{it}" not in line and "{kin}" not in line
            gives_away = "{old}" in line and not fact.may_quote_former
            if lacks_subject or gives_away or line in fact.asides:
                continue
            if act in (Act.ASIDE, Act.DOUBLE_ASIDE):
                fact.asides.add(line)
            return self._deal(line, spellings(line))

    def _block(self, act: Act, fact: Fact, names_subject: bool) -> str:
        topic, words = fact.topic, speech()
        if not isinstance(topic, Figure):
            return words.rule[act]
        own = {Act.STATE: topic.says, Act.ASIDE: topic.beside}
        if act in own and not names_subject and self._rng.random() < _OWN_WORDS:
            return own[act]
        if topic.is_money and act in words.money and self._rng.random() < _MONEY_WORDS:
            return words.money[act]
        return words.figure[act]

    def _other_numbers(self, wording: str, fact: Fact) -> dict[str, str]:
        """Without a unit after them, which reads better."""
        assert not isinstance(fact.topic, Link)
        slots = [slot for slot in ("other", "another") if f"{{{slot}}}" in wording]
        numbers = sorted(self._agency.number(fact.subject, fact.topic) for _ in slots)
        texts = [shown(fact.topic, [number]).partition(" ")[0] for number in numbers]
        return dict(zip(slots, texts, strict=True))

    def _other_settings(self, wording: str, fact: Fact, names_subject: bool) -> dict[str, str]:
        """A fact has each of its kin and past times once, so that none gets two values."""
        subject, slots = fact.subject, {}
        for slot in ("kin", "other_kin", "past", "other_past"):
            if f"{{{slot}}}" in wording:
                phrases = (speech().kin if "kin" in slot else speech().past)[subject.sort]
                slots[slot] = self._rng.choice([p for p in phrases if p not in fact.asides])
                fact.asides.add(slots[slot])
        if "kin" in slots:
            is_named = names_subject and "{it}" not in wording
            slots["kin"] = f"{subject.whose(is_named=is_named)} {slots['kin']}"
        if "other_kin" in slots:
            slots["other_kin"] = f"{subject.whose(is_named=False)} {slots['other_kin']}"
        return slots

    def _sides(self, fact: Fact) -> dict[str, str]:
        if not fact.value:
            return {}
        (side, code), (other_side, other_code) = self._rng.sample(
            list(zip(fact.sides, fact.value, strict=True)), 2
        )
        return {
            "when": self._rng.choice(side.words),
            "new": str(code),
            "otherwise": self._rng.choice(other_side.words),
            "second": str(other_code),
        }

    def _deal(self, name: str, cards: Sequence[str]) -> str:
        if not self._decks.get(name):
            self._decks[name] = self._rng.sample(cards, len(cards))
        return self._decks[name].pop()


def shown(topic: Figure | Rule, value: Sequence[int]) -> str:
    """With its unit. Empty if there is no value."""
    form = topic.form if isinstance(topic, Figure) else "{}"
    return form.format(value[0]) if value else ""


def _as_a_sentence(words: str) -> str:
    return words[0].upper() + words[1:]


class Exchanges:
    """Each method applies its moves and gives the messages. `greeting` opens the user's."""

    def __init__(self, agency: Agency, rng: Random) -> None:
        self._agency, self._rng = agency, rng
        self.voice = Voice(agency, rng)
        self.last_subject: Subject | None = None
        self.greeting = ""
        self._said: set[str] = set()

    def talk(self, subject: Subject, moves: Sequence[Move], *, is_brief: bool) -> list[Message]:
        told = self._user(subject, moves)

        def reply() -> str:
            words = speech()
            opening = words.acknowledge_several if len(moves) > 2 else words.acknowledge
            act, fact = self._rng.choice([move for move in moves if not move[0].is_idle] or moves)
            parts = [self.voice.say(opening), self._reaction(act, fact)]
            has_remark = act is Act.STATE and not is_brief and self._rng.random() < _REMARKS
            if has_remark and isinstance(fact.topic, Figure):
                parts.append(self.voice.say(fact.topic.remarks))
            return " ".join(parts)

        return [told, Message(role="assistant", content=self._in_new_words(reply))]

    def chore(self, subject: Subject, moves: Sequence[Move]) -> list[Message]:
        """The subject's next piece of work."""
        chore = chores()[subject.sort][subject.chores_done]
        subject.chores_done += 1
        today = WEEKDAYS[self._agency.today.weekday()]
        slots = {
            "s": subject.in_a_sentence,
            "name": subject.name,
            "n": self._agency.number(subject),
            "m": self._agency.number(subject),
            "k": self._rng.randint(12, 45),
            "day": self._rng.choice([day for day in WEEKDAYS if day != today]),
        }
        result = json.dumps(_filled(chore.result, slots))
        return [
            self._user(subject, moves, lambda: self.voice.say(chore.ask, **slots)),
            *self._tool(chore.tool, _filled(chore.arguments, slots), result),
            Message(role="assistant", content=self.voice.say(chore.tell, **slots)),
        ]

    def lookup(
        self, subject: Subject, moves: Sequence[Move], facts: Sequence[Fact], wanted: Fact | None
    ) -> list[Message]:
        """A file with the facts is opened. The assistant reads out `wanted`, and no other."""
        words, voice = speech().lookup, self.voice
        titles = [each for each in words.files[subject.sort] if each not in subject.files_opened]
        file = self._rng.choice(titles)
        subject.files_opened.add(file)

        def request() -> str:
            if wanted:
                return voice.say(words.ask_one, it=voice.noun(wanted, names_subject=True))
            return voice.say(words.ask_all, file=file, s=subject.in_a_sentence)

        def reply() -> str:
            if wanted and isinstance(wanted.topic, Figure):
                it, new = voice.noun(wanted, names_subject=True), shown(wanted.topic, wanted.value)
                return voice.say(words.tell_one, file=file, it=it, new=new)
            return voice.say(words.tell_all, file=file, s=subject.in_a_sentence)

        asked = self._user(subject, moves, request)
        for fact in facts:
            self._agency.apply(Act.RECORD, fact)
        query = f"{subject.name} {wanted.topic.name if wanted else file}"
        found = self._tool("search_files", {"query": query}, self._file(file, facts))
        return [asked, *found, Message(role="assistant", content=self._in_new_words(reply))]

    def _user(
        self, subject: Subject, moves: Sequence[Move], request: Callable[[], str] | None = None
    ) -> Message:
        has_opener = not (moves and subject.is_introduced) or self._rng.random() >= _NO_OPENER
        if not subject.is_introduced:
            openers = speech().introduce[subject.sort]
        else:
            openers = speech().stay if subject is self.last_subject else speech().come_back
        sentences: list[str] = []
        is_in_doubt = not has_opener  # which subject the next sentence would be about
        for act, fact in sorted(moves, key=lambda move: isinstance(move[1].topic, Link)):
            self._agency.apply(act, fact)
            is_named = is_in_doubt or (act.is_idle and self._rng.random() < _NAMED_ASIDES)
            text, is_in_doubt = self.voice.sentence(act, fact, names_subject=is_named)
            sentences.append(text)

        def message() -> str:
            opener = self.voice.say(openers, s=subject.in_a_sentence) if has_opener else ""
            parts = [self.greeting, opener, *sentences, request() if request else ""]
            return " ".join(filter(None, parts))

        content = self._in_new_words(message)
        subject.is_introduced, self.last_subject, self.greeting = True, subject, ""
        return Message(role="user", content=content)

    def _reaction(self, act: Act, fact: Fact) -> str:
        react, subject = speech().react, fact.subject.in_a_sentence
        if fact.target:
            return self.voice.say(react["link"], s=subject, target=fact.target.name)
        if act.is_idle and act is not Act.PENDING:
            block = react[Act.ASIDE]
        else:
            block = react["rule" if isinstance(fact.topic, Rule) else act]
        return self.voice.say(block, s=subject, it=self.voice.noun(fact, names_subject=True))

    def _file(self, title: str, facts: Sequence[Fact]) -> str:
        """As one of the formats that tools answer in."""
        subject, fields = facts[0].subject, {}
        for fact in facts:
            assert isinstance(fact.topic, Figure)
            fields[self._rng.choice(fact.topic.nouns)] = fact.topic.form.format(fact.value[0])
        others = speech().lookup.other_fields
        for field in self._rng.sample(list(others), self._rng.randint(3, 5)):
            fields[field] = self.voice.say(others[field], n=self._agency.number(subject))
        fields = dict(self._rng.sample(list(fields.items()), len(fields)))
        name = subject.name
        match self._rng.choice(["json", "lines", "csv", "table"]):
            case "json":
                keyed = {noun.replace(" ", "_"): value for noun, value in fields.items()}
                return json.dumps({"file": title, "about": name, **keyed})
            case "lines":
                lines = [f"{noun}: {value}" for noun, value in fields.items()]
                return "\n".join([f"{name}, {title}", *lines])
            case "csv":
                return f"file,about,{','.join(fields)}\n{title},{name},{','.join(fields.values())}"
            case _:
                rows = [f"| {noun} | {value} |" for noun, value in fields.items()]
                return "\n".join([f"| {title} | {name} |", "|---|---|", *rows])

    def _tool(self, name: str, arguments: Mapping[str, object], result: str) -> list[Message]:
        call_id = "".join(self._rng.choices(ascii_letters, k=_CALL_ID_LETTERS))
        function = FunctionCall(name=name, arguments=json.dumps(arguments))
        call = ToolCall(id=call_id, type="function", function=function)
        return [
            Message(role="assistant", content="", tool_calls=[call]),
            Message(role="tool", content=result, tool_call_id=call_id),
        ]

    def _in_new_words(self, compose: Callable[[], str]) -> str:
        for _ in range(_TRIES_AT_NEW_WORDS):
            content = compose()
            if content not in self._said:
                break
        self._said.add(content)
        return content


def _filled(fields: Mapping[str, str], slots: Mapping[str, object]) -> dict[str, object]:
    texts = {name: text.format(**slots) for name, text in fields.items()}
    return {name: int(text) if text.isdecimal() else text for name, text in texts.items()}
