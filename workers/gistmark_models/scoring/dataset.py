"""Summaries with their readings and human scores."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from gistmark_models.errors import InputError
from gistmark_models.scoring.folder import CRITERIA
from gistmark_models.text.tables import TEXT_COLUMNS, read_table

_READING_ID = ("prompt_id", "reading_id", "source_id")
_READING_TEXT = ("prompt_text", "reading", "source", "text")


@dataclass(frozen=True, kw_only=True)
class GradedSummary:
    text: str
    reading_id: str
    reading: str
    scores: tuple[float, ...]
    """In the order of `CRITERIA`."""


def read_graded(folder: Path, text_column: Sequence[str] = TEXT_COLUMNS) -> list[GradedSummary]:
    """Read a folder that holds `summaries*.csv` and `prompts*.csv`, as CommonLit's does."""
    readings = _read_readings(_only_file(folder, "prompts*.csv"))
    table = read_table(_only_file(folder, "summaries*.csv"), text_column)
    if not table.rows:
        raise InputError(f"{table.path} has no summaries.")
    graded = []
    for line, text, reading_id, *scores in zip(
        table.line_numbers,
        table.column(text_column),
        map(str.strip, table.column(_READING_ID)),
        *(table.numbers([criterion]) for criterion in CRITERIA),
        strict=True,
    ):
        if reading_id not in readings:
            raise InputError(f"{table.path}, line {line}: no reading has the id '{reading_id}'.")
        graded.append(
            GradedSummary(
                text=text, reading_id=reading_id, reading=readings[reading_id], scores=(*scores,)
            )
        )
    return graded


def _read_readings(path: Path) -> dict[str, str]:
    table = read_table(path, _READING_ID)
    readings: dict[str, str] = {}
    for line, reading_id, text in zip(
        table.line_numbers, table.column(_READING_ID), table.column(_READING_TEXT), strict=True
    ):
        if not text.strip():
            raise InputError(f"{path}, line {line}: the reading is empty.")
        if readings.setdefault(reading_id.strip(), text) != text:
            raise InputError(f"{path}, line {line}: two readings have the id '{reading_id}'.")
    return readings


def _only_file(folder: Path, pattern: str) -> Path:
    paths = sorted(folder.glob(pattern))
    if len(paths) != 1:
        raise InputError(f"{folder} must be a folder with one {pattern} file; found {len(paths)}.")
    return paths[0]
