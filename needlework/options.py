"""Every option, declared once: as a flag, a keyword of the Python API and a line of a config.

To add one, add a field. Those that change a task's cases are in `Overrides`.
"""

import math
import re
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from builder.spec.overrides import WITH_A_TASK, Overrides
from builder.spec.quantities import PassRate, Tokens, Window
from builder.support.errors import UserError
from builder.support.flags import Group, flags_of
from builder.support.validation import Model

# Sets of commands.
SENDING = frozenset({"run", "choose", "limit"})
PLANNING = SENDING | {"estimate"}
WITH_SOLVERS = PLANNING | {"export", "solve"}
JUDGING = SENDING | {"score", "report", "compare"}
PAYING = JUDGING | {"draft"}
CONNECTING = WITH_SOLVERS | PAYING

_LEAST_PRICE = 0.001  # Dollars a million tokens. Any price of a single token is under it.


def _address(text: str) -> str:
    if not text.startswith(("http://", "https://")):
        raise ValueError("start it with http:// or https://.")
    return text


def _variable(name: str) -> str:
    """Strict enough to refuse a key that was pasted in its place."""
    if not re.fullmatch(r"[A-Z_][A-Z0-9_]*|[a-z_]+\d?", name):
        raise ValueError(
            "give the name of the environment variable that holds the key, such as MY_KEY."
        )
    return name


def _price(typed: object) -> list[float]:
    """Dollars a million tokens in and out, as `1,5` or as a list. Cache rates may follow."""
    text = ";".join(map(str, typed)) if isinstance(typed, list | tuple) else str(typed)
    parts = [part.strip().lstrip("$") for part in re.split("[,;]", text)]
    try:
        price = [float(part) for part in parts]
    except ValueError:
        price = []
    if not 2 <= len(price) <= 4 or not all(0 <= part < math.inf for part in price):
        raise ValueError(
            "give IN,OUT in dollars a million tokens, such as 1,5. "
            "A cache's read and write rates may follow: 1,5,0.1,1.25."
        )
    if meant := _without_decimal_commas(text, parts):
        raise ValueError(f"this seems to have decimal commas. Use points: did you mean {meant}?")
    if 0 < max(price) < _LEAST_PRICE:
        meant = ",".join(f"{part * 1e6:.12g}" for part in price)
        raise ValueError(
            f"this seems to be for one token. Give the price of a million: did you mean {meant}?"
        )
    return price


def _without_decimal_commas(text: str, parts: list[str]) -> str | None:
    """The likely price, if commas that stand for points explain it and a cache's rates do not."""
    if not all(part.isdecimal() for part in parts):
        return None
    if "," in text and ";" in text:
        return re.sub(r"[\s$]", "", text).replace(",", ".").replace(";", ",")
    is_padded = any(len(part) > 1 and part.startswith("0") for part in parts)
    first, second, *rest = parts
    if not rest:
        return f"{first}.{second},0" if is_padded else None
    read, fresh = int(rest[0]), int(first)
    pointed = f"{first}.{second}", ".".join(rest)
    is_rising = 0 < float(pointed[0]) <= float(pointed[1])
    # Reading a cache costs less than fresh input, and output costs more.
    if is_padded or read > fresh or (read == fresh and is_rising) or (fresh == 0 < int(second)):
        is_the_output = len(rest) == 1 and not is_rising and fresh > 0
        return f"{first},{second}.{rest[0]}" if is_the_output else ",".join(pointed)
    return None


def _points(typed: object) -> float:
    found = re.fullmatch(r"(\d+(?:\.\d+)?|\.\d+) *(?:%|points?)?", str(typed).strip())
    if not found or not 0.1 < float(found[1]) <= 100:
        raise ValueError(
            "give points of the score, above 0.1, such as 5. With no margin, a score right at the "
            "pass rate would never be settled."
        )
    return float(found[1])


