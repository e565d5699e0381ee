"""Show a class's results: as a file's columns, or as a table in the terminal."""

from collections.abc import Collection
from pathlib import Path

import rich.box
import rich.table
from rich.console import Console
from rich.text import Text

from gistmark import ItemResult
from gistmark.v1.results_pb2 import Level, Standing, SummaryScores
from gistmark_models.text.table_output import write_table
from gistmark_models.text.tables import Table
from gistmark_server.cli.following import status_of
from gistmark_server.cli.terminal import printable
from gistmark_server.messages import CRITERIA

_COLUMNS = (
    "status",
    *(f"{name}_score" for name in CRITERIA),
    *(f"{name}_{part}" for name in CRITERIA for part in ("level", "percentile", "low", "high")),
    "provisional",
    "ideas_covered",
    "ideas_total",
    "missed_paragraphs",
    "missed_ideas",
    "copied_share",
    "next_step",
    "grade_to_calibrate",
    "reference_group",
    "reading_fraction",
    "model_revision",
)
_LONGEST_LABEL = 20


def write(out: Path, table: Table, results: list[ItemResult], suggested: Collection[int]) -> None:
    header = [f"input_{name}" if name in _COLUMNS else name for name in table.header]
    rows = (
        [*row, *(cells.get(name, "") for name in _COLUMNS)]
        for row, result in zip(table.rows, results, strict=True)
        for cells in [_cells(result, result.index in suggested)]
    )
    write_table(out, [[*header, *_COLUMNS], *rows])


def show(table: Table, texts: list[str], results: list[ItemResult]) -> None:
    label_name, labels = table.header[0], [row[0] for row in table.rows]
    if labels == texts:
        label_name, labels = "Line", [str(line) for line in table.line_numbers]
    shown = rich.table.Table(box=rich.box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    shown.add_column(Text(printable(label_name)), no_wrap=True, max_width=_LONGEST_LABEL)
    for heading in "Content", "Wording", "Ideas":
        shown.add_column(heading, no_wrap=True)
    shown.add_column("Next step")
    for label, result in zip(labels, results, strict=True):
        cells = _cells(result, False)
        if result.HasField("scores"):
            row = [
                f"{float(cells[f'{name}_score']):z5.2f} {cells[f'{name}_level']}"
                for name in CRITERIA
            ]
            row += [f"{cells['ideas_covered']} of {cells['ideas_total']}", cells["next_step"]]
        else:
            row = ["", "", "", f"Not scored. {result.failure.message}"]
        shown.add_row(Text(printable(label)), *map(Text, row))
    Console().print(shown)


def _cells(result: ItemResult, is_suggested: bool) -> dict[str, str]:
    cells = {"status": status_of(result), "model_revision": result.model_revision}
    if not result.HasField("scores"):
        return cells
    scores = result.scores
    for name in CRITERIA:
        parts = _standing_cells(getattr(scores, name), getattr(scores, f"{name}_standing"))
        cells |= {f"{name}_{part}": cell for part, cell in parts.items()}
    return (
        cells
        | _feedback_cells(scores)
        | {
            "provisional": "yes" if scores.provisional else "no",
            "grade_to_calibrate": "yes" if is_suggested else "",
            "reference_group": scores.reference_group,
            "reading_fraction": f"{scores.reading_fraction:.4f}",
        }
    )


def _standing_cells(raw: float, standing: Standing) -> dict[str, str]:
    is_calibrated = standing.HasField("calibrated_score")
    interval = standing.calibrated_interval if is_calibrated else standing.interval
    has_interval = is_calibrated or standing.HasField("interval")
    return {
        "score": f"{standing.calibrated_score if is_calibrated else raw:z.4f}",
        "level": Level.Name(standing.level).removeprefix("LEVEL_").lower()
        if standing.level
        else "",
        "percentile": str(standing.percentile or ""),
        "low": f"{interval.low:z.2f}" if has_interval else "",
        "high": f"{interval.high:z.2f}" if has_interval else "",
    }


def _feedback_cells(scores: SummaryScores) -> dict[str, str]:
    feedback = scores.feedback
    missed = [idea for idea in feedback.key_ideas if not idea.covered]
    copied = sum(p.in_summary.end - p.in_summary.start for p in feedback.copied_passages)
    return {
        "ideas_covered": str(len(feedback.key_ideas) - len(missed)),
        "ideas_total": str(len(feedback.key_ideas)),
        "missed_paragraphs": "; ".join(map(str, sorted({idea.paragraph for idea in missed}))),
        "missed_ideas": " | ".join(idea.text for idea in missed),
        "copied_share": f"{copied / max(1, len(feedback.text)):.2f}",
        "next_step": feedback.next_step,
    }
