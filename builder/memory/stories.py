"""What a conversation is asked, and what has to be said, and when, for each to have its answer."""

from collections.abc import Sequence
from enum import StrEnum
from random import Random
from typing import NamedTuple

from msgspec import Struct

from builder.memory.agency import Fact
from builder.memory.phrasebook import Act, Figure, topics

_TOKENS_A_QUESTION = 400  # With fewer, too much of the text would be about what is asked.
_LEAST_LENGTH_FOR_A_JOIN = 2_000  # A shorter conversation has no room for its rivals.
_LAST_PLACE_OF_A_JOIN = 0.8  # Its second half has to come much later.
_GAP_OF_A_JOIN = 0.15  # the least that is planned; other beats may crowd it
_LEAST_GAP_OF_A_JOIN = 0.1
# Joins come in sets, which have the same figure of as many venues, caterers or colleagues, each
# tied to a job of its own. So only the link tells which of them a question means.
_JOINS_A_SET = 5


class Kind(StrEnum):
    SAID_ONCE = "said_once"
    TOOL_RESULT = "tool_result"
    CHANGED = "changed"
    WITHDRAWN = "withdrawn"
    JOINED = "joined"
    RULE = "rule"
    NEVER_SAID = "never_said"


class Ask(NamedTuple):
    kind: Kind
    place: float  # of the earliest evidence, from 0 at the start to 1 at the end


_SPOKEN = [Kind.SAID_ONCE, Kind.CHANGED, Kind.WITHDRAWN, Kind.JOINED, Kind.RULE]
# A kind that is cheap to get right comes up less often. Forgetting everything is right about what
# was never said, and the figures in tool results take few tokens to keep.
_CYCLE = [*Kind, Kind.JOINED, *_SPOKEN, Kind.TOOL_RESULT, Kind.JOINED, *_SPOKEN]


class Beat(Struct):
    """What one message says of a story."""

    place: float
    act: Act
    is_the_link: bool = False  # It states the link of a join, and not the fact at its far end.
    span: tuple[int, int] = (0, 0)  # of its messages in tokens, once they are written


class Story(Struct, eq=False):
    """Its facts are chosen when it first comes up, among the subjects then in hand."""

    kind: Kind
    beats: list[Beat]
    fact: Fact | None = None
    link: Fact | None = None
    figure: Figure | None = None  # that a join shares with the rest of its set

    def is_cramped(self, length: int) -> bool:
        """Whether it is a join whose halves were written too close together."""
        if self.kind is not Kind.JOINED:
            return False
        first, second = sorted(beat.span for beat in self.beats)
        return second[0] - first[1] < _LEAST_GAP_OF_A_JOIN * length


def n_questions(length: int, per_document: int) -> int:
    """A short conversation holds fewer than were asked for."""
    return min(per_document, length // _TOKENS_A_QUESTION)


def spread_asks(seed: str, sample: int, n: int, length: int) -> list[Ask]:
    """One piece of evidence in each equal stretch. The order of the questions tells nothing.

    Each sample takes up the cycle of kinds where the last one left it.
    """
    rng = Random(f"{seed}/asks")
    has_joins = length >= _LEAST_LENGTH_FOR_A_JOIN
    cycle = [kind for kind in _CYCLE if has_joins or kind is not Kind.JOINED]
    kinds = [cycle[turn % len(cycle)] for turn in range(sample * n, (sample + 1) * n)]
    n_said = n - kinds.count(Kind.NEVER_SAID)
    places = [(stretch + rng.random()) / n_said for stretch in range(n_said)]
    asks = []
    for kind in sorted(kinds, key=lambda kind: kind is not Kind.JOINED):
        if kind is Kind.NEVER_SAID:
            asks.append(Ask(kind, rng.random()))
            continue
        early = [place for place in places if place <= _LAST_PLACE_OF_A_JOIN]
        place = rng.choice(early if kind is Kind.JOINED and early else places)
        places.remove(place)
        asks.append(Ask(kind, place))
    rng.shuffle(asks)
    return asks


def stories_for(asks: Sequence[Ask], rng: Random) -> list[Story]:
    """One for each ask, in order; and then joins that nobody asks about, to fill the last set."""
    n_spare = -sum(ask.kind is Kind.JOINED for ask in asks) % _JOINS_A_SET
    spare = [Ask(Kind.JOINED, rng.uniform(0, _LAST_PLACE_OF_A_JOIN)) for _ in range(n_spare)]
    stories = [Story(ask.kind, _beats_for(ask, rng)) for ask in [*asks, *spare]]
    joins = [story for story in stories if story.kind is Kind.JOINED]
    figures = [figure for figure in topics().figures if figure.owner != "job"]
    rng.shuffle(figures)
    for n, story in enumerate(joins):
        story.figure = figures[n // _JOINS_A_SET % len(figures)]
    return stories


def _beats_for(ask: Ask, rng: Random) -> list[Beat]:
    place = ask.place
    earlier = sorted(rng.uniform(0, place) for _ in range(2))
    later = sorted(rng.uniform(place, 1) for _ in range(2))
    match ask.kind:
        case Kind.SAID_ONCE:
            return [Beat(place, Act.STATE)]
        case Kind.TOOL_RESULT:
            return [Beat(place, Act.RECORD)]
        case Kind.CHANGED if rng.random() < 0.3:
            return _beats([*earlier, place], Act.STATE, Act.CHANGE, Act.CHANGE)
        case Kind.CHANGED:
            return _beats([rng.choice(earlier), place], Act.STATE, Act.CHANGE)
        case Kind.WITHDRAWN if rng.random() < 1 / 6:
            return _beats([rng.choice(earlier), place], Act.STATE, Act.WITHDRAW)
        case Kind.WITHDRAWN:
            return _beats([place, *later], Act.STATE, Act.CHANGE, Act.UNDO)
        case Kind.JOINED:
            place = min(place, _LAST_PLACE_OF_A_JOIN)
            far = rng.uniform(place + _GAP_OF_A_JOIN, 1)
            beats = _beats([place, far], Act.STATE, Act.STATE)
            rng.choice(beats).is_the_link = True
            return beats
        case Kind.RULE if rng.random() < 0.5:
            return _beats([rng.choice(earlier), place], Act.STATE, Act.CHANGE)
        case Kind.RULE:
            return [Beat(place, Act.STATE)]
        case Kind.NEVER_SAID:  # The topic comes up all the same.
            return [Beat(place, Act.PENDING)]


def _beats(places: list[float], *acts: Act) -> list[Beat]:
    return [Beat(place, act) for place, act in zip(places, acts, strict=True)]