def _split(given: Any) -> Any:
    """`128,256` as two values."""
    if not isinstance(given, list):
        return given
    split = (re.findall(r"[^,;\s]+", each) if isinstance(each, str) else [each] for each in given)
    return [value for values in split for value in values]


def _listed(given: object) -> object:
    """A user's retriever may itself be a collection."""
    return given if isinstance(given, list | tuple) else [given]


_COMMA_SEPARATED = BeforeValidator(_split, json_schema_input_type=str | list[int])
Price = Annotated[list[float], BeforeValidator(_price, json_schema_input_type=str | list[float])]
Points = Annotated[float, BeforeValidator(_points, json_schema_input_type=str | float)]
Count = Annotated[int, Field(ge=1, le=1_000)]
TopKs = Annotated[list[Annotated[int, Field(ge=1, le=1_000_000)]], _COMMA_SEPARATED]
ChunkSizes = Annotated[list[Annotated[int, Field(ge=8, le=1_000_000)]], _COMMA_SEPARATED]
Overlaps = Annotated[list[Annotated[int, Field(ge=0)]], _COMMA_SEPARATED]


class CommandOptions(Overrides):
    """Those that hold for all of a command's solvers."""

    prices: dict[str, Price] = Group.SOLVERS.option(
        "--price MODEL=IN,OUT", "Dollars a million tokens.", CONNECTING, default={}
    )
    windows: dict[str, Window] = Group.SOLVERS.option(
        "--window MODEL=N", "A model's context window.", CONNECTING, default={}
    )

    judge: Any = Group.SOLVERS.option(
        "--judge SOLVER",
        "Settles the replies that the rules are uncertain of. It takes what -m takes.",
        JUDGING,
    )

    count: Count = Group.OWN_TEXT.option(
        "--count N", "How many questions to write (50).", {"draft"}, default=50
    )
    max_length: str | int | None = Group.CASES.option(
        "--max-length N", "The longest to try (1m).", {"limit"}
    )
    tags: list[str] = Group.CASES.option(
        "--tag T ...", "Only the cases with this tag.", WITH_A_TASK - {"limit"}, default=[]
    )

    retrievers: Annotated[list[Any], BeforeValidator(_listed)] = Group.RETRIEVAL.option(
        "--retriever R ...", "bm25, dense, hybrid, none or FILE.py:Class.", PLANNING, default=[]
    )

    closed_book: bool | None = Group.VARIATIONS.option(
        "--closed-book/--no-closed-book",
        "Also ask with no document. On for your own questions.",
        PLANNING - {"limit"},
    )
    quote_first: bool = Group.VARIATIONS.option(
        "--quote-first",
        "Also ask for the key sentence first.",
        PLANNING - {"choose"},
        default=False,
    )
    wrappers: list[str] = Group.VARIATIONS.option(
        "--wrapper NAME ...",
        "Also ask through this wrapper, such as quote-first.",
        PLANNING - {"choose"},
        default=[],
    )
    repeats: Count = Group.VARIATIONS.option(
        "--repeats N", "Ask each case N times.", {"run", "estimate", "export"}, default=1
    )
    fresh: bool = Group.VARIATIONS.option(
        "--fresh/--no-fresh",
        "Ask again, and keep the earlier replies.",
        SENDING | {"export"},
        default=False,
    )

    margin: Points | None = Group.SPENDING.option(
        "--margin POINTS", "Stop this near the pass threshold (10).", {"choose"}
    )
    max_cost: Annotated[float, Field(ge=0)] | None = Group.SPENDING.option(
        "--max-cost USD", "The most that the whole run may spend.", PAYING | {"export"}
    )
    yes: bool = Group.SPENDING.option(
        "--yes -y", "Spend more than $5 without asking.", PAYING | {"export"}, default=False
    )
    resend: bool = Group.SPENDING.option(
        "--resend",
        "Send exported requests that were never imported.",
        SENDING | {"export"},
        default=False,
    )
    reply_tokens: Tokens | None = Group.SPENDING.option(
        "--reply-tokens N", "Tokens a reply, thinking included.", PLANNING | {"export"}
    )

    out: str | Path | None = Group.OUTPUT.option(
        "--out DIR", "The run folder (runs/TASK).", SENDING | {"export", "score"}
    )
    no_report: bool = Group.OUTPUT.option(
        "--no-report",
        "Write no page and no pictures.",
        SENDING | {"compare", "import", "score"},
        default=False,
    )
    max_drop: Annotated[float, Field(ge=0, le=100)] | None = Group.OUTPUT.option(
        "--max-drop POINTS", "Also fail on any larger drop, by chance or not.", {"compare"}
    )
    junit: str | Path | None = Group.OUTPUT.option(
        "--junit FILE", "Write a test for each solver and length.", {"compare"}
    )
    pass_rate: PassRate | None = Group.OUTPUT.option(
        "--pass-rate 90%", "The score that it takes to pass (80%).", SENDING | {"report", "score"}
    )
    effective: Literal["pass-rate", "ruler", "nolima"] = Group.OUTPUT.option(
        "--effective NAME",
        "Which effective length to give: pass-rate, ruler or nolima.",
        SENDING | {"report", "score"},
        default="pass-rate",
    )


