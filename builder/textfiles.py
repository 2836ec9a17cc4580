"""Reads the text files that users save."""

from pathlib import Path

import charset_normalizer

from builder.errors import UserError


def read_text(path: Path) -> str:
    """The file's text in whatever encoding it has, with Unix line ends."""
    decoded = charset_normalizer.from_bytes(path.read_bytes()).best()
    if decoded is None:
        raise UserError(f"{path} is not text in a known encoding. Save it as UTF-8.")
    return str(decoded).replace("\r\n", "\n").replace("\r", "\n")
