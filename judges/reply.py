"""Finds what a reply says, under its reasoning and its markup.

A reply can be a megabyte of anything, so every pattern in the judges runs in linear time.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable
from itertools import islice

from judges.languages.vocabulary import LETTER, any_of, listed, pattern
from judges.markup import without_colours, without_json, without_markup, without_reasoning

# In characters
_LONGEST = 20_000
EXCERPT_END = 4_000
_AROUND = 150
_FEW = 12

_PLAIN = {
    **{chr(full_width): chr(full_width - 0xFEE0) for full_width in range(0xFF01, 0xFF5F)},
    **{chr(0x2080 + digit): str(digit) for digit in range(10)},
    **dict.fromkeys("\ufeff\u200b\u200c\u200d\u200e\u200f\u2060\u00ad\ue000\ue001\ue002", ""),
    **dict(zip("ˢᵗⁿᵈʳʰ", "stndrh")),  # raised, as in 1st
    **dict.fromkeys("\u2018\u2019\u02bc", "'"),
    **dict.fromkeys("\u201c\u201d", '"'),
    **dict.fromkeys("\u2010\u2011\u2012\u2212", "-"),
    **{"℃": "°C", "℉": "°F", "㎡": "m2", "\uffe5": "¥", "½": " 1/2", "¼": " 1/4", "¾": " 3/4"},
    **{"ё": "\u0435", "Ё": "\u0415"},
}
_NOT_PLAIN = f"[{''.join(_PLAIN)}]"
_ANSWER_LABEL = (
    rf"(?im)(?<![a-z0-9_])(?:{'|'.join(listed('answer_labels'))})[*_ \u00a0\u202f]{{0,4}}:"
    r"|^[#* ]{1,8}(?:final )?answer[* ]{0,4}$"
)


def judged_text(reply: str, *, answer_line: bool = False, sought: Iterable[str] = ()) -> str:
    """The part that is judged. With `answer_line`, a last ANSWER: wins. Excerpts keep `sought`."""
    text = without_json(without_reasoning(_plain(without_colours(reply))))
    if answer_line:
        text = _last_answer(text)
    return without_markup(_excerpt(text, sought))


def has_answer_line(reply: str) -> bool:
    return bool(pattern(_ANSWER_LABEL).search(without_reasoning(_plain(reply))))


def labelled_answer(text: str) -> str | None:
    """What a reply labels as its answer unasked: the last final answer, or else the first."""
    label = rf"(?:{any_of('answer_labels')})[*_ ]{{0,4}}(?::|$)"
    _, *finals = pattern(rf"final {label}", re.I | re.M).split(text)
    _, *others = pattern(rf"^[-#*_ ]{{0,8}}{label}", re.I | re.M).split(text, maxsplit=1)
    labelled = finals[-1:] or others
    return _without_explanation(labelled[0].strip("*_ \r\n")) if labelled else None


def fold(text: str) -> str:
    """Lower case, without Markdown emphasis, and with single spaces and line breaks."""
    text = _plain(text).replace("*", "").replace("`", "").replace("_", " ").casefold()
    if "\u2013" in text:
        text = pattern(r"\u2013(?<=\w\u2013)(?=[^\W\d])").sub("-", text)
    return "\n".join(filter(None, map(" ".join, map(str.split, text.splitlines()))))


def capitalised(text: str) -> set[str]:
    """The words that a text writes with a capital, folded."""
    words = [word for word in set(pattern(r"[^\W\d_]+").findall(text)) if word[0].isupper()]
    return set(fold(" ".join(words)).split())


def _plain(text: str) -> str:
    """The text with one spelling for each character that has several."""
    if text.isascii():
        return text
    for character in set(pattern(_NOT_PLAIN).findall(text)):
        text = text.replace(character, _PLAIN[character])
    # In short runs, because normalising a long run of accents takes quadratic time.
    runs = pattern(r".{1,200}[\u0300-\u036f\u3099\u309a]{0,4}", re.S).findall(text)
    return "".join([unicodedata.normalize("NFC", run) for run in runs])


def _last_answer(text: str) -> str:
    before, *offered = pattern(_ANSWER_LABEL).split(text)
    for answer in reversed(offered):
        if pattern(r"\w").search(answer):
            return _without_explanation(answer.strip("*_ \r\n"))
    return before


def _without_explanation(answer: str) -> str:
    """An explanation may follow the answer as a paragraph of its own, but no "Or ..." may."""
    alternative = rf"(?i:{'|'.join(map(re.escape, listed('or')))})(?![^\W\d\u3040-\u9fff])"
    sentence = r"[A-Z\u00c0-\u00de\u0410-\u042f][a-z\u00df-\u00ff\u0430-\u044f]|[\u3040-\u9fff]"
    paragraph = rf"\n\s{{0,9}}\n(?=\W{{0,4}}(?!{alternative})(?:{sentence}))"
    return pattern(paragraph).split(answer, maxsplit=1)[0]


def _excerpt(text: str, sought: Iterable[str]) -> str:
    """Both ends of a long text, and what surrounds the sought words and the first numbers in it.

    Reading closely costs microseconds a character, and searching for a string almost nothing.
    """
    if len(text) > _LONGEST:
        text = pattern(r"\s{20,}").sub("\n", text)
    if len(text) <= _LONGEST:
        return text
    lowered = text.replace("\u0130", "I").lower()  # That letter alone would change the length.
    long_numbers = islice(dict.fromkeys(pattern(r"\d{3,}").findall(lowered)), _FEW)
    phrases = [each.lower() for each in (*sought, *long_numbers)]
    places = [find(each) for each in phrases for find in (lowered.find, lowered.rfind)]
    numbers = pattern(rf"\d(?<![{LETTER}\d]\d)").finditer(lowered)
    places += [number.start() for number in islice(numbers, _FEW)]
    spans = [(place - _AROUND, place + _AROUND) for place in sorted(places)]
    pieces, done = [text[:EXCERPT_END]], EXCERPT_END
    for start, end in [*spans, (len(text) - EXCERPT_END, len(text))]:
        start = min(start, len(text) - EXCERPT_END)
        if start > done:
            pieces.append("x.\nx")  # So that a word that is cut in two is not read as whole.
        pieces.append(text[max(start, done) : end])
        done = max(done, end)
    return "".join(pieces)
