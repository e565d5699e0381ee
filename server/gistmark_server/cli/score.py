"""`gistmark score`."""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from gistmark import Assignment, ItemResult, Job
from gistmark_models.text.documents import read_document
from gistmark_models.text.files import read_text
from gistmark_models.text.table_output import check_cells_fit, id_that_excel_alters
from gistmark_models.text.tables import read_table, text_column_names
from gistmark_server.cli import score_table
from gistmark_server.cli.calibrating import GradedFile, calibrated_assignment, read_grades
from gistmark_server.cli.connect import Connect, run
from gistmark_server.cli.following import check_ending, follow, has_results
from gistmark_server.cli.input_notes import mark_unreadable, print_notes
from gistmark_server.cli.terminal import CommandError, check_outside, check_table_destination
from gistmark_server.messages import CRITERIA

_BULLET = re.compile(r"^\s*(?:[-*\u2022]|\d+[.)])\s+")


@dataclass(frozen=True, kw_only=True)
class TeacherOptions:
    question: str
    key_ideas: Path | None
    graded: Path | None
    scale: str | None


def score_file(
    file: Path,
    source: Path,
    out: Path | None,
    text_column: str | None,
    teacher: TeacherOptions,
    timeout: float | None,
    connect: Connect,
) -> None:
    names = text_column_names(text_column)
    table = read_table(file, names)
    texts = table.column(names)
    reading = read_document(source)
    if not texts:
        raise CommandError(f"{file} has no rows under its header.")
    if teacher.scale and not teacher.graded:
        raise CommandError("--scale goes with --calibrate.")
    graded = read_grades(teacher.graded, text_column, teacher.scale) if teacher.graded else None
    brief = Assignment(question=teacher.question, key_ideas=_read_ideas(teacher.key_ideas))
    if out:
        check_table_destination(
            out, file, source, *filter(None, (teacher.graded, teacher.key_ideas))
        )
        check_outside(out, file)
        check_cells_fit(out, [table.header, *table.rows])
    print_notes(table, names)

    job, results, suggested = run(_score(connect, texts, reading, brief, graded, timeout))
    if has_results(job):
        mark_unreadable(table, results)
        if out:
            score_table.write(out, table, results, suggested)
        else:
            score_table.show(table, texts, results)
    outcome = f"Scored {job.succeeded_count:,} of {job.item_count:,} summaries."
    check_ending(job, outcome)
    print(outcome, *_cautions(results, graded is not None), file=sys.stderr)
    if out and (altered := id_that_excel_alters(out, table.rows)):
        print(
            f"Excel changes ids such as {altered} in CSV. --out with .xlsx keeps them.",
            file=sys.stderr,
        )


async def _score(
    connect: Connect,
    texts: list[str],
    reading: str,
    brief: Assignment,
    graded: GradedFile | None,
    timeout: float | None,
) -> tuple[Job, list[ItemResult], list[int]]:
    async with connect as connection:
        client, model = connection.client, connection.model
        if graded:
            brief.reading, brief.model = (await client.create_reading(reading)).name, model
            assignment = await calibrated_assignment(connection, brief, graded, timeout)
            job = await client.submit(texts, assignment)
        else:
            job = await client.submit(
                texts, reading, model=model, question=brief.question, key_ideas=brief.key_ideas
            )
        job = await follow(client, job, timeout, "Scoring")
        suggested = [] if graded else await client.suggest_summaries(job.name)
        return job, [result async for result in client.results(job.name)], suggested


def _read_ideas(path: Path | None) -> list[str]:
    if not path:
        return []
    ideas = [_BULLET.sub("", line).strip() for line in read_text(path).splitlines() if line.strip()]
    if not ideas:
        raise CommandError(f"{path} is empty. Give it a key idea on each line.")
    return ideas


def _cautions(results: list[ItemResult], is_calibrating: bool) -> Iterator[str]:
    scored = [result.scores for result in results if result.HasField("scores")]
    if provisional := sum(scores.provisional for scores in scored):
        yield (
            f"{provisional:,} provisional, with no level: the model has no rated summaries like "
            "them. Grade a few and use --calibrate."
        )
    for name in CRITERIA if is_calibrating and scored else ():
        if not getattr(scored[0], f"{name}_standing").HasField("calibrated_score"):
            yield f"No {name} grade was given, so that score is on the model's scale."
    if (least_read := min((scores.reading_fraction for scores in scored), default=1)) < 1:
        yield f"The reading is long for this model, which read as little as {least_read:.0%}."
