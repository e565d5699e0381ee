"""Read CSV, TSV and their like."""

import csv
import io
import itertools
from collections.abc import Iterator, Sequence

from gistmark_models.errors import InputError
from gistmark_models.text.columns import missing_column
from gistmark_models.text.files import File, read_text
from gistmark_models.text.headers import (
    HEADER_SEARCH_ROWS,
    Header,
    NumberedRow,
    best_header,
    possible_headers,
)

_DELIMITERS = ",;\t|"
_NO_DELIMITER = "\x1f"

# An overlong cell must fail alone, later and by name, and not stop the whole file here.
csv.field_size_limit(2**31 - 1)


def read_delimited(path: File, names: Sequence[str]) -> tuple[list[str], list[NumberedRow]]:
    """Return the header and the rows. `names` show which delimiter is in use."""
    lines = io.StringIO(read_text(path), newline="").readlines()
    header, header_end, _, delimiter = _find_header(path, lines, names)
    rows = []
    for line, cells in _records(path, lines, header_end, delimiter):
        if any(cell.strip() for cell in cells[len(header) :]):
            raise InputError(
                f"{path}, line {line}: {len(cells)} cells under {len(header)} columns. "
                f"Put double quotes around text that holds {delimiter!r}."
            )
        # In a one-column file, a quoted empty cell is a student who wrote nothing.
        is_row = any(cell.strip() for cell in cells) or (len(header) == 1 and cells == [""])
        if is_row and cells != header:
            rows.append((line, (cells + [""] * len(header))[: len(header)]))
    return header, rows


def _records(path: File, lines: list[str], start: int, delimiter: str) -> Iterator[NumberedRow]:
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


def _find_header(path: File, lines: list[str], names: Sequence[str]) -> Header:
    candidates: list[Header] = []
    first_rows = []
    for delimiter in _NO_DELIMITER + _DELIMITERS:
        reader = csv.reader(lines, delimiter=delimiter)
        rows = [(reader.line_num, cells) for cells in itertools.islice(reader, HEADER_SEARCH_ROWS)]
        first_rows += [cells for _, cells in rows[:1]]
        candidates += possible_headers(rows, names, delimiter)
    if not candidates:
        raise missing_column(path, names, max(first_rows, key=len, default=[]))
    return best_header(candidates, names)
