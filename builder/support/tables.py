"""Reads a user's table: CSV, TSV, JSON, JSON lines, a workbook, a list or a data frame."""

import csv
import datetime
import io
import json
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from itertools import chain, islice, repeat
from pathlib import Path
from typing import Any, NamedTuple

from builder.support.errors import UserError
from builder.support.textfiles import read_text

_DELIMITERS = ",;\t|"
_MOST_LINES_ABOVE_THE_HEADER = 50
_WORKBOOKS = {".xlsx", ".xlsm"}
_UNREAD = {".xls", ".ods", ".numbers", ".parquet"}
_LONGEST_CELL = 2**31 - 1  # A row may hold a whole document.


class Columns(NamedTuple):
    """Those that are read. A title matches in any letter case and spacing, and in the plural."""

    required: Sequence[str]  # Of several with spaces between them, any one will do.
    optional: Sequence[str] = ()
    inherited: Sequence[str] = ()  # In nested JSON, these may stand above the rows that share them.

    @property
    def known(self) -> list[str]:
        return " ".join([*self.required, *self.optional]).split()

    def names_of(self, titles: Iterable[object]) -> list[str]:
        """A title that matches none stays as it is."""
        names = {_letters(name) + ending: name for ending in ("s", "") for name in self.known}
        return [names.get(_letters(title), str(title or "").strip()) for title in titles]

    def is_the_header(self, titles: Iterable[object]) -> bool:
        names = set(self.names_of(titles))
        return all(names.intersection(each.split()) for each in self.required)

    def cells(self, titles: Sequence[object], values: Sequence[Any], place: str) -> dict[str, Any]:
        """By the columns' names. Those that a short row lacks are None."""
        names = self.names_of(titles)
        for name in self.known:
            if names.count(name) > 1:
                raise UserError(f"{place}: there are two columns named {name}. Keep one.")
        return dict(zip(names, chain(values, repeat(None)), strict=False))


class TableRow(NamedTuple):
    line: int  # or its place among the rows, where they have no lines
    cells: Mapping[str, Any]  # by the column's name. An empty cell is None, and a number is text.
    fault: str = ""  # why the line cannot be read, and the fix


def read_table(path: Path, columns: Columns, *, strict: bool = False) -> Iterator[TableRow]:
    """`strict` also finds fault with a quotation mark that is out of place within one line."""
    if path.suffix.lower() in _WORKBOOKS:
        return _workbook_rows(path, columns)
    if path.suffix.lower() in _UNREAD:
        raise UserError(f"{path} is not text. Save it as CSV or .xlsx, and give that file.")
    lines = io.StringIO(read_text(path).removesuffix("\x1a")).readlines()
    lines = [line.removeprefix("\ufeff") for line in lines]  # Joined files each bring their mark.
    first = next(filter(str.strip, lines), "").strip()
    is_json = path.suffix.lower() in (".json", ".jsonl", ".ndjson")
    if is_json or first == "[" or first.startswith(("{", "[{")):
        try:
            return nested_rows(from_json("".join(lines)), columns, str(path))
        except (ValueError, RecursionError) as error:
            rows, keys = list(_json_lines(lines, path, columns)), columns.required[0].split()
            has_no_row = not any(key in row.cells for row in rows for key in keys)
            if first.startswith("[") or (has_no_row and any(row.fault for row in rows)):
                raise UserError(f"{path} is not valid JSON: {error}. Fix it there.") from None
            return iter(rows)
    usual_limit = csv.field_size_limit(_LONGEST_CELL)
    try:
        return iter(list(_csv_rows(lines, path, columns, strict)))
    finally:
        csv.field_size_limit(usual_limit)


def from_json(text: str) -> Any:
    """A number stays as it is written, so that 2.50 does not become 2.5."""
    return json.loads(text.strip(), parse_int=str, parse_float=str, parse_constant=lambda _: None)


def records(table: Any) -> Any:
    """A list, a dict of columns, or a data frame of pandas, Polars or Arrow, as JSON would be."""
    if hasattr(table, "iterrows"):
        table = table.to_dict("records")
    for method in ("to_dicts", "to_pylist", "tolist", "to_list"):
        if hasattr(table, method):
            return records(getattr(table, method)())
    if isinstance(table, Mapping):
        return {str(title): records(each) for title, each in table.items()}
    if isinstance(table, list | tuple):
        return list(map(records, table))
    if isinstance(table, str | bool):
        return table
    if str(table) in ("None", "nan", "NaT", "<NA>"):
        return None
    if isinstance(table, datetime.date):
        return str(table).removesuffix(" 00:00:00")
    return f"{table:.15g}" if isinstance(table, float) else str(table)


