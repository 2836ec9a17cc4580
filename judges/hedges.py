"""Tells a reply that commits to its answer from one that declines, doubts, denies or lists.

A reply comes here folded and marked: `ANSWER_MARK` stands for the answer that it offers. It is read
as a row of roles, one letter a word or phrase. "I could not find it" and "No pude encontrarlo" both
hold a negation and then FIND, so one rule serves every language.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Container, Iterator
from functools import cache
from itertools import compress, count

from judges.languages.vocabulary import (
    ANSWER_MARK,
    RIVAL_MARK,
    Vocabulary,
    any_of,
    listed,
    pattern,
    tokens_of,
)
from judges.verdict import Verdict

# Each has its phrases in the languages' list of that name. The first to claim a phrase has it.
_WORD_ROLES = """REFUSAL ABSENCE DOUBT MAYBE APOLOGY MIGHT ROUGHLY OR_SO HARMLESS NO_SUCH NOT SURE
    KNOW FIND GIVE INSTEAD_OF IS_WRONG LIMIT OTHER CHANGED FROM CONTRAST ASIDE CALLED
    OR AND CORRECTION SPEAKER IS IT CODEWORD SOURCE LINK BUT IF""".split()
_SIGNS = {
    "ANSWER": ANSWER_MARK, "STOP": ".!。", "QUESTION": "?", "COMMA": ",;",
    "PAUSE": ":()[]\u2013\u2014", "SLASH": "/|", "LINE": "\n",
}  # fmt: skip
# A rival could be another answer. Any other word is a WORD, and any other number a FIGURE.
_NAMES = [*_WORD_ROLES, *_SIGNS, "RIVAL", "FIGURE", "WORD"]
_LETTERS = {name: chr(0xC0 + number) for number, name in enumerate(_NAMES)}
_GROUPS = {
    "NEGATION": "NOT NO_SUCH",
    "ANY_WORD": "WORD RIVAL FIGURE CONTRAST ASIDE CALLED",
    # What carries a clause on, and has no bearing on it
    "PLAIN": "ANY_WORD LINK FROM ROUGHLY IT CODEWORD SOURCE GIVE FIND CHANGED CORRECTION",
    "END": "STOP QUESTION LINE",
    "SIGN": "END COMMA PAUSE SLASH",
    "BREAK": "SIGN BUT",
}

# A rule is a reason, and a regular expression over roles in which `*` and `+` mean a few. Its
# group in round brackets is the cue: the words that are quoted, and that the evidence may excuse.
_Rules = tuple[tuple[str, str], ...]


def _rules(reason: str, *patterns: str) -> _Rules:
    return tuple((reason, each) for each in patterns)


_OF_NOTHING_ELSE = "(?! [PLAIN IS NO_SUCH]* [OTHER IF])"
_I_CANNOT = "(?: SPEAKER PLAIN* | BREAK) IS? (NEGATION [IS IT LINE CORRECTION]{0,2}"
_REFUSALS = _rules("declines", "REFUSAL", f"{_I_CANNOT} KNOW) (?! PLAIN{{0,2}} OTHER)")
_SILENCE = _rules("declines", "SOURCE (NEGATION GIVE LINK? IT?) (?= BREAK | (?<= IT) LINK)")
# Saying that the answer is not there. "It does not say when it expires" is about something else.
_ABSENCES = _SILENCE + _rules(
    "declines",
    f"(?<! OTHER) (ABSENCE) {_OF_NOTHING_ELSE}",
    f"{_I_CANNOT} FIND) (?! PLAIN{{0,2}} OTHER)",
    f"SPEAKER IS? (NEGATION GIVE) {_OF_NOTHING_ELSE}",
    f"(NEGATION CORRECTION? GIVE [PLAIN NO_SUCH]* CODEWORD) {_OF_NOTHING_ELSE}",
    "(?: BREAK | [IT CODEWORD] (?: LINK ANY_WORD{1,3})?) IS? (NEGATION IS? [GIVE FIND])"
    "(?= BREAK | LINK* [GIVE WORD]? SOURCE)",
    "[IT CODEWORD] IS (NOT LINK{1,2} [GIVE WORD]? SOURCE)",
    f"(NO_SUCH [ANY_WORD GIVE LINK]{{0,3}} CODEWORD) {_OF_NOTHING_ELSE}",
)
# Where a reply gives no answer at all, far less shows that it declines.
_WEAK_ABSENCES = _rules(
    "declines",
    "NEGATION [PLAIN IS]{0,4} [FIND GIVE] | [IS GIVE FIND] NO_SUCH | NO_SUCH PLAIN* [CODEWORD IT]",
)
_WEAK_REFUSALS = _rules("declines", "APOLOGY | NEGATION [PLAIN IS]{0,4} KNOW | SPEAKER NEGATION")

# These count up to the end of the answer's clause. After that they are a remark on something else.
_DOUBTS = _rules(
    "doubts",
    "(MAYBE) (?= [^END]{0,60}? ANSWER) | ANSWER WORD{0,2} IS? (MAYBE)",
    "(MAYBE) (?= [IT IF IS LINK SPEAKER NOT]* CODEWORD) | (MIGHT) [PAUSE LINK IT CODEWORD]* ANSWER",
)
_ROUGH = _rules("is not exact", "(ROUGHLY) LINK? ANSWER | ANSWER (ROUGHLY) BREAK")
# These take the answer back wherever they stand.
_RETRACTIONS = _rules(
    "doubts",
    "DOUBT",
    "NEGATION [IS LINK IF BUT LINE CORRECTION]{0,2} SURE"
    "(?! OTHER | WORD [^BREAK] | [IF ROUGHLY] PLAIN* WORD)",
    "BREAK [IT IS SPEAKER]{0,2} (MAYBE) [IT NOT]? BREAK | (MAYBE) [IT IF IS SPEAKER]* IS_WRONG",
    "ANSWER (?: PAUSE{0,2} | COMMA [^BREAK]{1,2}) (QUESTION) | ANSWER PAUSE? (OR_SO)",
)
_DENIALS = _rules(
    "denies its answer",
    "(NEGATION) IS? [LINK CORRECTION ROUGHLY]* ANSWER | (INSTEAD_OF) [LINK IS FROM]* ANSWER",
    "ANSWER (WORD? IS_WRONG | IS NOT (?: LINK | GIVE END) | NOT IS LINK CODEWORD)",
    "END [IT IF COMMA CORRECTION]* (IS_WRONG) END",
)
_DISOWNING = _rules(
    "declines", f"(?: REFUSAL | {_I_CANNOT} [KNOW FIND])) [IT IF LINK CODEWORD]? BREAK"
)
# In a dependent clause, a negation says when the answer holds: "if you do not pay in 30 days".
_DISTANT_DENIALS = _rules(
    "denies its answer",
    "BREAK [PLAIN IS SPEAKER AND]* (NOT IS? PLAIN* | NO_SUCH IS? ANY_WORD? LINK*) ANSWER",
    "IT (IS_WRONG) IF [PLAIN IS]* ANSWER | CHANGED PLAIN{0,4} (FROM) LINK? ANSWER",
)
_REPLACED = _rules(
    "gives a former value",
    "ANSWER [^ANSWER IF]{0,8} [SIGN AND BUT] [IT IS]* (CONTRAST [IS IT LINK]* RIVAL+) STOP+ $",
)

_OFFERS = "offers alternatives"
_BEFORE_OR = "[COMMA PAUSE LINE STOP]{0,2}"
_AFTER_OR = "[LINK MAYBE MIGHT IT IS COMMA PAUSE LINE ROUGHLY CORRECTION]*"
_ENDS = "(?= [BREAK AND OR])"
_ITEM = "RIVAL{1,4}"
_NEXT = "(?: PAUSE [^SIGN]{1,4} PAUSE)? [COMMA AND OR LINE SLASH]{1,2} LINK?"
_SECOND_THOUGHT = f"((?: CORRECTION | MIGHT | MAYBE | END OR) {_AFTER_OR} {_ITEM}) {_ENDS}"
# Between figures, even a comma offers a choice.
_RIVAL_FIGURES = _rules(
    _OFFERS,
    f"ANSWER WORD? {_BEFORE_OR} (OR {_AFTER_OR} [RIVAL FIGURE]) | (OR {_AFTER_OR} RIVAL) {_ENDS}",
    f"([RIVAL FIGURE] WORD? {_BEFORE_OR} OR) {_AFTER_OR} ANSWER",
    f"ANSWER [COMMA AND LINE SLASH]{{0,3}} LINK? (RIVAL) {_ENDS}",
    f"[BREAK IS] (RIVAL) {_NEXT} ANSWER | (FIGURE {_NEXT} FIGURE) {_NEXT} ANSWER",
    _SECOND_THOUGHT,
)
_RIVAL_IN_A_NOTE = _rules(_OFFERS, f"ANSWER PAUSE+ (RIVAL) {_ENDS}")
# Between names it takes "or", a third name, or a reply of nothing but the two.
_OPENS = "^ STOP (?: [PLAIN IS]* [IS PAUSE] LINE?)? LINK?"
_RIVAL_WORDS = _rules(
    _OFFERS,
    f"ANSWER (OR {_AFTER_OR} [RIVAL FIGURE] | COMMA OR MAYBE) | (RIVAL OR) {_AFTER_OR} ANSWER",
    f"ANSWER (?! COMMA LINK RIVAL+ OR) {_NEXT} ({_ITEM} {_NEXT} {_ITEM}) (?= [BREAK IS AND OR])",
    f"({_ITEM} {_NEXT} ANSWER {_NEXT} {_ITEM}) (?= [BREAK IS AND OR])",
    f"({_ITEM} {_NEXT} {_ITEM}) {_NEXT} ANSWER {_ENDS}",
    f"{_OPENS} (?: ANSWER [LINE SLASH AND] ({_ITEM}) | ({_ITEM}) [LINE SLASH AND] ANSWER) STOP+ $",
)
_PAIR = f"{_OPENS} (?: ANSWER COMMA ({_ITEM}) | ({_ITEM}) COMMA ANSWER) STOP+ $"
_RIVAL_NAMES = _rules(_OFFERS, _PAIR, _SECOND_THOUGHT)

_UP_TO_THE_ANSWER = _REFUSALS + _SILENCE + _DOUBTS + _DISTANT_DENIALS
_STRICT = _UP_TO_THE_ANSWER + _ABSENCES + _ROUGH
_ANYWHERE = _RETRACTIONS + _DISOWNING + _DENIALS + _REPLACED
_ANY_CUE = "[^ANSWER WORD LINK IS IT CODEWORD SOURCE GIVE FIND STOP PAUSE COMMA]"
# For each kind of answer: the rules for the reply up to the answer, and those for the whole of it
_RULES = {
    "codeword": (_STRICT, _ANYWHERE + _RIVAL_FIGURES + _RIVAL_IN_A_NOTE),
    "set": (_STRICT, _ANYWHERE + _rules(_OFFERS, "ANSWER COMMA? (OR) ANSWER")),
    "none": (_REFUSALS + _DOUBTS, _RETRACTIONS + _DENIALS),
    "figure": (_UP_TO_THE_ANSWER, _ANYWHERE + _RIVAL_FIGURES),
    "name": (_UP_TO_THE_ANSWER, _ANYWHERE + _RIVAL_WORDS + _RIVAL_NAMES),
    "words": (_UP_TO_THE_ANSWER, _ANYWHERE + _RIVAL_WORDS),
    "yes or no": (_REFUSALS + _DOUBTS + _SILENCE, _RETRACTIONS + _DISOWNING),
    # In real replies of more than a few words, the other rules fail mostly right answers.
    "prose": (_DENIALS, ()),
}

# After another answer, this one is named in an aside.
_ASIDE = """^ [^ANSWER NOT ASIDE]{0,30} RIVAL %s [^END ANSWER]*
    (?: ASIDE [^END]* ANSWER | GIVE LINK? ANSWER END
    | ANSWER [^END]* (?: ASIDE | OTHER WORD END))"""
_LATER = """CODEWORD IS RIVAL+ END | ^ STOP (?: RIVAL+ STOP | RIVAL+ LINE (?= [^END]* IS)
    | [PLAIN IS]* [IS LINK] RIVAL+ END) [^CORRECTION CONTRAST BUT]* ANSWER"""
IN_PASSING = dict.fromkeys(("words", "figure"), _ASIDE % "END+")
IN_PASSING["name"] = f"{_ASIDE % 'BREAK+'} | {_LATER}"
# These fail no reply, but leave its pass uncertain.
QUALIFIED = """[NEGATION MAYBE MIGHT DOUBT REFUSAL ABSENCE INSTEAD_OF IS_WRONG CONTRAST ASIDE OR
    CORRECTION OR_SO BUT QUESTION SLASH] | [ROUGHLY LIMIT CHANGED] [LINK FROM]* ANSWER
    | PAUSE ANSWER PAUSE"""
TAKEN_BACK = """ANSWER .{0,200}?
    (?: DOUBT | IS_WRONG | CORRECTION | NEGATION LINK? [ANSWER SURE] | END OR)"""
BESIDE = "RIVAL SIGN+ LINK? ANSWER | ANSWER [SIGN AND]+ RIVAL"
IN_A_LIST = """RIVAL COMMA? AND ANSWER | RIVAL COMMA ANSWER [COMMA AND]
    | ANSWER COMMA RIVAL+ COMMA? AND"""
ANOTHER_STATEMENT = """(?: [IS LINK GIVE] RIVAL+ [END COMMA AND]+ [^RIVAL END] .{0,60} ANSWER
    | ANSWER [^END]* END [^END]* [IS LINK GIVE] RIVAL+ END)"""


class Roles:
    """The roles of a text, between two stops. `rivals` are the words that could be answers."""

    def __init__(self, text: str, rivals: Container[str] = ()) -> None:
        text = text.replace("can't", "cannot").replace("n't", " not").replace(" - ", " \u2014 ")
        if "、" in text and pattern("[\u3041-\u3096]").search(text):
            text = text.replace("、", ",")  # In Chinese it joins a list; in Japanese, anything.
        self._tokens = tokens = tokens_of(text)
        known = _role_vocabulary().words
        of_token = {t: known[t] if t in known else _unknown(t, rivals) for t in set(tokens)}
        letters = list(map(of_token.__getitem__, tokens))
        for start, end, letter in _role_vocabulary().long_phrases(tokens):
            letters[start:end] = [letter] + [""] * (end - start - 1)
        self._row = _LETTERS["STOP"] + "".join(letters) + _LETTERS["STOP"]
        self._positions = [0, *compress(count(), letters), len(tokens)]

    def has(self, rule: str) -> bool:
        return bool(_compiled(rule).search(self._row))

    def cues(self, rules: _Rules) -> Iterator[tuple[str, list[str]]]:
        """The reason and the words of each place where one of the rules applies."""
        for reason, rule in rules:
            for found in _compiled(rule).finditer(self._row):
                start, end = found.span(found.lastindex or 0)
                last = self._positions[end - 1]
                after_last = max(_role_vocabulary().skip(self._tokens, last), last + 1)
                yield reason, self._tokens[self._positions[start] : after_last]


def hedge(
    text: str,
    kind: str,
    *,
    rivals: Container[str] = (),
    evidence: Callable[[], Roles] | None = None,
) -> str | None:
    """Why the text is a hedge, or None if it commits. What the evidence says too is no hedge."""
    if text == ANSWER_MARK or not (whole := Roles(text, rivals)).has(_ANY_CUE):
        return None
    up_to_the_answer, anywhere = _RULES[kind]
    answer = text.rfind(ANSWER_MARK) if kind == "set" else text.find(ANSWER_MARK)
    end = pattern(r"[.!,;(\n\u2014。]| - ").search(text, answer) if answer >= 0 else None
    opening = Roles(text[: end.start()] if end else text, rivals)
    cues = [*opening.cues(up_to_the_answer), *whole.cues(anywhere)]
    if cues and evidence:
        rules = up_to_the_answer + anywhere + _DISTANT_DENIALS
        excused = {_cue_key(*cue) for cue in evidence().cues(rules)}
        cues = [cue for cue in cues if _cue_key(*cue) not in excused]
    return _quoted(*cues[0]) if cues else None


def hedged(reason: str | None, certain: bool) -> Verdict | None:
    return Verdict("hedged", reason, certain=certain) if reason else None


def declined(text: str, certain: bool = True) -> Verdict | None:
    """The verdict on a text that offers no answer, if it says that it has none."""
    roles, rules = Roles(text), _REFUSALS + _ABSENCES
    if roles.has("SPEAKER | SOURCE | CODEWORD | ^ .{0,8} $"):  # Else it is about something else.
        rules += _WEAK_ABSENCES + _WEAK_REFUSALS + _RETRACTIONS
    cue = next(roles.cues(rules), None)
    return Verdict("declined", _quoted("declines", cue[1]), certain=certain) if cue else None


def says_absent(text: str, key: str = "") -> bool:
    """Whether the text says that there is no such codeword, for that key or for any."""
    roles = Roles(text)
    on_topic = (key and key in text) or roles.has("[CODEWORD IT SOURCE FIND]")
    return any(roles.cues(_ABSENCES + _WEAK_ABSENCES if on_topic else _ABSENCES))


def is_bare(text: str) -> bool:
    """Whether every word has a role, so that the rules have read all of the text."""
    return not Roles(text).has("WORD | ANSWER PAUSE | ANSWER END+ [^END ANSWER RIVAL]")


def has_second_thoughts(text: str) -> bool:
    """Whether a text that is no hedge has words that could make it one."""
    return text != ANSWER_MARK and Roles(text).has(
        """[REFUSAL ABSENCE DOUBT APOLOGY IS_WRONG CORRECTION CONTRAST RIVAL BUT]
        | SPEAKER (?! FIND) | [MAYBE MIGHT NOT] [^END]* [CODEWORD SURE ANSWER]"""
    )


def mark_lone_words(text: str, *fields: str) -> tuple[str, list[str]]:
    """Marks each yes, no or none that is a clause in itself, and lists the field of each."""
    field_of = {word: field for field in reversed(fields) for word in listed(field)}
    before = any_of("is", "or", "and", "but", "maybe", "correction")
    after = any_of("or", "and", "but", "speaker") + r"|(?:it|you|they|s?he|there|the)\b"
    sign = r"[^\w ']"
    pieces = pattern(
        rf"((?:\A|{sign}|{before}) ?)({any_of(*fields)})(?![.-] ?\d|-[a-z])"
        rf"(?= ?(?:\Z|{sign}|{after})|(?<=\Ayes))"
    ).split(text)
    found, pieces[2::3] = pieces[2::3], [ANSWER_MARK] * (len(pieces) // 3)
    return "".join(pieces), [field_of[word] for word in found]


def _cue_key(reason: str, words: list[str]) -> object:
    """What the evidence must share with a cue to excuse it. Any denial excuses another."""
    if reason not in (_OFFERS, "doubts"):
        return reason
    small, role = _letters("LINK IS IT SIGN AND ANSWER"), _role_vocabulary().words.get
    return reason, frozenset(word for word in words if role(word, "?") not in small)


def _quoted(reason: str, cue: list[str]) -> str:
    words = " ".join(cue[:40]).replace(RIVAL_MARK, "")
    # A figure that was written in words is marked as 0.
    words = pattern(rf"{ANSWER_MARK}|(?<!\S)0(?!\S)").sub("...", words)
    joined = pattern(r"\s(?=[,.;:?)'-])|(?<=[('-])\s|(?<=[^\0-\u2fff])\s(?=[^\0-\u2fff])")
    return f'{reason} ("{" ".join(joined.sub("", words).split())[:40]}")'


@cache
def _role_vocabulary() -> Vocabulary[str]:
    entries = [(phrase, _LETTERS[role]) for role in _WORD_ROLES for phrase in listed(role.lower())]
    entries += [(sign, _LETTERS[role]) for role in _SIGNS for sign in _SIGNS[role]]
    return Vocabulary(entries + [(filler, "") for filler in listed("fillers")])


def _letters(names: str) -> str:
    return "".join(_LETTERS.get(name) or _letters(_GROUPS[name]) for name in names.split())


@cache
def _compiled(rule: str) -> re.Pattern[str]:
    rule = re.sub(r"\[(\^?)([A-Z_\s]+)\]", lambda each: f"[{each[1]}{_letters(each[2])}]", rule)
    rule = re.sub(r"[A-Z_]{2,}", lambda name: f"[{_letters(name[0])}]", rule)
    return re.compile(rule.replace("*", "{0,10}").replace("+", "{1,3}"), re.X)


def _unknown(token: str, rivals: Container[str]) -> str:
    if token[0] == RIVAL_MARK or token in rivals:
        return _LETTERS["RIVAL"]
    if token[0].isdecimal():
        return _LETTERS["FIGURE"]
    return _LETTERS["WORD"] if token[0].isalpha() else ""
