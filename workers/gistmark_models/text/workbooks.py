"""Read the sheet of an xlsx file that has the wanted column."""

import io
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import Any

from gistmark_models.errors import InputError
from gistmark_models.text.archives import damaged, open_archive
from gistmark_models.text.cell_formats import shown
from gistmark_models.text.columns import missing_column, named
from gistmark_models.text.files import File, Upload
from gistmark_models.text.headers import (
    HEADER_SEARCH_ROWS,
    NumberedRow,
    best_header,
    possible_headers,
)

_MOST_BYTES, _MOST_UPLOADED_BYTES = 200 << 20, 50 << 20
_MOST_CELLS = 10_000_000
_ESCAPED_CONTROL = re.compile(r"_x(00[01][\dA-F]|FFF[EF])_")


def read_workbook(file: File, names: Sequence[str]) -> tuple[list[str], list[NumberedRow]]:
    sheets = _visible_sheets(file)
    headers = {
        title: best_header(candidates, names)
        for title, rows in sheets.items()
        if (candidates := list(possible_headers(rows[:HEADER_SEARCH_ROWS], names)))
    }
    if not headers:
        first_rows = (rows[0][1] for rows in sheets.values() if rows)
        raise missing_column(file, names, max(first_rows, key=len, default=[]))
    bodies = {
        title: [row for row in sheets[title] if row[0] > header.end and row[1] != header.cells]
        for title, header in headers.items()
    }
    filled = [title for title in headers if bodies[title]] or list(headers)[:1]
    # A lone "Summary" above a sheet of several columns is its title.
    tables = [
        title
        for title in filled
        if not headers[title].is_lone
        or len(headers[title].cells) == 1
        or named(headers[title].cells, names[:1])
    ] or filled
    if len(tables) > 1:
        raise InputError(
            f"{file} has several sheets that could be meant: {', '.join(map(repr, tables))}. "
            "Hide the others, or save one as a file of its own."
        )
    return headers[tables[0]].cells, bodies[tables[0]]


def _visible_sheets(file: File) -> dict[str, list[NumberedRow]]:
    open_archive(file, _MOST_UPLOADED_BYTES if isinstance(file, Upload) else _MOST_BYTES).close()
    try:
        # They are about styles and drawings that openpyxl leaves out.
        with warnings.catch_warnings(action="ignore"):
            return _even_sheets(file)
    except InputError:
        raise
    except Exception as error:  # A damaged file can make the parser raise anything.
        raise damaged(file) from error


def _even_sheets(file: File) -> dict[str, list[NumberedRow]]:
    """Return the rows that are not blank, all as wide as their sheet's widest."""
    texts: dict[str, dict[int, dict[int, str]]] = {}
    formulas = set()
    for title, row, column, cell in _cells(file, as_results=False):
        if cell.data_type == "f":
            formulas.add((title, row, column))
        if cell.value is not None:
            texts.setdefault(title, {}).setdefault(row, {})[column] = _text(cell)
    # A formula that was never calculated stays as typed. It may be a student's "=".
    for title, row, column, cell in _cells(file, as_results=True) if formulas else ():
        if (title, row, column) in formulas and (cell.value is not None or cell.data_type == "str"):
            texts[title][row][column] = _text(cell)
    sheets = {}
    for title, rows in texts.items():
        width = 1 + max(map(max, rows.values()))
        _check_size(file, width * len(rows))
        sheets[title] = [
            (number, [cells.get(column, "") for column in range(width)])
            for number, cells in rows.items()
            if any(text.strip() for text in cells.values())
        ]
    return sheets


def _cells(file: File, *, as_results: bool) -> Iterator[tuple[str, int, int, Any]]:
    import openpyxl

    content, count = io.BytesIO(file.read_bytes()), 0
    sheet: Any  # The stubs do not know that a read-only workbook has read-only sheets.
    with closing(openpyxl.load_workbook(content, read_only=True, data_only=as_results)) as book:
        for sheet in book.worksheets:
            if sheet.sheet_state != "visible":
                continue
            sheet.reset_dimensions()  # Some programs declare too few rows.
            for row, cells in enumerate(sheet.iter_rows(), start=1):
                count += 1 + len(cells)
                _check_size(file, count)
                for column, cell in enumerate(cells):
                    yield sheet.title, row, column, cell


def _text(cell: Any) -> str:
    if isinstance(cell.value, str):
        return _ESCAPED_CONTROL.sub(lambda match: chr(int(match[1], 16)), cell.value)
    return shown(cell.value, cell.number_format or "")


def _check_size(file: File, cells: int) -> None:
    if cells > _MOST_CELLS:
        raise InputError(f"{file} has more than {_MOST_CELLS:,} cells.")
