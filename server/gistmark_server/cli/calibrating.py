"""`gistmark score --calibrate`: make an assignment that is on a file's scale."""

import re
import sys
from dataclasses import dataclass
from pathlib import Path

from gistmark import Assignment, Grade
from gistmark_models.text.columns import UsualNames
from gistmark_models.text.tables import TEXT_COLUMNS, parse_number, read_table, text_column_names
from gistmark_server.cli.connect import Connection
from gistmark_server.cli.following import check_ending, follow
from gistmark_server.cli.terminal import CommandError
from gistmark_server.messages import CRITERIA

_UNGRADED = ("", "-")


@dataclass(frozen=True)
class GradedFile:
    texts: list[str]
    grades: dict[str, list[float | None]]
    scale: tuple[float, float] | None


def read_grades(path: Path, text_column: str | None, scale: str | None) -> GradedFile:
    names = UsualNames((*text_column_names(text_column), *TEXT_COLUMNS))
    table = read_table(path, names)
    grades: dict[str, list[float | None]] = {}
    for name in filter(lambda name: table.has_column([name]), CRITERIA):
        cells = [cell.strip().removesuffix("%") for cell in table.column([name])]
        grades[name] = list(map(parse_number, cells))
        for line, cell, grade in zip(table.line_numbers, cells, grades[name], strict=True):
            if grade is None and cell not in _UNGRADED:
                raise CommandError(f"{path}, line {line}: {name} '{cell}' is not a number.")
    if not any(grade is not None for column in grades.values() for grade in column):
        raise CommandError(f"{path} has no grade in a column named content or wording.")
    columns = [[grades[name][row] for name in grades] for row in range(len(table.rows))]
    rows = [row for row, given in enumerate(columns) if any(g is not None for g in given)]
    texts = table.column(names)
    return GradedFile(
        [texts[row] for row in rows],
        {name: [column[row] for row in rows] for name, column in grades.items()},
        _ends(scale) if scale else None,
    )


async def calibrated_assignment(
    connection: Connection, wanted: Assignment, graded: GradedFile, timeout: float | None
) -> Assignment:
    client = connection.client
    assignment = await client.create_assignment(wanted)
    job = await client.submit(graded.texts, assignment)
    try:
        check_ending(await follow(client, job, timeout, "Calibrating"), "")
        scored = [r.index async for r in client.results(job.name) if r.HasField("scores")]
        if not scored:
            raise CommandError("No graded summary could be scored. Are they of this reading?")
        if left_out := len(graded.texts) - len(scored):
            print(f"{left_out} graded summaries got no score, and are left out.", file=sys.stderr)
        given = {name: graded.grades.get(name, [None] * len(graded.texts)) for name in CRITERIA}
        grades = [
            Grade(job=job.name, index=i, content=given["content"][i], wording=given["wording"][i])
            for i in scored
        ]
        return await client.calibrate(
            assignment.name, grades, content_scale=graded.scale, wording_scale=graded.scale
        )
    finally:
        await client.delete_job(job.name)


def _ends(scale: str) -> tuple[float, float]:
    match = re.fullmatch(r"\s*(-?[\d.]+)\s*(?:-|to)\s*(-?[\d.]+)\s*", scale)
    low, high = map(parse_number, match.groups()) if match else (None, None)
    if low is None or high is None or low >= high:
        raise CommandError(f"--scale takes the lowest and highest grade, as 1-5, not '{scale}'.")
    return low, high
