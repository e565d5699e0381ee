"""Turn summaries into the arrays that the network takes, for training and serving alike."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gistmark_models.batching import batches_by_width
from gistmark_models.encoding.tokens import load_tokenizer
from gistmark_models.scoring.analysis.overlap import LONGEST_NGRAM
from gistmark_models.scoring.analysis.summary import Analysis
from gistmark_models.scoring.tagged.features import features

_NOT_A_WORD = LONGEST_NGRAM + 1
COPY_TAGS = _NOT_A_WORD + 1
"""A token's tag is its copy length, plus this if its word has a capital."""


@dataclass(frozen=True, kw_only=True)
class EncodedSummary:
    windows: list[NDArray[np.int64]]
    """Each has two rows: token ids and tags. Together they hold the whole summary."""
    features: NDArray[np.float32]

    @property
    def token_count(self) -> int:
        return sum(window.shape[1] for window in self.windows)


@dataclass(frozen=True, kw_only=True)
class WindowBatch:
    token_ids: NDArray[np.int64]
    tags: NDArray[np.int64]
    mask: NDArray[np.float32]
    owners: NDArray[np.int64]
    """For each window, the index of its summary."""
    shares: NDArray[np.float32]
    """For each window, the fraction of its summary's tokens that it holds."""

    @property
    def encoder_inputs(self) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.float32]]:
        return self.token_ids, self.tags, self.mask


class SummaryEncoder:
    def __init__(self, encoder_folder: Path, window_tokens: int) -> None:
        self._tokenizer = load_tokenizer(encoder_folder)
        self._start, self._end = ([[id_], [_NOT_A_WORD]] for id_ in self._tokenizer.encode("").ids)
        self._window_room = window_tokens - 2

    def vocabulary(self) -> dict[str, int]:
        return self._tokenizer.get_vocab()

    def encode(self, analysis: Analysis) -> EncodedSummary:
        counted = analysis.counted
        encoding = self._tokenizer.encode(counted.text, add_special_tokens=False)
        copy_lengths = analysis.reading.index.copy_lengths(counted.words)
        tag_at = np.full(len(counted.text) + 1, _NOT_A_WORD)
        for start, end, length in zip(counted.starts, counted.ends, copy_lengths, strict=True):
            tag_at[start:end] = length + COPY_TAGS * counted.text[start].isupper()
        last_characters = [end - 1 for _, end in encoding.offsets]
        tokens = np.array([encoding.ids, tag_at[last_characters]], np.int64)
        parts = np.array_split(tokens, math.ceil(tokens.shape[1] / self._window_room) or 1, axis=1)
        windows = [np.hstack([self._start, part, self._end]) for part in parts]
        return EncodedSummary(windows=windows, features=features(analysis, copy_lengths))


def window_batches(
    summaries: Sequence[EncodedSummary], token_budget: int, pad_to: int | None = None
) -> Iterator[WindowBatch]:
    """Batch all the summaries' windows by length."""
    windows = [(owner, w) for owner, summary in enumerate(summaries) for w in summary.windows]
    for width, rows in batches_by_width([w.shape[1] for _, w in windows], token_budget, pad_to):
        yield _pad([windows[row] for row in rows], width, summaries)


def _pad(
    windows: list[tuple[int, NDArray[np.int64]]], width: int, summaries: Sequence[EncodedSummary]
) -> WindowBatch:
    tokens = np.zeros((2, len(windows), width), np.int64)
    mask = np.zeros((len(windows), width), np.float32)
    for row, (_, window) in enumerate(windows):
        tokens[:, row, : window.shape[1]] = window
        mask[row, : window.shape[1]] = 1
    shares = [window.shape[1] / summaries[owner].token_count for owner, window in windows]
    return WindowBatch(
        token_ids=tokens[0],
        tags=tokens[1],
        mask=mask,
        owners=np.array([owner for owner, _ in windows]),
        shares=np.array(shares, np.float32),
    )
