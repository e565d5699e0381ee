"""Everything about a reading that is worked out once, for all of its summaries."""

import bisect
import hashlib
import math
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from gistmark_models.errors import InputError
from gistmark_models.scoring.analysis.english import stems
from gistmark_models.scoring.analysis.overlap import ReadingIndex
from gistmark_models.scoring.analysis.paragraphs import layout_of
from gistmark_models.scoring.analysis.salience import key_sentences, saliences
from gistmark_models.scoring.analysis.sentences import units
from gistmark_models.text.clean import CleanText
from gistmark_models.text.markup import masked, without_markup
from gistmark_models.text.normalize import normalize
from gistmark_models.text.splitting import Span

Vectors = NDArray[np.float32]
Encode = Callable[[Sequence[str]], Vectors]


class Reading:
    def __init__(self, typed: str, encode: Encode) -> None:
        self.typed = typed
        self.digest = hashlib.sha256(typed.encode(errors="replace")).digest()
        visible = masked(typed)
        self.clean = CleanText(visible)
        if not self.clean.words:
            raise InputError("The reading has no words.")
        self.index = ReadingIndex(self.clean.words)
        self.vocabulary = frozenset(self.clean.words)
        self.stems = stems(self.vocabulary)
        self.initials = {stem[:2] for stem in self.stems}
        self._layout = layout_of(visible)
        self._sentences = units(self.clean.text) or [(0, len(self.clean.text))]
        worded = [self.sentence_words(index) for index in range(len(self._sentences))]
        lengths = np.array([len(words) for words in worded])
        self._sentences_with = Counter(stem for words in worded for stem in stems(words))
        self.vectors = encode([self.clean.text[start:end] for start, end in self._sentences])
        ends = [self.clean.typed_span(span)[1] for span in self._sentences]
        opens_paragraph = np.diff([self.paragraph_at(end - 1)[0] for end in ends], prepend=0) > 0
        self.salience = saliences(self.vectors, lengths, opens_paragraph)
        self.key_sentences = key_sentences(self.vectors, self.salience)

    @property
    def approximate_bytes(self) -> int:
        return self.vectors.nbytes + 64 * len(self.typed) + 4_096

    def rarity(self, word: str) -> float:
        count = sum(self._sentences_with[stem] for stem in stems([word]))
        return math.log((len(self._sentences) + 1) / (count + 0.5))

    def sentence_words(self, index: int) -> list[str]:
        return self.clean.words[self.clean.words_in(self._sentences[index])]

    def sentence_span(self, index: int) -> Span:
        """Return its place in the text as typed, less any heading that ran into it."""
        start, end = self.clean.typed_span(self._sentences[index])
        _, (paragraph_start, _) = self.paragraph_at(start)
        is_in_heading = any(first <= start < last for first, last in self._layout.headings)
        return (paragraph_start if is_in_heading and paragraph_start < end else start), end

    def sentence_text(self, index: int) -> str:
        return normalize(without_markup(self.typed[slice(*self.sentence_span(index))]))

    def paragraph_at(self, offset: int) -> tuple[int, Span]:
        """Return the number, from 1, and the span of the paragraph at or after the offset."""
        paragraphs = self._layout.paragraphs
        index = bisect.bisect(paragraphs, offset, hi=len(paragraphs) - 1, key=lambda span: span[1])
        return index + 1, paragraphs[index]
