"""Score summaries of readings."""

import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from cachetools import LRUCache, cached

from gistmark_models.devices import Device
from gistmark_models.results import Unscored
from gistmark_models.scoring.results import Scores
from gistmark_models.scoring.tagged.folder import ScorerFolder
from gistmark_models.scoring.tagged.inputs import SummaryEncoder, window_batches
from gistmark_models.scoring.tagged.overlap import ReadingIndex
from gistmark_models.scoring.tagged.runtimes import Runtime

_PAD_TO = 8
_SUMMARIES_AT_ONCE = 1_024
_READING_CACHE_BYTES = 64 << 20


class TaggedScorer:
    """A trained scorer. Use it from one thread at a time."""

    def __init__(self, folder: ScorerFolder, runtime: Runtime, device: Device = "cpu") -> None:
        self.revision = folder.revision
        self.scales = folder.config.scales
        self.device = device
        self._runtime = runtime
        self._encoder = SummaryEncoder(folder.config.encoder.folder(), folder.config.window_tokens)
        cache: LRUCache[str, ReadingIndex] = LRUCache(
            _READING_CACHE_BYTES, getsizeof=lambda index: 2 * index.nbytes + 4_096
        )
        self._index_of = cached(cache, key=lambda reading: reading)(ReadingIndex)

    @classmethod
    def load(cls, path: Path, device: Device, cache: Path | None = None) -> "TaggedScorer":
        """Load a folder on the device's fastest runtime."""
        folder = ScorerFolder.open(path)
        folder.config.encoder.folder()  # Download here, where a failure is reported best.
        if device == "cpu":
            from gistmark_models.scoring.tagged.runtimes.openvino_runtime import (
                OpenVinoRuntime,
                exported_graphs,
            )

            return cls(folder, OpenVinoRuntime(exported_graphs(folder, cache)))
        import torch

        from gistmark_models.scoring.tagged.runtimes.torch_runtime import TorchRuntime

        return cls(folder, TorchRuntime(folder, "cuda", torch.float16), "cuda")

    def score(self, pairs: Iterable[tuple[str, str]]) -> list[Scores | Unscored]:
        remaining = iter(pairs)
        scores: list[Scores | Unscored] = []
        while chunk := list(itertools.islice(remaining, _SUMMARIES_AT_ONCE)):
            scores += self._score_chunk(chunk)
        return scores

    def _score_chunk(self, pairs: list[tuple[str, str]]) -> Iterator[Scores | Unscored]:
        encoded = [self._encoder.encode(text, self._index_of(reading)) for text, reading in pairs]
        rows = []
        if summaries := [summary for summary in encoded if summary]:
            batches = window_batches(summaries, self._runtime.token_budget, _PAD_TO)
            counts = np.stack([summary.counts for summary in summaries])
            rows = self._runtime.predict(batches, counts).tolist()
        scores = (Scores(*row) for row in rows)
        return (next(scores) if summary else Unscored.EMPTY_TEXT for summary in encoded)
