"""`prompts/`: what was sent, compressed, and named by its hash.

A file leaves out the case's question, which `cases.jsonl` has. So all the questions on one
document, all repeats and all solvers with the same prompt share one file. A message has,
in place of its content, the `parts` that the question goes between.
"""

import gzip
import json
import zlib
from collections.abc import Sequence
from pathlib import Path

import msgspec

from builder.case import Message
from builder.support.hashes import digest
from builder.support.textfiles import write_whole
from needlework.store.jsonlines import CannotStore

_FOLDER = "prompts"
_EFFORT = 4  # of gzip's 9, past which it takes much longer for little


def keep_prompt(run: Path, messages: Sequence[Message], question: str) -> str:
    """Stores the prompt unless it is there, and returns its hash."""
    stored = [
        {"role": message["role"], "parts": _around(message["content"], question)}
        | {name: value for name, value in message.items() if name not in ("role", "content")}
        for message in messages
    ]
    text = json.dumps(stored, ensure_ascii=False)
    name = digest(None, text)
    path = _path(run, name)
    if path.exists():
        return name
    try:
        write_whole(path, gzip.compress(text.encode(errors="replace"), _EFFORT, mtime=0))
    except OSError as error:
        raise CannotStore(*error.args) from error
    return name


def stored_prompt(run: Path, name: str, question: str) -> list[Message] | None:
    """None if the file is missing or damaged."""
    try:
        stored = json.loads(gzip.decompress(_path(run, name).read_bytes()))
        whole = [each | {"content": question.join(each["parts"])} for each in stored]
        return msgspec.convert(whole, list[Message])
    except (OSError, EOFError, zlib.error, ValueError, LookupError, TypeError):
        return None


def _around(content: str, question: str) -> list[str]:
    return content.rsplit(question, 1) if question else [content]


def _path(run: Path, name: str) -> Path:
    name = Path(name).name
    return run / _FOLDER / name[:1] / f"{name}.json.gz"
