"""Run the network on a CPU."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gistmark_models.encoding.export_cache import exported
from gistmark_models.encoding.openvino_graphs import Graph
from gistmark_models.scoring.tagged.folder import ScorerFolder
from gistmark_models.scoring.tagged.inputs import WindowBatch


def exported_graphs(folder: ScorerFolder, cache: Path | None = None) -> Path:
    """Return a folder that holds `encoder.onnx` and `head.onnx`."""
    return exported(folder.revision, f"{__package__}.export", folder.path, cache)


class OpenVinoRuntime:
    token_budget = 512

    def __init__(self, graphs: Path, *, reduced_precision: bool = True) -> None:
        self._encoder = Graph(graphs / "encoder.onnx", reduced_precision=reduced_precision)
        # In bfloat16 the head would round scores to steps of up to 0.03.
        self._head = Graph(graphs / "head.onnx", reduced_precision=False)

    def predict(
        self, batches: Iterable[WindowBatch], features: NDArray[np.float32]
    ) -> NDArray[np.float32]:
        batches = list(batches)
        outputs = self._encoder.run(batch.encoder_inputs for batch in batches)
        pooled = np.zeros((len(features), outputs[0].shape[1]), np.float32)
        for batch, states in zip(batches, outputs, strict=True):
            np.add.at(pooled, batch.owners, states * batch.shares[:, None])
        return self._head.run([(pooled, features)])[0]
