"""Tell what the reader made of a file: the column that it chose, and what it could not read."""

import sys
from collections.abc import Sequence

from gistmark import ItemResult
from gistmark_models.text.columns import named
from gistmark_models.text.tables import Table
from gistmark_server.cli.terminal import printable


def print_notes(table: Table, names: Sequence[str]) -> None:
    column = table.header[table.column_index(names)]
    notes = [] if named([column], names) else [f"Reading the column '{column}'."]
    for note in *notes, *table.unreadable.values():
        print(printable(note), file=sys.stderr)


def mark_unreadable(table: Table, results: Sequence[ItemResult]) -> None:
    """The server was sent no text for these rows, but their students did write something."""
    for row, problem in table.unreadable.items():
        results[row].failure.reason = "UNREADABLE_FILE"
        results[row].failure.message = problem
