"""Tables as records, which the terminal, the page and a notebook each lay out."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeAlias

from builder.spec.quantities import short
from needlework.analysis.breakdowns import NEEDLE_RETRIEVED, Heatmap
from needlework.analysis.rates import Rate, counted
from needlework.analysis.report import Report
from needlework.analysis.sequential import NOT_MEASURED
from needlework.analysis.summary import SolverSummary
from needlework.records import SolverInfo
from needlework.render import filters
from needlework.render.tones import tone_of
from needlework.wording import percent, span

Filter: TypeAlias = Mapping[str, str]  # for the case explorer: see `filters`
HEATMAP_KEY = "Cells show right/asked. n/m: not measured. *: some not measured."
_N_COLOURS = 10


@dataclass(frozen=True)
class Badge:
    """A solver's letter and colour, which it keeps throughout a report."""

    name: str
    letter: str
    colour: str  # a class of the page's style
    is_aside: bool  # A control beside real solvers is drawn quietly, with no pass or fail.

    def scored(self, **labels: str) -> dict[str, str]:
        """The filter for its cases that count, with these labels."""
        return {"solver": self.letter, **filters.SCORED, **labels}


@dataclass(frozen=True)
class Cell:
    text: str
    note: str = ""  # small print, on the page alone
    plain: str | None = None  # what a terminal prints, if not the text
    tone: str = ""  # a `Tone`, or "aside"
    cases: Filter | None = None  # those that the cell is about
    badge: Badge | None = None
    bar: Rate | None = None  # drawn with its interval
    parts: Sequence["Cell"] = ()  # a list, in place of the text
    hint: str = ""  # shown when it is pointed at


@dataclass(frozen=True)
class Table:
    """The first of the `header`, and of each row, names what stands beside it."""

    header: Sequence[Cell | str]
    rows: Sequence[Sequence[Cell | str]]
    title: str = ""
    about: str = ""
    terms: Mapping[str, str] = field(default_factory=dict)
    in_terminal: bool = True

    def __bool__(self) -> bool:
        return bool(self.rows)

    @property
    def lines(self) -> list[list[Cell]]:
        """The header and then the rows."""
        return [
            [Cell(each) if isinstance(each, str) else each for each in line]
            for line in (self.header, *self.rows)
        ]

    @property
    def without_terms(self) -> "Table":
        return replace(self, terms={})

    def in_parts(self, most_columns: int) -> Iterator["Table"]:
        """Each part repeats the first column."""
        for start in range(1, len(self.header), most_columns):
            header, *rows = ([line[0], *line[start : start + most_columns]] for line in self.lines)
            yield replace(self, header=header, rows=rows)


def badges_of(solvers: Sequence[SolverInfo]) -> dict[str, Badge]:
    """By name, with the controls last and in grey."""
    badges, has_rivals = {}, not all(solver.control for solver in solvers)
    for number, solver in enumerate(sorted(solvers, key=lambda solver: solver.control)):
        turn, place = divmod(number, 26)
        letter = chr(ord("A") + place) + (str(turn + 1) if turn else "")
        colour = "control" if solver.control else f"s{number % _N_COLOURS}"
        badges[solver.name] = Badge(solver.name, letter, colour, solver.control and has_rivals)
    return badges


def with_badges(report: Report) -> list[tuple[SolverSummary, Badge]]:
    """In the order of their letters."""
    solvers = {solver.name: solver for solver in report.solvers}
    badges = badges_of([solver.info for solver in report.solvers])
    return [(solvers[name], badge) for name, badge in badges.items()]


def named(badge: Badge, note: str = "") -> Cell:
    return Cell(badge.name, note, badge=badge, cases={"solver": badge.letter})


def of_solver(cell: Cell, badge: Badge) -> Cell:
    """The cell, leading to that solver's cases alone."""
    if cell.cases is None:
        return cell
    tone = "aside" if badge.is_aside and cell.tone not in ("", "unmeasured") else cell.tone
    return replace(cell, tone=tone, cases={**cell.cases, "solver": badge.letter})


def rated(rate: Rate, pass_rate: float, cases: Filter) -> Cell:
    tone = tone_of(rate, pass_rate)
    if not rate.n_scored:
        return Cell(NOT_MEASURED, tone=tone, cases=cases)
    note, plain = counted(rate), f"{percent(rate.score)} ({rate.n_passed:,}/{rate.n_scored:,})"
    if against := rate.n_scored - rate.n_measured:
        cause = f"{against:,} too long or cut off"
        note, plain = f"{note}; {cause}", f"{plain} ({cause})"
    if rest := rate.n_total - rate.n_scored:
        note, plain = f"{note}; {rest:,} {NOT_MEASURED}", f"{plain} (+{rest:,} {NOT_MEASURED})"
    hint = f"95% interval: {span(rate.interval)}"
    return Cell(percent(rate.score), note, plain, tone, cases, hint=hint)


def heatmap_table(heatmap: Heatmap, pass_rate: float) -> Table:
    whole = filters.SCORED | filters.at(collection=heatmap.collection)
    if heatmap.title.startswith(NEEDLE_RETRIEVED):
        whole |= filters.BY_EVIDENCE
    rows = []
    for depth, cells in zip(heatmap.depths, heatmap.rows, strict=True):
        at_depth = whole | filters.at(depth=depth)
        rows.append([Cell(at_depth["depth"], cases=at_depth)])
        for cell in cells:
            found, cases = cell.rate, at_depth | filters.at(length=cell.length)
            star = "*" if found.n_measured < found.n_total else ""
            text = f"{found.n_passed}/{found.n_scored}{star}" if found.n_scored else "n/m"
            drawn = replace(rated(found, pass_rate, cases), text=text, note="")
            rows[-1].append(drawn if cell.cases else Cell(""))
    lengths = [Cell(short(n), cases=whole | filters.at(length=n)) for n in heatmap.lengths]
    return Table(["Depth", *lengths], rows, heatmap.title)


def from_to(sizes: Sequence[int | None]) -> str:
    return " to ".join(dict.fromkeys([short(sizes[0] or 0), short(sizes[-1] or 0)]))
