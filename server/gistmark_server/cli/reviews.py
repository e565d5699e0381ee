"""`gistmark reviews`."""

import json
import sys
from collections import Counter
from pathlib import Path
from typing import Any

import rich.box
import rich.table
from rich.console import Console
from rich.text import Text

from gistmark import ItemResult, Job
from gistmark.v1.reviews_pb2 import ReviewReport
from gistmark_models.reviews.survey import REVIEW_COLUMNS, Survey, read_survey
from gistmark_server.cli.connect import Connect, Connection, run
from gistmark_server.cli.following import check_ending, follow, has_results, status_of
from gistmark_server.cli.input_notes import mark_unreadable, print_notes
from gistmark_server.cli.terminal import CommandError, check_destination, check_outside, printable
from gistmark_server.messages import review_messages
from gistmark_server.review_report.page import render_page


def analyze_file(
    file: Path,
    out: Path | None,
    report_path: Path | None,
    text_columns: list[str] | None,
    group_column: str | None,
    timeout: float | None,
    connect: Connect,
) -> None:
    survey = read_survey(file, text_columns)
    for destination in filter(None, (out, report_path)):
        check_destination(destination, file)
        check_outside(destination, file)
    if out and out.suffix.lower() == ".xlsx":
        raise CommandError(f"--out writes JSON Lines. Use {out.with_suffix('.jsonl')}.")
    if out and report_path and out.resolve() == report_path.resolve():
        raise CommandError("--out and --report name the same file.")
    groups = survey.table.column([group_column]) if group_column else [""] * len(survey.texts)
    print_notes(survey.table, text_columns[:1] if text_columns else REVIEW_COLUMNS)
    job, results, report = run(_analyze(connect, survey, groups, timeout))

    if has_results(job):
        mark_unreadable(survey.table, results)
        if out:
            with out.open("w", encoding="utf-8") as lines:
                for row, text, result in zip(
                    survey.table.records(), survey.texts, results, strict=True
                ):
                    lines.write(json.dumps(_record(row, text, result)) + "\n")
        elif job.succeeded_count:
            _print(report)
        if report_path:
            actual = survey.actual_ratings([aspect.aspect for aspect in report.aspects])
            page = render_page(file.name, report, survey.texts, results, actual)
            report_path.write_text(page, encoding="utf-8")
    outcome = f"Analysed {job.succeeded_count:,} of {job.item_count:,} reviews."
    check_ending(job, outcome)
    reasons = Counter(status_of(result) for result in results if result.HasField("failure"))
    print(outcome, *(f"{count:,} {reason}." for reason, count in reasons.items()), file=sys.stderr)


async def _analyze(
    connect: Connect,
    survey: Survey,
    groups: list[str],
    timeout: float | None,
) -> tuple[Job, list[ItemResult], ReviewReport]:
    async with connect as connection:
        client = connection.client
        actual = survey.actual_ratings(await _aspects(connection))
        reviews = review_messages(survey.texts, groups, actual)
        job = await client.submit_reviews(reviews, model=connection.model)
        job = await follow(client, job, timeout, "Analysing")
        results = [result async for result in client.results(job.name)]
        return job, results, await client.review_report(job.name)


async def _aspects(connection: Connection) -> list[str]:
    """Ask the model, so that no column but its aspects' has to leave the file."""
    client = connection.client
    # A job has the model loaded, however long that takes. A digit is in every language.
    probe = await client.wait((await client.submit_reviews(["1"], model=connection.model)).name)
    result = await anext(client.results(probe.name))
    await client.delete_job(probe.name)
    if result.HasField("failure"):
        raise CommandError(result.failure.message)
    return [aspect.aspect for aspect in result.review.aspects]


def _record(row: dict[str, str], text: str, result: ItemResult) -> dict[str, Any]:
    aspects = result.review.aspects
    return {
        "row": row,
        "status": status_of(result),
        "model_revision": result.model_revision,
        "text": text,
        "ratings": {a.aspect: a.rating if a.HasField("rating") else None for a in aspects},
        "sentences": [
            {
                "start": span.start,
                "end": span.end,
                "attention": {a.aspect: a.attention[index] for a in aspects},
                "rating": {a.aspect: a.sentence_ratings[index] for a in aspects},
                "explanatory_value": {a.aspect: a.explanatory_values[index] for a in aspects},
            }
            for index, span in enumerate(result.review.sentences)
        ],
    }


def _print(report: ReviewReport) -> None:
    table = rich.table.Table(box=rich.box.SIMPLE_HEAD, show_edge=False, leading=1)
    table.add_column("Aspect")
    table.add_column("Reviews", justify="right")
    table.add_column("Estimate", justify="right")
    table.add_column("Sentences that raise (+) and lower (-) it")
    for aspect in report.aspects:
        quotes = [
            f"{sign} {printable(highlight.text)}"
            for sign, highlights in (("+", aspect.highest), ("-", aspect.lowest))
            for highlight in highlights[:2]
        ]
        table.add_row(
            Text(printable(aspect.aspect)),
            f"{aspect.means.discussed_count:,}",
            f"{aspect.means.estimated:.2f}" if aspect.means.HasField("estimated") else "",
            Text("\n".join(quotes)),
        )
    Console().print(table)
