"""Measure scorers on readings that they have not seen."""

import dataclasses
import random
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
from gistmark_models.scoring.probing import Tally, probe
from gistmark_models.scoring.results import CRITERIA, Assessment
from gistmark_models.scoring.scorer import Scorer

Matrix = NDArray[np.float64]
"""A row for each summary and a column for each criterion."""
Train = Callable[[Sequence[GradedSummary], Path], None]
"""Writes a model into a folder."""
Calibrate = Callable[[list[float], list[float], list[float]], Callable[[float], float] | None]
"""From scores, grades and interval widths, makes a function from a score to a grade if it can."""

SCORER = "scorer"
LENGTH_ONLY = "length only"
TRAINING_MEAN = "training mean"

LENGTH_BANDS = (0, 40, 70, 120, 200)
GRADED_PER_DRAW, DRAWS = 10, 100


@dataclass(frozen=True, kw_only=True)
class Agreement:
    rmse: float
    r_squared: float
    correlation: float | None


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    rows: Sequence[GradedSummary]
    predictions: dict[str, Matrix]
    is_scored: NDArray[np.bool_]
    intervals: NDArray[np.float64]
    """By summary, criterion and end. NaN where there is none."""
    tally: Tally = dataclasses.field(default_factory=Tally)

    @property
    def labels(self) -> Matrix:
        return np.array([row.scores for row in self.rows])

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

    def errors(self) -> Matrix:
        return self.predictions[SCORER] - self.labels

    def is_within_interval(self) -> NDArray[np.bool_]:
        return (self.intervals[..., 0] <= self.labels) & (self.labels <= self.intervals[..., 1])

    def calibrated_rmse(self, calibrate: Calibrate) -> Matrix | None:
        """Calibrate each reading on a few random rows, and measure on its others."""
        readings = np.unique([row.reading_id for row in self.rows], return_inverse=True)[1]
        classes = [np.flatnonzero(self.is_scored & (readings == r)) for r in set(readings.tolist())]
        if not (classes := [rows for rows in classes if len(rows) > 2 * GRADED_PER_DRAW]):
            return None
        labels, raw, widths = self.labels, self.predictions[SCORER], np.ptp(self.intervals, axis=2)
        rng, draws = np.random.default_rng(0), []
        for _ in range(DRAWS):
            scores, is_measured = raw.copy(), np.ones(len(raw), np.bool_)
            for rows in classes:
                graded = rng.choice(rows, GRADED_PER_DRAW, replace=False)
                is_measured[graded] = False
                for column in range(len(CRITERIA)):
                    x, y, width = (values[graded, column] for values in (raw, labels, widths))
                    if apply := calibrate(x.tolist(), y.tolist(), width[width >= 0].tolist()):
                        scores[rows, column] = list(map(apply, raw[rows, column].tolist()))
            draws.append(np.sqrt(np.mean((scores - labels)[is_measured] ** 2, axis=0)))
        return np.asarray(np.mean(draws, axis=0), np.float64)


def measure(
    scorer: Scorer, seen: Sequence[GradedSummary], held_out: Sequence[GradedSummary]
) -> Evaluation:
    """Compare a scorer with baselines that learn from the same rows as it did."""
    seen_labels = np.array([row.scores for row in seen])
    mean = seen_labels.mean(axis=0)
    results = scorer.score((row.text, row.reading) for row in held_out)
    trees = HistGradientBoostingRegressor(max_depth=3, early_stopping=False)
    by_length = [trees.fit(_lengths(seen), y).predict(_lengths(held_out)) for y in seen_labels.T]
    intervals = np.full((len(held_out), len(CRITERIA), 2), np.nan)
    for row, result in enumerate(results):
        if isinstance(result, Assessment) and result.standings:
            intervals[row] = [result.standings[name].interval for name in CRITERIA]
    return Evaluation(
        rows=held_out,
        predictions={
            SCORER: np.array(
                [(r.content, r.wording) if isinstance(r, Assessment) else mean for r in results]
            ),
            LENGTH_ONLY: np.column_stack(by_length),
            TRAINING_MEAN: np.tile(mean, (len(held_out), 1)),
        },
        is_scored=np.array([isinstance(result, Assessment) for result in results]),
        intervals=intervals,
    )


def cross_validate(
    graded: Sequence[GradedSummary],
    train: Train,
    most_folds: int,
    workspace: Path,
    probes: int = 0,
    device: str = "auto",
) -> Evaluation:
    """Hold out whole readings, train on the rest, and score as a worker would."""
    # Grouping by text keeps one reading that was filed under two ids out of its own training.
    groups = {text: group for group, text in enumerate(dict.fromkeys(r.reading for r in graded))}
    if len(groups) < 2:
        raise InputError("Holding out whole readings needs summaries of at least two readings.")
    splitter = GroupKFold(min(most_folds, len(groups)))
    splits = list(splitter.split(graded, groups=[groups[row.reading] for row in graded]))
    folds, tally, rng = [], Tally(), random.Random(0)
    for number, split in enumerate(splits):
        seen, held_out = ([graded[row] for row in rows] for rows in split)
        folder = workspace / f"fold-{number}"
        train(seen, folder)
        scorer = load_scorer(folder, device, cache=workspace)
        folds.append(measure(scorer, seen, held_out))
        sample = rng.sample(held_out, min(len(held_out), probes // len(splits)))
        probe(scorer, sample, seen, rng, tally)
    order = np.concatenate([rows for _, rows in splits]).argsort()
    return Evaluation(
        rows=graded,
        predictions={
            model: np.vstack([fold.predictions[model] for fold in folds])[order]
            for model in folds[0].predictions
        },
        is_scored=np.concatenate([fold.is_scored for fold in folds])[order],
        intervals=np.concatenate([fold.intervals for fold in folds])[order],
        tally=tally,
    )


def _lengths(rows: Sequence[GradedSummary]) -> list[tuple[int, int]]:
    return [(len(row.text.split()), len(row.text)) for row in rows]
