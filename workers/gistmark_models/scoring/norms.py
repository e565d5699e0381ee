"""What a model's training data says about a score: its percentile, its error and its range."""

import bisect
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from gistmark_models.scoring.results import Level, Standing

_PERCENTS = np.arange(0, 101, 5)
_INTERVAL_PERCENTS = (10, 90)
_BANDS = 4
_FEWEST_IN_BAND = 50
_USUAL_LENGTH_PERCENT = 98
_LEVEL_PERCENTILES = (20, 50, 85)
# Readings are few, so their lengths are taken to stand for ones somewhat beyond them.
READING_LEEWAY = 2


class ScoreNorms(BaseModel, frozen=True):
    quantiles: list[float]
    """Of the given scores, every five percent."""
    estimates: list[float]
    below: list[float]
    above: list[float]
    """At each of `estimates`, how far an 80% interval reaches down and up."""

    @classmethod
    def fit(cls, given: NDArray[np.float32], estimated: NDArray[np.float32]) -> "ScoreNorms":
        """Good summaries are rated less predictably, so errors are measured in bands."""
        bands = np.array_split(estimated.argsort(), min(_BANDS, len(given) // _FEWEST_IN_BAND + 1))
        errors = [(given - estimated)[band] for band in bands]
        low, high = np.array([np.percentile(e, _INTERVAL_PERCENTS) for e in errors]).T
        return cls(
            quantiles=_rounded(np.percentile(given, _PERCENTS)),
            estimates=_rounded([estimated[band].mean() for band in bands]),
            below=_rounded(np.maximum(-low, 0)),
            above=_rounded(np.maximum(high, 0)),
        )

    def standing(self, score: float, with_level: bool) -> Standing:
        percentile = min(max(round(float(np.interp(score, self.quantiles, _PERCENTS))), 1), 99)
        level = Level(1 + bisect.bisect(_LEVEL_PERCENTILES, percentile)) if with_level else None
        below, above = (np.interp(score, self.estimates, r) for r in (self.below, self.above))
        return Standing(percentile, level, (score - float(below), score + float(above)))


class Norms(BaseModel, frozen=True):
    reference_group: str
    scores: dict[str, ScoreNorms]
    summary_words: tuple[int, int]
    reading_words: tuple[int, int]
    """The lengths that training saw enough of."""

    @classmethod
    def fit(
        cls,
        reference_group: str,
        scores: dict[str, ScoreNorms],
        summary_words: Sequence[int],
        reading_words: Sequence[int],
    ) -> "Norms":
        longest = round(float(np.percentile(summary_words, _USUAL_LENGTH_PERCENT)))
        return cls(
            reference_group=reference_group,
            scores=scores,
            summary_words=(min(summary_words), longest),
            reading_words=(min(reading_words), max(reading_words)),
        )

    def has_seen(self, summary_words: int, reading_words: int) -> bool:
        (fewest, most), (shortest, longest) = self.summary_words, self.reading_words
        is_usual_reading = shortest / READING_LEEWAY <= reading_words <= longest * READING_LEEWAY
        return is_usual_reading and fewest <= summary_words <= most


def _rounded(values: Sequence[float] | NDArray[np.float64]) -> list[float]:
    return [round(float(value), 4) for value in values]
