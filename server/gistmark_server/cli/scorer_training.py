"""`gistmark train scorer` and `gistmark evaluate scorer`."""

from collections.abc import Sequence
from pathlib import Path

import rich.box
import rich.table
from rich.console import Console

from gistmark_models.devices import Device, resolve_device
from gistmark_models.scoring.dataset import GradedSummary, read_graded
from gistmark_models.scoring.folder import CRITERIA
from gistmark_models.scoring.recipe import Recipe
from gistmark_models.text.tables import text_column_names, write_table
from gistmark_server.cli.options import settings_from
from gistmark_server.cli.terminal import CommandError, check_csv_destination, progress_bar


def train(
    data: Path, text_column: str | None, recipe: Recipe, device: str | None, out: Path
) -> None:
    graded = read_graded(data, text_column_names(text_column))
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise CommandError(f"--out {out} is in use. Name a new or empty folder.")
    _train(graded, out, recipe, _device(device))
    print(f"Wrote {out}. Score with it by: gistmark score FILE --source READING --model {out}")


def evaluate(
    data: Path,
    text_column: str | None,
    recipe: Recipe,
    device: str | None,
    folds: int,
    out: Path | None,
) -> None:
    from gistmark_models.scoring.evaluation import SCORER, evaluate_scorer

    graded = read_graded(data, text_column_names(text_column))
    if out:
        check_csv_destination(out, *data.glob("*.csv"))
    chosen = _device(device)
    evaluation = evaluate_scorer(
        graded, lambda rows, folder: _train(rows, folder, recipe, chosen), folds, chosen
    )
    table = rich.table.Table(
        "Model", "Score", "RMSE", "R²", "Correlation", box=rich.box.SIMPLE_HEAD, show_edge=False
    )
    for model in evaluation.predictions:
        for criterion, fit in evaluation.agreement(model).items():
            figures = fit.rmse, fit.r_squared, fit.correlation
            table.add_row(model, criterion, *(f"{figure:.3f}" for figure in figures))
        table.add_row(model, "mean", f"{evaluation.mean_rmse(model):.3f}", end_section=True)
    print(
        f"{len(graded):,} summaries, each scored by a model that never saw its reading. "
        f"{evaluation.unscored_count} got no score and count as the training mean.\n"
    )
    Console().print(table)
    if out:
        header = ["reading_id", "text", *CRITERIA, *(f"{name}_score" for name in CRITERIA)]
        rows = (
            [row.reading_id, row.text, *(f"{score:.4f}" for score in (*row.scores, *predicted))]
            for row, predicted in zip(graded, evaluation.predictions[SCORER], strict=True)
        )
        write_table(out, [header, *rows])


def _device(option: str | None) -> Device:
    return resolve_device(settings_from(device=option).device)


def _train(graded: Sequence[GradedSummary], out: Path, recipe: Recipe, device: Device) -> None:
    from gistmark_models.scoring.training import train_scorer

    with progress_bar(f"Training on {len(graded):,} summaries") as show:
        train_scorer(graded, out, recipe, device, show)
