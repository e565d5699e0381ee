"""`gistmark score`."""

import sys
from pathlib import Path

import rich.box
import rich.table
from rich.console import Console
from rich.text import Text

from gistmark import ItemResult, Job
from gistmark_models.text.files import read_text
from gistmark_models.text.tables import Table, read_table, text_column_names, write_table
from gistmark_server.cli.connect import Connect, run
from gistmark_server.cli.following import check_ending, follow, has_results, status_of
from gistmark_server.cli.terminal import (
    CommandError,
    check_csv_destination,
    printable,
)

_RESULT_COLUMNS = ("status", "content_score", "wording_score", "reading_fraction", "model_revision")
_LONGEST_LABEL = 20


def score_file(
    file: Path,
    source: Path,
    out: Path | None,
    text_column: str | None,
    timeout: float | None,
    connect: Connect,
) -> None:
    names = text_column_names(text_column)
    table = read_table(file, names)
    texts = table.column(names)
    reading = read_text(source)
    if not texts:
        raise CommandError(f"{file} has no rows under its header.")
    if out:
        check_csv_destination(out, file, source)

    job, results = run(_score(connect, texts, reading, timeout))
    if has_results(job):
        if out:
            _write(out, table, results)
        else:
            _print(table, texts, results)
    outcome = f"Scored {job.succeeded_count:,} of {job.item_count:,} summaries."
    check_ending(job, outcome)
    least_read = min(
        (r.scores.reading_fraction for r in results if r.HasField("scores")), default=1
    )
    if least_read < 1:
        outcome += f" The reading is long for this model, which read as little as {least_read:.0%}."
    print(outcome, file=sys.stderr)


async def _score(
    connect: Connect, texts: list[str], reading: str, timeout: float | None
) -> tuple[Job, list[ItemResult]]:
    async with connect as connection:
        client = connection.client
        job = await client.submit(texts, reading, model=connection.model)
        job = await follow(client, job, timeout, "Scoring")
        return job, [result async for result in client.results(job.name)]


def _scores(result: ItemResult, decimals: int) -> list[str]:
    scores = result.scores.content, result.scores.wording, result.scores.reading_fraction
    return [f"{score:z.{decimals}f}" if result.HasField("scores") else "" for score in scores]


def _write(out: Path, table: Table, results: list[ItemResult]) -> None:
    header = [f"input_{name}" if name in _RESULT_COLUMNS else name for name in table.header]
    rows = (
        [*row, status_of(result), *_scores(result, 4), result.model_revision]
        for row, result in zip(table.rows, results, strict=True)
    )
    write_table(out, [[*header, *_RESULT_COLUMNS], *rows])


def _print(table: Table, texts: list[str], results: list[ItemResult]) -> None:
    label_name, labels = table.header[0], [row[0] for row in table.rows]
    if labels == texts:
        label_name, labels = "Line", [str(line) for line in table.line_numbers]
    console = Console()
    shown = rich.table.Table(box=rich.box.SIMPLE_HEAD, show_edge=False, expand=True)
    shown.add_column(Text(printable(label_name)), no_wrap=True, max_width=_LONGEST_LABEL)
    shown.add_column("Content", justify="right")
    shown.add_column("Wording", justify="right")
    shown.add_column("Summary", no_wrap=True, ratio=1)
    for label, text, result in zip(labels, texts, results, strict=True):
        problem = result.failure.message
        excerpt = f"Not scored. {problem}" if problem else printable(text[: 2 * console.width])
        shown.add_row(Text(printable(label)), *_scores(result, 2)[:2], Text(excerpt))
    console.print(shown)
