"""Cuts a corpus into sections: the units that are drafted from, and that move to a depth whole.

A file's sections join up to its text, so nothing is lost or reworded.
"""

import ast
import itertools
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from pathlib import PurePosixPath
from typing import TypeAlias

from msgspec import Struct

from builder.haystacks.boundaries import paginate
from builder.haystacks.corpus import Corpus
from builder.haystacks.sentences import REAL_SENTENCES
from builder.support import tokens

USUAL_TOKENS = 800
_BYTES_A_TOKEN = 4
_LONGEST_HEADING = 100  # characters
_PYTHON = {".py", ".pyi"}
_CODE = _PYTHON | {
    f".{suffix}"
    for suffix in (
        "bash c cc cjs clj cpp cs css cu cxx dart erl ex exs go groovy h hpp hs java jl js jsx kt "
        "lua m mjs ml php pl pm proto ps1 pyx r rb rs scala scss sh sql swift tf ts tsx zig zsh"
    ).split()
}
_FENCE = re.compile(r" {0,3}(`{3,}(?!.*`)|~{3,})")
_MARKDOWN_HEADING = re.compile(r"(#{1,6}) +(\S.*)")
_UNDERLINE = re.compile(r"([=\-~^\"'*+#`_])\1{2,}")
_NUMBERED_HEADING = re.compile(r"(\d{1,2}(?:\.\d{1,2})*)\.? +[^\W\da-z]")
_PARAGRAPH_END = re.compile(r"\n(?:[^\S\n]*\n)+")
_QUOTED_OR_COMMENT = re.compile(
    r"""/\*.*?\*/|//[^\n]*|(?<!\S)#[^\n]*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`[^`]*`""", re.S
)
_CONTINUES_A_DEFINITION = re.compile(r"[\s})\]{]|(?:end|else|elif|elsif|fi|done|esac|rescue)\b")

# The number of the line at which a section starts, and its headings.
_Start: TypeAlias = tuple[int, tuple[str, ...]]


class Section(Struct, frozen=True, dict=True):
    path: str  # of its file, inside the corpus
    headings: tuple[str, ...]  # outermost first; in code, the classes that it stands in
    text: str  # exactly as in the file
    start: int = 0  # its offset in the file's text

    @property
    def is_code(self) -> bool:
        return is_code(self.path)

    @cached_property
    def shown(self) -> str:
        """As a model reads it: under its path and headings, with a blank line after it."""
        title = " > ".join([self.path, *self.headings])
        return f"File: {title}\n\n{self.text.rstrip()}\n\n"

    @property
    def size(self) -> int:
        return tokens.count(self.shown)

    def overlaps(self, other: "Section") -> bool:
        ends = self.start + len(self.text), other.start + len(other.text)
        return (
            bool(self.path) and self.path == other.path and max(self.start, other.start) < min(ends)
        )


