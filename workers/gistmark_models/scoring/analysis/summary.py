"""Sort a summary's words into those that count and those that do not, or refuse the whole."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gistmark_models.encoding.sentence_encoder import Vectors
from gistmark_models.results import Unscored
from gistmark_models.scoring.analysis.borrowing import borrowing, in_runs, runs
from gistmark_models.scoring.analysis.overlap import Passage
from gistmark_models.scoring.analysis.reading import Reading
from gistmark_models.scoring.analysis.relevance import (
    is_off_topic,
    matches_with,
    unrelated_sentences,
)
from gistmark_models.scoring.analysis.screening import is_prose
from gistmark_models.scoring.analysis.word_order import WordOrder
from gistmark_models.scoring.results import Use
from gistmark_models.text.clean import CleanText
from gistmark_models.text.english import FUNCTION_WORDS
from gistmark_models.text.splitting import Span
from gistmark_models.text.units import units

_SAME_MEANING = 0.92
_QUOTED_PER_OWN_WORD = 2
_FEWEST_OWN_WORDS = 8
_OPENING_WORDS = 24
_SHORTEST_CLAUSE = 6
_LONGEST_LIST = 11
_TRAILING_MARKS = re.compile(r"[^\w\s]*")


@dataclass(frozen=True, kw_only=True)
class Analysis:
    reading: Reading
    text: str
    """As typed, less any HTML."""
    clean: CleanText
    uses: NDArray[np.int64]
    """A `Use` for each word."""
    passages: list[Passage]
    sentences: list[Span]
    """Those that count, in the clean text. `vectors` and `matches` have a row for each."""
    vectors: Vectors
    matches: NDArray[np.float64]
    counted: CleanText
    """The words that count, as a text of their own."""


class Draft:
    """A summary whose own sentences are found, and wait to be encoded with other summaries'."""

    def __init__(self, text: str, clean: CleanText, reading: Reading) -> None:
        self._text, self._clean, self._reading = text, clean, reading
        self._borrowed = borrowed = borrowing(clean, reading.index)
        is_listed = in_runs(np.array([w not in FUNCTION_WORDS for w in clean.words]), _LONGEST_LIST)
        self._uses = np.select(
            [borrowed.repeated, borrowed.pasted, is_listed],
            [Use.REPEATED, Use.PASTED, Use.UNRELATED],
        )
        self._spans = [
            clause
            for run in runs(self._uses == Use.COUNTED)
            for sentence in units(clean.text, self._stretch(*run))
            for clause in self._clauses(sentence)
        ]
        self.sentences = [clean.text[start:end] for start, end in self._spans]

    def analysis(self, vectors: Vectors) -> Analysis | Unscored:
        clean, reading, uses = self._clean, self._reading, self._uses
        places = [clean.words_in(span) for span in self._spans]
        sentences = [clean.words[place] for place in places]
        matches = matches_with(reading, sentences, vectors)
        borrowed = self._borrowed
        stands_alone = borrowed.quoted & ~borrowed.introduced
        is_own = np.array([not stands_alone[place].any() for place in places], np.bool_)
        is_unrelated = unrelated_sentences(sentences, vectors, matches, is_own)
        for row, place in enumerate(places):
            if is_unrelated[row] or not is_prose(sentences[row], reading, is_part=True):
                uses[place] = Use.UNRELATED
            elif (vectors[:row] @ vectors[row] > _SAME_MEANING).any():
                uses[place] = Use.REPEATED
        if is_off_topic(sentences, matches, int((uses == Use.PASTED).sum())):
            return Unscored.OFF_TOPIC
        own = np.flatnonzero((uses == Use.COUNTED) & ~borrowed.quoted)
        self._limit_quotations(own)
        kept = [row for row, place in enumerate(places) if (uses[place] == Use.COUNTED).any()]
        counted = uses == Use.COUNTED
        if len(own) < _FEWEST_OWN_WORDS:
            # With next to nothing that counts, it is scored on its opening, however long it is.
            counted[:_OPENING_WORDS] = True
        stretches = (clean.text[slice(*self._stretch(*run))] for run in runs(counted))
        return Analysis(
            reading=reading,
            text=self._text,
            clean=clean,
            uses=uses,
            passages=self._borrowed.passages,
            sentences=[self._spans[row] for row in kept],
            vectors=vectors[kept],
            matches=matches[kept],
            counted=CleanText(" ".join(stretches)),
        )

    def _limit_quotations(self, own: NDArray[np.int64]) -> None:
        """Quotations are evidence only when the writer leads into them or writes around them."""
        quoted = np.flatnonzero(self._borrowed.quoted & (self._uses == Use.COUNTED))
        is_inside = (quoted > own.min(initial=len(self._uses))) & (quoted < own.max(initial=0))
        evidence = quoted[self._borrowed.introduced[quoted] | is_inside]
        self._uses[quoted] = Use.PASTED
        self._uses[evidence[: len(own) * _QUOTED_PER_OWN_WORD]] = Use.COUNTED

    def _stretch(self, first: int, end: int) -> Span:
        """Return the span of these words, with the marks that touch them."""
        start, stop = self._clean.span_of_words(first, end)
        text = self._clean.text
        marks = _TRAILING_MARKS.match(text, stop)
        return start - (text[start - 1 : start] in ('"', "(")), marks.end() if marks else stop

    def _clauses(self, sentence: Span) -> Iterator[Span]:
        """Cut where a capital shows that a full stop is missing."""
        clean, place = self._clean, self._clean.words_in(sentence)
        cuts, earliest = [sentence[0]], place.start + _SHORTEST_CLAUSE
        for number in range(earliest, place.stop - _SHORTEST_CLAUSE + 1):
            word, start = clean.words[number], int(clean.starts[number])
            is_opening = (
                clean.text[start].isupper() and clean.text[start - 1] == " " and word != "i"
            )
            if is_opening and number >= earliest and not self._is_name(word):
                cuts.append(start)
                earliest = number + _SHORTEST_CLAUSE
        for start, end in itertools.pairwise([*cuts, sentence[1] + 1]):
            yield start, end - 1

    def _is_name(self, word: str) -> bool:
        """Students capitalise the reading's terms, and misspell them."""
        if word in WordOrder.load().ranks:
            return word in self._reading.vocabulary and word not in FUNCTION_WORDS
        return word[:2] in self._reading.initials
