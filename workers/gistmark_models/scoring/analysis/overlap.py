"""Find where a summary's words repeat the reading's, or its own."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gistmark_models.text.clean import shape_of

LONGEST_NGRAM = 8
_COUNTED_NGRAMS = (1, 2, 3, 5, 8)
OVERLAP_COUNTS = 4 + 3 * len(_COUNTED_NGRAMS)

_HASH_BASE = np.uint64(0x9E3779B97F4A7C15)
_SHORTEST_CONTENT_WORD = 5
_SHORTEST_PASSAGE = 5
_MOST_PLACES_TRIED = 16


class Passage(NamedTuple):
    """Words that the summary and the reading have in common, by their numbers."""

    in_summary: int
    in_reading: int
    length: int


class ReadingIndex:
    """Every n-gram of a reading, built once and reused for each of its summaries."""

    def __init__(self, words: Sequence[str]) -> None:
        hashes = _ngram_hashes(words)
        self._words = hashes[0]
        self._places = hashes[_SHORTEST_PASSAGE - 1].argsort(kind="stable")
        self._ngrams = [np.sort(of_length) for of_length in hashes]

    def copy_lengths(self, words: Sequence[str]) -> NDArray[np.int64]:
        """Return, for each word, the length of the longest n-gram of the reading it lies in."""
        lengths = np.zeros(len(words), np.int64)
        for n, hashes in enumerate(_ngram_hashes(words), start=1):
            lengths[_covered(_contains(self._ngrams[n - 1], hashes), n)] = n
        return lengths

    def shared_pairs(self, words: Sequence[str]) -> NDArray[np.bool_]:
        return _contains(self._ngrams[1], _ngram_hashes(words, 2)[1])

    def counts(self, words: Sequence[str]) -> list[float]:
        """Describe a text's length, and how much of it is copied and new."""
        word_lengths = np.array([len(word) for word in words])
        counts = [np.log1p(len(words)), np.log1p(word_lengths.sum())]
        for n, hashes in enumerate(_ngram_hashes(words), start=1):
            if n in _COUNTED_NGRAMS:
                copied = _contains(self._ngrams[n - 1], hashes)
                if n == 1:
                    is_content = word_lengths >= _SHORTEST_CONTENT_WORD
                    counts += _log_distinct(hashes[is_content], copied[is_content])
                counts += [copied.sum() / max(1, len(copied)), *_log_distinct(hashes, copied)]
        return counts

    def passages(self, words: Sequence[str]) -> list[Passage]:
        """Return the longest shared passages, from left to right and without overlap."""
        singles, *_, openings = _ngram_hashes(words, _SHORTEST_PASSAGE)
        known = self._ngrams[_SHORTEST_PASSAGE - 1]
        firsts, ends = known.searchsorted(openings, "left"), known.searchsorted(openings, "right")
        passages, reached = [], 0
        for start in np.flatnonzero(ends > firsts).tolist():
            if start >= reached:
                places = self._places[firsts[start] : ends[start]][:_MOST_PLACES_TRIED].tolist()
                lengths = [_common_start(singles[start:], self._words[at:]) for at in places]
                passages.append(Passage(start, places[int(np.argmax(lengths))], max(lengths)))
                reached = start + max(lengths)
        return passages


def said_before(words: Sequence[str]) -> NDArray[np.bool_]:
    """Mark the words of each passage that came earlier in the same text."""
    hashes = _ngram_hashes(words, _SHORTEST_PASSAGE)[-1]
    is_repeat = np.ones(len(hashes), np.bool_)
    is_repeat[np.unique(hashes, return_index=True)[1]] = False
    marks = np.zeros(len(words), np.bool_)
    marks[_covered(is_repeat, _SHORTEST_PASSAGE)] = True
    return marks


def _covered(is_start: NDArray[np.bool_], n: int) -> NDArray[np.int64]:
    return np.flatnonzero(is_start)[:, None] + np.arange(n)


def _common_start(one: NDArray[np.uint64], other: NDArray[np.uint64]) -> int:
    size = min(len(one), len(other))
    return int(np.append(one[:size] != other[:size], True).argmax())


def _ngram_hashes(words: Sequence[str], longest: int = LONGEST_NGRAM) -> list[NDArray[np.uint64]]:
    # Python's string hash differs between processes, so an index is never stored.
    keys = shape_of(" ".join(words)).split()
    unigrams = np.array([hash(key) for key in keys], np.int64).view(np.uint64)
    hashes = [unigrams]
    for n in range(1, longest):
        hashes.append(hashes[-1][:-1] * _HASH_BASE + unigrams[n:])
    return hashes


def _contains(sorted_hashes: NDArray[np.uint64], hashes: NDArray[np.uint64]) -> NDArray[np.bool_]:
    return sorted_hashes.searchsorted(hashes, "right") > sorted_hashes.searchsorted(hashes, "left")


def _log_distinct(hashes: NDArray[np.uint64], copied: NDArray[np.bool_]) -> list[float]:
    """Count distinct n-grams, copied and new, so that saying a thing twice counts once."""
    return [np.log1p(len(set(hashes[chosen].tolist()))) for chosen in (copied, ~copied)]
