"""Measure scorers on readings that they have not seen."""

import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.metrics import r2_score, root_mean_squared_error
from sklearn.model_selection import GroupKFold

from gistmark_models.errors import InputError
from gistmark_models.scoring.dataset import GradedSummary
from gistmark_models.scoring.loading import load_scorer
from gistmark_models.scoring.results import CRITERIA, Scorer, Scores

Matrix = NDArray[np.float64]
"""A row for each summary and a column for each criterion."""
Train = Callable[[Sequence[GradedSummary], Path], None]
"""Writes a model into a folder."""

SCORER = "scorer"
LENGTH_ONLY = "length only"
TRAINING_MEAN = "training mean"


@dataclass(frozen=True, kw_only=True)
class Agreement:
    rmse: float
    r_squared: float
    correlation: float | None


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    labels: Matrix
    predictions: dict[str, Matrix]
    unscored_count: int

    def agreement(self, model: str) -> dict[str, Agreement]:
        """By criterion, pooled over all rows."""
        return {
            criterion: Agreement(
                rmse=root_mean_squared_error(labels, predicted),
                r_squared=r2_score(labels, predicted),
                correlation=np.corrcoef(labels, predicted)[0, 1]
                if np.ptp(labels) and np.ptp(predicted)
                else None,
            )
            for criterion, labels, predicted in zip(
                CRITERIA, self.labels.T, self.predictions[model].T, strict=True
            )
        }

    def mean_rmse(self, model: str) -> float:
        return float(np.mean([agreement.rmse for agreement in self.agreement(model).values()]))


def measure(
    scorer: Scorer, seen: Sequence[GradedSummary], held_out: Sequence[GradedSummary]
) -> Evaluation:
    """Compare a scorer with baselines that learn from the same rows as it did."""
    seen_labels = np.array([row.scores for row in seen])
    mean = seen_labels.mean(axis=0)
    results = scorer.score((row.text, row.reading) for row in held_out)
    trees = HistGradientBoostingRegressor(max_depth=3, early_stopping=False)
    by_length = [trees.fit(_lengths(seen), y).predict(_lengths(held_out)) for y in seen_labels.T]
    return Evaluation(
        labels=np.array([row.scores for row in held_out]),
        predictions={
            SCORER: np.array(
                [(r.content, r.wording) if isinstance(r, Scores) else mean for r in results]
            ),
            LENGTH_ONLY: np.column_stack(by_length),
            TRAINING_MEAN: np.tile(mean, (len(held_out), 1)),
        },
        unscored_count=sum(not isinstance(result, Scores) for result in results),
    )


def cross_validate(
    graded: Sequence[GradedSummary], train: Train, most_folds: int, device: str = "auto"
) -> Evaluation:
    """Hold out whole readings, train on the rest, and score as a worker would."""
    # Grouping by text keeps one reading that was filed under two ids out of its own training.
    groups = {text: group for group, text in enumerate(dict.fromkeys(r.reading for r in graded))}
    if len(groups) < 2:
        raise InputError("Holding out whole readings needs summaries of at least two readings.")
    splitter = GroupKFold(min(most_folds, len(groups)))
    splits = list(splitter.split(graded, groups=[groups[row.reading] for row in graded]))
    folds = []
    for split in splits:
        seen, held_out = ([graded[row] for row in rows] for rows in split)
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            train(seen, folder)
            folds.append(measure(load_scorer(folder, device, cache=folder), seen, held_out))
    input_order = np.concatenate([rows for _, rows in splits]).argsort()
    return Evaluation(
        labels=np.array([row.scores for row in graded]),
        predictions={
            model: np.vstack([fold.predictions[model] for fold in folds])[input_order]
            for model in folds[0].predictions
        },
        unscored_count=sum(fold.unscored_count for fold in folds),
    )


def _lengths(rows: Sequence[GradedSummary]) -> list[tuple[int, int]]:
    return [(len(row.text.split()), len(row.text)) for row in rows]
