"""The words of needles and questions. Each language is one file here, named by its code."""

import re
from functools import cache
from pathlib import Path
from typing import Annotated, TypeAlias

from pydantic import AfterValidator, Field

from builder.support.errors import UserError
from builder.support.textfiles import whole_path
from builder.support.validation import Versioned, validate
from builder.support.yamlfiles import read_yaml

ENGLISH = "en"
CODE = r"^[a-z]{2,3}(?:-[a-z0-9]{2,8}){0,2}$"
_FOLDER = Path(__file__).parent
_BLANK = re.compile(r"\{(\w*)\}")
_NAME = "[A-Za-z0-9-]+"  # Keys and codewords are in these characters in every language.
_WIDE_STOPS = ("\u3002", "\uff01", "\uff1f")  # No space follows them.


def _holding(*needed: str, optional: str = "") -> AfterValidator:
    def checked(text: str) -> str:
        blanks = [name for name in _BLANK.findall(text) if name != optional or not name]
        if not text.strip() or "\n" in text:
            raise ValueError("write it on one line.")
        if sorted(blanks) != sorted(needed):
            wanted = " and ".join(f"{{{name}}}" for name in needed)
            advice = f"it needs {wanted} once, and no other braces."
            raise ValueError(advice if needed else "drop its braces.")
        return text

    return AfterValidator(checked)


def _fit_for_json(text: str) -> str:
    """The haystack `records` puts a needle in a JSON string."""
    if re.search(r'["\\]', text):
        raise ValueError('write it with no " and no backslash.')
    return text


def _saying(word: str) -> AfterValidator:
    def checked(text: str) -> str:
        if word not in text:
            raise ValueError(f"keep {word} in it, which the judge looks for.")
        return text

    return AfterValidator(checked)


_Instruction: TypeAlias = Annotated[str, _holding(optional="digits")]


class Wording(Versioned):
    """One language's file. `en.yaml` says what each field is for."""

    code: Annotated[str, Field(pattern=CODE)]
    name: str
    statement: Annotated[str, _holding("key", "codeword"), AfterValidator(_fit_for_json)]
    ask_one: Annotated[str, _holding("key")]
    ask_each: Annotated[str, _holding("keys")]
    ask_all: Annotated[str, _holding("key")]
    between_keys: str = ", "
    number_only: _Instruction
    a_number: _Instruction
    a_word: _Instruction
    a_uuid: _Instruction
    a_number_or_none: Annotated[_Instruction, _saying("NONE")]
    numbers: _Instruction
    work_aloud: Annotated[_Instruction, _saying("ANSWER:")]

    @property
    def is_unspaced(self) -> bool:
        """Whether its sentences follow one another with no space."""
        return self.statement.endswith(_WIDE_STOPS)

    def stating(self, key: str, codeword: str) -> str:
        return self.statement.replace("{key}", key).replace("{codeword}", codeword)

    def asking(self, *sentences: str, keys: list[str], digits: int) -> str:
        """Some of its sentences as one question, with their blanks filled in."""
        listed = self.between_keys.join(keys)
        values = {"key": listed, "keys": listed, "digits": str(digits)}
        text = ("" if self.is_unspaced else " ").join(sentences)
        return _BLANK.sub(lambda blank: values[blank[1]], text)

    def keys_in(self, question: str) -> list[str]:
        """The keys that one of its questions asks for."""
        for sentence in (self.ask_each, self.ask_all, self.ask_one):
            if found := re.search(_pattern(sentence, self.between_keys), question):
                return found[1].split(self.between_keys)
        return []

    @property
    def statement_pattern(self) -> str:
        """Its groups are `key` and `codeword`."""
        return _pattern(self.statement, self.between_keys)


@cache
def _pattern(sentence: str, between_keys: str) -> str:
    several = rf"{_NAME}(?:{re.escape(between_keys)}{_NAME})*"
    parts = _BLANK.split(sentence)
    parts[::2] = map(re.escape, parts[::2])
    parts[1::2] = [f"(?P<{name}>{several if name == 'keys' else _NAME})" for name in parts[1::2]]
    return "".join(parts)


def codes() -> list[str]:
    return sorted(path.stem for path in _FOLDER.glob("*.yaml"))


@cache
def built_in(code: str) -> Wording:
    return _read(_FOLDER / f"{code}.yaml")


def is_a_file(language: str) -> bool:
    return language.lower().endswith((".yaml", ".yml"))


def normalised(language: str, folder: Path) -> str:
    """A code in lower case, or the whole path of a file. `folder` is what a path starts from."""
    language = language.strip()
    if is_a_file(language):
        return str(whole_path(language, folder))
    language = language.lower().replace("_", "-")
    if re.match(CODE, language):
        return language
    for code in codes():
        if built_in(code).name.lower() == language:
            return code
    raise UserError(f"{language[:60]!r} is no language code. {advice()}")


def wording_of(language: str) -> Wording | None:
    """From what `normalised` gives. None for a language that has no file."""
    if is_a_file(language):
        return _read(Path(language))
    return built_in(language) if language in codes() else None


def advice() -> str:
    return (
        f"Give one of {', '.join(codes())}, or translate {_FOLDER / 'en.yaml'} and give that file."
    )


def _read(path: Path) -> Wording:
    if not path.is_file():
        raise UserError(f"The language file {path} does not exist. {advice()}")
    return validate(read_yaml(path, max_mb=1), Wording, str(path))
