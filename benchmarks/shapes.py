"""Checks 10,000 cases of each shape, and scores the baselines on fresh editions of `hard`."""

import math
from collections import defaultdict
from statistics import fmean
from typing import Any

from builder import check, shapes
from builder.grid import Grid
from builder.task import load_task
from judges import judge
from needlework.runner import baselines

_SAMPLES, _SEEDS = 2_000, 40  # the grid has five depths


def soundness(name: str) -> str:
    """The builder would pass over a faulty attempt, so those are counted as well."""
    solve, fault, refused = shapes.shape(name).solve, check.fault, []
    assert solve

    def counting(*arguments: Any) -> str | None:
        refused.append(found := fault(*arguments))
        return found

    check.fault = counting  # type: ignore[assignment]
    plans = load_task("grid", Grid(shape=name, lengths="1k", samples=_SAMPLES)).plans
    cases = (plan.build() for plan in plans)
    wrong = sum(
        not judge(", ".join(solve(c.document, c.question)), c.expected).score for c in cases
    )
    check.fault = fault
    return f"{len(plans):,} cases, {wrong} unsound, {sum(map(bool, refused))} attempts refused"


def chance(expected: dict[str, Any]) -> float:
    """Of a guess among the planted codewords, of the right number of them, or NONE if offered."""
    wanted = len(expected["answer"].split(", ")) if expected["answer"] != "NONE" else 0
    choices = len(expected["distractor_codewords"]) + wanted + expected.get("may_be_absent", 0)
    return 1 / math.comb(choices, max(wanted, 1))


def main() -> None:
    scores: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for seed in range(2, 2 + _SEEDS):
        plans = load_task("hard", Grid(seed=seed)).plans
        for case in (plan.build() for plan in plans if not plan.labels.get("control")):
            replies = {
                n: baselines.baseline(n)(case.document, case.question) for n in baselines.NAMES
            }
            results = {name: judge(reply, case.expected).score for name, reply in replies.items()}
            for name, score in {"chance": chance(case.expected), **results}.items():
                for row in (case.expected["shape"], "all", f"seed {seed}"):
                    scores[row][name].append(score)
    means = {row: {name: fmean(each) for name, each in by.items()} for row, by in scores.items()}
    editions = [means.pop(f"seed {seed}") for seed in range(2, 2 + _SEEDS)]
    means["best edition"] = {name: max(each[name] for each in editions) for name in editions[0]}
    print(f"hard, {_SEEDS} seeds | " + " | ".join(means["all"]))
    for row, by in means.items():
        print(f"{row} | " + " | ".join(f"{score:.0%}" for score in by.values()))
    for name in (name for name in shapes.NAMES if shapes.shape(name).solve):
        print(f"{name}: {soundness(name)}", flush=True)


if __name__ == "__main__":
    main()
