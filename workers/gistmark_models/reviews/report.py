"""Describe a review model: the tables that commands print, its card, and the accuracy plot."""

import dataclasses
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from tabulate import tabulate

from gistmark_models.reviews.evaluation import LevelAccuracy, RatingError, SpanAgreement
from gistmark_models.reviews.training import ReviewRecipe


def rating_table(errors: Mapping[str, RatingError | None]) -> str:
    header = ["Reviews", "RMSE", "RMSE of the mean", "Share without a rating"]
    return _table(list(errors.items()), header)


def span_table(agreements: Mapping[str, SpanAgreement | None]) -> str:
    return _table(list(agreements.items()), ["Reviews", "Top sentence", "Chance", "Token F1"])


def level_table(accuracies: Mapping[str, Sequence[LevelAccuracy]]) -> str:
    header = ["Confidence from", "Sentences", "Model", "Random", "Logistic regression"]
    return _table([(name, row) for name, rows in accuracies.items() for row in rows], header)


def plot_levels(accuracies: Mapping[str, Sequence[LevelAccuracy]], path: Path) -> None:
    figure = Figure(figsize=(4.5 * len(accuracies), 4), layout="constrained")
    for index, (aspect, rows) in enumerate(accuracies.items(), start=1):
        axes = figure.add_subplot(1, len(accuracies), index)
        for series in "model", "logistic_regression", "random":
            values = [getattr(row, series) for row in rows]
            label = series.replace("_", " ")
            axes.plot([row.least_confidence for row in rows], values, marker="o", label=label)
        axes.set_title(aspect, parse_math=False)
        axes.set(xlabel="Least crowd confidence", ylabel="Five-level accuracy", ylim=(0, 1.02))
        axes.legend()
    figure.savefig(path)


def write_card(folder: Path, recipe: ReviewRecipe, review_count: int, held_out: str) -> None:
    paragraphs = [
        "# Review model",
        "Estimates aspect ratings from a review's text, and shows the sentences behind them. "
        f"Made by `gistmark train reviews` from {review_count:,} rows.",
        "## Recipe",
        "\n".join(f"- {name}: `{value}`" for name, value in dataclasses.asdict(recipe).items()),
        "## Held-out reviews",
        held_out,
        "## Limits",
        "Its ratings are estimates, and carry the biases of the ratings that it learned from. "
        "`vocabulary.json` holds words and word pairs that occur in three or more sentences.",
    ]
    (folder / "README.md").write_text("\n\n".join(paragraphs) + "\n", encoding="utf-8")


def _table(rows: Sequence[tuple[str, Any]], header: list[str]) -> str:
    cells = [[aspect, *dataclasses.astuple(row)] for aspect, row in rows if row]
    return tabulate(cells, ["Aspect", *header], "github", ".3f") if cells else ""
