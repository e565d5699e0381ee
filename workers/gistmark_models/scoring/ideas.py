"""A reading's key ideas, and which of a summary's sentences cover them."""

from collections.abc import Sequence

import numpy as np

from gistmark_models.encoding.sentence_encoder import Encode, Vectors
from gistmark_models.scoring.analysis.lexicon import Lexicon
from gistmark_models.scoring.analysis.reading import Reading
from gistmark_models.scoring.analysis.summary import Analysis
from gistmark_models.summarizing.selection import key_sentences
from gistmark_models.text.clean import CleanText
from gistmark_models.text.normalize import normalize

# Every sentence about a reading is near all the others, so most of what they share is taken off.
_TOPIC_SHARE = 0.8
_WHOLE_SENTENCE_WEIGHT = 0.5
_RIVAL_WEIGHT = 0.5
# A longer reading has more ideas that are nearly the same, so a match must be closer.
_READING_SENTENCES, _LEAST_CLOSENESS = (20, 100), (0.36, 0.55)
# One chance word is much of a short idea.
_IDEA_WORDS, _LEAST_FOR_LENGTH = (10, 20), (0.5, 0.36)
_LIKELY_PLACES = 20


class Ideas:
    """The teacher's ideas, or else chosen sentences of the reading."""

    def __init__(
        self,
        reading: Reading,
        encode: Encode,
        lexicon: Lexicon,
        question: str,
        given: Sequence[str],
    ) -> None:
        if given:
            self.texts, vectors = list(given), encode([CleanText(idea).text for idea in given])
        else:
            asked = encode([normalize(question)])[0] if question.strip() else None
            rows = key_sentences(reading, reading.vectors, reading.salience, asked)
            self.texts, vectors = [reading.text_of(r) for r in rows], reading.vectors[rows]
        self._lexicon = lexicon
        phrases = [CleanText(text).words for text in self.texts]
        self._least_closeness = np.maximum(
            np.interp(len(reading.vectors), _READING_SENTENCES, _LEAST_CLOSENESS),
            np.interp([len(words) for words in phrases], _IDEA_WORDS, _LEAST_FOR_LENGTH),
        )
        self._topic = _TOPIC_SHARE * reading.vectors.mean(axis=0)
        self._directions = self._apart_from_topic(vectors)
        self._reading_directions = self._apart_from_topic(reading.vectors)
        self._terms = lexicon.terms(phrases, reading)
        if given:
            rows = self._places_in(reading)
        self.paragraphs = [reading.paragraph_at(reading.spans[row][0]) for row in rows]

    def covering(self, analysis: Analysis) -> list[int | None]:
        """Return, for each idea, the row of the sentence that covers it best."""
        if not analysis.sentences:
            return [None] * len(self.texts)
        clean = analysis.clean
        sentences = [clean.words[clean.words_in(span)] for span in analysis.sentences]
        margins = self._closeness(sentences, analysis.vectors) - self._least_closeness
        return [int(column.argmax()) if column.max() >= 0 else None for column in margins.T]

    def _places_in(self, reading: Reading) -> list[int]:
        nearness = self._reading_directions @ self._directions.T
        rows = np.unique(np.argsort(-nearness, axis=0)[:_LIKELY_PLACES])
        sentences = [CleanText(reading.text_of(row)).words for row in rows]
        return [int(rows[n]) for n in self._closeness(sentences, reading.vectors[rows]).argmax(0)]

    def _closeness(self, sentences: Sequence[Sequence[str]], vectors: Vectors) -> Vectors:
        directions = self._apart_from_topic(vectors)
        nearness = directions @ self._directions.T
        # A sentence that is nearer to another part of the reading is likely to be about that.
        rival = (directions @ self._reading_directions.T).max(axis=1, keepdims=True)
        closeness = self._lexicon.shares_said(self._terms, sentences)
        closeness += _WHOLE_SENTENCE_WEIGHT * nearness - _RIVAL_WEIGHT * (rival - nearness).clip(0)
        return closeness

    def _apart_from_topic(self, vectors: Vectors) -> Vectors:
        rest: Vectors = vectors - self._topic
        rest /= np.linalg.norm(rest, axis=1, keepdims=True)
        return rest
