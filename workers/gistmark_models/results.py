"""What models of every kind have in common."""

import enum
import statistics
from collections.abc import Mapping, Sequence
from typing import Protocol

from pydantic import BaseModel


class Unscored(enum.Enum):
    """Why a text has no result. The names are the API's reasons."""

    EMPTY_TEXT = "The text has no words."
    NOT_SENTENCES = "The text is a list of words, or its words are in no order."
    OFF_TOPIC = "The text is not about the reading."
    READING_MISSING = "The reading has no words."
    TEXT_TOO_LONG = "The summary leaves this model no room for the reading."
    TRANSLATION_FAILED = "The model wrote nothing in the language that was asked for."
    UNSUPPORTED_LANGUAGE = "The text is not in the language that the model was trained on."


class Scale(BaseModel, frozen=True):
    """The scores that a model was trained on."""

    mean: float
    standard_deviation: float
    minimum: float
    maximum: float

    @classmethod
    def of(cls, scores: Sequence[float]) -> "Scale":
        return cls(
            mean=statistics.fmean(scores),
            standard_deviation=statistics.stdev(scores),
            minimum=min(scores),
            maximum=max(scores),
        )


class Model(Protocol):
    @property
    def revision(self) -> str: ...

    @property
    def device(self) -> str: ...

    @property
    def scales(self) -> Mapping[str, Scale]: ...
