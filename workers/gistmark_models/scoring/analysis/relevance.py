"""Tell which of a summary's sentences are about the reading."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from gistmark_models.encoding.sentence_encoder import Vectors
from gistmark_models.scoring.analysis.borrowing import Marks, runs
from gistmark_models.scoring.analysis.reading import Reading
from gistmark_models.text.english import stems

_SHARED_WORDS_WEIGHT = 0.3
# In a reading longer than this, a chance match is likelier.
_USUAL_SENTENCES = 30
_CHANCE_PER_LOG_SENTENCE = 0.04
_SURE_MATCH = 0.62
_SUPPORT_WEIGHT = 1.2
_LEAST_RELEVANCE, _WEAK_RELEVANCE = 0.8, 1.1
_FEWEST_TELLING_WORDS = 5
_CLEAR_MATCH, _WORDS_ON_TOPIC = 0.7, 12
_LEAST_MEAN_MATCH = 0.44


def matches_with(
    reading: Reading, sentences: Sequence[Sequence[str]], vectors: Vectors
) -> NDArray[np.float64]:
    """Return each sentence's best cosine with the reading's, plus a little for shared words."""
    chance = _CHANCE_PER_LOG_SENTENCE * max(0, math.log(len(reading.vectors) / _USUAL_SENTENCES))
    shared = np.array(
        [len(own & reading.stems) / max(1, len(own)) for own in map(stems, sentences)]
    )
    cosines: NDArray[np.float64] = (vectors @ reading.vectors.T).max(axis=1).astype(np.float64)
    cosines += _SHARED_WORDS_WEIGHT * shared - chance
    return cosines


def unrelated_sentences(
    sentences: Sequence[Sequence[str]],
    vectors: Vectors,
    matches: NDArray[np.float64],
    is_own: Marks,
) -> Marks:
    """A sentence may be far from the reading, if it takes up one of the writer's that is near."""
    is_sure = matches >= _SURE_MATCH
    anchors = vectors[is_sure & is_own]
    support = (vectors @ anchors.T).max(axis=1) if len(anchors) else 0.8 * matches
    relevance = np.where(is_sure, np.inf, matches + _SUPPORT_WEIGHT * support)
    is_miss: Marks = relevance < _LEAST_RELEVANCE
    is_telling = np.array([len(stems(s)) >= _FEWEST_TELLING_WORDS for s in sentences], np.bool_)
    # A doubtful sentence beside a clear miss is part of the same digression.
    for first, end in runs(relevance < _WEAK_RELEVANCE):
        is_miss[first:end] |= (is_miss & is_telling)[first:end].any()
    return is_miss


def is_off_topic(
    sentences: Sequence[Sequence[str]], matches: NDArray[np.float64], pasted_words: int
) -> bool:
    lengths = np.array([len(sentence) for sentence in sentences])
    if pasted_words + lengths[matches >= _CLEAR_MATCH].sum() >= _WORDS_ON_TOPIC:
        return False
    return bool(
        matches @ lengths + pasted_words < _LEAST_MEAN_MATCH * (lengths.sum() + pasted_words)
    )
