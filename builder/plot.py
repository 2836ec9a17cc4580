"""What a shape is, and what it hands to the builder. With `draw`, all that a new shape needs."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Annotated, Any, Literal, NoReturn, TypeAlias

import regex  # It scans a long text several times faster than re.
from msgspec import Struct
from pydantic import Field, WithJsonSchema

from builder.case import Expected
from builder.languages import ENGLISH, Wording, built_in
from builder.support.errors import UserError
from builder.support.validation import Model, Text

Solve: TypeAlias = Callable[..., list[str]]  # see `Shape`
_Phrase: TypeAlias = Annotated[
    str, Field(pattern=r"\w"), WithJsonSchema({"type": ["string", "number"]})
]

WORK_ALOUD = (
    'You may work it out first; if you do, end with a line that starts with "ANSWER:" and has '
    "nothing but your answer."
)
IN_ITS_OWN_WORDS = (
    'End your reply with a line that starts with "ANSWER:" and has nothing but your answer, in '
    "the document's own words."
)
TOLERANCE = 0.008  # of a length
_LEAST_TOLERANCE = 32  # tokens: about one sentence
_LONGEST_STATEMENT = 1_000  # characters


class NoRoom(UserError):
    """What the questions need does not fit in the length."""


@dataclass(frozen=True)
class Needle:
    text: str
    depth: float


class OwnNeedle(Model):
    """A needle that a user wrote in a spec, with its question and its answers."""

    text: Text = Field(description="The sentence to plant.")
    question: Text = Field(description="What is asked about it.")
    answers: Annotated[tuple[_Phrase, ...], Field(min_length=1, max_length=1_000)] = Field(
        description="Accepted answers. Quote any with a comma."
    )
    name: Text = Field(default="", description="Its name in reports.")
    paraphrase: Text = Field(default="", description="The question in other words. Both are asked.")
    near_misses: Annotated[tuple[_Phrase, ...], Field(max_length=1_000)] = Field(
        default=(), description="Wrong values, for a collection's other documents."
    )

    @property
    def questions(self) -> dict[str, str]:
        """Each wording of the question, by the name of its variant."""
        if not self.paraphrase:
            return {"": self.question}
        return {"literal": self.question, "paraphrase": self.paraphrase}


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
    mistakes: dict[str, str] = field(default_factory=dict)  # a decoy, to the outcome of giving it
    waypoints: list[str] = field(default_factory=list)  # keys on the way to the answer
    may_be_absent: bool = False  # whether the question offers NONE
    works_aloud: bool = False  # whether it allows working, in other words than WORK_ALOUD
    language: str | None = None  # None is English

    def expected(self) -> Expected:
        """All that is known of the answer before the needles are planted."""
        decoys: dict[str, int | str] = {
            owner: codeword if self.matcher == "phrase" else int(codeword)
            for owner, codeword in self.decoys.items()
        }
        return Expected(
            matchers=[self._matcher_fields(), {"kind": "no_hedge"}],
            answer=", ".join(self.answers) if self.matcher == "number_set" else self.answers[0],
            needle_key=self.key,
            distractor_codewords=decoys,
            evidence=[self.needles[0].text] if self.evidence is None else self.evidence,
            answer_line=self.works_aloud or self.question.endswith(WORK_ALOUD),
            mistakes=self.mistakes,
            waypoints=self.waypoints,
            may_be_absent=self.may_be_absent,
            language=self.language,
        )

    def _matcher_fields(self) -> dict[str, Any]:
        match self.matcher:
            case "leading_numeric":
                return {"kind": self.matcher, "value": int(self.answers[0]), "tolerance": 0}
            case "phrase":
                return {"kind": self.matcher, "accepted": self.answers}
            case "number_set":
                return {"kind": self.matcher, "values": [int(each) for each in self.answers]}
            case "none":
                return {"kind": self.matcher}


class Draft(Struct, frozen=True):
    """A whole document as its shape wrote it, with a plot and a span for each question.

    A span is the numbers of the first and the last of the pieces whose depth is measured.
    """

    pieces: list[str]
    plots: list[Plot]
    spans: list[tuple[int, int]]


class Setting(Struct, frozen=True):
    """Something in a shape that `--setting` changes. Made by `whole_number` or `one_of`."""

    default: int | str
    kind: object  # the type that a value is checked against
    small: int | str  # a value that makes a short sample


@dataclass(frozen=True)
class Shape:
    """`plot(draw, **settings)` makes a case; `solve(document, question)` checks it.

    `solve` sees the finished text alone and returns every answer that the text supports.
    Each draw gives one case for each of the `variants`. Those among the `controls` are not scored.
    """

    plot: Callable[..., Plot]
    solve: Solve | None
    settings: dict[str, Setting] = field(default_factory=dict)
    variants: tuple[str, ...] = ("",)
    controls: tuple[str, ...] = ()
    takes_own_needle: bool = False  # `plot` gets one of the spec's `needles`, as `needle`
    takes_wording: bool = False  # `plot` and `solve` may get another language's, as `wording`
    variants_are_wordings: bool = False  # they ask one thing in other words
    compares_placements: bool = False  # the report says where the needle does best
    shares_documents: bool = False  # other plots' needles leave its answer as it is
    measures_each_answer: bool = False  # each has a needle, in the same order, whose depth is kept
    skill: str = ""  # what it tests, as a report says it
    # What a case does, as a report says it after "Each case".
    premise: str = "hides a fact in a long text and asks for it"
    terms: dict[str, str] = field(default_factory=dict)  # what its settings and variants mean
    # With no haystack, `write(seed, length, questions, **settings)` makes the whole document. A
    # question is a variant and a depth, or None for any. After `NoRoom`, other seeds are tried.
    write: Callable[..., Draft] | None = None

    @property
    def defaults(self) -> dict[str, int | str]:
        return {name: setting.default for name, setting in self.settings.items()}


def plants_nothing(*_: object, **__: object) -> NoReturn:
    """The `plot` of a shape that writes whole documents, or that is only described."""
    raise TypeError("This shape has no plot.")


def tolerance(length: int) -> float:
    """By how many tokens a length, or a lone needle's place, may be off."""
    return max(TOLERANCE * length, _LEAST_TOLERANCE)


