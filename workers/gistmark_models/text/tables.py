"""Read and write delimited tables."""

import csv
import io
import itertools
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from gistmark_models.errors import InputError
from gistmark_models.text.files import File, read_text

TEXT_COLUMNS = ("text", "summary", "summary_text", "response", "answer", "submission", "essay")

_DELIMITERS = ",;\t|"
_NO_DELIMITER = "\x1f"
_HEADER_SEARCH_ROWS = 20
_FORMULA = re.compile(r"\s*[=+\-@]")
_HARMLESS = re.compile(r"[+-]?[\d.,]*(?:(?<=\d)[eE][+-]?\d+)?")

# An overlong cell must fail alone, later and by name, and not stop the whole file here.
csv.field_size_limit(2**31 - 1)


class _Header(NamedTuple):
    delimiter: str
    cells: list[str]
    end: int
    """The number of its last line."""
    is_regular: bool
    """Whether most rows below are as wide."""

    @property
    def is_lone(self) -> bool:
        return sum(bool(cell.strip()) for cell in self.cells) == 1


@dataclass(frozen=True)
class Table:
    """Cells as they were written. Every row is as wide as the header."""

    path: File
    header: list[str]
    rows: list[list[str]]
    line_numbers: list[int]

    def records(self) -> Iterator[dict[str, str]]:
        """Yield rows by column name. A repeated name gets its column's number, to lose no cell."""
        names = [
            f"{name} ({index + 1})" if name in self.header[:index] else name
            for index, name in enumerate(self.header)
        ]
        return (dict(zip(names, row, strict=True)) for row in self.rows)

    def has_column(self, names: Sequence[str]) -> bool:
        return bool(_matches(self.header, names))

    def column(self, names: Sequence[str]) -> list[str]:
        """Return the cells under `names[0]`, or else under exactly one of its synonyms."""
        matches = _matches(self.header, names[:1]) or _matches(self.header, names)
        if not matches:
            raise _missing_column(self.path, names, self.header)
        if len(matches) > 1:
            candidates = ", ".join(f"'{self.header[index]}'" for index in matches)
            raise InputError(
                f"{self.path} has several columns that could be '{names[0]}': {candidates}. "
                "Rename one, or name the text column with --text-column."
            )
        return [row[matches[0]] for row in self.rows]

    def numbers(self, names: Sequence[str]) -> list[float]:
        numbers = []
        for line, cell in zip(self.line_numbers, self.column(names), strict=True):
            if (number := parse_number(cell)) is None:
                raise InputError(f"{self.path}, line {line}: {names[0]} '{cell}' is not a number.")
            numbers.append(number)
        return numbers


def parse_number(cell: str) -> float | None:
    """A comma is a decimal mark, as scores and ratings have no thousands."""
    try:
        number = float(cell.replace(",", ".").replace("\u2212", "-"))
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def text_column_names(chosen: str | None) -> Sequence[str]:
    return [chosen] if chosen else TEXT_COLUMNS


def read_table(path: File, key_column: Sequence[str]) -> Table:
    """Read the table whose header has one of the names in `key_column`.

    That name shows which row is the header and which delimiter is in use.
    """
    lines = io.StringIO(read_text(path), newline="").readlines()
    delimiter, header, header_end, _ = _find_header(path, lines, key_column)
    rows, line_numbers = [], []
    for line, cells in _records(path, lines, header_end, delimiter):
        if any(cell.strip() for cell in cells[len(header) :]):
            raise InputError(
                f"{path}, line {line}: {len(cells)} cells under {len(header)} columns. "
                f"Put double quotes around text that holds {delimiter!r}."
            )
        # In a one-column file, a quoted empty cell is a student who wrote nothing.
        is_row = any(cell.strip() for cell in cells) or (len(header) == 1 and cells == [""])
        if is_row and cells != header:
            rows.append((cells + [""] * len(header))[: len(header)])
            line_numbers.append(line)
    return Table(path, header, rows, line_numbers)


def write_table(path: Path, rows: Iterable[Sequence[str]]) -> None:
    path.write_bytes(table_bytes(rows))


def table_bytes(rows: Iterable[Sequence[str]]) -> bytes:
    """Return CSV that Excel opens as UTF-8 and in which no cell runs as a formula."""
    text = io.StringIO()
    csv.writer(text).writerows([_as_text(cell) for cell in row] for row in rows)
    return text.getvalue().encode("utf-8-sig")


def _as_text(cell: str) -> str:
    return f"'{cell}" if _FORMULA.match(cell) and not _HARMLESS.fullmatch(cell) else cell


def _records(
    path: File, lines: list[str], start: int, delimiter: str
) -> Iterator[tuple[int, list[str]]]:
    """Yield each record from `lines[start]` on, with the number of its first line."""
    reader = csv.reader(lines[start:], delimiter=delimiter, strict=True)
    while (first := start + reader.line_num) < len(lines):
        try:
            cells = next(reader)
        except csv.Error:
            # A typed cell may open with a quotation. Anything else could mix up the cells.
            cells = lines[first].rstrip("\r\n").split(delimiter)
            if start + reader.line_num > first + 1 or any(cell.count('"') % 2 for cell in cells):
                raise InputError(
                    f"{path}, line {first + 1}: a double quote is never closed, or is out of place."
                ) from None
        yield first + 1, cells


def _find_header(path: File, lines: list[str], names: Sequence[str]) -> _Header:
    candidates, first_rows = [], []
    for delimiter in _NO_DELIMITER + _DELIMITERS:
        reader = csv.reader(lines, delimiter=delimiter)
        rows = [(cells, reader.line_num) for cells in itertools.islice(reader, _HEADER_SEARCH_ROWS)]
        first_rows += [cells for cells, _ in rows[:1]]
        for index, (cells, end) in enumerate(rows):
            if _matches(cells, names):
                widths = [len(below) for below, _ in rows[index + 1 :] if any(below)]
                is_regular = 2 * widths.count(len(cells)) >= len(widths)
                candidates.append(_Header(delimiter, cells, end, is_regular))
    if not candidates:
        raise _missing_column(path, names, max(first_rows, key=len, default=[]))
    first, *later = sorted(candidates, key=lambda header: (header.end, -len(header.cells)))
    # A lone "Summary" is a title if a table follows. Other later matches are students' cells.
    if first.is_lone and not _matches(first.cells, names[:1]):
        tables = (h for h in later if h.is_regular and not h.is_lone)
        return next(tables, next((h for h in later if _matches(h.cells, names[:1])), first))
    return first


def _matches(header: Sequence[str], names: Sequence[str]) -> list[int]:
    wanted = {_fold(name) for name in names}
    return [index for index, cell in enumerate(header) if _fold(cell) in wanted]


def _fold(name: str) -> str:
    return re.sub(r"[\s_\"-]+", "", name).casefold()


def _missing_column(path: File, names: Sequence[str], header: Sequence[str]) -> InputError:
    found = ", ".join(f"'{cell[:40]}'" for cell in header[:30])
    return InputError(
        f"{path} has no column named {' or '.join(repr(name) for name in names)}. "
        + (f"Its first row has: {found}." if found else "Its first row is empty.")
    )