class Sections:
    """A corpus's sections for documents of any length. A file is cut when it is first needed."""

    def __init__(self, corpus: Corpus) -> None:
        self.corpus = corpus
        self.half = sum(map(len, corpus.pages)) // 2 // _BYTES_A_TOKEN  # tokens, roughly
        self.of = lru_cache(maxsize=2_048)(self._of)

    def _of(self, path: str, length: int) -> list[Section]:
        """A section leaves half of a document, and half of the corpus, to the others."""
        return sections_of(path, self.corpus.text_of(path), min(length // 2, self.half))


def is_code(path: str) -> bool:
    return PurePosixPath(path).suffix.lower() in _CODE


def as_files(some: Iterable[Section]) -> dict[str, str]:
    """By its path, the text of each file that these are of, in the file's own order."""
    texts: dict[str, list[str]] = {}
    last = Section("", (), "")
    for each in sorted(set(some), key=lambda each: (each.path, each.start)):
        parts = texts.setdefault(each.path, [])
        follows_on = (each.path, each.start) == (last.path, last.start + len(last.text))
        if each.is_code and not follows_on and (not parts or each.headings != last.headings):
            # Methods would otherwise seem to be those of whatever stands above them.
            parts += [f"{'    ' * n}{name}:\n" for n, name in enumerate(each.headings)]
        parts.append(
            each.text if follows_on or not parts or parts[-1].endswith("\n") else f"\n\n{each.text}"
        )
        last = each
    return {path: "".join(parts) for path, parts in texts.items()}


def sections(corpus: Corpus, most: int = USUAL_TOKENS) -> Iterator[Section]:
    """In the corpus's order. Only a function can have over `most` tokens."""
    for path in corpus.files:
        yield from sections_of(path, corpus.text_of(path), most)


def sections_of(path: str, text: str, most: int = USUAL_TOKENS) -> list[Section]:
    """What has over `most` tokens is cut into parts of the usual size, or of that if it is less."""
    file = Section(path, (), text)
    if file.is_code and _fits(text, min(most, USUAL_TOKENS)):
        return [file]
    lines = text.split("\n")
    if file.is_code:
        return _split(file, lines, _definitions(file, lines, most))
    parts: list[Section] = []
    for section in _split(file, lines, _headings(path, lines)):
        # Text under no heading has no natural end, so it is cut at any length.
        is_whole = section.headings and _fits(section.text, most)
        parts += [section] if is_whole else cut(section, min(most, USUAL_TOKENS))
    return parts


def _fits(text: str, most: int) -> bool:
    return len(text) <= 20 * most and tokens.count(text) <= most


def _split(file: Section, lines: Sequence[str], starts: Iterable[_Start]) -> list[Section]:
    offsets = [0, *itertools.accumulate(len(line) + 1 for line in lines)]
    headings = {0: ()} | {offsets[line]: titles for line, titles in starts}
    return [
        Section(file.path, headings[start], file.text[start:end], start)
        for start, end in itertools.pairwise([*headings, len(file.text)])
    ]


def cut(section: Section, most: int) -> Iterator[Section]:
    """Each part has as many whole paragraphs as fit, and the headings."""
    start, part, size = section.start, "", 0
    for paragraph in _paragraphs(section.text, most):
        more = tokens.count(paragraph)
        # A heading alone, or a few words, would make no part worth reading.
        if size + more > most and size > most // 8 and paragraph.strip():
            yield Section(section.path, section.headings, part, start)
            start, part, size = start + len(part), "", 0
        part, size = part + paragraph, size + more
    yield Section(section.path, section.headings, part, start)


def _paragraphs(text: str, most: int) -> Iterator[str]:
    """A fenced block is one. One that is too long comes in runs of sentences or lines."""
    ends = [0, *(match.end() for match in _PARAGRAPH_END.finditer(text)), len(text)]
    held = ""
    for start, end in itertools.pairwise(ends):
        held += text[start:end]
        size = tokens.count(held)
        if size > most:
            yield from paginate(held, REAL_SENTENCES, max(len(held) * most // size // 4, 1))
        elif held.count("```") % 2 and end < len(text):
            continue
        else:
            yield held
        held = ""


def _headings(path: str, lines: Sequence[str]) -> Iterator[_Start]:
    """A heading with no text of its own stays with the section that follows it."""
    found = list(_marked_headings(path, lines)) or list(_plain_headings(lines))
    above: list[tuple[int, str]] = []
    start = end = 0
    for first, last, level, title in found:
        if any(map(str.strip, lines[end:first])):
            start = first
        above = [*(each for each in above if each[0] < level), (level, title[:_LONGEST_HEADING])]
        end = last + 1
        yield start, tuple(title for _, title in above)


def _marked_headings(path: str, lines: Sequence[str]) -> Iterator[tuple[int, int, int, str]]:
    """The first and last line, the level and the title of each in Markdown or reStructuredText."""
    is_markdown = PurePosixPath(path).suffix.lower() in (".md", ".markdown", ".mdx")
    styles = ["=", "-"] if is_markdown else []  # Elsewhere a style's level is by first use.
    fence = ""
    padded = ["", "", *(line.rstrip() for line in lines), "", ""]
    for number in range(len(lines)):
        second_before, before, line, after, second_after = padded[number : number + 5]
        marks = _FENCE.match(line)
        if fence:
            fence = "" if marks and line.strip().startswith(fence) else fence
        elif marks and (is_markdown or (line[0] == "`" and not _UNDERLINE.fullmatch(line[1:]))):
            fence = marks[1]
        elif heading := _MARKDOWN_HEADING.fullmatch(line):
            # In other files, a comment starts so too.
            if is_markdown or not (before or after or path.lower().endswith(".rst")):
                yield number, number, len(heading[1]), heading[2].rstrip("# ")
        elif _UNDERLINE.fullmatch(after) and any(map(str.isalnum, line)):
            is_overlined = before == after and not second_before and not is_markdown
            is_long_enough = len(after) >= min(len(line), 4) and after != "```"
            is_a_table = not is_markdown and after == second_after
            if (is_overlined or not (before or line[0].isspace())) and is_long_enough:
                style = after[0] * (1 + is_overlined)
                if style not in styles and not is_markdown:
                    styles.append(style)
                if style in styles and not is_a_table:
                    yield number - is_overlined, number + 1, styles.index(style) + 1, line.strip()


def _plain_headings(lines: Sequence[str]) -> Iterator[tuple[int, int, int, str]]:
    """A short line between blank ones, which is numbered or in capitals."""
    padded = ["", *(line.strip() for line in lines), ""]
    for number in range(len(lines)):
        before, line, after = padded[number : number + 3]
        if before or after or not 3 < len(line) <= 70 or line.endswith((",", ";")):
            continue
        if numbered := _NUMBERED_HEADING.match(line):
            yield number, number, 2 + numbered[1].count("."), line
        elif line.isupper() and not line.endswith(".") and line[0].isalpha():
            yield number, number, 1, line


def _definitions(file: Section, lines: Sequence[str], most: int) -> Iterable[_Start]:
    if PurePosixPath(file.path).suffix.lower() in _PYTHON:
        try:
            with warnings.catch_warnings(action="ignore"):  # of the user's code, not of ours
                return list(_statements(ast.parse(file.text).body, lines, (), most))
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            pass
    return _unindented_blocks(file.text)


def _statements(
    body: Sequence[ast.stmt], lines: Sequence[str], classes: tuple[str, ...], most: int
) -> Iterator[_Start]:
    """Each definition, with the comments above it, and each run of other statements."""
    previous, size = None, 0
    for node in body:
        first = min(each.lineno for each in [node, *getattr(node, "decorator_list", ())]) - 1
        previous_end = previous.end_lineno or 0 if previous else 0
        while first > previous_end and lines[first - 1].lstrip().startswith("#"):
            first -= 1
        more = tokens.count("\n".join(lines[first : node.end_lineno]))
        is_full = size + more > min(most, USUAL_TOKENS)
        # The methods of a class that is too long fill parts, as paragraphs do.
        is_apart = not classes and (_is_a_definition(node) or _is_a_definition(previous))
        if previous and first >= previous_end and (is_full or is_apart):
            yield first, classes
            size = 0
        previous, size = node, size + more
        if isinstance(node, ast.ClassDef) and more > most:
            yield from _statements(node.body, lines, (*classes, f"class {node.name}"), most)


def _is_a_definition(node: ast.stmt | None) -> bool:
    return isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef)


def _unindented_blocks(text: str) -> Iterator[_Start]:
    """A block starts at the margin, after a blank line and outside all brackets and comments."""
    # Blanked with a letter, so that an empty line inside a comment or a string is not one here.
    bare = _QUOTED_OR_COMMENT.sub(lambda match: "x" + "\n x" * match[0].count("\n"), text)
    lines, depth = bare.split("\n"), 0
    for number, line in enumerate(lines):
        is_after_a_gap = number > 0 and not lines[number - 1].strip()
        if line and is_after_a_gap and not depth and not _CONTINUES_A_DEFINITION.match(line):
            yield number, ()
        depth = max(depth + sum(map(line.count, "{[(")) - sum(map(line.count, "}])")), 0)
