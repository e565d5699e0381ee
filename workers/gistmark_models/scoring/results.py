"""What every scorer returns."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol

from gistmark_models.results import Model, Unscored

CRITERIA = ("content", "wording")


@dataclass(frozen=True)
class Scores:
    content: float
    wording: float
    reading_fraction: float = 1.0
    """How much of the reading the model took in."""


class Scorer(Model, Protocol):
    def score(self, pairs: Iterable[tuple[str, str]]) -> list[Scores | Unscored]:
        """Score each (summary, reading) pair."""
