"""Summaries with their readings and ratings."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from gistmark_models.errors import InputError
from gistmark_models.results import Scale
from gistmark_models.scoring.results import CRITERIA
from gistmark_models.text.tables import TEXT_COLUMNS, Table, read_table

_SUMMARY_FILES = ("summaries",)
_READING_FILES = ("readings", "prompts", "sources")
_TABLE_SUFFIXES = (".csv", ".tsv", ".jsonl", ".csv.gz", ".tsv.gz", ".jsonl.gz", ".xlsx")
_READING_ID = ("reading_id", "prompt_id", "source_id")
_READING_TEXT = ("reading", "reading_text", "prompt_text", "source", "source_text")
_FEWEST_SUMMARIES = 8
_FEWEST_READING_WORDS = 3


@dataclass(frozen=True, kw_only=True)
class GradedSummary:
    text: str
    reading_id: str
    reading: str
    scores: tuple[float, ...]
    """One for each column that was read. To train on, those of `CRITERIA`."""


def read_graded(
    data: Path, text_column: Sequence[str] = TEXT_COLUMNS, score_columns: Sequence[str] = CRITERIA
) -> list[GradedSummary]:
    """Read a table of summaries, or the one in a folder.

    Readings are in a column of the same table, or by id in a table beside it.
    """
    table = read_table(_only_table(data, _SUMMARY_FILES) if data.is_dir() else data, text_column)
    if not table.rows:
        raise InputError(f"{table.path} has no summaries.")
    if score_columns == CRITERIA and not all(table.has_column([name]) for name in CRITERIA):
        raise InputError(
            f"{table.path} lacks a content or a wording column; it has {', '.join(table.header)}. "
            "Name a rubric's columns with --criteria, or use a model's scores with --labels-from."
        )
    return [
        GradedSummary(text=text, reading_id=reading_id, reading=reading, scores=tuple(scores))
        for text, (reading_id, reading), *scores in zip(
            table.column(text_column),
            _readings_of(table),
            *(table.numbers([name]) for name in score_columns),
            strict=True,
        )
    ]


def tables_in(
    folder: Path, prefixes: tuple[str, ...] = _SUMMARY_FILES + _READING_FILES
) -> list[Path]:
    return [
        path
        for path in folder.iterdir()
        if path.name.lower().startswith(prefixes) and path.name.lower().endswith(_TABLE_SUFFIXES)
    ]


def scales_of(graded: Sequence[GradedSummary]) -> dict[str, Scale]:
    """Describe the training scores, or refuse them if nothing can be learned."""
    if len(graded) < _FEWEST_SUMMARIES:
        raise InputError(
            f"Training needs at least {_FEWEST_SUMMARIES} usable summaries; it has {len(graded)}."
        )
    columns = zip(*(row.scores for row in graded), strict=True)
    scales = {name: Scale.of(column) for name, column in zip(CRITERIA, columns, strict=True)}
    for name, scale in scales.items():
        if not scale.standard_deviation:
            raise InputError(f"Every training summary has the same {name} score.")
    return scales


def _readings_of(table: Table) -> list[tuple[str, str]]:
    """Return each row's reading, as an id and a text."""
    if table.has_column(_READING_TEXT) or not table.has_column(_READING_ID):
        lines: dict[str, int] = {}
        texts = _reading_texts(table, _READING_TEXT)
        return [
            (f"line {lines.setdefault(text, line)}", text)
            for line, text in zip(table.line_numbers, texts, strict=True)
        ]
    readings = _read_readings(_only_table(Path(str(table.path)).parent, _READING_FILES))
    ids = [cell.strip() for cell in table.column(_READING_ID)]
    for line, reading_id in zip(table.line_numbers, ids, strict=True):
        if reading_id not in readings:
            raise InputError(f"{table.path}, line {line}: no reading has the id '{reading_id}'.")
    return [(reading_id, readings[reading_id]) for reading_id in ids]


def _read_readings(path: Path) -> dict[str, str]:
    table = read_table(path, _READING_ID)
    texts = _reading_texts(table, [*_READING_TEXT, "text"])
    readings: dict[str, str] = {}
    for line, id_, text in zip(table.line_numbers, table.column(_READING_ID), texts, strict=True):
        if readings.setdefault(id_.strip(), text) != text:
            raise InputError(f"{path}, line {line}: two readings have the id '{id_}'.")
    return readings


def _reading_texts(table: Table, names: Sequence[str]) -> list[str]:
    texts = table.column(names)
    for line, text in zip(table.line_numbers, texts, strict=True):
        if len(text.split(maxsplit=_FEWEST_READING_WORDS)) < _FEWEST_READING_WORDS:
            raise InputError(f"{table.path}, line {line}: '{text[:40]}' is not a reading's text.")
    return texts


def _only_table(folder: Path, prefixes: tuple[str, ...]) -> Path:
    paths = tables_in(folder, prefixes)
    if len(paths) != 1:
        names = " or ".join(f"{prefix}*.csv" for prefix in prefixes)
        raise InputError(f"{folder} must have one table named {names}; found {len(paths)}.")
    return paths[0]
