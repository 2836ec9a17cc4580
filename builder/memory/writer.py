"""Writes a conversation of a set length, in which each story's beats fall where they should.

Between the beats, and in the same messages, facts that nobody will ask about are stated, changed
and withdrawn in the same words, and with as many near misses.
"""

import itertools
from collections import deque
from collections.abc import Sequence
from datetime import date
from random import Random

from builder.case import Message
from builder.memory.agency import WEEKDAYS, Agency, Fact, Subject
from builder.memory.exchanges import Exchanges, Move
from builder.memory.phrasebook import Act, Figure, Link, Rule, Topic, chores, speech
from builder.memory.stories import Beat, Kind, Story
from builder.memory.transcript import line_of
from builder.names import MONTHS
from builder.support import tokens

# In tokens.
_BRIEF_EXCHANGE = 60
_BRIEF_LOOKUP = 350
_A_NEAR_MISS = 13
_USUAL_EXCHANGE = 150
_LONGEST_EXCHANGE = 300
_A_DAY = 700
# The odds that an exchange opens a file, where the subject has one; or else does a chore.
_LOOKUPS = 0.3
_CHORES = 0.2
_CHANGES = 0.3  # the odds that small talk goes back to a fact, about as often as a story does
_PENDING = 0.1  # the share of figures that are awaited before they are given
# A near miss is a number that is named for a fact and is not its value. The value takes any place
# among them, so that neither the first mention, the last nor any other is a good guess.
_NEAR_MISSES = 3  # when a fact first comes up
_MOST_NEAR_MISSES = 5  # The wordings have no more for one fact.

_SYSTEM = (
    "You are the assistant of the director of {brand} Events, an agency that organises events. "
    "Keep track of what you learn about its jobs, venues, caterers and staff."
)


