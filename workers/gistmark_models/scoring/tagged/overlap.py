"""Measure how a summary's words repeat the reading's."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from gistmark_models.text.normalize import WORD, normalize

LONGEST_NGRAM = 8
_COUNTED_NGRAMS = (1, 2, 3, 5, 8)
COUNT_FEATURES = 4 + 3 * len(_COUNTED_NGRAMS)

_HASH_BASE = np.uint64(0x9E3779B97F4A7C15)
_SHORTEST_CONTENT_WORD = 5


class ReadingIndex:
    """Every n-gram of a reading, built once and reused for each of its summaries."""

    def __init__(self, reading: str) -> None:
        words = [word.casefold() for word in WORD.findall(normalize(reading))]
        self._ngrams = [np.unique(hashes) for hashes in _ngram_hashes(words)]

    @property
    def nbytes(self) -> int:
        return sum(hashes.nbytes for hashes in self._ngrams)

    def compare(self, words: Sequence[str]) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
        """Return each word's copy length, and counts that describe the whole summary.

        A word's copy length is that of the longest n-gram of the reading that it lies in.
        """
        words = [word.casefold() for word in words]
        word_lengths = np.array([len(word) for word in words])
        copy_lengths = np.zeros(len(words), np.int64)
        counts = [np.log1p(len(words)), np.log1p(word_lengths.sum())]
        for n, hashes in enumerate(_ngram_hashes(words), start=1):
            copied = _contains(self._ngrams[n - 1], hashes)
            copy_lengths[np.flatnonzero(copied)[:, None] + np.arange(n)] = n
            if n == 1:
                is_content = word_lengths >= _SHORTEST_CONTENT_WORD
                counts += _log_distinct(hashes[is_content], copied[is_content])
            if n in _COUNTED_NGRAMS:
                counts += [copied.sum() / max(1, len(copied)), *_log_distinct(hashes, copied)]
        return copy_lengths, np.array(counts, np.float32)


def _ngram_hashes(words: Sequence[str]) -> list[NDArray[np.uint64]]:
    # Python's string hash differs between processes, so an index is never stored.
    unigrams = np.array([hash(word) for word in words], np.int64).view(np.uint64)
    hashes = [unigrams]
    for n in range(1, LONGEST_NGRAM):
        hashes.append(hashes[-1][:-1] * _HASH_BASE + unigrams[n:])
    return hashes


def _contains(sorted_hashes: NDArray[np.uint64], hashes: NDArray[np.uint64]) -> NDArray[np.bool_]:
    return sorted_hashes.searchsorted(hashes, "right") > sorted_hashes.searchsorted(hashes, "left")


def _log_distinct(hashes: NDArray[np.uint64], copied: NDArray[np.bool_]) -> list[float]:
    """Count distinct n-grams, copied and new, so that saying a thing twice counts once."""
    return [np.log1p(len(set(hashes[chosen].tolist()))) for chosen in (copied, ~copied)]
