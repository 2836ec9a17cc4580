"""The tables with a column for each solver: where its misses lie."""

import re
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

from builder import shapes
from needlework.analysis.rates import Rate
from needlework.analysis.report import Report
from needlework.analysis.summary import SolverSummary
from needlework.render import filters, glossary
from needlework.render.filters import SCORED
from needlework.render.tables import Cell, Filter, Table, named, of_solver, rated, with_badges
from needlework.wording import dollars, percent

# A solver's cells, by the name of their row. Their filters lack the solver.
Column: TypeAlias = Callable[[SolverSummary], dict[str, Cell]]
Meaning: TypeAlias = Callable[[str], str | None]  # of a row's name
Lines: TypeAlias = tuple[list[Cell], list[list[Cell]]]  # a header and its rows
_MOST_QUESTIONS = 10
_OF_EVIDENCE = SCORED | filters.BY_EVIDENCE
_STAGES = {
    (True, True): "{}, answered right",
    (True, False): "{}, answered wrong",
    (False, False): "not {}, answered wrong",
    (False, True): "not {}, yet answered right",
    (None, False): "never said or not known, answered wrong",
}
_EVIDENCE = {True: "yes", False: "no", None: "unknown"}
_RETRIEVAL_TERMS = {
    "Retrieval": "the search that picks passages for the model; generation is the model's answer",
    "Needle": glossary.TERMS["Needle"],
}
_RETRIEVAL_AXES = {  # with the facet that each is, and the name of a row
    "by_collection": ("collection", "among {} documents"),
    "by_wording": ("variant", "{} questions"),
    "by_length": ("length", "{} tokens"),
    "by_depth": ("depth", "depth {}"),
    "by_needle": ("category", "the fact {}"),
}


def breakdowns(report: Report) -> list[Table]:
    each = _Tables(report)
    by_stage = [each.stages(), each.retrieval(), each.memory(), each.ages()]
    by_label = [each.skills(), each.kinds(), each.settings(), each.variants(), each.placements()]
    return list(filter(None, [*by_stage, *by_label, each.sets(), each.depths()]))


def answers(solver: SolverSummary) -> bool:
    """A retriever alone has no answers to cross its retrieval with."""
    return solver.info.answers or not solver.retrieval


