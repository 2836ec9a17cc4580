"""Finds what a reply says, under its reasoning, colours and wrappers.

A reply can be a megabyte of anything, so every pattern here runs in linear time.
"""

from __future__ import annotations

import json
import re
import unicodedata
from decimal import Decimal

_ESCAPE = re.compile(r"\x1b(?:\[[0-?]{0,64}[ -/]?[@-~]|\][^\x07\x1b]{0,2048}(?:\x07|\x1b\\)|\(B)")
_REASONING_TAG = re.compile(
    r"[<\[](/?)(?:think|thinking|thought|reasoning|scratchpad)(?: [^<>\[\]]{0,80})?[>\]]", re.I
)
_FENCE = re.compile(r"\A```[a-z]{0,12}\s|```\Z", re.I)
_ANSWER_LINE = re.compile(r"(?:^[ #>*_-]{0,8}(?i:(?:final )?answer)|\bANSWER)[*_ ]{0,4}:", re.M)
_PLAIN = {
    **dict.fromkeys(map(ord, "\ufeff\u200b\u200c\u200d\u200e\u200f\u2060\u00ad\u00b9\u00b2\u00b3")),
    **dict.fromkeys(map(ord, "\u2018\u2019\u02bc"), "'"),
    **dict.fromkeys(map(ord, "\u201c\u201d"), '"'),
    **dict.fromkeys(map(ord, "\u2010\u2011\u2212"), "-"),
}

# Scripts that put spaces between words; in the others, digits may touch a letter.
_LETTER = "a-z\u00df-\u024f\u0370-\u052f"
_NUMBER = re.compile(
    rf"""(?<![{_LETTER}\d]) (?<!\d[.])
    (?! \d{{1,3}} (?: -[{_LETTER}] | [ ]digits?\b ) )      # 4-digit
    (?! (?<=[{_LETTER}]-) \d{{1,3}} (?!,?\d) )             # tier-2
    (?: (?<!-)- | (?<![.:])[.] )?
    \d+ (?: ,\d{{3}} (?!\d) ){{0,8}} (?: [.]\d+ )?
    (?! [{_LETTER}\d] | [.]\d )""",
    re.X,
)
_PHRASE_PART = re.compile(r"(?:^-)?\d+(?:[.,]\d+)*|[^\W\d]+|[^\s-]")


def answer_text(reply: str, *, answer_line: bool = False) -> str:
    """The part of a reply that is judged, folded. With `answer_line`, a last ANSWER: wins."""
    text = _unwrapped(_without_reasoning(_plain(_ESCAPE.sub("", reply))))
    return fold(_ANSWER_LINE.split(text)[-1] if answer_line else text)


def has_answer_line(reply: str) -> bool:
    return bool(_ANSWER_LINE.search(_without_reasoning(reply)))


def fold(text: str) -> str:
    """Lower case, without Markdown emphasis, and with single spaces and line breaks."""
    lines = re.sub(r"[*`]", "", _plain(text)).replace("_", " ").casefold().splitlines()
    return "\n".join(" ".join(words) for words in map(str.split, lines) if words)


def numbers(text: str) -> list[re.Match[str]]:
    """The whole numbers and decimals of a folded text. Digits inside a word are none."""
    return list(_NUMBER.finditer(text))


def value(number: re.Match[str]) -> Decimal:
    digits = number[0].replace(",", "")
    return Decimal(digits if len(digits) <= 40 else "Infinity")


def find_phrase(phrase: str, text: str) -> re.Match[str] | None:
    """Where a folded text holds the phrase as whole words, however it is spaced."""
    parts = _PHRASE_PART.findall(fold(phrase).rstrip("."))
    if not parts:
        return None
    body = r"[\s-]?".join(map(re.escape, parts))
    edge = re.compile(rf"[{_LETTER}\d]")
    before = rf"(?<![{_LETTER}\d])(?<!\d[.,])" if edge.match(parts[0][0]) else ""
    after = rf"(?![{_LETTER}\d]|(?<=\d)[.,]\d)" if edge.match(parts[-1][-1]) else ""
    return re.search(before + body + after, text)


def _plain(text: str) -> str:
    if text.isascii():
        return text
    # In short runs, because normalising a long run of accents takes quadratic time.
    return re.sub(
        r".{1,200}", lambda run: unicodedata.normalize("NFKC", run[0]), text.translate(_PLAIN)
    )


def _without_reasoning(text: str) -> str:
    first, *rest = _REASONING_TAG.split(text)
    kept, inside = [first], False
    for closes, following in zip(rest[::2], rest[1::2]):
        if closes and not inside:  # Some chat templates send the opening tag themselves.
            kept.clear()
        inside = not closes
        if closes:
            kept.append(following)
    return "\n".join(kept)


def _unwrapped(text: str) -> str:
    try:
        fields = json.loads(_FENCE.sub("", text.strip()), parse_int=str, parse_float=str)
        answer = {name.lower(): field for name, field in fields.items()}["answer"]
        parts = answer if isinstance(answer, list) else [answer]
        return ", ".join(map(str, parts))
    except (ValueError, RecursionError, AttributeError, KeyError):
        return text