class SolverOptions(Model):
    """Those that a config may also give to one solver."""

    api_base: Annotated[str, AfterValidator(_address)] | None = Group.SOLVERS.option(
        "--api-base URL", "A server of your own.", CONNECTING
    )
    api_key_env: Annotated[str, AfterValidator(_variable)] | None = Group.SOLVERS.option(
        "--api-key-env NAME", "The environment variable that holds the key to send.", CONNECTING
    )
    params: dict[str, Any] = Group.SOLVERS.option(
        "--param KEY=VALUE", "Any litellm setting.", CONNECTING, default={}
    )
    system: str | None = Group.SOLVERS.option(
        "--system TEXT", "A system prompt, or a file that holds one.", WITH_SOLVERS
    )
    template: str | Path | None = Group.SOLVERS.option(
        "--template FILE", "Jinja over document and question.", WITH_SOLVERS
    )
    top_k: TopKs = Group.RETRIEVAL.option(
        "--top-k 5,10", "Passages to retrieve (5).", PLANNING, default=[5]
    )
    chunk_size: ChunkSizes = Group.RETRIEVAL.option(
        "--chunk-size 128,256", "Tokens a chunk (256).", PLANNING, default=[256]
    )
    overlap: Overlaps = Group.RETRIEVAL.option(
        "--overlap 0,32", "Tokens that chunks share (0).", PLANNING, default=[0]
    )
    rerank: str | Path | None = Group.RETRIEVAL.option(
        "--rerank MODEL", "A litellm reranker, or a cross-encoder.", PLANNING
    )
    memory: list[str] = Group.RETRIEVAL.option(
        "--memory STRATEGY ...", "full, window:8k, summary:8k or bm25.", PLANNING, default=[]
    )
    concurrency: Count | None = Group.SPENDING.option(
        "--concurrency N", "Requests in flight (8).", PAYING
    )
    timeout: Annotated[float, Field(gt=0, le=1_000_000)] | None = Group.SPENDING.option(
        "--timeout SECONDS", "The longest wait for a reply (600).", CONNECTING
    )


class Options(SolverOptions, CommandOptions):
    """All that a config can hold."""


class Keywords(Options):
    """With the one option that a config cannot hold."""

    config: str | Path | None = Group.SOLVERS.option(
        "--config FILE", "Named solvers and options, in YAML.", CONNECTING | WITH_A_TASK
    )


FLAGS = flags_of(Keywords)


def refusal(name: str, command: str) -> UserError:
    flag = FLAGS[name]
    return UserError(
        f"The command {command} does not take this option, so drop {flag.name}. "
        f"It is for: {', '.join(sorted(flag.commands))}."
    )