def whole_number(default: int, minimum: int, maximum: int) -> Setting:
    return Setting(default, Annotated[int, Field(ge=minimum, le=maximum)], small=minimum + 1)


def one_of(*names: str) -> Setting:
    """The first name is the default."""
    return Setting(names[0], Literal[names], small=names[0])


def statement(key: str, codeword: str) -> str:
    return f"The magic codeword for {key} is {codeword}."


@lru_cache(maxsize=1)  # The questions of a shared document are checked one after another.
def find_all(pattern: str, document: str) -> list[Any]:
    """`re.findall`, for a pattern that is the same for every question."""
    return regex.findall(pattern, document)


def codewords_asked_for(document: str, question: str, wording: Wording | None = None) -> list[str]:
    """The `solve` of a shape that asks for the codewords of some keys."""
    wording = wording or built_in(ENGLISH)
    keys = wording.keys_in(question)
    return [codeword for key, codeword in _stated(wording, document) if key in keys]


@lru_cache(maxsize=1)  # The questions of a shared document are checked one after another.
def _stated(wording: Wording, document: str) -> list[tuple[str, str]]:
    pattern = regex.compile(wording.statement_pattern)
    words = max(wording.stating("\0", "\0").split("\0"), key=len)  # Every statement has these.
    stated, start = [], 0
    # `find` crosses the filler far faster than a pattern that starts with the key.
    while (near := document.find(words, start)) >= 0:
        found = pattern.search(document, max(near - _LONGEST_STATEMENT, start))
        if not found:
            break
        stated.append((found["key"], found["codeword"]))
        start = found.end()
    return stated


def number_only(digits: int) -> str:
    return f"Reply with one {digits}-digit number only, with no explanation, quotes or prefix."


def number_or_working(digits: int) -> str:
    return f"Reply with one {digits}-digit number. {WORK_ALOUD}"
