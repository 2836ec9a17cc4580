"""What is true at the agency as the conversation goes on: its subjects, their names and facts."""

import re
from collections.abc import Callable
from datetime import date, timedelta
from random import Random

from msgspec import Struct, field

from builder.memory.phrasebook import Act, Figure, Link, Rule, Side, Sort, Topic, topics
from builder.names import BRANDS, YEARS

_ENDINGS: dict[Sort, list[str]] = {
    "job": (
        "gala conference forum reunion summit festival banquet retreat fair concert auction "
        "symposium expo exhibition"
    ).split(),
    "venue": "Hall Pavilion Manor Wharf Arena Lodge Gardens Theatre Barn Court".split(),
    "caterer": "Catering Kitchens Foods Pantry Caterers Larder Feasts Grill".split(),
}
_FIRST_NAMES = (
    "Ines Tomas Priya Kofi Maren Yusuf Leila Anders Noor Mateo Hana Emeka Sunita Piotr Amara "
    "Jonas Farah Kenji Odile Ravi Signe Tariq Wanda Zoran"
).split()
_WORD = r"[A-Z][a-z]+(?:-[A-Z][a-z]+)?"
_ANY_ENDING = "|".join(ending for endings in _ENDINGS.values() for ending in endings)
# Its one group is the bare name, without the article that a job takes.
NAME = re.compile(
    rf"\b(?:[Tt]he )?({_WORD} (?:{_ANY_ENDING})|(?:{'|'.join(_FIRST_NAMES)}) {_WORD})\b"
)
WEEKDAYS = "Monday Tuesday Wednesday Thursday Friday".split()
_SORTS: tuple[Sort, ...] = ("job", "job", "job", "venue", "caterer", "colleague")
_IN_HAND = 6  # how many of the latest subjects get most of the talk
_LEAST_CHOICE = 3  # of venues, caterers or colleagues, before one is given a second job
_ANY_NUMBER = (1000, 9999)


class Subject(Struct, eq=False):
    name: str
    sort: Sort
    unspoken: list[Topic]  # in the order in which they will come up
    facts: list["Fact"] = field(default_factory=list)  # those that small talk may touch
    numbers: set[int] = field(default_factory=set)
    is_introduced: bool = False
    chores_done: int = 0
    files_opened: set[str] = field(default_factory=set)

    @property
    def in_a_sentence(self) -> str:
        return f"the {self.name}" if self.sort == "job" else self.name

    def whose(self, *, is_named: bool) -> str:
        if is_named:
            return self.in_a_sentence + ("'" if self.name.endswith("s") else "'s")
        return "its" if self.sort in ("job", "venue") else "their"

    def next_topic(self, fits: Callable[[Topic], bool]) -> Topic | None:
        return next(filter(fits, self.unspoken), None)


class Fact(Struct, eq=False):
    """A value is one number for a figure, and one for each side of a rule."""

    subject: Subject
    topic: Topic
    sides: tuple[Side, ...] = ()  # of a rule
    target: Subject | None = None  # of a link
    value: tuple[int, ...] = ()
    former: tuple[int, ...] = ()  # the value that held before this one
    last_act: Act | None = None  # that gave it its value, or took it away
    decided_on: date | None = None  # the day of that act
    n_near_misses: int = 0
    may_quote_former: bool = True
    asides: set[str] = field(default_factory=set)  # wordings and phrases that it has used up


class Agency:
    def __init__(self, rng: Random) -> None:
        self._rng = rng
        self._unused_brands = rng.sample(BRANDS, len(BRANDS))
        self._paired_brands: set[str] = set()
        self._subjects: list[Subject] = []
        self._numbers: set[int] = set()
        self.brand = self._new_brand()
        self.today = date(2025, 1, 1) + timedelta(rng.randrange(365))

    def start_a_day(self) -> None:
        self.today += timedelta(1)
        while self.today.weekday() >= len(WEEKDAYS):
            self.today += timedelta(1)

    def new_subject(self, sort: Sort | None = None) -> Subject:
        sort = sort or self._rng.choice(_SORTS)
        unspoken: list[Topic] = [each for each in topics().figures if each.owner == sort]
        if sort == "job":
            unspoken += [*topics().rules, *topics().links]
        self._rng.shuffle(unspoken)
        brand = self._new_brand()
        if sort == "colleague":
            name = f"{self._rng.choice(_FIRST_NAMES)} {brand}"
        else:
            name = f"{brand} {self._rng.choice(_ENDINGS[sort])}"
        self._subjects.append(Subject(name, sort, unspoken))
        return self._subjects[-1]

    def next_subject(self, last: Subject | None) -> Subject:
        """For small talk: a new one, the last, one in hand, or any."""
        luck = self._rng.random()
        if luck < 0.2:
            return self.new_subject()
        if luck < 0.45 and last:
            return last
        known = self._subjects[-_IN_HAND:] if luck < 0.75 else self._subjects
        return self._rng.choice(known or [self.new_subject()])

    def new_fact(self, subject: Subject, topic: Topic, target: Subject | None = None) -> Fact:
        """It has no value until an act gives it one."""
        subject.unspoken.remove(topic)
        fact = Fact(subject, topic)
        if isinstance(topic, Rule):
            fact.sides = self._rng.choice(topics().conditions)
        elif isinstance(topic, Link):
            known = [each for each in self._subjects[-3 * _IN_HAND :] if each.sort == topic.target]
            if not target and len(known) >= _LEAST_CHOICE:
                target = self._rng.choice(known)
            fact.target = target or self.new_subject(topic.target)
        return fact

    def fact_in_hand(
        self, fits: Callable[[Topic], bool], sort: Sort | None, target: Subject | None = None
    ) -> Fact:
        """On a topic that fits: of a recent subject, or failing that of a new one of this sort."""
        recent = self._subjects[-_IN_HAND:]
        for subject in self._rng.sample(recent, len(recent)):
            if topic := subject.next_topic(fits):
                return self.new_fact(subject, topic, target)
        subject = self.new_subject(sort)
        topic = subject.next_topic(fits)
        assert topic
        return self.new_fact(subject, topic, target)

    def apply(self, act: Act, fact: Fact) -> None:
        if act.is_idle:
            return
        fact.last_act, fact.decided_on = act, self.today
        if act is Act.UNDO:
            fact.value, fact.former = fact.former, fact.value
        elif act is Act.WITHDRAW:
            fact.value, fact.former = (), fact.value
        elif not isinstance(fact.topic, Link):
            numbers = [self.number(fact.subject, fact.topic) for _ in fact.sides or [None]]
            fact.value, fact.former = tuple(numbers), fact.value

    def number(self, subject: Subject, topic: Topic | None = None) -> int:
        """New to the subject; and new to the conversation, until it runs short of numbers."""
        between = topic.between if isinstance(topic, Figure) else _ANY_NUMBER
        tries = 0
        while True:
            number, tries = self._rng.randint(*between), tries + 1
            is_used = number in subject.numbers or (tries < 8 and number in self._numbers)
            if not is_used and number not in YEARS:
                subject.numbers.add(number)
                self._numbers.add(number)
                return number

    def _new_brand(self) -> str:
        """No two names have the same invented word, until those run out and are paired."""
        if self._unused_brands:
            return self._unused_brands.pop()
        while True:  # Pairs outnumber the subjects of any conversation.
            pair = "-".join(self._rng.sample(BRANDS, 2))
            if pair not in self._paired_brands:
                self._paired_brands.add(pair)
                return pair
