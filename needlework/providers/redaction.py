"""Keeps keys out of what is stored, shown or hashed."""

import base64
import os
import re
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from builder.support.hashes import digest

COMMAND_PREFIX = "cmd:"
_SECRET_NAME = re.compile(
    r"(?<!cache_)(?<!cache-)key(?!board|word)|secret|passw|credential|cookie|signature"
    r"|auth(?:orization|entication)?$|(?<!eos_)(?<!bos_)(?<!pad_)(?<!stop_)token$",
    re.I,
)
_LOGIN = re.compile(r"(?<=://)[^/\s]*@")
_KEY_SHAPE = re.compile(r"\bsk-[\w*.-]{6,}")
_SHORTEST_KEY = 8
# `name=value`, `--name value` and `Name: Bearer value`. It looks ahead, as one may hold another.
_NAMED_VALUE = re.compile(
    r"""(?<![\w-])(?=(?P<name>(?P<flag>-)?[\w-]+)(?:=|["']?:\s*|(?(flag)\s+|=))["']?"""
    rf"""(?:Bearer\s+|Basic\s+)?(?P<value>[^\s"'&-][^\s"'&]{{{_SHORTEST_KEY - 1},}}))"""
)
_HIDDEN = "[key]"
# An agent's variables may hold anything, so more is taken for a key among them.
_SECRET_VARIABLE = re.compile(
    r"(?:^|_)(?:PAT|PASS|PWD?|TOKEN|AUTH|CREDS?|DSN|JWT|BEARER|HEADERS?)(?:_|\d|$)", re.I
)
_QUANTITY = re.compile(r"[\d.]{1,7}[km]?|true|false", re.I)
_KEY_IN_A_VARIABLE = re.compile(
    r"\b(?:sk|hf|gh[pous]|github_pat|gsk|xai|xox[abp]|glpat)[-_][\w*.-]{6,}"
    r"|\b(?:AIza|AKIA|eyJ)[\w.-]{12,}|(?<=Bearer )\S+|(?<=://)[^/\s]*(?=@)"
)


def without_secrets(params: Mapping[str, Any], *, headers: bool = False) -> dict[str, Any]:
    """Any header may hold a key. With `headers`, those whose names say otherwise are kept."""
    kept: dict[str, Any] = {}
    for name, value in params.items():
        if _is_secret(name) or (_is_headers(name) and not headers):
            continue
        if isinstance(value, list):
            kept[name] = [
                without_secrets(each, headers=headers) if isinstance(each, Mapping) else each
                for each in value
            ]
        elif not (value and isinstance(value, Mapping)):
            kept[name] = value
        elif inner := without_secrets(value, headers=headers):
            kept[name] = inner
    return kept


def public_address(address: str) -> str:
    """Without its login, and without any key in its query."""
    place, _, query = _LOGIN.sub("", address).partition("?")
    kept = [pair for pair in query.split("&") if not _is_secret(pair.partition("=")[0])]
    return f"{place}?{'&'.join(kept)}" if any(kept) else place


def known_secrets(arguments: Mapping[str, Any]) -> list[str]:
    """Those of the environment and of a request."""
    return [*_secrets_in(os.environ, every=False), *_secrets_in(arguments, every=False)]


def without(secrets: Iterable[str], text: str) -> str:
    for secret in sorted(dict.fromkeys(secrets), key=len, reverse=True):  # One may hold another.
        text = text.replace(secret, _HIDDEN)
    return text


def redacted(text: str, arguments: Mapping[str, Any] | None = None) -> str:
    """An error's text, without any key that it echoes or anything that looks like one."""
    text = _LOGIN.sub(f"{_HIDDEN}@", without(known_secrets(arguments or {}), text))
    return _KEY_SHAPE.sub(_HIDDEN, text)


def redacted_reply(text: str, given: Sequence[str], secrets: Sequence[str] = ()) -> str:
    """An agent may come upon any key, so whatever looks like one goes too."""
    shaped = [*_KEY_SHAPE.findall(text), *(login[:-1] for login in _LOGIN.findall(text))]
    return without_echoes([*secrets, *known_secrets({}), *shaped], text, given)


def without_echoes(secrets: Iterable[str], text: str, given: Sequence[str]) -> str:
    """A password can be a plain word. If what was `given` to read has it, it may be the answer."""
    echoed = [each for each in secrets if each and each in text]
    read = "\n".join(given).casefold() if echoed else ""
    return without([each for each in echoed if each.casefold() not in read], text)


def command_files(words: Sequence[str], folder: Path) -> dict[str, Path]:
    """The files that a command names, by the words that name them."""
    paths = {word: folder / word.rpartition("=")[2] for word in words}
    return {word: path for word, path in paths.items() if os.path.isfile(path)}  # noqa: PTH113


def public_command(source: str, folder: Path) -> str:
    """`cmd:COMMAND` with its program and its files alone, as any other argument may be a secret."""
    try:
        words = shlex.split(source.removeprefix(COMMAND_PREFIX))
    except ValueError:
        words = [source]
    files = command_files(words, folder)
    kept = [w for n, w in enumerate(words) if w in files or not (n or re.search(r"[=\s]", w))]
    if kept == words:
        return source
    return f"{COMMAND_PREFIX}{shlex.join(kept)} ... #{digest(words)[:4]}"


def secrets_in_command(line: str) -> list[str]:
    """The values that a command gives to such names as `--api-key`, `TOKEN=` and `?key=`."""
    if " " not in line:
        return []  # One word is a name, such as ollama/hawkeye:7b-instruct.
    return [found["value"] for found in _NAMED_VALUE.finditer(line) if _is_secret(found["name"])]


def secrets_in_variable(name: str, value: str) -> list[str]:
    """The whole value if its name says so, and else whatever in it looks like a key."""
    if _is_secret(name) or (_SECRET_VARIABLE.search(name) and not _QUANTITY.fullmatch(value)):
        found = [value, *_secrets_in({name: value}, every=True)]
    else:
        found = [*_KEY_IN_A_VARIABLE.findall(value), *secrets_in_command(f" {value}")]
    return list(filter(None, found))


def _is_secret(name: object) -> bool:
    return bool(_SECRET_NAME.search(str(name)))


def _is_headers(name: object) -> bool:
    return str(name).lower().endswith("headers")


def _secrets_in(named: Mapping[str, Any], *, every: bool) -> Iterator[str]:
    for name, value in named.items():
        secret = every or _is_secret(name)
        if isinstance(value, Mapping):
            yield from _secrets_in(value, every=secret or _is_headers(name))
        elif isinstance(value, list):
            for each in value:
                yield from _secrets_in({name: each}, every=every)
        elif secret:
            yield from (word for word in str(value).split() if len(word) >= _SHORTEST_KEY)
        elif str(name).lower().endswith(("api_base", "base_url")) and value:
            yield from _secrets_in_address(str(value))


def _secrets_in_address(address: str) -> Iterator[str]:
    parts = urlsplit(address)
    yield from _secrets_in(dict(parse_qsl(parts.query)), every=False)
    if parts.password:
        for password in {parts.password, unquote(parts.password)}:
            login = f"{unquote(parts.username or '')}:{password}"
            yield from (login, base64.b64encode(login.encode()).decode())
            if len(password) >= _SHORTEST_KEY:
                yield password
