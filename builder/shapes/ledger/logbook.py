"""A logbook while it is written: its days, and the code that each locker has."""

import datetime
from random import Random

from msgspec import Struct, field

from builder import names
from builder.shapes.ledger import wording
from builder.shapes.ledger.wording import Action
from builder.support import tokens

# A copy or a swap that lacks a code to move becomes a setting, so settings are no rarer for this.
_ACTIONS: tuple[Action, ...] = ("set", "copy", "copy", "swap", "swap")
_MOST_ENTRIES_A_DAY = 8
_TOKENS_A_HEADING = 13.95  # on average; the clerks are named last
_TRIES = 30


class Day(Struct):
    date: str
    n_planned: int
    # It varies widely, so that a day's number of entries says little of its changes.
    share_proposed: float
    entries: list[str] = field(default_factory=list)
    changes: list[str] = field(default_factory=list)  # the entries that are no proposals
    clerk: str = ""

    @property
    def heading(self) -> str:
        return wording.HEADING.format(date=self.date, clerk=self.clerk)


class Logbook:
    def __init__(self, rng: Random, n_lockers: int, n_entries: int) -> None:
        self.days: list[Day] = []
        self.codes: dict[str, str] = {}  # by locker
        # Each holds the code that a question follows, so no other entry may change it.
        self.reserved: set[str] = set()
        self.n_tokens: float = tokens.count(wording.PREFACE)
        self.digits = max(len(str(3 * n_entries)), 4)
        self._rng = rng
        self._lockers = _locker_names(rng, n_lockers)
        self._used = set(names.YEARS)  # as codes
        self._date = datetime.date(2010, 1, 1) + datetime.timedelta(rng.randrange(5_000))

    def add(self, action: Action, locker: str, source: str, *, is_proposed: bool = False) -> str:
        """Writes one entry, carries it out unless it is proposed, and gives its sentence."""
        day = self._open_day()
        sentence = self._rng.choice(wording.ENTRIES[action, is_proposed])
        sentence = sentence.format(locker=locker, source=source)
        day.entries.append(sentence)
        self.n_tokens += tokens.count(sentence)
        if is_proposed:
            return sentence
        day.changes.append(sentence)
        code = self.code_of(action, source)
        if action == "swap":
            self.codes[source] = self.codes[locker]
        self.codes[locker] = code
        return sentence

    def fill_to(self, n_tokens: float) -> None:
        """With entries that belong to no question's chain."""
        while self.n_tokens < n_tokens:
            is_proposed = self._rng.random() < self._open_day().share_proposed
            locker = self.free_locker()
            action, source = self.change_for(locker, tries=1)
            self.add(action, locker, source, is_proposed=is_proposed)

    def change_for(self, locker: str, tries: int = _TRIES) -> tuple[Action, str]:
        """An action and its source that would give the locker another code."""
        action = self._rng.choice(_ACTIONS)
        if action == "copy" or (action == "swap" and locker in self.codes):
            source = self.partner_for(locker, has_code=True, tries=tries)
            if source:
                return action, source
        return "set", self.new_code()

    def partner_for(self, locker: str, *, has_code: bool, tries: int = _TRIES) -> str | None:
        """A free locker that does not have this one's code."""
        for _ in range(tries):
            other = self.free_locker()
            if self.codes.get(other, "") != self.codes.get(locker) and (
                other in self.codes or not has_code
            ):
                return other
        return None

    def free_locker(self) -> str:
        # The writer asks for twice as many lockers as are ever reserved.
        while (locker := self._rng.choice(self._lockers)) in self.reserved:
            pass
        return locker

    def code_of(self, action: Action, source: str) -> str:
        return source if action == "set" else self.codes[source]

    def new_code(self) -> str:
        """The digits are chosen so that under half of all such numbers are needed."""
        while (code := self._rng.randrange(10 ** (self.digits - 1), 10**self.digits)) in self._used:
            pass
        self._used.add(code)
        return str(code)

    def _open_day(self) -> Day:
        if not self.days or len(self.days[-1].entries) >= self.days[-1].n_planned:
            self._date += datetime.timedelta(1)
            n_planned = self._rng.randint(1, _MOST_ENTRIES_A_DAY)
            self.days.append(Day(str(self._date), n_planned, self._rng.betavariate(0.5, 1)))
            self.n_tokens += _TOKENS_A_HEADING
        return self.days[-1]


def _locker_names(rng: Random, n: int) -> list[str]:
    """Of two words while those last, and then of three. There are 460,800 at most."""
    short = [f"{system}-{zone}" for system in names.SYSTEMS for zone in names.ZONES]
    if n <= len(short):
        return rng.sample(short, n)
    pool = range(len(names.BRANDS) * len(short))
    chosen = (divmod(number, len(short)) for number in rng.sample(pool, min(n, len(pool))))
    return [f"{names.BRANDS[brand]}-{short[rest]}" for brand, rest in chosen]
