"""How often the rules, and substring matching, agree with the labels of real replies.

FOLDER holds a NAME.jsonl.xz for each set: README.md here has the format and the sources.
"""

import argparse
import hashlib
import json
import lzma
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from pathlib import Path
from random import Random
from statistics import fmean

from rich.console import Console
from rich.table import Table

from builder.case import Expected
from judges import Verdict, judge
from needlework.evaluation import plain_solver
from needlework.judging import judge_prompt, read_verdict
from needlework.records import CaseInfo, Reply
from needlework.request import Request
from needlework.runner.estimates import Estimator
from needlework.runner.policy import Fixed, run_policy
from needlework.runner.work import one_question, own_workload
from needlework.store.folder import locked

_PARTS = {"all": (0, 1), "development": (0,), "held-out": (1,)}


@dataclass(frozen=True)
class Row:
    """One labelled reply."""

    id: str
    question: str
    accepted: list[str]
    evidence: str
    system: str
    reply: str
    label: bool

    @cached_property
    def verdict(self) -> Verdict:
        """As on a user's own question."""
        return judge(self.reply, self.expected.as_json() | {"question": self.question})

    @property
    def expected(self) -> Expected:
        phrase = {"kind": "phrase", "accepted": self.accepted}
        evidence = [self.evidence] if self.evidence else []
        return Expected([phrase, {"kind": "no_hedge"}], self.accepted[0], evidence=evidence)

    def has_a_substring(self) -> bool:
        return any(each.lower() in self.reply.lower() for each in self.accepted if each)


def read_set(path: Path, part: str = "all") -> Iterator[Row]:
    """A hash of the question decides its part. In a set of one question, that of the reply does."""
    with lzma.open(path, "rt", encoding="utf-8") as file:
        questions = [json.loads(line) for line in file if line.strip()]
    for line, each in enumerate(questions, 1):
        asked = each["question"], [str(gold) for gold in each["gold"]], each.get("evidence") or ""
        for number, reply in enumerate(each["replies"], 1):
            key = each["question"] if len(questions) > 1 else reply["reply"]
            if hashlib.sha256(key.encode()).digest()[0] % 2 in _PARTS[part]:
                name = f"{path.name.partition('.')[0]}:{line}:{number}"
                yield Row(name, *asked, reply["system"], reply["reply"], bool(reply["label"]))


def scorers(rows: Sequence[Row]) -> dict[str, list[bool]]:
    """Whether each scorer passes each reply. Each entry is a line of the table."""
    return {
        "rules": [bool(row.verdict.score) for row in rows],
        "substring": [row.has_a_substring() for row in rows],
    }


def reversed_pairs(rows: Sequence[Row], passes: Sequence[bool]) -> tuple[int, int]:
    """How many pairs of systems the scorer ranks against the labels' order, and of how many."""
    by_system = defaultdict(list)
    for row, passed in zip(rows, passes, strict=True):
        by_system[row.system].append((row.label, passed))
    scores = [[fmean(column) for column in zip(*each, strict=True)] for each in by_system.values()]
    pairs = list(combinations(scores, 2))
    return sum((one[0] - other[0]) * (one[1] - other[1]) < 0 for one, other in pairs), len(pairs)


def figures(rows: Sequence[Row], passes: Sequence[bool]) -> list[str]:
    """Agreement, false passes among the wrong replies, false fails among the right, reversals."""
    judged = [(row.label, passed) for row, passed in zip(rows, passes, strict=True)]
    return [
        _share([label == passed for label, passed in judged]),
        _share([passed for label, passed in judged if not label]),
        _share([not passed for label, passed in judged if label]),
        "{} of {}".format(*reversed_pairs(rows, passes)),
    ]


def certainty(rows: Sequence[Row]) -> list[str]:
    """The share of the rules' verdicts that are certain, and how many of those agree."""
    agrees = [row.verdict.score == row.label for row in rows if row.verdict.certain]
    return [_share([row.verdict.certain for row in rows]), _share(agrees)]


