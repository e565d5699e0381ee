"""Read reviews and ratings from a survey's export."""

from collections.abc import Sequence
from dataclasses import dataclass

from gistmark_models.errors import InputError
from gistmark_models.text.columns import UsualNames
from gistmark_models.text.files import File
from gistmark_models.text.markup import without_markup
from gistmark_models.text.tables import Table, parse_number, read_table

REVIEW_COLUMNS = UsualNames(
    (
        *("text", "review", "review_text", "comment", "comments", "feedback"),
        *("response", "answer", "evaluation"),
    )
)
_NO_ANSWER = {"", "-", "na", "n/a", "nan", "null", "none"}


@dataclass(frozen=True)
class Survey:
    table: Table
    texts: list[str]

    def ratings(self, aspect: str) -> list[float | None]:
        """Return the aspect's column, with None where there is no answer."""
        ratings = []
        for line, cell in zip(self.table.line_numbers, self.table.column([aspect]), strict=True):
            ratings.append(parse_number(cell))
            if ratings[-1] is None and cell.strip().lower() not in _NO_ANSWER:
                raise InputError(
                    f"{self.table.path}, line {line}: {aspect} '{cell[:40]}' is not a number."
                )
        return ratings

    def tag_ratings(self, tags: str) -> list[float | None]:
        """Return 1 where the `tags` column has any of these, 0 where it has only others."""
        wanted = _tags(tags)
        chosen = [_tags(cell) for cell in self.table.column(["tags"])]
        return [float(bool(of_row & wanted)) if of_row else None for of_row in chosen]

    def test_rows(self) -> list[int]:
        """Return the rows whose `split` is `test`, if the survey has such a column."""
        cells = self.table.column(["split"]) if self.table.has_column(["split"]) else []
        return [row for row, cell in enumerate(cells) if cell.strip().lower() == "test"]

    def actual_ratings(self, aspects: Sequence[str]) -> dict[str, list[float | None]]:
        """Return the columns that bear an aspect's name and hold a number somewhere."""
        columns = {a: self.table.column([a]) for a in aspects if self.table.has_column([a])}
        numbers = {aspect: [*map(parse_number, cells)] for aspect, cells in columns.items()}
        return {a: column for a, column in numbers.items() if column.count(None) < len(column)}


def _tags(cell: str) -> set[str]:
    return {tag.strip().casefold() for tag in cell.split(";")} - {""}


def read_survey(path: File, text_columns: Sequence[str] | None = None) -> Survey:
    """Several comment columns are read as one text, a line for each."""
    choices: list[Sequence[str]] = [[name] for name in text_columns or ()] or [REVIEW_COLUMNS]
    table = read_table(path, choices[0])
    if not table.rows:
        raise InputError(f"{path} has no rows under its header.")
    texts = [
        "\n".join(
            text for text in map(without_markup, cells) if text.strip().lower() not in _NO_ANSWER
        )
        for cells in zip(*map(table.column, choices), strict=True)
    ]
    return Survey(table, texts)
