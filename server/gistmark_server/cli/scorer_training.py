"""`gistmark train scorer` and `gistmark evaluate scorer`."""

import tempfile
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from gistmark_jobs.errors import Refusal
from gistmark_models.devices import Device
from gistmark_models.scoring import report
from gistmark_models.scoring.dataset import GradedSummary, read_graded, tables_in
from gistmark_models.scoring.evaluation import SCORER, cross_validate, measure
from gistmark_models.scoring.loading import load_scorer
from gistmark_models.scoring.recipe import LongformerRecipe, Recipe, TaggedRecipe
from gistmark_models.scoring.results import CRITERIA
from gistmark_models.scoring.training import hold_out_readings, train_scorer
from gistmark_models.text.table_output import write_table
from gistmark_models.text.tables import text_column_names
from gistmark_models.workspace import digest_of, workspace
from gistmark_server.calibration import calibrate, noise_of
from gistmark_server.cli.connect import connect
from gistmark_server.cli.labelling import label_with_model, read_labelled
from gistmark_server.cli.options import chosen_device
from gistmark_server.cli.terminal import CommandError, check_table_destination, progress_bar


def recipe_from(architecture: str, **options: Any) -> Recipe:
    """Options that were given override the architecture's defaults."""
    given = {name: value for name, value in options.items() if value is not None}
    if architecture == LongformerRecipe.architecture:
        if given.get("attention_window", 0) % 2:
            raise CommandError("--window must be even.")
        if "reference_group" in given:
            raise CommandError("A Longformer gives no percentiles, so it has no --reference-group.")
        return LongformerRecipe(**given)
    if given.keys() & {"attention_window", "layers"}:
        raise CommandError("--window and --layers go with --architecture longformer.")
    return TaggedRecipe(**given)


def train(
    data: Path,
    out: Path,
    recipe: Recipe,
    *,
    text_column: str | None,
    criteria: str | None,
    teacher: str | None,
    server: str | None,
    hold_out: float,
    device: str | None,
) -> None:
    if teacher and criteria:
        raise CommandError("Scores come from --criteria or from --labels-from, not from both.")
    if server and not teacher:
        raise CommandError("--server goes with --labels-from.")
    chosen = chosen_device(device)
    if teacher:
        rows = read_graded(data, text_column_names(text_column), score_columns=())
    else:
        rows, labels = read_labelled(data, text_column, criteria)
    with workspace(out, recipe, teacher, hold_out, *rows) as unfinished:
        if teacher:
            stack = connect(server, teacher, None if server else device)
            rows, labels = label_with_model(rows, stack, unfinished)
        seen, held_out = hold_out_readings(rows, hold_out, recipe.seed)
        _train(seen, recipe, out, unfinished, chosen)
        evaluation = (
            measure(load_scorer(out, chosen, cache=unfinished), seen, held_out)
            if held_out
            else None
        )
        report.write_report(out, recipe, seen, labels, evaluation)
    print(report.agreement_table(evaluation) if evaluation else "No reading was held out.")
    print(f"\nWrote {out}. To use it: gistmark score FILE --source READING --model {out.resolve()}")


def evaluate(
    data: Path,
    out: Path | None,
    recipe: Recipe,
    *,
    text_column: str | None,
    criteria: str | None,
    folds: int,
    probes: int,
    keep: Path | None,
    device: str | None,
) -> None:
    graded, _ = read_labelled(data, text_column, criteria)
    if out:
        check_table_destination(out, data, *tables_in(data if data.is_dir() else data.parent))
    chosen = chosen_device(device)

    def train_fold(rows: Sequence[GradedSummary], folder: Path) -> None:
        stamp = folder / f"trained-{digest_of(recipe, *rows)}"
        if not stamp.exists():
            with workspace(folder, recipe, *rows) as unfinished:
                _train(rows, recipe, folder, unfinished, chosen)
            stamp.touch()

    with ExitStack() as cleanup:
        keep = keep or Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
        evaluation = cross_validate(graded, train_fold, folds, keep, probes, chosen)
    parts = (
        report.agreement_table(evaluation),
        report.length_table(evaluation),
        report.calibration_line(evaluation, _calibrate),
        report.probe_tables(evaluation.tally),
    )
    print("\n\n".join(filter(None, parts)))
    if out:
        header = ["reading_id", "text", *CRITERIA, *(f"{name}_score" for name in CRITERIA)]
        rows = (
            [row.reading_id, row.text, *(f"{score:.4f}" for score in (*row.scores, *predicted))]
            for row, predicted in zip(graded, evaluation.predictions[SCORER], strict=True)
        )
        write_table(out, [header, *rows])


def _calibrate(
    raw: list[float], grades: list[float], widths: list[float]
) -> Callable[[float], float] | None:
    with suppress(Refusal):
        return calibrate("score", raw, grades, noise_of(widths)).apply
    return None


def _train(
    graded: Sequence[GradedSummary], recipe: Recipe, out: Path, unfinished: Path, device: Device
) -> None:
    with progress_bar(f"Training on {len(graded):,} summaries") as show:
        train_scorer(graded, recipe, out, unfinished, device, show)
