"""Checks 10,000 cases of each shape, and scores the baselines on fresh editions of `hard`."""

import math
from collections import defaultdict
from collections.abc import Iterator
from statistics import fmean
from typing import Any
from unittest import mock

from builder import shapes
from builder.case import Case, Expected, Plan
from builder.planting import check
from builder.spec.overrides import Overrides
from builder.task import load_task
from judges import judge
from needlework.solvers import baselines

_SAMPLES, _SEEDS = 2_000, 12  # the grid has five depths


def built(plans: list[Plan]) -> Iterator[Case]:
    for plan in plans:
        yield from plan.build().cases


def score(reply: str, case: Case) -> float:
    return judge(reply, case.expected.as_json()).score


def soundness(name: str) -> str:
    """The builder would pass over a faulty attempt, so those are counted as well."""
    solve = shapes.shape(name).solve
    assert solve
    refused = unsound = 0

    def counting(*arguments: Any) -> None:
        nonlocal refused
        try:
            check.verify(*arguments)
        except check.Unsound:
            refused += 1
            raise

    task = load_task("grid", Overrides(shape=name, lengths="1k", samples=_SAMPLES))
    with mock.patch("builder.planting.cell.verify", counting):
        for case in built(task.plans):
            if not score(", ".join(solve(case.document.text, case.question.text)), case):
                unsound += 1
    return f"{len(task.cases):,} cases, {unsound} unsound, {refused} attempts refused"


def chance(expected: Expected) -> float:
    """Of a guess among the planted codewords, of the right number of them, or NONE if offered."""
    wanted = 0 if expected.answer == "NONE" else len(str(expected.answer).split(", "))
    choices = len(expected.distractor_codewords) + wanted
    if expected.may_be_absent:
        choices += 1
    return 1 / math.comb(choices, max(wanted, 1))


def scores_on(case: Case) -> dict[str, float]:
    scores = {"chance": chance(case.expected)}
    for name in baselines.BASELINES:
        reply = baselines.BASELINES[name](case.document.text, case.question.text)
        scores[name] = score(reply, case)
    return scores


def main() -> None:
    scores: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for seed in range(2, 2 + _SEEDS):
        task = load_task("hard", Overrides(seed=seed))
        for planned, case in zip(task.cases, built(task.plans), strict=True):
            if planned.labels.control:
                continue
            for name, result in scores_on(case).items():
                for row in (str(planned.labels.shape), "all", f"seed {seed}"):
                    scores[row][name].append(result)
    means = {row: {name: fmean(each) for name, each in by.items()} for row, by in scores.items()}
    editions = [means.pop(f"seed {seed}") for seed in range(2, 2 + _SEEDS)]
    means["best edition"] = {name: max(each[name] for each in editions) for name in editions[0]}
    print(f"hard, {_SEEDS} seeds | " + " | ".join(means["all"]))
    for row, by in means.items():
        print(f"{row} | " + " | ".join(f"{mean:.0%}" for mean in by.values()))
    for name in shapes.NAMES:
        # A shape that writes its own documents has a benchmark of its own.
        if shapes.shape(name).solve and not shapes.shape(name).write:
            print(f"{name}: {soundness(name)}", flush=True)


if __name__ == "__main__":
    main()
