"""Append-only files of typed rows, one JSON object a line."""

import codecs
import json
import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

import msgspec

from builder.support.errors import UserError, log

_Row = TypeVar("_Row")
_BLOCK = 1 << 16


class CannotStore(OSError):
    """The run folder takes no more, as when the disk is full."""


def read_rows(
    path: Path, kind: type[_Row], convert: Callable[[Any], _Row] | None = None
) -> Iterator[_Row]:
    """`convert` is the slower reader of a line that is not of that kind as it stands."""
    if not path.exists():
        return
    decode = msgspec.json.Decoder(kind).decode
    with path.open("rb") as file:
        if file.peek().startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            raise UserError(f"{path} has been saved as UTF-16. Save it as UTF-8.")
        for number, line in enumerate(file, 1):
            try:
                yield decode(line)
            except (msgspec.DecodeError, UnicodeError):
                if (fields := _parsed(line, path, number)) is None:
                    continue
                try:
                    yield convert(fields) if convert else msgspec.convert(fields, kind)
                except (ValueError, LookupError, TypeError, AttributeError) as error:
                    # Passing over it would buy its reply again.
                    raise UserError(
                        f"{path}, line {number}: {error}. Fix that line, or delete it."
                    ) from None


def _parsed(line: bytes, path: Path, number: int) -> Any:
    """Python's own parser also takes a byte order mark, and half of a surrogate pair."""
    if not line.strip():
        return None
    try:
        return json.loads(line, parse_constant=lambda _: None)
    except ValueError:
        log.warning(f"{path}, line {number} is torn or damaged, so it is passed over.")
        return None


class Appender:
    """Adds rows to the files of one folder, from any thread."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._files: dict[str, BinaryIO] = {}
        self._writing = threading.Lock()
        self._syncing = ThreadPoolExecutor(max_workers=1)
        self._broken: CannotStore | None = None

    def append(self, name: str, row: msgspec.Struct, *, sync: bool = False) -> None:
        """With `sync`, the row goes on to the disk at once, to survive a loss of power too."""
        line = json.dumps(msgspec.to_builtins(row)).encode() + b"\n"
        with self._writing:
            if self._broken:  # Another row would be glued to the torn one.
                raise self._broken
            try:
                if name not in self._files:
                    _mend_last_row(self._folder / name)
                    self._files[name] = (self._folder / name).open("ab")
                self._files[name].write(line)
                self._files[name].flush()
            except OSError as error:
                self._broken = CannotStore(*error.args)
                raise self._broken from error
            if sync:  # The next request need not wait for the disk.
                self._syncing.submit(self._sync_or_stop, name)

    def _sync_or_stop(self, name: str) -> None:
        try:
            self.sync(name)
        except OSError as error:
            self._broken = self._broken or CannotStore(*error.args)  # The next row raises it.

    def sync(self, name: str) -> None:
        """Waits for the disk, which takes milliseconds. Other threads go on writing meanwhile."""
        if (file := self._files.get(name)) and not file.closed:
            os.fsync(file.fileno())

    def close(self) -> None:
        """A row that comes after this is dropped: the folder may be another run's by then."""
        with self._writing:
            self._broken = self._broken or CannotStore("the run has ended")
        self._syncing.shutdown()  # No thread uses the files after this.
        for file in self._files.values():
            with suppress(OSError):  # A full disk has been reported already.
                file.close()


def _mend_last_row(path: Path) -> None:
    """Ends a last row that lacks only its line break, and takes off one that is torn."""
    if not path.exists():
        return
    with path.open("r+b") as file:
        start, tail = file.seek(0, os.SEEK_END), b""
        while start and b"\n" not in tail:
            start = file.seek(max(start - _BLOCK, 0))
            tail = file.read()
        last = tail.rpartition(b"\n")[2]
        if not last:
            return
        try:
            json.loads(last)
            file.write(b"\n")
        except ValueError:
            file.truncate(file.tell() - len(last))