def nested_rows(whole: Any, columns: Columns, source: str) -> Iterator[TableRow]:
    """The objects that have the first column, at any depth."""
    keys = columns.required[0].split()

    def found(value: Any, above: dict[str, Any]) -> Iterator[Any]:
        if isinstance(value, list):
            yield from (row for each in value for row in found(each, above))
            return
        cells = _object_row(0, value, columns, source).cells
        key = next((cells[name] for name in keys if name in cells), None)
        lists = [each for each in cells.values() if isinstance(each, list)]
        if isinstance(key, list) and value is whole:  # It has a list for each column.
            if len(set(map(len, lists))) > 1 or len(lists) < len(cells):
                raise UserError(f"{source}: the columns differ in length. Fill them all.")
            yield from (dict(zip(cells, row, strict=True)) for row in zip(*lists, strict=True))
        elif lists and cells.keys().isdisjoint(keys):
            above = above | {name: cells[name] for name in columns.inherited if name in cells}
            objects = [each for part in lists for each in part if isinstance(each, dict)]
            yield from found(objects, above)
        else:
            yield above | dict(cells) if cells else value

    rows = enumerate(found(whole, {}), 1)
    return iter([_object_row(n, row, columns, f"{source}, row {n}") for n, row in rows])


def _json_lines(lines: list[str], path: Path, columns: Columns) -> Iterator[TableRow]:
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            fields = from_json(line)
        except (ValueError, RecursionError):
            fields = None
        yield _object_row(number, fields, columns, f"{path}, line {number}")


def _object_row(number: int, fields: object, columns: Columns, place: str) -> TableRow:
    if isinstance(fields, dict):
        return TableRow(number, columns.cells(list(fields), list(fields.values()), place))
    return TableRow(number, {}, "it is no JSON object. Give each row as one whole object.")


def _workbook_rows(path: Path, columns: Columns) -> Iterator[TableRow]:
    """Those of the first sheet that has the header."""
    import openpyxl

    try:
        with warnings.catch_warnings(action="ignore"):  # of styles, which do not matter here
            book = openpyxl.load_workbook(path, read_only=True, data_only=True)
    except Exception:  # Each of the libraries beneath it raises errors of its own.
        raise UserError(f"{path} is damaged or locked. Save it again, or as CSV.") from None
    with closing(book):
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # Some writers misstate them.
            rows = enumerate((list(map(_as_shown, row)) for row in sheet.iter_rows()), 1)
            top = (cells for _, cells in islice(rows, _MOST_LINES_ABOVE_THE_HEADER))
            if header := next(filter(columns.is_the_header, top), None):
                for number, cells in rows:
                    place = f"{path}, row {number}"
                    if any(cells) and cells != header:
                        yield TableRow(number, columns.cells(header, cells, place))
                return
    raise _no_header(path, columns)


def _as_shown(cell: Any) -> Any:
    """A sheet stores 2.5% as 0.025, and March 2025 as the first of that month."""
    value, number_format = cell.value, cell.number_format or ""
    if isinstance(value, int | float) and "%" in number_format:
        is_a_label = '"%' in number_format or "\\%" in number_format
        return f"{value * (1 if is_a_label else 100):.12g}%"
    if isinstance(value, datetime.date) and "d" not in number_format.lower():
        return f"{value:%B %Y}"
    return records(value)


def _csv_rows(lines: list[str], path: Path, columns: Columns, strict: bool) -> Iterator[TableRow]:
    n_above, delimiter, header = _header(lines, path, columns)
    names, done = columns.names_of(header), n_above
    empty = columns.cells(header, [], f"{path}, line {n_above}")
    reader = csv.reader(lines[n_above:], delimiter=delimiter, skipinitialspace=True)
    for cells in reader:
        line, done = done + 1, n_above + reader.line_num
        if not any(map(str.strip, cells)) or _repeats(cells, header):
            continue
        if (strict or done > line) and not _quotes_are_closed(lines[line - 1 : done], delimiter):
            advice = "Close it, and double those inside a cell."
            yield TableRow(line, {}, f"a quotation mark is left open, or text follows it. {advice}")
        elif any(map(str.strip, cells[len(names) :])):
            advice = f"Put a cell that has {delimiter!r} in quotation marks."
            yield TableRow(line, {}, f"it has more cells than the header. {advice}")
        else:
            filled = zip(names, (cell.strip() or None for cell in cells), strict=False)
            yield TableRow(line, empty | dict(filled))


def _header(lines: list[str], path: Path, columns: Columns) -> tuple[int, str, list[str]]:
    """Its line, its delimiter and its cells. A title may stand above it."""
    for number, line in enumerate(lines[:_MOST_LINES_ABOVE_THE_HEADER], 1):
        for delimiter in _DELIMITERS:
            [cells] = csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True)
            if columns.is_the_header(cells):
                return number, delimiter, cells
    raise _no_header(path, columns)


def _no_header(path: Path, columns: Columns) -> UserError:
    names = [each.split()[0] for each in columns.required]
    return UserError(
        f"{path} has no header with the columns {' and '.join(names)}. "
        f"Start it with: {','.join(names)}"
    )


def _repeats(cells: list[str], header: list[str]) -> bool:
    """Joined files each bring their header."""
    pairs = zip(cells, header, strict=False)
    return len(cells) == len(header) and all(_letters(a) == _letters(b) for a, b in pairs)


def _quotes_are_closed(lines: list[str], delimiter: str) -> bool:
    """An open one would take the rows below it for a part of its cell."""
    try:
        list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        return False
    return True


def _letters(title: object) -> str:
    return "".join(filter(str.isalnum, str(title)[:200].casefold()))
