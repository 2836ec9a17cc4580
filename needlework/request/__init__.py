"""What a command is asked to do: its flags over its config's options, and the words that say so."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from builder.recipe import Searchers
from builder.support.flags import validated
from builder.support.textfiles import home_expanded
from builder.task import Task, load_task
from needlework.options import FLAGS, Keywords, Options, refusal
from needlework.providers.redaction import (
    COMMAND_PREFIX,
    public_address,
    public_command,
    redacted,
    without_secrets,
)
from needlework.request.config import Config, read_config
from needlework.request.remote import GitUrl, fetched, without_login

# Each does a part of a run, so one config or one dict of keywords serves it and `run` alike.
_PARTS_OF_A_RUN = ("estimate", "export", "import", "solve")


class Request:
    """A keyword that is for other commands is refused. A config's is passed over."""

    def __init__(self, command: str, keywords: Mapping[str, Any]) -> None:
        self.command = command
        commands = {command, "run"} if command in _PARTS_OF_A_RUN else {command}
        taken = {name for name, flag in FLAGS.items() if flag.commands & commands}
        given = validated(keywords, Keywords, FLAGS)
        for name, value in given.items():
            is_given = value is not False and value != Keywords.model_fields[name].default
            if name not in taken and is_given:
                raise refusal(name, command)
        path = given.pop("config", None)
        self.flags = {name: value for name, value in given.items() if name in taken}
        self.config = read_config(home_expanded(path)) if path else Config()
        shared = {name: value for name, value in self.config.options.items() if name in taken}
        merged = {
            name: shared[name] | self.flags[name]
            for name in shared.keys() & self.flags.keys()
            if FLAGS[name].takes_pairs
        }
        self.options = Options.model_construct(**shared | self.flags | merged)

    def task(self, named: str | Path | None, default: str = "core") -> str | Path:
        return named or self.config.task or (default if self.options.questions is None else "grid")

    def load_task(
        self, named: str | Path | None, default: str = "core", searchers: Searchers | None = None
    ) -> Task:
        task = self.task(named, default)
        url = GitUrl.of(task)
        loaded = load_task(fetched(url) if url else task, self.options, self.config.path, searchers)
        loaded = replace(loaded, pass_rate=self.options.pass_rate or loaded.pass_rate)
        return (replace(loaded, source=url.source) if url else loaded).tagged(self.options.tags)

    def words(self, task: str | Path, solvers: object, command: str = "") -> list[str]:
        """The same request as a command line, with no secrets.

        It has `--fresh` even where that came from the config. It is empty if the request holds an
        object that no command can name, such as a function.
        """
        given = [solvers] if isinstance(solvers, str | Path) else solvers or []
        if not isinstance(given, Sequence):
            return []
        named = (*given, *self.flags.get("retrievers", ()), self.flags.get("judge", ""))
        if not all(isinstance(e, str | Path) for e in (*named, self.flags.get("questions", ""))):
            return []
        command, words = command or self.command, []
        for solver in given:
            words += ["-m", str(solver)]
        if self.config.path.name:
            words += ["--config", str(self.config.path)]
        for name, value in (self.flags | ({"fresh": True} if self.options.fresh else {})).items():
            if command in FLAGS[name].commands:
                words += _words(name, value)
        for line in (str(each) for each in named if str(each).startswith(COMMAND_PREFIX)):
            words = [word.replace(line, public_command(line, Path())) for word in words]
        return ["needlework", command, without_login(str(task)), *map(redacted, words)]


def _words(name: str, value: Any) -> Iterator[str]:
    flag = FLAGS[name]
    if isinstance(value, bool):
        yield from filter(None, [flag.name if value else flag.negation])
    elif flag.takes_pairs:
        for key, each in (_public(value) if name == "params" else value).items():
            yield from (flag.name, f"{key}={_joined(each) if name == 'prices' else _plain(each)}")
    elif flag.repeated:
        for each in value:
            yield from (flag.name, str(each))
    else:
        yield from (flag.name, public_address(value) if name == "api_base" else _joined(value))


def _public(params: Mapping[str, Any]) -> dict[str, Any]:
    """Headers leave a gap to fill in, since the command would be another test without them."""
    gaps = dict.fromkeys(without_secrets(params, headers=True), "...")
    return gaps | without_secrets(params)


def _joined(value: object) -> str:
    parts = value if isinstance(value, list) else [value]
    return ",".join(f"{part:.12g}" if isinstance(part, float) else str(part) for part in parts)


def _plain(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, default=str)
