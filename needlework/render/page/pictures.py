"""`heatmap-NAME.png`: each solver's heatmaps as a picture."""

import re
from collections.abc import Sequence
from pathlib import Path

from needlework.analysis.summary import SolverSummary
from needlework.render.tables import HEATMAP_KEY, Table, heatmap_table
from needlework.render.tones import COLOURS, key
from needlework.wording import clipped

_WIDE, _HIGH, _LEFT, _MARGIN = 104, 48, 110, 24  # pixels: a cell's size, and the borders
_INK, _QUIET, _LINE = "#22262b", "#5c636b", "#c9ccd0"


def save_heatmaps(solvers: Sequence[SolverSummary], pass_rate: float, folder: Path) -> None:
    names: set[str] = set()
    for solver in solvers:
        if solver.heatmaps:
            name = re.sub(r"[^a-z0-9]+", "-", solver.name.lower()).strip("-")[-80:]
            if name in names:
                name = f"{name}-{len(names)}"
            names.add(name)
            tables = [heatmap_table(heatmap, pass_rate) for heatmap in solver.heatmaps]
            _draw(solver.name, tables, pass_rate, folder / f"heatmap-{name}.png")


def _draw(title: str, tables: Sequence[Table], pass_rate: float, path: Path) -> None:
    from PIL import Image, ImageDraw, ImageFont

    width = _LEFT + _WIDE * max(6, *(len(table.header) - 1 for table in tables)) + _MARGIN
    height = _HIGH * sum(len(table.rows) + 2 for table in tables) + 140
    picture = Image.new("RGB", (width, height), "white")
    pen = ImageDraw.Draw(picture)
    pen.font = ImageFont.load_default(16)
    pen.text((_MARGIN, 20), clipped(title, 64), _INK, ImageFont.load_default(22))
    top = 56
    for table in tables:
        header, *rows = table.lines
        caption = f"{table.title}, by length in tokens and depth in the text"
        pen.text((_MARGIN, top), caption, _QUIET)
        top += _HIGH + 16
        for column, length in enumerate(header[1:]):
            pen.text((_LEFT + _WIDE * (column + 0.5), top - 16), length.text, _INK, anchor="mm")
        for depth, *cells in rows:
            pen.text((_LEFT - 14, top + _HIGH / 2), depth.text, _INK, anchor="rm")
            for left, cell in zip(range(_LEFT, width, _WIDE), cells, strict=False):
                fill, ink = COLOURS[cell.tone or "unmeasured"]
                edge = _LINE if cell.tone == "unmeasured" else fill
                pen.rounded_rectangle((left, top, left + _WIDE - 4, top + _HIGH - 4), 4, fill, edge)
                pen.text((left + _WIDE / 2 - 2, top + _HIGH / 2 - 2), cell.text, ink, anchor="mm")
            top += _HIGH
        top += _HIGH - 16
    left = _MARGIN
    for tone, meaning in key(pass_rate).items():
        pen.rectangle((left, top + 8, left + 18, top + 26), COLOURS[tone][0], _LINE)
        pen.text((left + 24, top + 17), meaning, _INK, anchor="lm")
        left += round(pen.textlength(meaning)) + 44
    pen.text((_MARGIN, top + 42), HEATMAP_KEY, _QUIET)
    picture.save(path, compress_level=3)
