"""Find a table's header below its title rows."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gistmark_models.text.columns import is_header, named

HEADER_SEARCH_ROWS = 20

NumberedRow = tuple[int, list[str]]


class Header(NamedTuple):
    cells: list[str]
    end: int
    """The number of its last line."""
    is_regular: bool
    """Whether most rows below are as wide."""
    delimiter: str

    @property
    def is_lone(self) -> bool:
        return sum(bool(cell.strip()) for cell in self.cells) == 1


def possible_headers(
    rows: Sequence[NumberedRow], names: Sequence[str], delimiter: str = ""
) -> Iterator[Header]:
    for index, (end, cells) in enumerate(rows):
        if is_header(cells, names):
            widths = [len(below) for _, below in rows[index + 1 :] if any(below)]
            yield Header(cells, end, 2 * widths.count(len(cells)) >= len(widths), delimiter)


def best_header(candidates: Sequence[Header], names: Sequence[str]) -> Header:
    first, *later = sorted(candidates, key=lambda header: (header.end, -len(header.cells)))
    # A lone "Summary" is a title if a table follows. Other later matches are students' cells.
    if first.is_lone and not named(first.cells, names[:1]):
        tables = (h for h in later if h.is_regular and not h.is_lone)
        return next(tables, next((h for h in later if named(h.cells, names[:1])), first))
    return first
