"""Match words by meaning, so that a writer's own words count as much as the reading's."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from gistmark_models.encoding.sentence_encoder import Encode, Vectors
from gistmark_models.scoring.analysis.reading import Reading
from gistmark_models.text.english import content_words

_MOST_WORDS = 30_000
_SHORT_PHRASE_WORDS = 5
_UNRELATED_COSINE, _SYNONYM_COSINE = 0.4, 0.8
# A word that names the reading's subject fits all of its ideas, however seldom it is spelt out.
_COSINES_WITH_SUBJECT, _WEIGHTS = (0.35, 0.55), (1.0, 0.2)


class Terms(NamedTuple):
    vectors: Vectors
    shares: Vectors
    """A row for each word and a column for each phrase. A phrase's column adds up to one, or
    to more if it is long, as a summary may leave out its details."""


class Lexicon:
    def __init__(self, encode: Encode) -> None:
        self._encode = encode
        self._vectors: dict[str, Vectors] = {}

    def learn(self, words: Iterable[str]) -> None:
        """Encode the new ones among these together, which is far quicker than one by one."""
        wanted = content_words(words) | {""}
        if len(self._vectors) > _MOST_WORDS and wanted - self._vectors.keys():
            self._vectors.clear()
        if new := sorted(wanted - self._vectors.keys()):
            self._vectors.update(zip(new, self._encode(new), strict=True))

    def terms(self, phrases: Sequence[Sequence[str]], reading: Reading) -> Terms:
        groups = [content_words(words) for words in phrases]
        words = sorted(set().union(*groups))
        vectors, subject = self._look_up([*words, ""]), reading.vectors.mean(axis=0)
        cosines = vectors @ subject / np.linalg.norm(subject)
        weights = np.interp(cosines, _COSINES_WITH_SUBJECT, _WEIGHTS)
        shares = np.zeros((len(words) + 1, len(groups)), np.float32)
        for row, word in enumerate(words):
            shares[row] = [weights[row] * reading.rarity(word) * (word in g) for g in groups]
        leniency = np.sqrt([max(1, len(group) / _SHORT_PHRASE_WORDS) for group in groups])
        shares *= leniency / shares.sum(axis=0).clip(min=1e-6)
        return Terms(vectors, shares)

    def shares_said(self, terms: Terms, sentences: Sequence[Sequence[str]]) -> Vectors:
        """Return, by sentence and phrase, how much of the phrase's weight the sentence has."""
        groups = [["", *content_words(words)] for words in sentences]
        cosines = self._look_up([word for group in groups for word in group]) @ terms.vectors.T
        starts = np.cumsum([0, *map(len, groups[:-1])])
        cosines[starts] = 0
        best = np.maximum.reduceat(cosines, starts)
        matches = (best - _UNRELATED_COSINE) / (_SYNONYM_COSINE - _UNRELATED_COSINE)
        said: Vectors = np.matmul(matches.clip(0, 1), terms.shares, dtype=np.float32)
        return said

    def _look_up(self, words: Sequence[str]) -> Vectors:
        """The empty word keeps a sentence or phrase of no content words from having no rows."""
        self.learn(words)
        return np.array([self._vectors[word] for word in words])
