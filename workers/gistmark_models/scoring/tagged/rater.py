"""Rate the words of a summary that count."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from gistmark_models.devices import Device
from gistmark_models.scoring.analysis.summary import Analysis
from gistmark_models.scoring.results import Scores
from gistmark_models.scoring.tagged.expectations import held_to_the_reading
from gistmark_models.scoring.tagged.folder import ScorerFolder
from gistmark_models.scoring.tagged.inputs import SummaryEncoder, window_batches
from gistmark_models.scoring.tagged.runtimes import Runtime

_PAD_TO = 8


class TaggedRater:
    """Use it from one thread at a time."""

    def __init__(self, folder: ScorerFolder, runtime: Runtime, device: Device = "cpu") -> None:
        self.revision = folder.revision
        self.scales = folder.config.scales
        self.norms = folder.config.norms
        self.device = device
        self._config = folder.config
        self._runtime = runtime
        self._encoder = SummaryEncoder(folder.config.encoder.folder(), folder.config.window_tokens)

    @classmethod
    def load(cls, path: Path, device: Device, cache: Path | None = None) -> "TaggedRater":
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

    def rate(self, analyses: Sequence[Analysis]) -> list[Scores]:
        summaries = [self._encoder.encode(analysis) for analysis in analyses]
        batches = window_batches(summaries, self._runtime.token_budget, _PAD_TO)
        features = np.stack([summary.features for summary in summaries])
        rows = self._runtime.predict(batches, features).tolist()
        return [
            held_to_the_reading(content, wording, analysis, self._config)
            for (content, wording), analysis in zip(rows, analyses, strict=True)
        ]
