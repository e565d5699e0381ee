"""What scorers take and return."""

import enum
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from gistmark_models.text.splitting import Span

CRITERIA = ("content", "wording")


class Submission(NamedTuple):
    """The question and the key ideas shape the feedback, and never the scores."""

    summary: str
    reading: str
    question: str = ""
    key_ideas: Sequence[str] = ()


class Use(enum.IntEnum):
    """What became of a word."""

    COUNTED = 0
    PASTED = 1
    REPEATED = 2
    UNRELATED = 3


class Level(enum.IntEnum):
    BEGINNING = 1
    DEVELOPING = 2
    PROFICIENT = 3
    ADVANCED = 4


@dataclass(frozen=True)
class Scores:
    content: float
    wording: float
    reading_fraction: float = 1.0
    """How much of the reading the model took in."""


@dataclass(frozen=True)
class Standing:
    percentile: int
    level: Level | None
    interval: tuple[float, float]
    """A rater's score lies within it four times in five."""


@dataclass(frozen=True, kw_only=True)
class KeyIdea:
    text: str
    paragraph: int
    paragraph_span: Span
    covered_by: Span | None


@dataclass(frozen=True, kw_only=True)
class CopiedPassage:
    in_summary: Span
    in_reading: Span


@dataclass(frozen=True, kw_only=True)
class Feedback:
    text: str
    """The summary as typed, less any HTML. Spans are offsets into it or into the reading."""
    key_ideas: list[KeyIdea]
    copied: list[CopiedPassage]
    uncounted: list[tuple[Span, Use]]
    next_step: str


@dataclass(frozen=True, kw_only=True)
class Assessment(Scores):
    standings: dict[str, Standing]
    """By criterion. Empty for a model that has no record of its training scores."""
    reference_group: str
    is_provisional: bool
    feedback: Feedback
