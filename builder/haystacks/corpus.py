"""The user's own files as a haystack."""

import hashlib
import itertools
import math
import time
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from pathlib import Path

from msgspec import Struct

from builder.haystacks.boundaries import paginate_blocks
from builder.haystacks.conversion import converted
from builder.haystacks.corpus_files import CONVERTED, holds_a_secret, text_files
from builder.haystacks.sentences import REAL_SENTENCES
from builder.support import tokens
from builder.support.errors import UserError, log
from builder.support.hashes import digest
from builder.support.textfiles import read_blocks

_HASH_PREFIX = 2  # Stored cases' origins depend on it.
MAX_BYTES = 1_000_000_000
SMALLEST = 200  # characters
_MOST_PAGES_IN_A_COLLECTION = 30_000
_MOST_NAMES_LISTED = 20
_SECONDS_BETWEEN_LINES = 5


class Corpus(Struct, frozen=True, dict=True, eq=False):
    # Each file's pages, by its path inside the corpus. They are kept as UTF-8, because one curly
    # quote doubles the size of a string.
    files: dict[str, list[bytes]]

    @cached_property
    def pages(self) -> list[bytes]:
        return [page for pages in self.files.values() for page in pages]

    @cached_property
    def content_hash(self) -> str:
        hashed = hashlib.sha256(repr([_HASH_PREFIX, *map(len, self.pages)]).encode())
        for page in self.pages:
            hashed.update(page)
        return hashed.hexdigest()[:20]

    @cached_property
    def paths_hash(self) -> str:
        return digest(list(self.files))

    def text_of(self, path: str) -> str:
        return b"".join(self.files[path]).decode()

    def pieces(self, size: int) -> Iterator[str]:
        """The text cut anew, into pieces of at least `size` characters."""
        pages = map(bytes.decode, self.pages[:_MOST_PAGES_IN_A_COLLECTION])
        return paginate_blocks(pages, REAL_SENTENCES, size)

    def summary(self) -> str:
        """What was read. A large corpus is listed by the folders at its top."""
        names = list(self.files)
        if len(names) > _MOST_NAMES_LISTED:
            tops = Counter("".join(name.partition("/")[:2]) for name in names)
            names = [
                f"{top} ({n:,})" if top.endswith("/") else top for top, n in tops.most_common()
            ]
        listed = ", ".join(names[:_MOST_NAMES_LISTED])
        if len(names) > _MOST_NAMES_LISTED:
            listed += f" and {len(names) - _MOST_NAMES_LISTED:,} more"
        size = math.ceil(sum(map(len, self.pages)) / 1_000)
        return f"{size:,} kB of text in {len(self.files):,} file(s): {listed}"

    def warn_if_short(self, needed: int) -> None:
        total = 0
        for page in self.pages:
            total += tokens.count(page.decode())
            if total >= needed:
                return
        log.warning(
            f"The corpus has {total:,} tokens, so it is used {math.ceil(needed / total):,} times "
            f"to fill {needed:,}. Add text, or ask for less."
        )


def read_corpus(path: Path, without: Collection[Path] = ()) -> Corpus:
    """`without` are files that may lie in the folder and are no part of its text."""
    if not path.exists():
        raise UserError(f"The corpus {path} does not exist. Give a file or a folder of text.")
    files, left_out = text_files(path, without) if path.is_dir() else ([path], [])
    if sum(file.stat().st_size for file in files if file.exists()) > MAX_BYTES:
        raise UserError(f"The corpus {path} is over the limit of 1 GB. Give a part of it.")
    read, last_said = {}, time.monotonic()
    for n_read, file in enumerate(files):
        if time.monotonic() - last_said > _SECONDS_BETWEEN_LINES:
            log.info(f"Reading the corpus: {n_read:,} of {len(files):,} files.")
            last_said = time.monotonic()
        try:
            if pages := _read(file, is_named=file == path):
                read[file.name if file == path else file.relative_to(path).as_posix()] = pages
        except UserError as error:
            left_out.append(str(error))
    corpus = Corpus(read)
    if sum(len(page.decode()) for page in corpus.pages[:SMALLEST]) < SMALLEST:
        cause = min(left_out, default=f"Give at least {SMALLEST} characters.")
        raise UserError(f"The corpus {path} has too little text that can be read. {cause}")
    for reason in sorted(left_out):
        log.warning(f"Left out of the corpus: {reason}")
    log.info(f"Read the corpus {path}: {corpus.summary()}.")
    return corpus


def _read(file: Path, *, is_named: bool) -> list[bytes]:
    if not file.is_file():
        raise UserError(f"{file} is not a regular file.")
    try:
        blocks = [converted(file)] if file.suffix.lower() in CONVERTED else read_blocks(file)
        texts = paginate_blocks(_trimmed(blocks), REAL_SENTENCES)
        pages = [text.encode(errors="replace") for text in texts]
    except OSError as error:
        raise UserError(f"{file} cannot be read: {error.strerror}.") from None
    if any(b"\0" in page for page in pages):
        raise UserError(f"{file} holds binary data. Save it as UTF-8 text.")
    if not is_named and any(map(holds_a_secret, pages)):
        raise UserError(f"{file} holds a private key or an API key. Take that out to use it.")
    return pages


def _trimmed(blocks: Iterable[str]) -> Iterator[str]:
    """With no white space at the start, and one blank line at the end."""
    held = ""
    for block in itertools.dropwhile(str.isspace, blocks):
        if held and not block.isspace():
            yield held
            held = block
        else:
            held = held + block if held else block.lstrip()
    if held:
        yield held.rstrip() + "\n\n"
