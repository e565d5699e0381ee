"""Run the network in torch: in half precision on CUDA, and in fp32 as the reference."""

from collections.abc import Iterable

import numpy as np
import torch
from numpy.typing import NDArray

from gistmark_models.devices import Device
from gistmark_models.scoring.tagged.folder import ScorerFolder
from gistmark_models.scoring.tagged.inputs import WindowBatch
from gistmark_models.scoring.tagged.weights import load_network

_TOKEN_BUDGETS = {"cpu": 1_024, "cuda": 32_768}


class TorchRuntime:
    def __init__(self, folder: ScorerFolder, device: Device, dtype: torch.dtype) -> None:
        self.token_budget = _TOKEN_BUDGETS[device]
        self._device = device
        self._network = load_network(folder).to(device)
        self._network.encoder.to(dtype)  # The head is tiny and stays in fp32.

    @torch.inference_mode()
    def predict(
        self, batches: Iterable[WindowBatch], features: NDArray[np.float32]
    ) -> NDArray[np.float32]:
        pooled = self._network.pool(batches, len(features))
        scores: torch.Tensor = self._network.head(
            pooled, torch.from_numpy(features).to(self._device)
        )
        return scores.cpu().numpy()
