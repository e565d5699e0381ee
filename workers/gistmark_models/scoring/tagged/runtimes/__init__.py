"""Ways to run the default scorer's network."""

from collections.abc import Iterable
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from gistmark_models.scoring.tagged.inputs import WindowBatch


class Runtime(Protocol):
    token_budget: int

    def predict(
        self, batches: Iterable[WindowBatch], features: NDArray[np.float32]
    ) -> NDArray[np.float32]:
        """Return a row of scores for each row of features."""
