"""Fill summaries to their length, a round at a time, from sentences in order of merit."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from gistmark_models.summarizing.outliner import Outline
from gistmark_models.summarizing.results import Line
from gistmark_models.summarizing.selection import enough
from gistmark_models.text.normalize import WORD

_MOST_EMPTY_ROUNDS = 3


class Choice(NamedTuple):
    outline: Outline
    row: int


Writer = Callable[[Sequence[Choice]], Sequence[Line | None]]
"""Makes a line from each chosen sentence, if it can."""


@dataclass
class Draft:
    outline: Outline
    rows: Iterator[int]
    words: int
    key_sentences: list[int]
    lines: list[Line] = field(default_factory=list)

    @property
    def words_left(self) -> int:
        return self.words - sum(len(line.english.split()) for line in self.lines)

    def add(self, line: Line) -> None:
        if self.words_left > 0 and not any(_repeats(line, other) for other in self.lines):
            self.lines.append(line)


def copied(choices: Sequence[Choice]) -> list[Line]:
    return [Line(row, *[outline.prose.text_of(row)] * 2) for outline, row in choices]


def fill(drafts: Sequence[Draft], write: Writer) -> None:
    """A round takes lines for all drafts at once, as a model writes many faster than one."""
    empty_rounds = [0] * len(drafts)
    while chosen := [
        (number, row)
        for number, draft in enumerate(drafts)
        if draft.words_left > 0 and empty_rounds[number] < _MOST_EMPTY_ROUNDS
        for row in enough(draft.rows, draft.outline.prose, draft.words_left)
    ]:
        lines = write([Choice(drafts[number].outline, row) for number, row in chosen])
        for number, own in itertools.groupby(zip(chosen, lines, strict=True), lambda p: p[0][0]):
            before = len(drafts[number].lines)
            for line in filter(None, (line for _, line in own)):
                drafts[number].add(line)
            empty_rounds[number] += len(drafts[number].lines) == before


def _repeats(line: Line, other: Line) -> bool:
    one, two = (WORD.findall(each.english.lower()) for each in (line, other))
    return line.text == other.text or one == two
