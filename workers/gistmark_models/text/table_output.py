"""Write a table that Excel opens as it was meant, and in which no cell runs as a formula."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from gistmark_models.errors import InputError

_FORMULA = re.compile(r"\s*[=+\-@]")
_HARMLESS = re.compile(r"[+-]?[\d.,]*(?:(?<=\d)[eE][+-]?\d+)?")
_ALTERED_IN_CSV = re.compile(r"0\d+|\d{12,}")
_PLAIN_NUMBER = re.compile(r"(?:-(?=.*[1-9]))?(?:0|[1-9][0-9]*)(?:\.(?P<decimals>[0-9]+))?")
_NOT_IN_XML = re.compile("[\0-\x08\x0b-\x1f\ufffe\uffff]")
_EXACT_DIGITS = 15
_LONGEST_CELL = 32_767


def write_table(path: Path, rows: Iterable[Sequence[str]]) -> None:
    """Write xlsx or CSV, by the file's name."""
    path.write_bytes(_workbook_bytes(path, list(rows)) if _is_xlsx(path) else table_bytes(rows))


def table_bytes(rows: Iterable[Sequence[str]]) -> bytes:
    """Return CSV that Excel opens as UTF-8."""
    text = io.StringIO()
    csv.writer(text).writerows([_as_text(cell) for cell in row] for row in rows)
    return text.getvalue().encode("utf-8-sig")


def check_cells_fit(path: Path, rows: Iterable[Sequence[str]]) -> None:
    for number, row in enumerate(rows if _is_xlsx(path) else (), start=1):
        if any(len(_escaped(cell)) > _LONGEST_CELL for cell in row):
            raise InputError(
                f"Row {number} ('{row[0][:40]}') has more than the {_LONGEST_CELL:,} characters "
                f"that an Excel cell holds. Write {path.with_suffix('.csv')} instead."
            )


def id_that_excel_alters(path: Path, rows: Iterable[Sequence[str]]) -> str | None:
    """CSV has no way to tell Excel that `007` is text."""
    cells = () if _is_xlsx(path) else (cell for row in rows for cell in row)
    return next(filter(_ALTERED_IN_CSV.fullmatch, cells), None)


def _is_xlsx(path: Path) -> bool:
    return path.suffix.lower() == ".xlsx"


def _as_text(cell: str) -> str:
    return f"'{cell}" if _FORMULA.match(cell) and not _HARMLESS.fullmatch(cell) else cell


def _escaped(cell: str) -> str:
    return _NOT_IN_XML.sub(lambda match: f"_x{ord(match[0]):04X}_", cell)


def _workbook_bytes(path: Path, rows: Sequence[Sequence[str]]) -> bytes:
    import openpyxl

    check_cells_fit(path, rows)
    book, content = openpyxl.Workbook(), io.BytesIO()
    sheet = book.worksheets[0]
    sheet.freeze_panes = "A2"
    for row, texts in enumerate(rows, start=1):
        for column, text in enumerate(texts, start=1):
            if len(text) <= _EXACT_DIGITS and (number := _PLAIN_NUMBER.fullmatch(text)):
                places = "0" * len(number["decimals"] or "")
                sheet.cell(row, column, float(text)).number_format = f"0.{places}".removesuffix(".")
            elif text:
                cell = sheet.cell(row, column, _escaped(text))
                cell.data_type = "s"
                cell.quotePrefix = True  # It stays text even after someone edits it.
    book.save(content)
    return content.getvalue()
