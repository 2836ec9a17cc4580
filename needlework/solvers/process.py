"""Runs a command, to its end or a line at a time, so that nothing that it starts outlives it."""

import json
import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

import msgspec

from builder.case import Message
from builder.support.errors import UserError
from needlework.context import Context
from needlework.records import INTERRUPTED
from needlework.solvers.agent import AgentFailed, Answer

SECONDS_TO_END = 2
_MAX_OUTPUT_BYTES = 100_000_000
_SHORTEST_POLL, _LONGEST_POLL = 0.001, 0.05  # seconds
_ERROR_BYTES_KEPT = 20_000
_BLOCK = 1 << 16
_FORM = 'it must print one line {"reply": "..."} for each ask, and all else to standard error'
_SPENDING = ("cost_usd", "prompt_tokens", "completion_tokens")


class Program(NamedTuple):
    words: Sequence[str]
    folder: Path
    env: dict[str, str]  # beside the variables that it inherits
    timeout: float


def require_process_groups(what: str) -> None:
    if not hasattr(os, "killpg"):
        raise UserError(f"{what} needs Linux or macOS. On Windows, run Needlework inside WSL.")


def end_group(process: subprocess.Popen[bytes], grace: float = 0) -> None:
    """Kills it and all that it started, after so many seconds in which it may end by itself."""
    with suppress(subprocess.TimeoutExpired):
        process.wait(grace)
    with suppress(ProcessLookupError, PermissionError):  # It has ended by itself.
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()


class _Process:
    """A command under way, in a process group of its own. Raises `AgentFailed`."""

    def __init__(self, program: Program, env: Mapping[str, str], **streams: Any) -> None:
        self._timeout = program.timeout
        self._stderr = tempfile.TemporaryFile()  # noqa: SIM115 (`close` closes it)
        try:
            self.popen = subprocess.Popen(
                program.words,
                cwd=program.folder,
                env={**os.environ, **program.env, **env},
                start_new_session=True,
                stderr=self._stderr,
                **streams,
            )
        except OSError as error:
            self._stderr.close()
            raise AgentFailed(f"the command could not be started ({error.strerror})") from None

    def pause(self, started: float, n_printed: int, detail: str = "") -> None:
        """Waits a moment, if it is within its limits. `detail` says what it would time out on."""
        if n_printed + _size(self._stderr) > _MAX_OUTPUT_BYTES:
            raise self.failure("printed more than the limit of 100 MB")
        if (waited := time.monotonic() - started) > self._timeout:
            problem = f"timed out after {self._timeout:g} s{detail}; raise --timeout to allow more"
            raise self.failure(problem, timed_out=True)
        # It adds to the latency that is measured, so it is a small share of that.
        time.sleep(min(_SHORTEST_POLL + waited / 100, _LONGEST_POLL))

    def failure(self, problem: str, *, timed_out: bool = False) -> AgentFailed:
        """`problem` follows the words "the command". The end of its standard error is kept."""
        start = max(_size(self._stderr) - _ERROR_BYTES_KEPT, 0)
        errors = os.pread(self._stderr.fileno(), _ERROR_BYTES_KEPT, start).decode(errors="replace")
        last_line = errors.strip().rpartition("\n")[2]
        reason = f"the command {problem}: {last_line}".rstrip(": ")
        return AgentFailed(reason, errors, timed_out=timed_out, ended=True)

    def close(self, gently: bool = False) -> None:
        end_group(self.popen, SECONDS_TO_END if gently else 0)
        self._stderr.close()


def run_group(program: Program, env: Mapping[str, str], streams: Path, run: Context) -> None:
    """Raises `AgentFailed`. `streams` holds the files stdin and stdout.

    They are files, since a pipe stays open for as long as any child of the command holds it.
    """
    with (
        (streams / "stdin").open("rb") as stdin,
        (streams / "stdout").open("wb") as stdout,
        closing(_Process(program, env, stdin=stdin, stdout=stdout)) as process,
        run.cleanup(lambda: end_group(process.popen)),
    ):
        started = time.monotonic()
        while (status := process.popen.poll()) is None:
            process.pause(started, _size(stdout))
        if status:
            raise process.failure(f"exited with status {status}")


