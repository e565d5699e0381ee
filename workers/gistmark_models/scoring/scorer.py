"""Score summaries of readings."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from cachetools import LRUCache, cached

from gistmark_models.devices import Device, resolve_device
from gistmark_models.scoring.folder import DEFAULT_SCORER, ScorerFolder
from gistmark_models.scoring.inputs import SummaryEncoder, window_batches
from gistmark_models.scoring.overlap import ReadingIndex
from gistmark_models.scoring.runtimes import Runtime
from gistmark_models.scoring.runtimes.graphs import exported_graphs

_PAD_TO = 8
_SUMMARIES_AT_ONCE = 1_024
_READING_CACHE_BYTES = 64 << 20


@dataclass(frozen=True)
class Scores:
    content: float
    wording: float


class Scorer:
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
    def load(
        cls, path: Path = DEFAULT_SCORER, device: str = "auto", cache: Path | None = None
    ) -> "Scorer":
        """Load a scorer's folder on the fastest runtime for `auto`, `cpu` or `cuda`.

        On a CPU the network is exported once, to `cache` or else to the user's cache folder.
        """
        folder = ScorerFolder.open(path)
        folder.config.encoder.folder()  # Download here, where a failure is reported best.
        if resolve_device(device) == "cpu":
            from gistmark_models.scoring.runtimes.openvino_runtime import OpenVinoRuntime

            return cls(folder, OpenVinoRuntime(exported_graphs(folder, cache)))
        import torch

        from gistmark_models.scoring.runtimes.torch_runtime import TorchRuntime

        return cls(folder, TorchRuntime(folder, "cuda", torch.float16), "cuda")

    def score(self, pairs: Iterable[tuple[str, str]]) -> list[Scores | None]:
        """Score each (summary, reading) pair. A summary with no words gets None."""
        remaining = iter(pairs)
        scores: list[Scores | None] = []
        while chunk := list(itertools.islice(remaining, _SUMMARIES_AT_ONCE)):
            scores += self._score_chunk(chunk)
        return scores

    def _score_chunk(self, pairs: list[tuple[str, str]]) -> Iterator[Scores | None]:
        encoded = [self._encoder.encode(text, self._index_of(reading)) for text, reading in pairs]
        rows = []
        if summaries := [summary for summary in encoded if summary]:
            batches = window_batches(summaries, self._runtime.token_budget, _PAD_TO)
            counts = np.stack([summary.counts for summary in summaries])
            rows = self._runtime.predict(batches, counts).tolist()
        scores = (Scores(*row) for row in rows)
        return (next(scores) if summary else None for summary in encoded)
