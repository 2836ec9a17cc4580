"""What a shape is, and what it hands to the builder."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

WORK_ALOUD = (
    'You may work it out first; if you do, end with a line that starts with "ANSWER:" and has '
    "nothing but your answer."
)


@dataclass(frozen=True)
class Needle:
    text: str
    depth: float


@dataclass(frozen=True)
class Plot:
    """What is planted and what is asked. The first needle sits at the case's depth."""

    needles: list[Needle]
    question: str
    answers: list[str]
    matcher: Literal["leading_numeric", "phrase", "number_set", "none"] = "leading_numeric"
    key: str | None = None
    decoys: dict[str, str] = field(default_factory=dict)  # whose it is, to its codeword
    evidence: list[str] | None = None  # the sentences that answer it, if not the first needle alone
    extras: dict[str, Any] = field(default_factory=dict)  # further fields of answer.json

    def expected(self) -> dict[str, Any]:
        """The plot's part of `answer.json`."""
        matcher: dict[str, Any] = {"kind": self.matcher}
        answer = self.answers[0]
        if self.matcher == "leading_numeric":
            matcher |= {"value": int(answer), "tolerance": 0}
        elif self.matcher == "phrase":
            matcher |= {"accepted": self.answers}
        elif self.matcher == "number_set":
            matcher |= {"values": [int(each) for each in self.answers]}
            answer = ", ".join(self.answers)
        numeric = self.matcher != "phrase"
        return {
            "answer": answer,
            "matchers": [matcher, {"kind": "no_hedge"}],
            "needle_key": self.key,
            "distractor_codewords": {k: int(v) if numeric else v for k, v in self.decoys.items()},
            "evidence": [self.needles[0].text] if self.evidence is None else self.evidence,
            **({"answer_line": True} if self.question.endswith(WORK_ALOUD) else {}),
            **self.extras,
        }


@dataclass(frozen=True)
class Shape:
    """`plot(draw, **settings)` makes a case; `solve(document, question)` checks it.

    `solve` sees the finished text alone and returns every answer that the text supports.
    `settings` are JSON schemas with defaults. Each draw gives one case for each of the `variants`.
    """

    plot: Callable[..., Plot]
    solve: Callable[[str, str], list[str]] | None
    settings: dict[str, dict[str, Any]] = field(default_factory=dict)
    variants: tuple[str, ...] = ("",)
    controls: tuple[str, ...] = ()


def whole_number(default: int, minimum: int, maximum: int) -> dict[str, Any]:
    return {"type": "integer", "default": default, "minimum": minimum, "maximum": maximum}


def one_of(*names: str) -> dict[str, Any]:
    return {"enum": list(names), "default": names[0]}


def statement(key: str, codeword: str) -> str:
    return f"The magic codeword for {key} is {codeword}."


def number_only(digits: int) -> str:
    return f"Reply with one {digits}-digit number only, with no explanation, quotes or prefix."


def number_or_working(digits: int) -> str:
    return f"Reply with one {digits}-digit number. {WORK_ALOUD}"
