"""Reduce a rubric's criteria to Content and Wording, by rotated principal components."""

import dataclasses
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from gistmark_models.errors import InputError
from gistmark_models.scoring.dataset import GradedSummary
from gistmark_models.scoring.results import CRITERIA

RUBRIC_FILE = "rubric.json"


class Criterion(BaseModel, frozen=True):
    mean: float
    standard_deviation: float
    loadings: dict[str, float]
    """Its correlation with each component."""
    weights: dict[str, float]
    """A component is the sum of weight times standardised rating."""


class Rubric(BaseModel, frozen=True):
    criteria: dict[str, Criterion]
    variance_explained: float


def reduce_rubric(
    rated: Sequence[GradedSummary], names: Sequence[str]
) -> tuple[list[GradedSummary], Rubric]:
    """Content is the component that the first criterion loads on more. Both rise with ratings."""
    if len(set(names)) != len(names) or len(names) < len(CRITERIA):
        raise InputError("A rubric needs at least two criteria, each named once.")
    ratings = np.array([row.scores for row in rated])
    means, deviations = ratings.mean(axis=0), ratings.std(axis=0)
    for name, spread in zip(names, np.ptp(ratings, axis=0), strict=True):
        if not spread:
            raise InputError(f"Every summary has the same {name} rating.")
    standard = (ratings - means) / deviations
    variances, directions = np.linalg.eigh(standard.T @ standard / len(standard))
    if variances[-2] < 1e-6:
        raise InputError("The criteria all measure one thing, so they cannot give two scores.")
    loadings = _varimax(directions[:, -2:] * np.sqrt(variances[-2:]))
    loadings = loadings[:, np.argsort(-np.abs(loadings[0]))]
    # Cubes let the criteria that define a component decide its direction.
    loadings *= np.where((loadings**3).sum(axis=0) < 0, -1, 1)
    weights = np.linalg.pinv(loadings).T
    rubric = Rubric(
        criteria={
            name: Criterion(
                mean=means[index],
                standard_deviation=deviations[index],
                loadings=dict(zip(CRITERIA, loadings[index], strict=True)),
                weights=dict(zip(CRITERIA, weights[index], strict=True)),
            )
            for index, name in enumerate(names)
        },
        variance_explained=variances[-2:].sum() / len(names),
    )
    components = (standard @ weights).round(9).tolist()
    graded = [
        dataclasses.replace(row, scores=tuple(scores))
        for row, scores in zip(rated, components, strict=True)
    ]
    return graded, rubric


def _varimax(loadings: NDArray[np.float64]) -> NDArray[np.float64]:
    """Rotate with Kaiser's normalisation. For two components the angle has a closed form."""
    points = loadings[:, 0] + 1j * loadings[:, 1]
    squares = np.exp(2j * np.angle(points))
    rotated = points * np.exp(-0.25j * np.angle(np.mean(squares**2) - np.mean(squares) ** 2))
    return np.column_stack([rotated.real, rotated.imag])
