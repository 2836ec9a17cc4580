"""The bill of `choose` on 50 questions about a folder, beside the estimate for the full grid.

    python -m benchmarks.own_questions CORPUS [CHECKOUT OF ANOTHER RELEASE]

A stand-in server plays three tiers and keeps the tally. In the close call each is right 11 times in
14, just under the pass rate, so that the search can hardly stop early.
"""

import csv
import json
import os
import re
import subprocess
import sys
import tempfile
import threading
from collections import Counter
from pathlib import Path
from random import Random
from typing import Any

import needlework
from builder.haystacks.corpus import read_corpus
from builder.questions.fresh_values import may_vary
from builder.questions.quotations import letters
from builder.sections import sections
from builder.support import tokens
from tests import stand_in

_N_QUESTIONS = 50
_LENGTHS = "8k,32k,100k"
# Dollars a million input tokens. Output costs 5 times that, a cache write 1.25 and a read 0.1.
_TIERS = {"claude-haiku-4-5": 1, "claude-sonnet-4-6": 3, "claude-opus-4-5": 5}
# Which of every 14 replies each tier gets wrong.
_CLOSE = [{0, 5, 10}] * 3
_APART = [set(range(0, 14, 2)), {0, 3, 7, 10}, {0}]
_REPLY_TOKENS = 50
_FIGURE_AFTER_WORDS = re.compile(r"(?<!\S)((?:[^\s\d<>]+ ){2,5}[^\s\w<>]*)(\d+)(?!\S?\w)")


class Tally:
    def __init__(self, misses: list[set[int]]) -> None:
        self._misses = dict(zip(_TIERS, misses, strict=True))
        self.usd, self.requests = 0.0, Counter[str]()
        self.cached: dict[tuple[str, str], int] = {}
        self._lock = threading.Lock()

    def respond(self, request: stand_in.Request) -> stand_in.Response:
        model, content = request.body["model"], request.body["messages"][-1]["content"]
        marked = content[0]["text"] if "cache_control" in content[0] else ""
        with self._lock:
            is_cached = (model, marked) in self.cached
            if not is_cached:
                self.cached[model, marked] = tokens.count(marked)
            held, rest = self.cached[model, marked], tokens.count(request.text[len(marked) :])
            billed = held * (0.1 if is_cached else 1.25) + rest + 5 * _REPLY_TOKENS
            self.usd += billed * _TIERS[model] / 1e6
            self.requests[model] += 1
            is_right = self.requests[model] % 14 not in self._misses[model]
        document, _, asked = request.text.rpartition("Which number follows <")
        found = re.search(re.escape(asked.partition(">")[0]) + r" ?(\d+)", document)
        reply = f"ANSWER: {found[1] if found and is_right else 0}"
        response = stand_in.completion(request, reply, read=rest)
        kind = "cache_read_input_tokens" if is_cached else "cache_creation_input_tokens"
        response.body["usage"] |= {kind: held, "output_tokens": _REPLY_TOKENS}
        return response


def _rows(folder: Path) -> list[list[str]]:
    """A figure from each of 50 sections. Only their sizes bear on the bill."""
    found = list(sections(read_corpus(folder)))
    everything = letters("".join(each.text for each in found))
    rows = []
    for section in Random(1).sample(found, len(found)):
        for match in _FIGURE_AFTER_WORDS.finditer(section.text):
            if may_vary(match[2], section.text) and everything.count(letters(match[1])) == 1:
                question = f"Which number follows <{match[1].strip()}>?"
                rows.append([question, match[2], match[0], section.path, "yes"])
                break
    if len(rows) < _N_QUESTIONS:
        raise SystemExit(f"{folder} has only {len(rows)} sections with a figure to ask for.")
    return rows[:_N_QUESTIONS]


def _grid_estimate(checkout: Path, flags: list[str]) -> float:
    """Each question once at every length and depth, on a document of its own."""
    flags = [*flags, "--samples", "1", "--reply-tokens", str(_REPLY_TOKENS), "--json"]
    command = [sys.executable, "-m", "needlework", "estimate", *flags]
    environment = os.environ | {"PYTHONPATH": str(checkout)}
    done = subprocess.run(
        command, cwd=checkout, env=environment, stdout=subprocess.PIPE, check=True
    )
    return float(sum(each["cost_usd"] for each in json.loads(done.stdout)["solvers"]))


def main(corpus: str, checkout: str = str(Path(__file__).parents[1])) -> None:
    models = [f"anthropic/{name}" for name in _TIERS]
    with tempfile.TemporaryDirectory() as folder, stand_in.serving() as provider:
        questions = Path(folder, "questions.csv")
        with questions.open("w", newline="", encoding="utf-8") as file:
            header = ["question", "answer", "evidence", "source", "vary"]
            csv.writer(file).writerows([header, *_rows(Path(corpus))])
        given: dict[str, Any] = {
            "questions": questions,
            "corpus": Path(corpus).resolve(),
            "lengths": _LENGTHS,
        }
        flags = [f"--{name}={value}" for name, value in given.items()]
        grid = _grid_estimate(Path(checkout), [*flags, *(f"--model={each}" for each in models)])
        print(f"The full grid, by the estimate: ${grid:.2f}")
        run = {"api_base": provider.url, "yes": True, "no_report": True}
        trials = ("apart", _APART, None), ("close", _CLOSE, None), ("close", _CLOSE, 20)
        for name, misses, per_document in trials:
            tally, out = Tally(misses), Path(folder, f"{name}-{per_document}")
            provider.respond = tally.respond
            needlework.choose(None, models, **given, **run, out=out, per_document=per_document)
            print(
                f"Tiers {name}, --per-document {per_document}: ${tally.usd:.2f} "
                f"({tally.usd / grid:.1%}) for "
                f"{tally.requests.total()} requests on {len(tally.cached)} cached documents",
                flush=True,
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
