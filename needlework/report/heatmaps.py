"""Length by depth, as data that the terminal, the page and the picture all draw."""

from dataclasses import dataclass

from needlework.records import SolverInfo
from needlework.report.rates import Rate, Signal, answered, grouped, rate, retrieved
from needlework.report.results import Result

# Viridis, which keeps its order for the colour-blind and in grey.
_COLOURS = ((68, 1, 84), (59, 82, 139), (33, 145, 140), (94, 201, 98), (253, 231, 37))


@dataclass(frozen=True)
class Cell:
    length: int
    depth: float
    rate: Rate
    cases: list[str]

    @property
    def label(self) -> str:
        """A star marks a cell of which only a part was measured."""
        counted = self.rate
        star = "*" if counted.n_measured < counted.n_total else ""
        return f"{counted.n_passed}/{counted.n_measured}{star}" if counted.n_measured else "n/m"

    @property
    def colours(self) -> tuple[str, str] | None:
        """The cell's fill and its text, or None if it was not measured."""
        if self.rate.score is None:
            return None
        step, part = divmod(min(self.rate.score, 0.9999) * (len(_COLOURS) - 1), 1)
        pairs = zip(_COLOURS[int(step)], _COLOURS[int(step) + 1], strict=True)
        fill = "".join(f"{round(low + (high - low) * part):02x}" for low, high in pairs)
        return f"#{fill}", "#000000" if self.rate.score >= 0.45 else "#ffffff"


@dataclass(frozen=True)
class Heatmap:
    """`rows` has a row for each depth and in it a cell for each length."""

    title: str
    collection: int | None
    lengths: list[int]
    depths: list[float]
    rows: list[list[Cell]]


LEGEND = "Cells show passed/measured. n/m: not measured. *: partly measured."


def heatmaps(results: list[Result], solver: SolverInfo) -> list[Heatmap]:
    placed = [r for r in results if "target_depth" in r.labels and "target_tokens" in r.labels]
    signals: dict[str, Signal] = {"Needle retrieved": retrieved} if solver.retriever else {}
    if solver.kind != "retrieval":
        signals["Answer correct"] = answered
    sizes = grouped(placed, lambda result: result.labels.get("collection", 0))
    return [
        _heatmap(title + (f", {size:,} documents" if size else ""), size, sizes[size], signal)
        for title, signal in signals.items()
        for size in sorted(sizes)
    ]


def _heatmap(title: str, size: int, results: list[Result], signal: Signal) -> Heatmap:
    groups = grouped(results, lambda r: (r.labels["target_tokens"], r.labels["target_depth"]))
    lengths, depths = sorted({n for n, _ in groups}), sorted({depth for _, depth in groups})

    def cell(length: int, depth: float) -> Cell:
        same = groups.get((length, depth), [])
        return Cell(length, depth, rate(same, signal), list(dict.fromkeys(r.case.id for r in same)))

    rows = [[cell(length, depth) for length in lengths] for depth in depths]
    return Heatmap(title, size or None, lengths, depths, rows)
