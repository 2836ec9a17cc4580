"""Tells which language a text is in, and whether it is one whose hedges the judges know."""

from __future__ import annotations

from functools import cache

from judges.languages import languages, phrases
from judges.languages.vocabulary import LETTER, pattern, tokens_of
from judges.reply import fold, judged_text

_SAMPLE = 5000  # characters
_COMMON = """speaker is it codeword source link but if fillers not no_such give or and maybe from
    limit months""".split()
_SYMBOLS = set("kg km cm mm mg ml min eur euro euros usd gb mb h m g l s".split())
_PROSE_WORD = r"(?<!\S)[^\W\d_]+(?=[.,;:!?]?(?!\S))"
_OUR_SCRIPTS = "a-z\u00aa-\u024f\u0400-\u04ff\u1e00-\u1eff\u3005-\u30ff\u3400-\u9fff"
# Letters and common words of other languages in the same scripts. Model-written.
_OTHER_LETTERS = "[ãõåøìòāăąčďēėęěğīıįłńňőřśşšťūůűųźżžșțđơư\u1ea0-\u1ef9\u0452-\u045f\u0491-\u04ff]"
_OTHER_WORDS = set(
    """è é della che sono forse parola codice credo penso sicuro risposta potrebbe essere
    não uma palavra talvez acho resposta pode provavelmente
    het een niet ik misschien zijn voor codewoord waarschijnlijk denk
    jest może chyba wiem kod dla hasło  asi nevím
    är inte och jag kanske ikke og jeg kanskje kodeordet kodordet  ei ehkä koodi
    bir için belki sanırım değil  adalah tidak yang mungkin untuk kode
    probabilmente probabile dovrebbe sembra trova nel gli  acredito prazo  volgens mogelijk
    možná pravděpodobně  måske nok  siguro marahil ang  labda nadhani
    pentru poate codul  talán nem egy kód
    це мабуть можливо кодове відповідь  може би това""".split()
)


def hedges_detectable(reply: str, language: str | None = None, evidence: str = "") -> bool:
    """False where a reply is evidently in a language whose hedges the judges do not know.

    A bare number or name holds no hedge. A few words seldom show their language, so the question's
    `language`, or else that of the `evidence`, decides the doubtful cases.
    """
    text = judged_text(reply)[:_SAMPLE]
    written = pattern(rf"(?:[^\W\d_]|[{LETTER}])+").findall(text)
    has_digits = any(map(str.isdecimal, text))
    if not written or (len(written) == 1 and not has_digits and len(written[0]) <= 12):
        return True
    letters = fold("".join(written))
    if 3 * len(pattern(f"[^{_OUR_SCRIPTS}]").findall(letters)) > len(letters):
        return False
    words = fold(" ".join(written)).split()
    # Not the pieces of an address or an identifier
    uncapitalised = [word for word in pattern(_PROSE_WORD).findall(text) if word.islower()]
    other = sum(word in _OTHER_WORDS for word in words)
    other += sum(bool(pattern(_OTHER_LETTERS).search(word)) for word in uncapitalised)
    tokens = tokens_of(" ".join(words))
    ours = max(sum(map(known.__contains__, tokens)) for known in _common_words().values())
    if other:
        return ours > 2 * other
    if not uncapitalised or 3 * ours > len(tokens):
        return True
    is_ours = _code_of(language) in languages() if language else hedges_detectable(evidence)
    return is_ours and (len(uncapitalised) < 5 or 10 * ours > len(tokens))


def _language_of(text: str) -> str | None:
    """The language with the most common words in a folded text, unless there is a tie."""
    words = set(tokens_of(text[:_SAMPLE]))
    counts = sorted((len(words & known), code) for code, known in _common_words().items())
    return counts[-1][1] if counts[-1][0] > counts[-2][0] else None


def uses_decimal_comma(texts: list[str], language: str | None) -> bool:
    """Whether 1.200 is over a thousand, by the first folded text whose language shows."""
    if not pattern(r"\d[.,]\d{3}").search(texts[0]):
        return False
    code = next(filter(None, map(_language_of, texts)), None) or _code_of(language)
    return code in languages() and languages()[code].decimal_comma


def _code_of(language: str | None) -> str:
    """The language of a tag such as de-CH."""
    return (language or "").lower().replace("_", "-").partition("-")[0]


@cache
def _common_words() -> dict[str, set[str]]:
    common = {}
    for code, language in languages().items():
        lists = [language.words[field] for field in _COMMON]
        lists += [*language.units.values(), *language.numbers["scale"].values()]
        tokens = {token for each in lists for token in tokens_of(" ".join(phrases(each)))}
        common[code] = set(filter(str.isalpha, tokens)) - _SYMBOLS
    return common
