"""Reads the text files that users save, and writes files whole."""

import os
import threading
from collections.abc import Iterator
from pathlib import Path

from builder.support.errors import UserError, log

_ENCODINGS = (
    "utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 cp1250 cp1251 cp1252 cp1253 cp1254 cp1255 "
    "cp1256 cp874 koi8-r cp932 euc-jp gb18030 big5 cp949 mac-roman"
).split()
_BLOCK = 1 << 18  # characters


def home_expanded(path: str | Path) -> Path:
    return Path(os.path.expanduser(path))  # noqa: PTH111 (Path's own raises on an unknown user)


def whole_path(typed: str | Path, folder: Path) -> Path:
    """It holds from any working folder. A file may have been written on Windows."""
    return (folder / home_expanded(str(typed).replace("\\", "/"))).resolve()


def read_text(path: Path) -> str:
    """The file's text in whatever encoding it has, with Unix line ends."""
    return "".join(read_blocks(path))


def read_blocks(path: Path) -> Iterator[str]:
    """The same text a block at a time, since a large file's may take four times its size."""
    return _blocks(path, "utf-8-sig" if _is_utf_8(path) else _guessed_encoding(path), "replace")


def write_whole(path: Path, data: bytes, *, sync: bool = False) -> None:
    """After a kill or a full disk, the old file stays. `sync` covers a loss of power too."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{path.name}.{threading.get_native_id()}")
    try:
        with temporary.open("wb") as file:
            file.write(data)
            if sync:
                file.flush()
                os.fsync(file.fileno())
        temporary.replace(path)
    except OSError as error:
        temporary.unlink(missing_ok=True)
        raise OSError(error.errno, error.strerror, str(path)) from error


def _blocks(path: Path, encoding: str, errors: str) -> Iterator[str]:
    with path.open(encoding=encoding, errors=errors) as file:
        while block := file.read(_BLOCK):
            yield block


def _is_utf_8(path: Path) -> bool:
    """chardet is not asked then: it takes a coloured log, or text that starts "BM", for binary."""
    try:  # UTF-16 with no mark can pass for UTF-8 with NULs.
        return not any("\0" in block[:100] for block in _blocks(path, "utf-8", "strict"))
    except UnicodeDecodeError:
        return False


def _guessed_encoding(path: Path) -> str:
    import chardet

    data = path.read_bytes()
    encoding = chardet.detect(
        data, max_bytes=len(data), include_encodings=_ENCODINGS, compat_names=False
    )["encoding"]
    if encoding is None:
        raise UserError(f"{path} is not text in a known encoding. Save it as UTF-8.")
    if not encoding.startswith("utf"):
        log.warning(f"{path} is read as {encoding}, a guess. To be sure, save it as UTF-8.")
    return encoding
