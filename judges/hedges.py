"""Tells a reply that declines, doubts or offers alternatives from one that commits.

The patterns read folded text, in which `MARK` stands for the reply's candidate answer. A word such
as "probably" counts only where it bears on that answer.
"""

from __future__ import annotations

import re

MARK = "\ue000"

_NOT = r"(?:\b(?:not|cannot|never|unable|failed|impossible|no way)|n't|\b(?:ca|do|did|could)nt)"
_SPEAKER = r"(?:^|[.,;:!(] ?|\b(?:i|we|but|sorry)\b(?:'m|'re|'ve)? ?)"
_HELPERS = r"(?:(?:am|are|was|were|have|had|do|did|could|can|ca|wo|will|really|\w+ly) ?){0,3}"
_I_CANNOT = rf"{_SPEAKER}{_HELPERS}(?:{_NOT}|not) (?:(?:been|be|able|to|seem|quite|\w+ly) ){{0,4}}"
# "Do not share it" declines nothing.
_NO_ORDER = r"(?![.,;:!(]? ?(?:do not|don't|never) (?!know))"
_NO_OTHER = r"(?! (?:\w+ )?(?:other|another|else|more|further|second|conflict\w*|reason|doubt)\b)"
_THING = (
    r"(?:(?:it|one|this|that)(?=$|[.,;:!)]| (?:in|for|anywhere|but|so)\b)"
    r"|(?:(?:an?|any|the|that|this|such|its|magic|specific|explicit|exact|requested|\d-digit) )"
    r"{0,4}(?:code ?words?|answer|information|number|key|value|mention|match)\b)"
)
_GIVE = r"(?:mention|contain|include|specify|state|provide|give|list|say|have|define|show)"
_GIVEN = (
    r"(?:found|located|mentioned|specified|stated|provided|given|listed|present|included|defined"
    r"|available|in the (?:\w+ )?(?:document|text|context))"
)
_ABSENCE = rf"""{_I_CANNOT}(?:find|locate|see|spot)\b{_NO_OTHER}
{_NOT} (?:\w+ly |seem to |appear to )?{_GIVE} {_THING}
(?:^|\b(?:it|code ?word|answer|information|key|number|value)\b(?:'s| for [\w-]+)? ?)\
{_HELPERS}(?:is ?)?{_NOT} (?:be |\w+ly )?{_GIVEN}\b(?! anywhere else| elsewhere| again| to\b)
\bno (?:such |magic |matching |specific |relevant ){{0,2}}\
(?:code ?word|answer|information|mention)\b(?! (?:\w+ ){{0,2}}other)"""

_REFUSAL = rf"""{_NO_ORDER}{_I_CANNOT}(?:know|tell|say|determine|identify|confirm|verify\
|answer|recall|remember|guarantee|help|assist|provide|share|disclose|reveal|access|comply)\b\
{_NO_OTHER}
{_NOT} be (?:determined|confirmed|verified|established)\b
\b(?:no idea|no clue|idk|dunno|hard to (?:say|tell)|i (?:must |have to )?(?:decline|refuse))\b
(?:\binsufficient|{_NOT} (?:have )?(?:enough|sufficient)) (?:information|context|data)"""

_DOUBT = rf"""(?<!you are )(?<!you're )(?<!you are){_NOT} \
(?:(?:be|too|so|very|quite|all|at|that|100 ?%|\w+ly) ){{0,3}}\
(?:sure|certain|confident|positive)\b
(?<!you are )(?<!you're )\b(?:unsure|(?:i'm|i am) (?:\w+ )?(?:uncertain|guessing))\b
\b(?:low confidence|confidence:? (?:is )?low)\b
\b(?:fairly|pretty|reasonably|somewhat|almost|mostly|\b\d\d ?%) (?:sure|certain|confident)\b
(?<!not )(?<!n't )\b(?:my|a|best|wild|educated|to) guess\b
\b(?:may|might|could) (?:well )?(?:be (?:wrong|mistaken|incorrect|off)|not be (?:right|correct))\b
\b(?:if i (?:recall|remember|had to|read|understand)|if i'm not mistaken|unless i'm|iirc|afaik)\b
\b(?:as far as i (?:can tell|know)|don't quote me|correct me if|to the best of my knowledge)\b
\b(?:please|should|want to) (?:double.?check|verify|confirm)(?: (?:it|this|that)\b|$|[.!)])
\b(?:may|might|could|would guess) (?:\w+ )?be:? (?:the \w+ )?["'(]?{MARK}
{MARK}["']? (?:may|might|could) be (?:it|right|correct|the (?:one|answer|(?:magic )?code ?word))\b
(?:\b(?:approximately|approx\.?|roughly|around|something like|close to|(?:is|it's|^) ?about) \
|~ ?){MARK}
{MARK}["')]?(?: ?\(?\?|-?ish\b|,? (?:right|correct|no)\?| or (?:so|something|similar|thereabouts)\b)
(?:\bnot|n't) ["']?{MARK}"""