class MemoryProcess(_Process):
    """A command that is told one conversation, and asked about it, in JSON lines."""

    def __init__(self, program: Program) -> None:
        env = {"PYTHONUNBUFFERED": "1"}  # No reply may sit in a buffer.
        super().__init__(program, env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
        assert self.popen.stdin and self.popen.stdout
        self._input, self._output = self.popen.stdin, self.popen.stdout
        os.set_blocking(self._input.fileno(), False)
        os.set_blocking(self._output.fileno(), False)
        self._unread = bytearray()

    def tell(self, message: Message) -> None:
        with _unless_closed():
            self._write({"tell": message})

    def ask(self, question: str) -> Answer:
        with _unless_closed():
            self._refuse_more()
            self._write({"ask": question})
            answer = self._as_answer(self._read().decode("utf-8-sig", errors="replace").strip())
            self._refuse_more()
            return answer

    def close(self, gently: bool = False) -> None:
        """`gently` gives it time to see the end of its input."""
        self._input.close()
        super().close(gently)
        self._output.close()

    def _write(self, request: object) -> None:
        rest, started = memoryview(f"{json.dumps(request)}\n".encode()), time.monotonic()
        try:
            while rest := rest[self._input.write(rest) or 0 :]:
                self._wait(started, " without reading its input")
                self._has_printed()  # It may be waiting to print.
        except BrokenPipeError:
            raise self._early_end() from None

    def _read(self) -> bytearray:
        """The next line that is not blank."""
        started = time.monotonic()
        while not self._has_printed() or b"\n" not in self._unread:
            if self.popen.poll() is not None and self._has_printed():
                break  # Its last line need not be ended.
            self._wait(started, " without printing and flushing a reply")
        line, _, self._unread = self._unread.partition(b"\n")
        return line

    def _has_printed(self) -> bool:
        """Takes in its output, and says whether there is any that has not been read."""
        while len(self._unread) <= _MAX_OUTPUT_BYTES and (block := self._output.read(_BLOCK)):
            self._unread += block
        if self._unread[:1].isspace():
            self._unread = self._unread.lstrip()
        return bool(self._unread)

    def _refuse_more(self) -> None:
        """A line too many would hand each later question the reply to the one before."""
        if self._has_printed():
            raise self.failure(f"printed a line that was not asked for; {_FORM}")

    def _wait(self, started: float, detail: str) -> None:
        """For a moment at most, since it may have ended and left the pipe to a child."""
        if self.popen.poll() is not None and not self._has_printed():
            raise self._early_end()
        self.pause(started, len(self._unread), detail)

    def _early_end(self) -> AgentFailed:
        try:
            status = self.popen.wait(SECONDS_TO_END)
        except subprocess.TimeoutExpired:
            return self.failure("closed its input before the last question")
        return self.failure(f"exited with status {status} before the last question")

    def _as_answer(self, line: str) -> Answer:
        try:
            fields = json.loads(line)
            reply = fields["reply"]
        except (ValueError, LookupError, TypeError, RecursionError):
            raise self.failure(f"printed {line[:60]!r}; {_FORM}") from None
        given = {name: fields[name] for name in _SPENDING if name in fields}
        given["text"] = str(reply) if type(reply) in (int, float) else reply
        try:
            return msgspec.convert(given, Answer, strict=False)
        except msgspec.ValidationError as error:
            problem = str(error).replace("$.text", "$.reply")
            raise self.failure(f"printed a reply that is not valid ({problem})") from None


@contextmanager
def _unless_closed() -> Iterator[None]:
    try:
        yield
    except ValueError:  # The run ended meanwhile, and closed the pipes.
        raise AgentFailed(INTERRUPTED.reason, ended=True) from None


def _size(stream: IO[bytes]) -> int:
    return os.fstat(stream.fileno()).st_size
