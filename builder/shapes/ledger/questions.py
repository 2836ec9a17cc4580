"""What a logbook is asked: a locker's code on a date, and how many changes a clerk saw made."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from random import Random
from typing import TypeAlias

from builder import names
from builder.plot import NoRoom, Plot
from builder.shapes.ledger import wording
from builder.shapes.ledger.logbook import Day, Logbook
from builder.shapes.ledger.wording import Action

# The token of the logbook at which something is due, and what writes it.
Step: TypeAlias = tuple[float, Callable[[], None]]
# A `count` question: the numbers of a clerk's days. The first is the one at its depth.
Rota: TypeAlias = list[int]
_GIVEN_NAMES = (
    "Ada Bruno Celia Dario Edith Farid Greta Hugo Ines Jonas Kira Leon Mira Nils Olga Pavel Rosa "
    "Sven Tara Umar Vera Wim Yara Zeno"
).split()
_CLERKS = [f"{given} {family}" for given in _GIVEN_NAMES for family in names.BRANDS]
_FEWEST_OTHER_CLERKS = 3
_ANOTHER_LATE_DAY = 0.7
_SPREAD = 12  # how many counts are about as likely as each other
_TOO_FEW_DAYS = "The ledger has too few days for its counts. Ask for greater --lengths."


class Chain:
    """A `value` question: one code that is set, moved `hops` times, asked for, and then replaced.

    Its entries are worded like all others, and about as far apart as any locker's changes.
    """

    def __init__(self, logbook: Logbook, rng: Random, hops: int) -> None:
        self._logbook, self._rng, self._hops = logbook, rng, hops
        self._lockers: list[str] = []  # that the code has been in
        self._evidence: list[str] = []
        self._decoys: dict[str, tuple[str, str]] = {}  # by label: the code, and the outcome
        self._code = ""
        self.first_day = self.last_day = 0

    def steps(self, start: float, end: float, replaced_at: float) -> list[Step]:
        """The code is set at `start`, and asked for on the day that holds `end`."""
        # Both kinds of link occur, so that a reader who skips either kind goes wrong.
        actions: list[Action] = self._rng.sample(["copy", "swap"], min(self._hops, 2))
        actions += self._rng.choices(["copy", "swap"], k=self._hops - len(actions))
        self._rng.shuffle(actions)
        places = sorted(self._rng.uniform(start, end) for _ in actions)
        steps: list[Step] = [(start, self._set), (self._rng.uniform(start, end), self._propose)]
        for number, (place, action) in enumerate(zip(places, actions, strict=True)):
            steps.append((place, partial(self._link, action)))
            if action == "copy":
                latest = min(place + 2 * (end - start) / self._hops, end)
                steps.append((self._rng.uniform(place, latest), partial(self._cover, number)))
        return [*steps, (end, self._ask), (replaced_at, self._replace)]

    def plot(self) -> Plot:
        locker, date = self._lockers[-1], self._logbook.days[self.last_day].date
        question = wording.VALUE_QUESTION.format(
            locker=locker, date=date, digits=self._logbook.digits
        )
        return Plot(
            [],
            question,
            [self._code],
            key=locker,
            decoys={label: code for label, (code, _) in self._decoys.items()},
            evidence=[sentence.strip() for sentence in self._evidence],
            mistakes={label: outcome for label, (_, outcome) in self._decoys.items()},
            waypoints=[each for each in dict.fromkeys(self._lockers) if each != locker],
        )

    def _set(self) -> None:
        self._code = self._logbook.new_code()
        self._move_to(self._logbook.free_locker(), "set", self._code)
        self.first_day = len(self._logbook.days) - 1

    def _link(self, action: Action) -> None:
        holder = self._lockers[-1]
        partner = self._partner(has_code=action == "swap")
        self._decoys.pop(f"{holder}, earlier", None)
        if partner in self._logbook.codes:
            self._decoys[f"{partner}, earlier"] = self._logbook.codes[partner], "old_value"
        self._logbook.reserved.remove(holder)
        self._move_to(partner, action, holder)

    def _cover(self, number: int) -> None:
        """Replaces the code where a copy left it, or it would be the one that most lockers have."""
        logbook, locker = self._logbook, self._lockers[number]
        if logbook.codes[locker] == self._code and locker not in logbook.reserved:
            action, source = logbook.change_for(locker)
            logbook.add("copy" if action == "swap" else action, locker, source)

    def _partner(self, *, has_code: bool) -> str:
        logbook = self._logbook
        while True:
            partner = logbook.partner_for(self._lockers[-1], has_code=has_code)
            # Back in its first locker, the code could be read off the entry that set it.
            if partner and partner != self._lockers[0]:
                return partner
            logbook.add("set", logbook.free_locker(), logbook.new_code())  # That makes a partner.

    def _move_to(self, locker: str, action: Action, source: str) -> None:
        named = [locker, source]
        if action == "swap":
            self._rng.shuffle(named)
        self._evidence.append(self._logbook.add(action, *named))
        self._lockers.append(locker)
        self._logbook.reserved.add(locker)

    def _propose(self) -> None:
        """A reader who carries this out loses the code."""
        locker = self._lockers[-1]
        action, source = self._logbook.change_for(locker)
        self._logbook.add(action, locker, source, is_proposed=True)
        code = self._logbook.code_of(action, source)
        self._decoys["a change that was only proposed"] = code, "withdrawn_value"

    def _ask(self) -> None:
        self.last_day = len(self._logbook.days) - 1

    def _replace(self) -> None:
        """On a later day, so that a reader who skips the date goes wrong."""
        logbook, locker = self._logbook, self._lockers[-1]
        if self.last_day == len(logbook.days) - 1:
            logbook.days[-1].n_planned = 0  # That ends the day.
        action, source = logbook.change_for(locker)
        logbook.add(action, locker, source)
        logbook.reserved.remove(locker)
        self._decoys[f"{locker}, later"] = logbook.codes[locker], "wrong_position"


def mean_count(changes: int, n_rotas: int) -> float:
    return changes + _spread(n_rotas) / 2 + 3  # The last day that is added overshoots.


def choose_rotas(days: list[Day], depths: Sequence[float], changes: int, rng: Random) -> list[Rota]:
    """No two share a day or a count."""
    free = dict.fromkeys(rng.sample(range(len(days)), len(days)))  # an ordered set
    rotas: list[Rota] = [[] for _ in depths]

    def take_the_first(rota: Rota, candidates: Iterable[int]) -> None:
        if (day := next(iter(candidates), None)) is None:
            raise NoRoom(_TOO_FEW_DAYS)
        del free[day]
        rota.append(day)

    # A day in the first and in the last tenth, so that a part of the logbook leaves the count open.
    tenth = max(len(days) // 10, len(rotas))
    if 2 * tenth > len(days):
        raise NoRoom(_TOO_FEW_DAYS)
    for edge in (range(tenth), range(len(days) - tenth, len(days))):
        for rota, day in zip(rotas, rng.sample(edge, len(rotas)), strict=True):
            take_the_first(rota, [day])
    # The length cuts the last day short, so that its changes alone would be too easy to guess.
    for rota in rotas:
        if len(days) - 1 in rota and rng.random() < _ANOTHER_LATE_DAY and free:
            take_the_first(rota, [max(free)])
    for rota, depth in zip(rotas, depths, strict=True):
        wanted = depth / 100 * (len(days) - 1)
        nearest = min([*rota, *free], key=lambda day: abs(day - wanted))
        if nearest in free:
            take_the_first(rota, [nearest])
        rota.sort(key=lambda day: day != nearest)

    with_a_proposal = {n for n, day in enumerate(days) if len(day.changes) < len(day.entries)}
    counts: set[int] = set()
    for rota in rotas:
        if with_a_proposal.isdisjoint(rota):
            take_the_first(rota, (day for day in free if day in with_a_proposal))
        least = changes + rng.randrange(_spread(len(rotas)))
        while (count := _count(rota, days)) < least or count in counts:
            take_the_first(rota, reversed(free))
        counts.add(count)
    return rotas


def assign_clerks(days: list[Day], asked: list[Rota], changes: int, rng: Random) -> None:
    """Those whom no question names are about as busy as the rest."""
    n_clerks = round(_count(range(len(days)), days) / mean_count(changes, len(asked)))
    staff = rng.sample(_CLERKS, min(max(n_clerks, len(asked) + _FEWEST_OTHER_CLERKS), len(_CLERKS)))
    for day, clerk in zip(days, rng.choices(staff[len(asked) :], k=len(days)), strict=True):
        day.clerk = clerk
    for clerk, rota in zip(staff, asked, strict=False):
        for number in rota:
            days[number].clerk = clerk


def count_plot(rota: Rota, days: list[Day]) -> Plot:
    clerk, busy = days[rota[0]].clerk, [days[n] for n in rota if days[n].changes]
    evidence = [line.strip() for day in busy for line in (day.heading, *day.changes)]
    question = wording.COUNT_QUESTION.format(clerk=clerk)
    return Plot([], question, [str(_count(rota, days))], key=clerk, evidence=evidence)


def _count(numbers: Iterable[int], days: list[Day]) -> int:
    return sum(len(days[n].changes) for n in numbers)


def _spread(n_rotas: int) -> int:
    return max(_SPREAD, n_rotas * 3 // 2)