def judged(rows: Sequence[Row], request: Request, out: Path) -> list[bool | None]:
    """What the judge makes of each, asked and read as in a run. Its replies are kept in `out`."""
    solver = plain_solver(request, request.options.judge)
    assert solver
    prompts = [
        judge_prompt(CaseInfo("", "", row.question, row.expected), Reply(row.reply)) for row in rows
    ]
    plans = {prompt: one_question(prompt) for prompt in prompts}
    with locked(out) as folder:
        work = own_workload(folder, solver)
        run_policy(Fixed({work: [*plans.values()]}), Estimator(None), request.options)
        replies = [work.look_up(plans[prompt].cases[0]) for prompt in prompts]
    return [read_verdict(reply)[0] if reply else None for reply in replies]


def cascade(rows: Sequence[Row], sample: Sequence[Row], said: Sequence[bool | None]) -> list[str]:
    """The certain verdicts are all known, and the sample stands for the uncertain ones."""
    pairs = list(zip(sample, said, strict=True))
    passes = [bool(row.verdict.score) if each is None else each for row, each in pairs]
    agrees = [row.label == passed for row, passed in zip(sample, passes, strict=True)]
    certain = [row.verdict.score == row.label for row in rows if row.verdict.certain]
    weight = 1 - len(certain) / len(rows)
    estimate = sum(certain) / len(rows) + weight * fmean(agrees)
    error = 1.96 * weight * math.sqrt(fmean(agrees) * (1 - fmean(agrees)) / len(agrees))
    by_rules = _share([row.verdict.score == row.label for row in sample])
    own = figures(sample, passes)[:3]
    return [
        str(len(sample)),
        by_rules,
        *own,
        str(said.count(None)),
        f"{estimate:.1%} ± {error:.1%}",
    ]


def _share(among: Sequence[bool]) -> str:
    return f"{fmean(among):.1%}" if among else "-"


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.agreement", description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("--part", choices=_PARTS, default="all", help="of each set")
    parser.add_argument("--sets", default="*", metavar="PATTERN", help="such as 'evouna*'")
    parser.add_argument("--judge", metavar="SOLVER", help="settles a sample of uncertain replies")
    parser.add_argument("--config", metavar="FILE", help="in which the judge may be named")
    parser.add_argument("--out", type=Path, default=Path("runs/agreement"), help="for its replies")
    parser.add_argument("--sample-size", type=int, default=200, metavar="N", help="in each set")
    parser.add_argument("--seed", type=int, default=1, help="of the sample")
    options = parser.parse_args(arguments)
    paths = sorted(options.folder.glob(f"{options.sets}.jsonl.xz"))
    if not paths:
        parser.error(f"{options.folder} holds no NAME.jsonl.xz. See benchmarks/README.md.")
    sets = {path.name.partition(".")[0]: list(read_set(path, options.part)) for path in paths}

    columns = "Set, Replies, Scorer, Agreement, False passes, False fails, Reversed pairs, Certain"
    table = Table(*columns.split(", "), "Certain that agree", box=None)
    for name, rows in sets.items():
        for scorer, passes in scorers(rows).items():
            own = certainty(rows) if scorer == "rules" else []
            table.add_row(name, f"{len(rows):,}", scorer, *figures(rows, passes), *own)
    Console(width=140, markup=False).print(table)
    if not options.judge:
        return
    request = Request("report", {"judge": options.judge, "config": options.config})
    columns = "Set, Uncertain sampled, Rules agree, Judge agrees, False passes, False fails"
    table = Table(*columns.split(", "), "No verdict", "Cascade on the whole set", box=None)
    for name, rows in sets.items():
        uncertain = [row for row in rows if not row.verdict.certain]
        Random(options.seed).shuffle(uncertain)
        sample = uncertain[: options.sample_size]
        table.add_row(name, *cascade(rows, sample, judged(sample, request, options.out)))
    Console(width=140, markup=False).print(table)


if __name__ == "__main__":
    main()
