"""Loads and calls a user's Python code in a process that has its own environment.

A process has one environment, which libraries read even as they are imported. So functions with
different `env` cannot share one.
"""

import os
import subprocess
import sys
import threading
import weakref
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from multiprocessing.connection import Client, Connection, Listener, Pipe
from typing import cast

from builder.case import Message
from builder.support.errors import UserError
from needlework.solvers.agent import AgentFailed, AgentPrompt, Answer, Code
from needlework.solvers.instance import Instance
from needlework.solvers.process import SECONDS_TO_END, end_group, require_process_groups

_START = f"import sys; sys.path[:0] = sys.argv[2:]; from {__name__} import serve; serve()"
_ENDED = "the agent's process ended"


class Worker:
    """It starts again after a crash, and ends with this object or process. Raises `AgentFailed`.

    `load` runs in the worker, and gives the `Code` and a maker of instances. It, and all that
    passes in a call, must be fit to pickle.
    """

    def __init__(self, load: Callable[[], object], env: Mapping[str, str], timeout: float) -> None:
        require_process_groups("A function with env")
        self._load, self._env, self._timeout = load, env, timeout
        self._lock = threading.Lock()
        self._start()

    def new_instance(self) -> "RemoteInstance":
        with self._lock:
            if self._process.poll() is not None:
                self._start()
            address, process = self._address, self._process
        return RemoteInstance(address, process, self._timeout)

    def _start(self) -> None:
        ours, theirs = Pipe()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", _START, str(theirs.fileno()), *sys.path],
                env=os.environ | dict(self._env),
                stdin=subprocess.DEVNULL,
                stdout=2,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        weakref.finalize(self, _end, self._process, ours)
        try:
            ours.send(self._load)
            self._address, self.code = cast(tuple[str, Code], _received(ours))
        except (EOFError, OSError):
            raise AgentFailed(f"{_ENDED} before it was called") from None


class RemoteInstance:
    """Stands for an `Instance` in the worker."""

    def __init__(self, address: str, process: subprocess.Popen[bytes], timeout: float) -> None:
        self._process, self._timeout = process, timeout
        try:
            self._connection = Client(address)
        except OSError:
            raise AgentFailed(f"{_ENDED} before it was called") from None
        self._result()  # of making it

    def call(self, prompt: AgentPrompt) -> Answer:
        return cast(Answer, self._called("call", prompt))

    def tell(self, message: Message) -> Answer | None:
        return cast(Answer | None, self._called("tell", message))

    def ask(self, question: str) -> Answer:
        return cast(Answer, self._called("ask", question))

    def close(self, gently: bool = False) -> None:
        with self._connection, suppress(AgentFailed):
            if gently:
                self._called("close", gently)

    def _called(self, method: str, argument: object) -> object:
        with suppress(OSError):  # Waiting for the result finds that it has ended.
            self._connection.send((method, argument))
        return self._result()

    def _result(self) -> object:
        try:
            if self._connection.poll(self._timeout):
                return _received(self._connection)
        except (EOFError, OSError):
            with suppress(subprocess.TimeoutExpired):  # so that the next call finds it gone
                self._process.wait(SECONDS_TO_END)
            raise AgentFailed(f"{_ENDED} during the call", ended=True) from None
        end_group(self._process)
        raise AgentFailed("the agent's process hung, and was ended", timed_out=True)


def serve() -> None:
    """The worker's side. It ends when the other end of its pipe closes, even by a kill."""
    parent = Connection(int(sys.argv[1]))
    os.set_inheritable(parent.fileno(), False)
    del sys.argv[1:]
    try:
        code, start = parent.recv()()
    except UserError as error:
        parent.send(AgentFailed(str(error)))
        return
    with Listener(family="AF_UNIX", backlog=128) as listener:  # in a folder of this user's alone
        threading.Thread(target=_accept, args=(listener, start), daemon=True).start()
        parent.send((listener.address, code))
        with suppress(EOFError, OSError):
            parent.recv()


def _accept(listener: Listener, start: Callable[[], Instance]) -> None:
    with suppress(OSError):
        while True:
            threading.Thread(target=_answer, args=(listener.accept(), start), daemon=True).start()


def _answer(connection: Connection, start: Callable[[], Instance]) -> None:
    """Each connection has an instance of its own."""
    with connection, suppress(EOFError, OSError):
        try:
            instance = start()
        except AgentFailed as failure:
            return connection.send(failure)
        with closing(instance):
            connection.send(None)
            while True:
                method, argument = connection.recv()
                try:
                    result = getattr(instance, method)(argument)
                except AgentFailed as failure:
                    result = failure
                sys.stdout.flush()
                connection.send(result)


def _received(connection: Connection) -> object:
    result = connection.recv()
    if isinstance(result, AgentFailed):
        raise result
    return result


def _end(process: subprocess.Popen[bytes], pipe: Connection) -> None:
    pipe.close()
    if process.poll() is None:
        end_group(process, SECONDS_TO_END)
