"""Keep a scorer from learning its training readings' topics.

Left alone, it learns that "pharaoh" marks a good summary, and then scores every summary of a new
reading too low. So in training, the words that a summary shares with its reading are mostly
swapped for random ones. Their copy tags stay, and so do the words that any summary might use.
"""

import dataclasses
from collections.abc import Mapping, Sequence

import numpy as np

from gistmark_models.scoring.analysis.overlap import LONGEST_NGRAM
from gistmark_models.scoring.tagged.inputs import COPY_TAGS, EncodedSummary

_SWAPPED_SUMMARIES = 0.8
_COMMON_RATE = 0.01
_STAND_INS = 8_192


class TopicSwap:
    def __init__(
        self, classes: Sequence[Sequence[EncodedSummary]], vocabulary: Mapping[str, int]
    ) -> None:
        """`classes` has the summaries of each reading."""
        readings_using = np.zeros(max(vocabulary.values()) + 1)
        for summaries in classes:
            used = np.concatenate([np.unique(np.hstack(s.windows)[0]) for s in summaries])
            rates = np.bincount(used, minlength=len(readings_using)) / len(summaries)
            readings_using += rates >= _COMMON_RATE
        self._is_common = readings_using > len(classes) / 2
        # Vocabularies list frequent words first.
        words = sorted(id_ for token, id_ in vocabulary.items() if token.isalpha() and token[2:])
        self._stand_ins = np.array(words[:_STAND_INS])

    def __call__(self, summary: EncodedSummary, rng: np.random.Generator) -> EncodedSummary:
        if rng.random() >= _SWAPPED_SUMMARIES:
            return summary
        # A word gets the same stand-in throughout a summary, so repetition stays visible.
        stand_ins = rng.permutation(self._stand_ins)
        windows = [window.copy() for window in summary.windows]
        for token_ids, tags in windows:
            lengths = tags % COPY_TAGS
            topical = (lengths >= 1) & (lengths <= LONGEST_NGRAM) & ~self._is_common[token_ids]
            token_ids[topical] = stand_ins[token_ids[topical] % len(stand_ins)]
        return dataclasses.replace(summary, windows=windows)
