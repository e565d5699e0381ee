"""Run exported graphs on a CPU: in bfloat16 where the processor has it, otherwise in fp32."""

import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

# OpenVINO's model converter sends usage statistics when imported. We do not use it, and the
# package goes without it when the import fails.
sys.modules.setdefault("openvino.tools.ovc", None)  # type: ignore[arg-type]

import openvino  # noqa: E402


class Graph:
    def __init__(self, path: Path, *, reduced_precision: bool = True) -> None:
        core = openvino.Core()
        has_bfloat16 = "BF16" in core.get_property("CPU", "OPTIMIZATION_CAPABILITIES")
        self._model = core.compile_model(
            path,
            "CPU",
            {
                "INFERENCE_PRECISION_HINT": "bf16" if reduced_precision and has_bfloat16 else "f32",
                "PERFORMANCE_HINT": "THROUGHPUT",
                # The server shares these cores, and so may other workers.
                "ENABLE_CPU_PINNING": False,
            },
        )
        self._requests = openvino.AsyncInferQueue(self._model)

    def run(self, batches: Iterable[Sequence[NDArray[Any]]]) -> list[NDArray[np.float32]]:
        """Run the batches side by side on all cores, and return their outputs in order."""
        outputs: dict[int, NDArray[np.float32]] = {}
        self._requests.set_callback(
            lambda request, index: outputs.update({index: request.get_output_tensor().data.copy()})
        )
        for index, inputs in enumerate(batches):
            self._requests.start_async(inputs, index)
        self._requests.wait_all()
        return [outputs[index] for index in range(len(outputs))]