class _Tables:
    def __init__(self, report: Report) -> None:
        self._solvers = with_badges(report)
        self._pass_rate = report.pass_rate
        # If so, each skill has a row for each length, in the table by length.
        self._by_skill = any(choice.skill for choice in report.choices)
        self._is_memory = any(solver.memory for solver in report.solvers)
        self._shapes = {name: shapes.traits(name) for name in report.run.values_of("shape")}
        self._terms = dict(glossary.SHAPE_TERMS)
        for traits in self._shapes.values():
            self._terms |= traits.terms

    def skills(self) -> Table | None:
        skills = {name: traits.skill for name, traits in self._shapes.items()}
        header, rows = self._cut("shape", "Skill", skills.get)
        scores: dict[str, list[float]] = {}
        for solver in (solver for solver, _ in self._solvers if not solver.control):
            for name, rate in solver.breakdowns.get("shape", {}).items():
                if rate.score is not None:
                    scores.setdefault(name, []).append(rate.score)
        rows.sort(key=lambda row: sorted(scores.get(row[0].text, [1])))
        about = "Each skill is one shape of case" + (", the weakest first." if scores else ".")
        table = Table(header, rows, "By skill", about, glossary.terms("Key"))
        return None if self._by_skill else table

    def kinds(self) -> Table | None:
        meanings = glossary.KINDS_OF_FACT if self._is_memory else glossary.TIERS
        header, rows = self._cut("category", "Kind", meanings.get)
        # In most tasks the kinds are the shapes, which have a table of their own.
        if len(rows) < 2 or self._by_skill or {row[0].text for row in rows} == self._shapes.keys():
            return None
        if not any(solver.own_questions for solver, _ in self._solvers):
            what = "fact" if self._is_memory else "case"
            return Table(header, rows, f"Right answers by kind of {what}")
        misses: Counter[str] = Counter()
        for solver in (solver for solver, badge in self._solvers if not badge.is_aside):
            for name, rate in solver.breakdowns.get("category", {}).items():
                misses[name] += rate.n_scored - rate.n_passed
        rows = sorted((r for r in rows if misses[r[0].text]), key=lambda r: -misses[r[0].text])
        title = f"The questions that were missed most, of {len(rows):,} with a miss"
        return Table(["Question", *header[1:]], rows[:_MOST_QUESTIONS], title, in_terminal=False)

    def settings(self) -> Table:
        header, rows = self._cut("difficulty", "Skill and setting")
        used = {name for row in rows for name in re.findall(r"(\w+)=", row[0].text)}
        terms = {name: text for name, text in self._terms.items() if name in used}
        about = "A setting makes a skill easier or harder. These samples are small."
        return Table(header, rows, "By setting", about, terms, in_terminal=False)

    def variants(self) -> Table:
        def meaning(name: str) -> str | None:
            return self._terms.get(name.rpartition(": ")[2].removesuffix(" (control)"))

        header, rows = self._cut("variant", "Variant", meaning)
        terms = glossary.terms("Control") if any("(control)" in r[0].text for r in rows) else {}
        return Table(header, rows, "By variant", "Right answers, by how a case was asked.", terms)

    def placements(self) -> Table:
        about = "Where the instruction stood. 0% is the start of that text, and 100% its end."
        return Table(*self._cut("placement", "Place"), "By place", about)

    def ages(self) -> Table:
        about = "The score by how much had been said between a fact and the question about it."
        return Table(*self._cut("age", "Said", title="{} tokens ago"), "Forgetting curve", about)

    def depths(self) -> Table:
        def column(solver: SolverSummary) -> dict[str, Cell]:
            rates = solver.by_depth if answers(solver) and len(solver.by_depth) > 1 else {}
            return self._cells(rates, "depth")

        header, rows = self._across("Depth", column, sort=True)
        about, terms = "Right answers, over all the lengths.", glossary.terms("Depth")
        return Table(header, rows, "By depth", about, terms, in_terminal=False)

    def stages(self) -> Table:
        def column(solver: SolverSummary) -> dict[str, Cell]:
            word, cells = glossary.handed_on(solver.info), {}
            for (reached, is_right), title in _STAGES.items():
                count = solver.crossed[reached, is_right]
                outcome = "correct" if is_right else filters.ANY_MISS
                cases = {"evidence": _EVIDENCE[reached], "outcome": outcome, **SCORED}
                if word and solver.info.answers and (count or reached is not None):
                    cells[title.format(word)] = Cell(f"{count:,}", cases=cases)
            return cells

        about = "How many cases had their evidence handed to the model, and what it made of them."
        terms = {} if self._is_memory else _RETRIEVAL_TERMS
        if any(glossary.is_approximate(solver.info.memory) for solver, _ in self._solvers):
            terms = {"Kept": "for a summary, an estimate: the answer's value stands in it"}
        header, rows = self._across("The evidence was", column)
        return Table(header, rows, "Which stage loses the answer", about, terms)

    def retrieval(self) -> Table:
        def column(solver: SolverSummary) -> dict[str, Cell]:
            if not (found := solver.retrieval):
                return {}
            cells = {"overall": rated(found["rate"], self._pass_rate, _OF_EVIDENCE)}
            for axis, (facet, title) in _RETRIEVAL_AXES.items():
                if len(found[axis]) > 1:
                    cells |= self._cells(found[axis], facet, title, _OF_EVIDENCE)
            if found["tokens"] is not None:
                cells["tokens retrieved, a case"] = Cell(f"{found['tokens']:,}")
            if found["rerank_cost_usd"]:
                cells["cost of reranking"] = Cell(dollars(found["rerank_cost_usd"]))
            return cells | {"needles cut in two by chunking": Cell(f"{found['n_split']:,}")}

        about = "How often the needle was among the passages retrieved, whatever was answered."
        terms = {
            **_RETRIEVAL_TERMS,
            "Chunking": "cutting documents into passages of chunk_size tokens",
            "top_k": "how many passages are retrieved",
            "Paraphrase": "a question in other words than the needle's; a literal one uses them",
        }
        return Table(*self._across("Cases", column), "Needle retrieved", about, terms)

    def memory(self) -> Table:
        def column(solver: SolverSummary) -> dict[str, Cell]:
            if not (found := solver.memory):
                return {}
            misses = {filters.MEMORY_MISSES[kind]: n for kind, n in (found.misses or {}).items()}
            cells = {name: Cell(f"{n:,}", cases={"outcome": name}) for name, n in misses.items()}
            if found.kept:
                estimated = ", estimated" * glossary.is_approximate(found.strategy)
                cells[f"evidence kept{estimated}"] = rated(
                    found.kept, self._pass_rate, _OF_EVIDENCE
                )
            if found.tokens_kept is not None:
                cells["tokens kept, on average"] = Cell(f"{found.tokens_kept:,}")
            if telling := found.telling:
                spent = f"{dollars(telling.cost_usd)} in {telling.requests:,} calls"
                cells["cost before the questions"] = Cell(spent)
            return cells

        return Table(*self._across("Memory", column), "What was remembered")

    def sets(self) -> Table:
        def column(solver: SolverSummary) -> dict[str, Cell]:
            if not (found := solver.recall):
                return {}
            shares = {"recall": found["recall"], "precision": found["precision"]}
            shares |= {f"recall of {n} needle(s)": each for n, each in found["by_count"].items()}
            shares |= {f"recall at depth {at}": each for at, each in found["by_position"].items()}
            return {name: Cell(percent(share)) for name, share in shares.items()}

        terms = {
            "Recall": "the share of an answer's parts that were given",
            "Precision": "the share of the parts given that were right",
            "Depth": glossary.TERMS["Depth"],
        }
        header, rows = self._across("Measure", column)
        return Table(header, rows, "Answers with several parts", terms=terms, in_terminal=False)

    def _cut(
        self, facet: str, heading: str, meaning: Meaning | None = None, title: str = "{}"
    ) -> Lines:
        # Control cases have rows of their own among the variants, and are in no other.
        scored = {} if facet == "variant" else SCORED

        def column(solver: SolverSummary) -> dict[str, Cell]:
            rates = solver.breakdowns.get(facet, {}) if answers(solver) else {}
            return self._cells(rates, facet, title, scored)

        return self._across(heading, column, meaning, sort=True)

    def _cells(
        self, rates: Mapping[Any, Rate], facet: str, title: str = "{}", cases: Filter = SCORED
    ) -> dict[str, Cell]:
        names = {filters.spelled(facet, value): rate for value, rate in rates.items()}
        return {
            title.format(name): rated(rate, self._pass_rate, {facet: name, **cases})
            for name, rate in names.items()
        }

    def _across(
        self, heading: str, column: Column, meaning: Meaning | None = None, *, sort: bool = False
    ) -> Lines:
        columns = [(badge, cells) for solver, badge in self._solvers if (cells := column(solver))]
        names = dict.fromkeys(name for _, cells in columns for name in cells)
        rows = []
        for name in glossary.in_order(names) if sort else names:
            cases = next(cells[name].cases for _, cells in columns if name in cells)
            row = [of_solver(cells.get(name, Cell("-")), badge) for badge, cells in columns]
            rows.append([Cell(name, (meaning and meaning(name)) or "", cases=cases), *row])
        return [Cell(heading), *(named(badge) for badge, _ in columns)], rows
