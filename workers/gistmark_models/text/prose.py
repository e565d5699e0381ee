"""A reading, cut into paragraphs and sentences."""

import bisect
import itertools
import re
from collections.abc import Iterator, Sequence

import numpy as np

from gistmark_models.errors import InputError
from gistmark_models.text.clean import CleanText
from gistmark_models.text.markup import masked, without_markup
from gistmark_models.text.normalize import as_shown, raised
from gistmark_models.text.paragraphs import layout_of
from gistmark_models.text.splitting import Span
from gistmark_models.text.units import units

# In edited prose, these stops do not end a sentence.
_ABBREVIATED = re.compile(
    r"(?:\b[A-Z][\w.]+ [A-HJ-Z]|\b(?:v|al|ca|cf|St|Mt|Ft|Fig|Eq|Jr|Sr|Gen|Sen|Rev|Gov))\.$"
)
_FULL_STOP = re.compile(r"[.!?]\W*$")
_SUPERSCRIPT = re.compile(r"<sup>([^<]*)(?:</sup>)?", re.IGNORECASE)
_LONGEST_CHARACTERS = 700


class Prose:
    def __init__(self, typed: str, sentences: Sequence[Span] | None = None) -> None:
        """`sentences` are places in `typed`, for a text that is already cut."""
        self.typed = typed
        visible = masked(typed)
        self.clean = CleanText(visible)
        if not self.clean.words:
            raise InputError("The reading has no words.")
        self.vocabulary = frozenset(self.clean.words)
        self._layout = layout_of(visible)
        if sentences is None:
            self._spans = list(self._cut()) or [(0, len(self.clean.text))]
            sentences = [self._without_heading(self.clean.typed_span(s)) for s in self._spans]
        else:
            self._spans = [self.clean.clean_span(span) for span in sentences]
        self.spans = list(sentences)
        self.sentences = [self.clean.text[start:end] for start, end in self._spans]
        self.words = [self.clean.words[self.clean.words_in(span)] for span in self._spans]
        self.paragraphs = np.array([self.paragraph_at(end - 1)[0] for _, end in self.spans])

    def __len__(self) -> int:
        return len(self.spans)

    def text_of(self, row: int) -> str:
        """Return a sentence as a person should see it."""
        typed = self.typed[slice(*self.spans[row])]
        return as_shown(without_markup(_SUPERSCRIPT.sub(lambda tag: raised(tag[1]), typed)))

    def paragraph_at(self, offset: int) -> tuple[int, Span]:
        """Return the number, from 1, and the span of the paragraph at or after the offset."""
        paragraphs = self._layout.paragraphs
        index = bisect.bisect(paragraphs, offset, hi=len(paragraphs) - 1, key=lambda span: span[1])
        return index + 1, paragraphs[index]

    def _cut(self) -> Iterator[Span]:
        text = self.clean.text
        ends = [self.clean.clean_span(span)[1] for span in self._layout.paragraphs[:-1]]
        for paragraph in itertools.pairwise([0, *ends, len(text)]):
            whole: list[Span] = []
            for start, end in units(text, paragraph):
                before = text[slice(*whole[-1])][-40:] if whole else "."
                goes_on = _ABBREVIATED.search(before) or not _FULL_STOP.search(before)
                if goes_on and end - whole[-1][0] <= _LONGEST_CHARACTERS:
                    start = whole.pop()[0]
                whole.append((start, end))
            yield from whole

    def _without_heading(self, span: Span) -> Span:
        start, end = span
        headings = self._layout.headings
        before = bisect.bisect(headings, start, key=lambda heading: heading[0])
        _, (paragraph_start, _) = self.paragraph_at(start)
        is_in_heading = before and start < headings[before - 1][1]
        return (paragraph_start if is_in_heading and start < paragraph_start < end else start), end
