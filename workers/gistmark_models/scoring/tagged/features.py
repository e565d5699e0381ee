"""Describe the words that count, with numbers that mean the same for any reading."""

import numpy as np
from numpy.typing import NDArray

from gistmark_models.scoring.analysis.overlap import LONGEST_NGRAM, OVERLAP_COUNTS
from gistmark_models.scoring.analysis.summary import Analysis
from gistmark_models.scoring.analysis.word_order import WordOrder
from gistmark_models.text.english import CONNECTIVES, stems

FEATURES = OVERLAP_COUNTS + 19

_PHRASE_WORDS = 4
_LONG_WORD = 8
_EVERYDAY_WORDS = 1_000
_UNRELATED_COSINE = 0.2
_BEST_COVERED = 5


def features(analysis: Analysis, copy_lengths: NDArray[np.int64]) -> NDArray[np.float32]:
    counts = analysis.reading.index.counts(analysis.counted.words)
    groups = counts, _paraphrasing(analysis, copy_lengths), _style(analysis), _coverage(analysis)
    return np.concatenate(groups, dtype=np.float32)


def _paraphrasing(analysis: Analysis, copy_lengths: NDArray[np.int64]) -> list[float]:
    words = analysis.counted.words
    own = [word for word, n in zip(words, copy_lengths, strict=True) if n < _PHRASE_WORDS]
    return [
        np.log1p(len(own)),
        np.log1p(len(stems(own))),
        len(own) / len(words),
        np.mean(copy_lengths == 0),
        np.log1p(np.sum(copy_lengths == LONGEST_NGRAM)),
    ]


def _style(analysis: Analysis) -> list[float]:
    words, text, ranks = analysis.counted.words, analysis.counted.text, WordOrder.load().ranks
    new = {word for word in words if word in ranks} - analysis.reading.vocabulary
    capitals = [analysis.clean.text[start].isupper() for start, _ in analysis.sentences]
    return [
        np.log1p(sum(ranks[word] >= _EVERYDAY_WORDS for word in new)),
        np.log1p(sum(len(word) >= _LONG_WORD for word in new)),
        np.log1p(len(CONNECTIVES.intersection(words))),
        np.log1p(text.count(",")),
        np.log1p(text.rstrip('."').count(".")),
        np.log1p(text.count('"')),
        np.log1p(len(capitals)),
        sum(capitals) / max(1, len(capitals)),
    ]


def _coverage(analysis: Analysis) -> list[float]:
    reading, vectors = analysis.reading, analysis.vectors
    cosines = vectors @ reading.vectors.T
    reached = cosines.max(axis=0, initial=_UNRELATED_COSINE)
    lengths = np.array([end - start for start, end in analysis.sentences])
    centre = lengths @ vectors / max(1, lengths.sum())
    return [
        reached.mean(),
        reached[reading.key_sentences].mean(),
        np.sort(reached)[-_BEST_COVERED:].mean(),
        np.log1p(len(set(cosines.argmax(axis=1).tolist()))),
        # How far the sentences are from all saying one thing.
        reached.mean() - cosines.mean() if len(vectors) else 0,
        centre @ centre if len(vectors) else 1,
    ]
