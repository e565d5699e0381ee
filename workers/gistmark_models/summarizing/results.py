"""What a summariser is asked, and what it answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from gistmark_models.text.splitting import Span


@dataclass(frozen=True)
class Request:
    text: str
    words: int = 120
    abstractive: bool = False
    language: str = ""
    """An ISO 639-1 code. Empty for English."""
    question: str = ""
    """Draws the summary and the key ideas toward its subject."""
    entities: Sequence[Sequence[Span]] = ()
    """Where each thing is mentioned. Without them, the mentions are guessed."""


class Line(NamedTuple):
    """One sentence of a summary."""

    source: int
    """The row of the sentence that it comes from."""
    text: str
    english: str


@dataclass(frozen=True, kw_only=True)
class ReadingSummary:
    spans: list[Span]
    sentences: list[str]
    paragraphs: list[int]
    parents: list[int]
    salience: list[float]
    key_sentences: list[int]
    lines: list[Line]

    @property
    def text(self) -> str:
        return " ".join(line.text for line in self.lines)
