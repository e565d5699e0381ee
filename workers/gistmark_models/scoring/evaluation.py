"""Measure a recipe on readings that it has not seen."""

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
from gistmark_models.scoring.folder import CRITERIA
from gistmark_models.scoring.scorer import Scorer

Matrix = NDArray[np.float64]
"""A row for each summary and a column for each criterion."""
Train = Callable[[Sequence[GradedSummary], Path], None]
"""Writes a model folder."""

SCORER = "scorer"
LENGTH_ONLY = "length only"


@dataclass(frozen=True, kw_only=True)
class Agreement:
    rmse: float
    r_squared: float
    correlation: float


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    human: Matrix
    predictions: dict[str, Matrix]
    unscored_count: int

    def agreement(self, model: str) -> dict[str, Agreement]:
        """By criterion, pooled over all rows."""
        return {
            criterion: Agreement(
                rmse=root_mean_squared_error(human, predicted),
                r_squared=r2_score(human, predicted),
                correlation=np.corrcoef(human, predicted)[0, 1],
            )
            for criterion, human, predicted in zip(
                CRITERIA, self.human.T, self.predictions[model].T, strict=True
            )
        }

    def mean_rmse(self, model: str) -> float:
        return float(np.mean([agreement.rmse for agreement in self.agreement(model).values()]))


def evaluate_scorer(
    graded: Sequence[GradedSummary], train: Train, most_folds: int, device: str = "auto"
) -> Evaluation:
    """Hold out whole readings, train on the rest, and score as a worker would."""
    # Grouping by text keeps one reading that was filed under two ids out of its own training.
    groups = {text: group for group, text in enumerate(dict.fromkeys(r.reading for r in graded))}
    if len(groups) < 2:
        raise InputError("Holding out whole readings needs summaries of at least two readings.")
    human = np.array([row.scores for row in graded])
    lengths = np.array([[len(row.text.split()), len(row.text)] for row in graded])
    predictions = {SCORER: np.empty_like(human), LENGTH_ONLY: np.empty_like(human)}
    unscored_count = 0
    folds = GroupKFold(min(most_folds, len(groups)))
    for seen, held_out in folds.split(human, groups=[groups[row.reading] for row in graded]):
        with tempfile.TemporaryDirectory() as folder:
            train([graded[row] for row in seen], Path(folder))
            scorer = Scorer.load(Path(folder), device, cache=Path(folder))
            scores = scorer.score((graded[row].text, graded[row].reading) for row in held_out)
        unscored_count += scores.count(None)
        training_mean = human[seen].mean(axis=0)
        predictions[SCORER][held_out] = [
            training_mean if score is None else (score.content, score.wording) for score in scores
        ]
        for column in range(len(CRITERIA)):
            trees = HistGradientBoostingRegressor(max_depth=3, early_stopping=False)
            trees.fit(lengths[seen], human[seen, column])
            predictions[LENGTH_ONLY][held_out, column] = trees.predict(lengths[held_out])
    return Evaluation(human=human, predictions=predictions, unscored_count=unscored_count)
