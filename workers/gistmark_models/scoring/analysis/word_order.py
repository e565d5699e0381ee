"""Tell English sentences from words in no order, by how likely each neighbouring pair is."""

import functools
import json
import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open
from safetensors.numpy import save

SHIPPED = Path(__file__).with_name("word_order.safetensors")
BUCKETS = 1 << 18

_OWN_CLASS_WORDS = 200
_ENDINGS = 997
_STEP = 1 / 32
_MIX = np.uint64(0x9E3779B97F4A7C15)


class WordOrder:
    def __init__(self, words: Sequence[str], weights: NDArray[np.float64]) -> None:
        """`words` go from the most frequent."""
        self.ranks = {word: rank for rank, word in enumerate(words)}
        self.weights = weights

    def buckets(self, words: Sequence[str]) -> NDArray[np.int64]:
        """Return a row for each pair. A rare or misspelt word is known by its ending."""
        ids = np.array([self._ids(word) for word in words], np.uint64).reshape(-1, 2)
        pairs = (ids[:-1, :, None] << 20 | ids[1:, None, :]).reshape(-1, 4)
        return ((pairs * 4 + np.arange(4, dtype=np.uint64)) * _MIX >> 46).astype(np.int64)

    def evidence(self, words: Sequence[str]) -> NDArray[np.float64]:
        """Return each pair's log odds of being from a sentence, and not from a shuffle."""
        odds: NDArray[np.float64] = self.weights[self.buckets(words)].sum(axis=1)
        return odds

    def save(self, path: Path) -> None:
        steps = (self.weights / _STEP).round().clip(-127, 127).astype(np.int8)
        path.write_bytes(save({"weights": steps}, {"words": json.dumps(list(self.ranks))}))

    @classmethod
    @functools.cache
    def load(cls, path: Path = SHIPPED) -> "WordOrder":
        with safe_open(path, "numpy") as file:
            return cls(json.loads(file.metadata()["words"]), file.get_tensor("weights") * _STEP)

    def _ids(self, word: str) -> tuple[int, int]:
        ending = (
            len(self.ranks) + zlib.crc32(b"0" if word.isdigit() else word[-2:].encode()) % _ENDINGS
        )
        rank = self.ranks.get(word, ending)
        return rank, rank if rank < _OWN_CLASS_WORDS else ending
