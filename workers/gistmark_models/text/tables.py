"""The one reader of tables, in whichever format they come."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from gistmark_models.errors import InputError
from gistmark_models.text.columns import UsualNames, find_column, named
from gistmark_models.text.delimited import read_delimited
from gistmark_models.text.files import File, Upload
from gistmark_models.text.json_lines import read_json_lines
from gistmark_models.text.submissions import Submission, only_file, read_submissions
from gistmark_models.text.workbooks import read_workbook

TEXT_COLUMNS = UsualNames(
    ("text", "summary", "summary_text", "response", "answer", "submission", "essay")
)
_JSON_LINES = (".jsonl", ".ndjson", ".json")
_OTHER_SPREADSHEETS = (".xls", ".xlsb", ".ods", ".numbers")


@dataclass(frozen=True)
class Table:
    """Cells as they were written. Every row is as wide as the header."""

    path: File
    header: list[str]
    rows: list[list[str]]
    line_numbers: list[int]
    unreadable: Mapping[int, str] = field(default_factory=dict)
    """By row, why a submission's file gave no text."""

    def records(self) -> Iterator[dict[str, str]]:
        """Yield rows by column name. A repeated name gets its column's number, to lose no cell."""
        names = [
            f"{name} ({index + 1})" if name in self.header[:index] else name
            for index, name in enumerate(self.header)
        ]
        return (dict(zip(names, row, strict=True)) for row in self.rows)

    def has_column(self, names: Sequence[str]) -> bool:
        return bool(named(self.header, names))

    def column(self, names: Sequence[str]) -> list[str]:
        """Return the cells under `names[0]`, or else under exactly one of its synonyms."""
        index = self.column_index(names)
        return [row[index] for row in self.rows]

    def column_index(self, names: Sequence[str]) -> int:
        return find_column(self.path, self.header, self.rows, names)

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

    That name shows which sheet and row hold the header, and which delimiter is in use.
    A folder or zip of submissions becomes a table with a row for each file.
    """
    suffix = path.suffix.lower()
    if isinstance(path, Path) and path.is_dir():
        return _submissions_table(path)
    if suffix == ".zip":
        # Google Forms zips its CSV.
        if inner := only_file(path, (".csv", ".tsv", ".xlsx", *_JSON_LINES)):
            return replace(read_table(inner, key_column), path=path)
        return _submissions_table(path)
    if suffix in _OTHER_SPREADSHEETS:
        raise InputError(f"{path} is in a format that cannot be read. Save it as xlsx or CSV.")
    if suffix in (".xlsx", ".xlsm"):
        header, rows = read_workbook(path, key_column)
    elif path.name.lower().removesuffix(".gz").endswith(_JSON_LINES):
        header, rows = read_json_lines(path)
    else:
        header, rows = read_delimited(path, key_column)
    return Table(path, header, [cells for _, cells in rows], [line for line, _ in rows])


def _submissions_table(path: File) -> Table:
    # Archives within an archive could keep a server busy far beyond the upload's size.
    if isinstance(path, Upload):
        raise InputError(f"{path} must hold one table, as CSV, TSV, xlsx or JSON Lines.")
    submissions = read_submissions(path)
    return Table(
        path,
        list(Submission._fields),
        [list(submission) for submission in submissions],
        list(range(1, len(submissions) + 1)),
        {row: one.problem for row, one in enumerate(submissions) if one.problem},
    )
