"""What a review model returns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from gistmark_models.results import Model, Unscored
from gistmark_models.text.splitting import Span

LEVELS = ("not at all", "a little", "moderately", "rather well", "very well")


@dataclass(frozen=True, kw_only=True)
class ReviewAnalysis:
    """Matrices have a row for each sentence and a column for each aspect."""

    spans: list[Span]
    ratings: list[float | None]
    """For each aspect, the sum of attention times sentence rating. None if it is not discussed."""
    attention: NDArray[np.floating[Any]]
    sentence_ratings: NDArray[np.floating[Any]]
    relevance: NDArray[np.floating[Any]]
    """From 0 to 1, how clearly the sentence is about the aspect, whatever the others say."""

    @property
    def levels(self) -> NDArray[np.int64]:
        """Explanatory values from 1 to 5: attention over the review's highest, in fifths."""
        fifths = (len(LEVELS) * self.attention / self.attention.max(axis=0)).astype(np.int64)
        is_discussed = [rating is not None for rating in self.ratings]
        return np.where(is_discussed, np.minimum(fifths + 1, len(LEVELS)), 1)


class ReviewAnalyzer(Model, Protocol):
    def analyze(self, texts: Sequence[str]) -> list[ReviewAnalysis | Unscored]: ...
