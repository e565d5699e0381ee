"""What every scorer returns."""

import enum
import statistics
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from pydantic import BaseModel

CRITERIA = ("content", "wording")


@dataclass(frozen=True)
class Scores:
    content: float
    wording: float
    reading_fraction: float = 1.0
    """How much of the reading the model took in."""


class Unscored(enum.Enum):
    """Why a summary has no score. The names are the API's reasons."""

    EMPTY_TEXT = "The summary has no words."
    TEXT_TOO_LONG = "The summary leaves this model no room for the reading."


class Scale(BaseModel, frozen=True):
    """The scores that a model was trained on."""

    mean: float
    standard_deviation: float
    minimum: float
    maximum: float

    @classmethod
    def of(cls, scores: Sequence[float]) -> "Scale":
        return cls(
            mean=round(statistics.fmean(scores), 4),
            standard_deviation=round(statistics.stdev(scores), 4),
            minimum=round(min(scores), 4),
            maximum=round(max(scores), 4),
        )


class Scorer(Protocol):
    @property
    def revision(self) -> str: ...

    @property
    def device(self) -> str: ...

    @property
    def scales(self) -> Mapping[str, Scale]: ...

    def score(self, pairs: Iterable[tuple[str, str]]) -> list[Scores | Unscored]:
        """Score each (summary, reading) pair."""