class Writer:
    def __init__(self, length: int, rng: Random) -> None:
        self._length, self._rng = length, rng
        self._agency = Agency(rng)
        self._exchanges = Exchanges(self._agency, rng)
        self._next_day_at = 0
        self.chat: list[Message] = []
        self.starts: list[int] = []  # of each message, in tokens
        self.size = 0

    def write(self, stories: Sequence[Story]) -> None:
        self._add([Message(role="system", content=_SYSTEM.format(brand=self._agency.brand))])
        beats = [(beat, story) for story in stories for beat in story.beats]
        agenda = deque(sorted(beats, key=lambda each: each[0].place))
        owed = sum(_least_size(beat) for beat, _ in agenda)
        while agenda:
            beat, story = agenda[0]
            early_by = beat.place * self._length - self.size
            spare = self._length - self.size - owed
            if min(early_by, spare) < _BRIEF_EXCHANGE:
                agenda.popleft()
                owed -= _least_size(beat)
                is_late = spare < _USUAL_EXCHANGE or early_by < -_USUAL_EXCHANGE
                start = self.size
                self._add(self._play(beat, story, is_brief=is_late))
                beat.span = (start, self.size)
            else:
                self._add(self._small_talk(is_brief=spare < _USUAL_EXCHANGE))
        while (room := self._length - self.size) > _BRIEF_EXCHANGE / 2:
            self._add(self._small_talk(is_brief=room < _LONGEST_EXCHANGE))

    def _add(self, messages: Sequence[Message]) -> None:
        for message in messages:
            self.chat.append(message)
            self.starts.append(self.size)
            self.size += tokens.count(line_of(message))
        if self._next_day_at <= self.size < self._length - _LONGEST_EXCHANGE:
            self._start_a_day()

    def _start_a_day(self) -> None:
        self._agency.start_a_day()
        today = self._agency.today
        day = f"{WEEKDAYS[today.weekday()]} {today.day} {MONTHS[today.month - 1]}"
        self._exchanges.greeting = self._exchanges.voice.say(speech().greet, day=day)
        self._next_day_at = self.size + round(_A_DAY * self._rng.uniform(0.5, 1.5))

    def _play(self, beat: Beat, story: Story, *, is_brief: bool) -> list[Message]:
        fact = story.fact = story.fact or self._fact_for(story)
        if beat.act is Act.CHANGE and fact.decided_on == self._agency.today:
            self._start_a_day()
        if beat.is_the_link:
            sort = fact.subject.sort
            fact = story.link = self._agency.fact_in_hand(
                lambda topic: isinstance(topic, Link) and topic.target == sort, "job", fact.subject
            )
        n_others = 0 if is_brief else self._rng.randint(1, 2)
        runs = self._runs(fact.subject, n_others)
        if beat.act is Act.RECORD:
            return self._lookup(fact.subject, list(itertools.chain(*runs)), [fact])
        runs.insert(self._rng.randint(0, len(runs)), self._run(beat.act, fact))
        return self._exchange(fact.subject, list(itertools.chain(*runs)), is_brief=is_brief)

    def _fact_for(self, story: Story) -> Fact:
        """It stays out of its subject's `facts`, so small talk leaves it alone."""
        if story.kind is Kind.RULE:
            return self._agency.fact_in_hand(lambda topic: isinstance(topic, Rule), "job")
        if figure := story.figure:
            return self._agency.fact_in_hand(lambda topic: topic is figure, figure.owner)
        will_change = story.kind in (Kind.CHANGED, Kind.WITHDRAWN)
        fact = self._agency.fact_in_hand(_can_change if will_change else _is_a_figure, None)
        fact.may_quote_former = all(beat.act is not Act.UNDO for beat in story.beats)
        return fact

    def _small_talk(self, *, is_brief: bool) -> list[Message]:
        subject = self._agency.next_subject(self._exchanges.last_subject)
        runs = self._runs(subject, 1 if is_brief else self._rng.randint(1, 3))
        moves = [move for run in runs for move in run if not (is_brief and move[0].is_idle)]
        return self._exchange(subject, moves, is_brief=is_brief)

    def _exchange(self, subject: Subject, moves: list[Move], *, is_brief: bool) -> list[Message]:
        if not moves:  # Stories have taken all of the subject's topics.
            return self._small_talk(is_brief=is_brief)
        if not is_brief:
            if subject.next_topic(_is_a_figure) and self._rng.random() < _LOOKUPS:
                return self._lookup(subject, moves, [])
            has_a_chore = subject.chores_done < len(chores()[subject.sort])
            # A chore says "it" or "them", which would be in doubt after a link or an aside.
            is_plain = not any(act.is_idle or fact.target for act, fact in moves)
            if has_a_chore and is_plain and self._rng.random() < _CHORES:
                return self._exchanges.chore(subject, moves)
        return self._exchanges.talk(subject, moves, is_brief=is_brief)

    def _lookup(self, subject: Subject, moves: list[Move], asked: list[Fact]) -> list[Message]:
        n_others, others = self._rng.randint(2, 4) - len(asked), list[Fact]()
        while len(others) < n_others and (topic := subject.next_topic(_is_a_figure)):
            others.append(self._agency.new_fact(subject, topic))
        subject.facts += others
        wanted = others[0] if others and self._rng.random() < 0.6 else None
        after: list[Move] = []
        for fact in self._rng.sample(asked + others, len(asked + others)):
            earlier, later = self._near_misses(Act.RECORD, fact)
            moves, after = moves + earlier, after + later
        opened = self._exchanges.lookup(subject, moves, asked + others, wanted)
        return opened + (self._exchanges.talk(subject, after, is_brief=True) if after else [])

    def _runs(self, subject: Subject, n_facts: int) -> list[list[Move]]:
        """A run of sentences on each of that many facts of the subject, which no story needs."""
        rng, runs = self._rng, []
        today = self._agency.today
        open_facts = [fact for fact in subject.facts if _acts_open_to(fact, today)]
        known = rng.sample(open_facts, min(n_facts, len(open_facts)))
        for _ in range(n_facts):
            if known and (not subject.unspoken or rng.random() < _CHANGES):
                fact = known.pop()
                act = rng.choice(_acts_open_to(fact, today))
            elif subject.unspoken:
                fact = self._agency.new_fact(subject, subject.unspoken[0])
                is_pending = _is_a_figure(fact.topic) and rng.random() < _PENDING
                act = Act.PENDING if is_pending else Act.STATE
                if not fact.target:
                    subject.facts.append(fact)
            else:
                break
            runs.append(self._run(act, fact))
        return runs

    def _run(self, act: Act, fact: Fact) -> list[Move]:
        earlier, later = self._near_misses(act, fact)
        return [*earlier, (act, fact), *later]

    def _near_misses(self, act: Act, fact: Fact) -> tuple[list[Move], list[Move]]:
        """Those before an act, and those after it. Whether the fact will be asked has no say."""
        if fact.target:
            return [], []
        if fact.n_near_misses:
            n_before = 0
            n_after = min(self._rng.randint(0, 2), _MOST_NEAR_MISSES - fact.n_near_misses)
        else:
            n_before = self._rng.randint(0, _NEAR_MISSES)
            n_after = _NEAR_MISSES - n_before
        fact.n_near_misses += n_before + n_after
        may_echo = act is Act.CHANGE and fact.may_quote_former and _is_a_figure(fact.topic)
        last = Act.ECHO if may_echo else Act.ASIDE
        earlier = [Act.DOUBLE_ASIDE] * (n_before // 2) + [Act.ASIDE] * (n_before % 2)
        later = [Act.DOUBLE_ASIDE] * (n_after // 2) + [last] * (n_after % 2)
        return [(each, fact) for each in earlier], [(each, fact) for each in later]


def _acts_open_to(fact: Fact, today: date) -> list[Act]:
    """The likelier ones stand in the list more than once. A value holds for the day."""
    if fact.decided_on == today:
        return []
    if not fact.value:
        return [Act.STATE]
    if isinstance(fact.topic, Rule):
        return [Act.CHANGE] if fact.last_act is Act.STATE else []
    if not _can_change(fact.topic):
        return []
    if fact.last_act is Act.CHANGE:
        return [Act.UNDO, Act.UNDO, Act.CHANGE]
    return [Act.CHANGE] * 5 + [Act.WITHDRAW]


def _can_change(topic: Topic) -> bool:
    return isinstance(topic, Figure) and not topic.is_fixed


def _is_a_figure(topic: Topic) -> bool:
    return isinstance(topic, Figure)


def _least_size(beat: Beat) -> int:
    if beat.act is Act.RECORD:
        return _BRIEF_LOOKUP
    return _BRIEF_EXCHANGE + (0 if beat.is_the_link else _A_NEAR_MISS * _NEAR_MISSES)
