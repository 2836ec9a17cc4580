"""Text, tables and heatmaps in a terminal, laid out by rich. No text is read as markup."""

import io
import os
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import rich.console
import rich.table
from rich import box
from rich.cells import cell_len
from rich.measure import measure_renderables
from rich.text import Text

from builder.support.commands import WIDTH, Output, printable
from needlework.render.tables import Cell, Table

_MOST_NAMES_ACROSS = 3  # More solvers go by their letters.
_GAP = 2  # between columns: a space of padding, and rich's blank divider
_FOLDED = 22  # A wider column may be folded, to make room for another.
_LONGEST_NAME = 44  # that is kept on one line even if it has spaces
_STYLES = {"passes": "cyan", "under": "yellow", "far-under": "red", "unmeasured": "dim"}
# For a heatmap: the nearest to `tones.COLOURS` among the 256 that every terminal has.
_FILLS = {
    "passes": "color(24) on color(195)",
    "open": "color(235) on color(255)",
    "under": "color(52) on color(215)",
    "far-under": "color(231) on color(130)",
    "unmeasured": "dim",
}
_SIGNS = {"under": "!", "far-under": "!!"}
# A word of a shell's, with its quotes. A flag keeps its value beside it.
_WORD = r"""(?:'[^']*'|"[^"]*"|\S)+"""
FLAG_OR_WORD = re.compile(rf"--?[a-z-]+ (?!-|&&){_WORD}|{_WORD}")


class Console:
    def __init__(self, width: int = WIDTH, *, in_colour: bool = False) -> None:
        self._width, self._written = width, io.StringIO()
        self._rich = rich.console.Console(
            file=self._written,
            width=width,
            height=25,  # Without one, rich ignores the width on a dumb terminal.
            color_system="256" if in_colour else None,
            force_jupyter=False,
            legacy_windows=False,
        )

    @property
    def text(self) -> str:
        return re.sub(r" +$", "", self._written.getvalue(), flags=re.M)

    @contextmanager
    def only_up_to(self, last_line: int) -> Iterator[None]:
        """What is written inside is taken back if it runs past that line."""
        start = self._written.tell()
        yield
        if self._written.getvalue().count("\n") > last_line:
            self._written.truncate(self._written.seek(start))

    def say(self, text: str = "", style: str = "", indent: int = 0) -> None:
        for line in Text(printable(text), style).wrap(self._rich, self._width - indent):
            self._rich.print(Text.assemble(" " * indent, line), soft_wrap=True)

    def unbroken(self, text: str) -> None:
        """For a path, which has to stay whole to be opened."""
        self._written.write(printable(text) + "\n")

    def command(self, command: str) -> None:
        """One that is too long goes on after a backslash, so that it can still be copied."""
        lines = [command]
        if cell_len(command) > WIDTH:
            lines = []
            for word in FLAG_OR_WORD.findall(command):
                if lines and cell_len(f"{lines[-1]} {word} \\") <= WIDTH:
                    lines[-1] += f" {word}"
                else:
                    lines.append(f"  {word}" if lines else word)
        self.unbroken(" \\\n".join(lines))

    def table(self, table: Table, *, letters: bool = False) -> None:
        """With `letters`, a solver's row opens with its own."""
        header, *rows = table.lines
        by_letter = sum(bool(cell.badge) for cell in header) > _MOST_NAMES_ACROSS
        lines = [
            [Text(printable(c.badge.letter if c.badge and by_letter else c.text)) for c in header]
        ]
        for first, *rest in rows:
            letter = f"{first.badge.letter} " if letters and first.badge else ""
            lines.append([_text(first, letter), *map(_text, rest)])
        self.say()
        if table.title:
            self.say(table.title, "bold")
        self._columns(list(zip(*lines, strict=True)))

    def heatmap(self, table: Table) -> None:
        """Its cells are filled, and all of one width."""
        header, *rows = table.lines
        width = 4 + max(len(cell.text) for row in rows for cell in row[1:])
        lines = [[Text(header[0].text), *(Text(f" {cell.text}") for cell in header[1:])]]
        for depth, *cells in rows:
            labels = ((f" {c.text}{_SIGNS.get(c.tone, '')}", _FILLS.get(c.tone, "")) for c in cells)
            lines.append([Text(depth.text), *(Text(t.ljust(width), fill) for t, fill in labels)])
        self._columns(list(zip(*lines, strict=True)))

    def _columns(self, columns: Sequence[Sequence[Text]]) -> None:
        """In as many tables as the width calls for, each with the first column."""
        sizes = [measure_renderables(self._rich, self._rich.options, each) for each in columns]
        words, whole = [size.minimum for size in sizes], [size.maximum for size in sizes]
        folded = [
            min(whole[n], max(words[n], _FOLDED if n else _LONGEST_NAME))
            for n in range(len(columns))
        ]
        parts = [[0]]
        for number in range(1, len(columns)):
            if parts[-1][1:] and not self._fits(folded, [*parts[-1], number]):
                parts.append([0])
            parts[-1].append(number)
        for part in parts:
            table = rich.table.Table(
                box=box.SIMPLE_HEAD, show_edge=False, padding=(0, 1, 0, 0), pad_edge=False
            )
            # rich narrows the widest column first, which would break a model's name. So the wide
            # ones are held at the most that fits: whole, folded, or down to their longest word.
            widths = next((w for w in (whole, folded, words) if self._fits(w, part)), None)
            for n in part:
                width = widths[n] if widths and widths[n] > _FOLDED else None
                table.add_column(columns[n][0], width=width, overflow="fold")
            for row in zip(*(columns[n][1:] for n in part), strict=True):
                table.add_row(*row)
            if part is not parts[0]:
                self.say()
            self._rich.print(table)

    def _fits(self, widths: Sequence[int], part: Sequence[int]) -> bool:
        return sum(widths[n] for n in part) + _GAP * (len(part) - 1) <= self._width


@contextmanager
def console(output: Output) -> Iterator[Console]:
    shown = Console()
    if output.stream.isatty():
        width = min(shutil.get_terminal_size().columns, WIDTH)
        shown = Console(width, in_colour=not os.environ.get("NO_COLOR"))
    yield shown
    output.write(shown.text)


def _text(cell: Cell, prefix: str = "") -> Text:
    text = "\n".join(part.text for part in cell.parts) or cell.plain or cell.text
    return Text(printable(prefix + text), _STYLES.get(cell.tone, ""))
