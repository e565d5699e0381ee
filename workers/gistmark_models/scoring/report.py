"""Describe a trained scorer: its card, its scatter plot, and the tables that commands print."""

import dataclasses
import statistics
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from tabulate import tabulate

from gistmark_models.scoring.dataset import GradedSummary, scales_of
from gistmark_models.scoring.evaluation import (
    DRAWS,
    GRADED_PER_DRAW,
    LENGTH_BANDS,
    SCORER,
    Calibrate,
    Evaluation,
)
from gistmark_models.scoring.probing import NOTABLE_GAIN, Tally
from gistmark_models.scoring.recipe import Recipe
from gistmark_models.scoring.results import CRITERIA
from gistmark_models.scoring.rubric import RUBRIC_FILE, Rubric

_CARD_FILE = "README.md"
_PLOT_FILE = "held-out.png"


@dataclasses.dataclass(frozen=True, kw_only=True)
class Labels:
    """Where the training scores came from."""

    rubric: Rubric | None = None
    teacher: str | None = None


def agreement_table(evaluation: Evaluation) -> str:
    rows: list[list[object]] = []
    for model in evaluation.predictions:
        fits = evaluation.agreement(model)
        rows += [[model, name, *dataclasses.astuple(fit)] for name, fit in fits.items()]
        rows.append([model, "mean", evaluation.mean_rmse(model)])
    table = tabulate(rows, ["Model", "Score", "RMSE", "R²", "Correlation"], "github", "z.3f")
    return (
        f"{len(evaluation.labels):,} summaries of readings that the model never saw. "
        f"{np.sum(~evaluation.is_scored)} ({np.mean(~evaluation.is_scored):.1%}) got no score, and "
        f"count as the training mean.\n\n{table}"
    )


def length_table(evaluation: Evaluation) -> str:
    lengths = [len(row.text.split()) for row in evaluation.rows]
    bands, errors = np.digitize(lengths, LENGTH_BANDS), evaluation.errors()
    ends = [f"to {end - 1}" for end in LENGTH_BANDS[1:]] + ["or more"]
    groups = {
        f"{start} {end}": bands == number
        for number, (start, end) in enumerate(zip(LENGTH_BANDS, ends, strict=True), start=1)
    } | {"all": bands > 0}
    has_interval = ~np.isnan(evaluation.intervals[:, 0, 0])
    is_within = evaluation.is_within_interval()
    rows = [
        [name, rows.sum(), *np.sqrt(np.mean(errors[rows] ** 2, axis=0))]
        + (list(is_within[rows & has_interval].mean(axis=0)) if has_interval[rows].any() else [])
        for name, rows in groups.items()
        if rows.any()
    ]
    header = [f"{name} {what}" for what in ("RMSE", "in 80% interval") for name in CRITERIA]
    return tabulate(rows, ["Words", "Summaries", *header], "github", ".3f")


def calibration_line(evaluation: Evaluation, calibrate: Calibrate) -> str:
    if (errors := evaluation.calibrated_rmse(calibrate)) is None:
        return ""
    each = ", ".join(f"{name} {error:.3f}" for name, error in zip(CRITERIA, errors, strict=True))
    return (
        f"RMSE after calibrating on {GRADED_PER_DRAW} random summaries of each reading, which are "
        f"left out, over {DRAWS} draws: {each}, mean {errors.mean():.3f}."
    )


def probe_tables(tally: Tally) -> str:
    refusals = [[name, len(each), np.mean(each)] for name, each in tally.refused.items() if each]
    gains = [
        [name, len(each), *np.mean(np.array(each) > NOTABLE_GAIN, axis=0)]
        for name, each in tally.gains.items()
        if each
    ]
    header = ["Padding", "Summaries", *(f"Gain over {NOTABLE_GAIN} in {name}" for name in CRITERIA)]
    tables = (refusals, ["Text", "Summaries", "Refused"]), (gains, header)
    return "\n\n".join(tabulate(rows, head, "github", ".1%") for rows, head in tables if rows)


def loadings_table(rubric: Rubric) -> str:
    rows = [[name, *criterion.loadings.values()] for name, criterion in rubric.criteria.items()]
    return (
        f"Two varimax-rotated principal components hold {rubric.variance_explained:.0%} of the "
        "criteria's variance. Their loadings:\n\n"
        + tabulate(rows, ["Criterion", *CRITERIA], "github", "z.2f")
    )


def write_report(
    folder: Path,
    recipe: Recipe,
    seen: Sequence[GradedSummary],
    labels: Labels,
    held_out: Evaluation | None,
) -> None:
    words = [len(row.text.split()) for row in seen]
    scales = [[name, *scale.model_dump().values()] for name, scale in scales_of(seen).items()]
    settings = {"architecture": recipe.architecture, **dataclasses.asdict(recipe)}
    paragraphs = [
        "# Summary scorer",
        "Gives a summary Content and Wording scores. Made by `gistmark train scorer`.",
        "## Training data",
        f"{len(seen):,} summaries of {len({row.reading for row in seen})} reading(s), from "
        f"{min(words)} to {max(words)} words long (median {statistics.median(words):.0f}).",
        tabulate(scales, ["Score", "Mean", "Deviation", "Minimum", "Maximum"], "github", "z.2f"),
    ]
    if labels.teacher:
        paragraphs.append(
            f"The summaries are model-labelled, by {labels.teacher}. Any figures below measure "
            "agreement with that model, and not with people."
        )
    if labels.rubric:
        paragraphs.append(loadings_table(labels.rubric))
        (folder / RUBRIC_FILE).write_text(labels.rubric.model_dump_json(indent=2), encoding="utf-8")
    paragraphs += [
        "## Recipe",
        "\n".join(f"- {name}: `{value}`" for name, value in settings.items() if value is not None),
        "## Held-out readings",
    ]
    if held_out:
        _plot(held_out, "Teacher model" if labels.teacher else "Human").savefig(folder / _PLOT_FILE)
        paragraphs += [agreement_table(held_out), length_table(held_out)]
        paragraphs += [f"![Predicted scores]({_PLOT_FILE})"]
    else:
        paragraphs.append(
            "None. `gistmark evaluate scorer` measures the recipe on unseen readings."
        )
    paragraphs += [
        "## Limits",
        "Expect more error on other languages, ages and lengths than those it was trained on. "
        "It does not check that what a summary says is true. Do not let it decide a grade alone.",
    ]
    (folder / _CARD_FILE).write_text("\n\n".join(paragraphs) + "\n", encoding="utf-8")


def _plot(evaluation: Evaluation, labeller: str) -> Figure:
    figure = Figure(figsize=(10, 5), layout="constrained")
    for column, (criterion, fit) in enumerate(evaluation.agreement(SCORER).items()):
        labels, predicted = evaluation.labels[:, column], evaluation.predictions[SCORER][:, column]
        axes = figure.add_subplot(1, len(CRITERIA), column + 1)
        axes.scatter(labels, predicted, s=12, alpha=0.35, linewidths=0)
        ends = [min(labels.min(), predicted.min()), max(labels.max(), predicted.max())]
        axes.plot(ends, ends, color="grey", linewidth=1)
        axes.set(
            title=f"{criterion.title()}: RMSE {fit.rmse:.2f}, R² {fit.r_squared:.2f}",
            xlabel=f"{labeller} score",
            ylabel="Predicted score",
            aspect="equal",
        )
    return figure
