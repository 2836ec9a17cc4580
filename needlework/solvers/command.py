"""A user's command, or the `cmd` of a `trap.yaml`, as a solver.

It is called as trap calls a solution, or is told a conversation in JSON lines.
"""

import json
import shlex
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import msgspec
from pydantic import Field

from builder.support.errors import UserError
from builder.support.textfiles import home_expanded, read_text
from builder.support.validation import Model, validate
from builder.support.yamlfiles import read_yaml
from judges.trap import read_reply
from needlework.context import Context
from needlework.prompt import text_of
from needlework.providers.redaction import (
    COMMAND_PREFIX,
    command_files,
    public_command,
    secrets_in_command,
)
from needlework.records import Reply
from needlework.settings import DEFAULT_TIMEOUT, SolverSettings
from needlework.solvers.agent import (
    FIELDS,
    SHORTEST_SECRET,
    Agent,
    AgentFailed,
    AgentPrompt,
    Answer,
    Code,
)
from needlework.solvers.base import Kind
from needlework.solvers.memory_agent import MemoryAgent
from needlework.solvers.process import MemoryProcess, Program, require_process_groups, run_group

_USAGE = "usage.json"
_TRAP_FILE = "trap.yaml"
_MAX_TRAP_MB = 1


class Solution(Model, extra="ignore"):
    """The fields of a `trap.yaml` that say how it is run. The others are trap's alone."""

    cmd: str
    timeout: Annotated[float, Field(gt=0)] | None = None
    stdin: str | None = None  # the input file to pipe in, in place of the prompt's text
    manifest_envvar: str = "TRAP_MANIFEST"


class Command(Agent):
    def __init__(self, settings: SolverSettings, solution: Solution, folder: Path) -> None:
        require_process_groups("A command as a solver")
        try:
            words = shlex.split(solution.cmd)
        except ValueError:
            raise UserError("The command has a quote that is not closed. Close it.") from None
        if not words:
            raise UserError(
                f'The command is empty. Write it like "{COMMAND_PREFIX}python3 solve.py".'
            )
        timeout = settings.timeout or solution.timeout or DEFAULT_TIMEOUT
        self._solution, self._program = solution, Program(words, folder, settings.env, timeout)
        files = command_files(words, folder)
        source = str(settings.source)
        if source.removeprefix(COMMAND_PREFIX) == solution.cmd:
            source = public_command(source, folder)
        arguments = (word for word in words[1:] if word not in files)
        values = (word.partition("=")[2] if word.startswith("-") else word for word in arguments)
        code = Code(
            source,
            identity=[folder, words],
            portable_identity=words,
            folder=folder,
            files=[*files.values()],
            keys=secrets_in_command(solution.cmd),
            secrets=[value for value in values if len(value) >= SHORTEST_SECRET],
        )
        super().__init__(settings, code)

    def prepare(self, stored: Sequence[Reply], *, capped: bool) -> None:
        super().prepare(stored, capped=capped)
        (name, *_), folder, env, _ = self._program
        if not shutil.which(folder / name if "/" in name else name, path=env.get("PATH")):
            raise UserError(
                f"{self.info.name} cannot run: {name} is not found, or is not executable. "
                "Check its name, or give its path."
            )

    def call(self, prompt: AgentPrompt, run: Context) -> Answer:
        home = prompt.folder.parent
        outputs = home / "outputs"
        outputs.mkdir()
        (home / "stdin").write_bytes(self._input(prompt))
        manifest = json.dumps({"inputs_dir": str(prompt.folder), "outputs_dir": str(outputs)})
        try:
            run_group(self._program, {self._solution.manifest_envvar: manifest}, home, run)
        except AgentFailed as failure:
            with suppress(AgentFailed):  # The first fault is the one to tell.
                failure.spent = _usage(outputs)
            raise
        return msgspec.structs.replace(_usage(outputs), text=read_reply(home / "stdout"))

    def _input(self, prompt: AgentPrompt) -> bytes:
        if name := self._solution.stdin:
            path = prompt.folder / name
            return path.read_bytes() if path.is_file() else b""
        if len(prompt.messages) == 1:
            text = prompt.messages[0]["content"]
        else:
            text = "\n\n".join(f"{each['role']}: {text_of(each)}" for each in prompt.messages)
        return text.encode(errors="replace")


class MemoryCommand(MemoryAgent, Command):
    def new_memory(self) -> MemoryProcess:
        return MemoryProcess(self._program)


def _usage(outputs: Path) -> Answer:
    if not (path := outputs / _USAGE).is_file():
        return Answer()
    try:
        return msgspec.json.decode(read_text(path), type=Answer, strict=False)
    except (msgspec.DecodeError, UserError) as error:
        raise AgentFailed(f"the command wrote a {_USAGE} that is not valid ({error})") from None


def _make(settings: SolverSettings) -> Command:
    solution = Solution.model_construct(cmd=str(settings.source).removeprefix(COMMAND_PREFIX))
    make = MemoryCommand if settings.in_turns else Command
    return make(settings, solution, settings.folder.resolve())


def _make_solution(settings: SolverSettings) -> Command:
    path = _path(settings)
    if not path.is_file():
        raise UserError(f"{path} does not exist. Give the path of a solution's {_TRAP_FILE}.")
    solution = validate(read_yaml(path, _MAX_TRAP_MB), Solution, str(path))
    return Command(settings, solution, path.resolve().parent)


def _path(settings: SolverSettings) -> Path:
    path = settings.folder / home_expanded(str(settings.source))
    return path if path.suffix.lower() in (".yaml", ".yml") else path / _TRAP_FILE


def _is_a_solution(settings: SolverSettings) -> bool:
    source = settings.source
    if not isinstance(source, str):
        return False
    return source.lower().endswith((".yaml", ".yml")) or _path(settings).is_file()


KIND = Kind("command", lambda given: str(given.source).startswith(COMMAND_PREFIX), _make, FIELDS)
TRAP_KIND = Kind("trap", _is_a_solution, _make_solution, FIELDS)