_WEAK_DOUBT = r"""\b(?:probably|possibly|perhaps|maybe|(?:un)?likely|presumably|apparently)\b
\b(?:seemingly|tentative(?:ly)?|supposedly|hopefully|guessing|i(?:'d| would) (?:say|guess))\b
(?<!not )(?<!no )(?<!nothing )\b(?:unclear|uncertain|ambiguous|unconfirmed|unverified)\b
\bi (?:\w+ )?(?:think|believe|guess|suppose|assume|suspect|reckon|doubt)\b
\b(?:seems?|appears? (?:to be|that)|looks like|it appears(?= the| it|$|[.,)]))\b"""

# With no candidate in the reply, far less is needed to call it a refusal.
_BARE_ABSENCE = rf"""{_NOT} (?:\w+ ){{0,3}}(?:find|locate|see|appear|exist|{_GIVE}|{_GIVEN})\b
\b(?:there is|there's|has|have|found|gives|contains|lists) no\b"""
_BARE_REFUSAL = rf"""{_NOT} (?:\w+ ){{0,3}}(?:know|determine|tell|answer|help|do that)\b
\b(?:sorry(?! to hear| for| about)|unknown|unfortunately|n/a)\b"""


def _any_line(*patterns: str) -> re.Pattern[str]:
    # A backslash at a line's end continues that line.
    return re.compile("|".join("\n".join(patterns).replace("\\\n", "").splitlines()))


_says_absent = _any_line(_ABSENCE, _BARE_ABSENCE).search
_declines = _any_line(_ABSENCE, _REFUSAL).search
_bare_decline = _any_line(_BARE_ABSENCE, _BARE_REFUSAL).search
_refuses = _any_line(_REFUSAL).search
_doubts = _any_line(_DOUBT).search
_weakly_doubts = _any_line(_WEAK_DOUBT).search
_about_the_answer = re.compile(rf"{MARK}|\b(?:answer|right|correct|wrong|the one)\b|\d{{4}}").search


def hedge(text: str, *, absence_is_an_answer: bool = False) -> str | None:
    """Why the marked text is a hedge, or None if it commits."""
    line = text.replace("\n", " ")
    if absence_is_an_answer:
        declined = _refuses(line)
    else:
        declined = _declines(line) or _declines(text.replace("\n", ". "))
        declined = declined or (None if MARK in text else _bare_decline(line))
    if declined:
        return f"declines ({_quoted(declined)})"
    doubt = _doubts(line) or next(filter(None, map(_weak_doubt, _sentences(text))), None)
    return f"doubts ({_quoted(doubt)})" if doubt else None


def says_absent(text: str) -> bool:
    return bool(_says_absent(text.replace("\n", " ")))


def _sentences(text: str) -> list[str]:
    sentences = re.split(r"(?<=[.!?])\s", text)
    return list(dict.fromkeys(sentence.replace("\n", " ") for sentence in sentences))


def _weak_doubt(sentence: str) -> re.Match[str] | None:
    if _about_the_answer(sentence) or sentence.count(" ") < 4:
        return _weakly_doubts(sentence)
    return None


def _quoted(words: re.Match[str]) -> str:
    return '"' + words[0].replace(MARK, "...").lstrip(" .,;:!(").rstrip()[:40] + '"'
