"""Run the network on a CPU: in bfloat16 where the processor has it, otherwise in fp32."""

import sys
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gistmark_models.scoring.tagged.inputs import WindowBatch

# OpenVINO's model converter sends usage statistics when imported. We do not use it, and the
# package goes without it when the import fails.
sys.modules.setdefault("openvino.tools.ovc", None)  # type: ignore[arg-type]

import openvino  # noqa: E402


class OpenVinoRuntime:
    token_budget = 512

    def __init__(self, graphs: Path, *, reduced_precision: bool = True) -> None:
        core = openvino.Core()
        has_bfloat16 = "BF16" in core.get_property("CPU", "OPTIMIZATION_CAPABILITIES")
        self._encoder = core.compile_model(
            graphs / "encoder.onnx",
            "CPU",
            {
                "INFERENCE_PRECISION_HINT": "bf16" if reduced_precision and has_bfloat16 else "f32",
                "PERFORMANCE_HINT": "THROUGHPUT",
                # The server shares these cores, and so may other workers.
                "ENABLE_CPU_PINNING": False,
            },
        )
        self._requests = openvino.AsyncInferQueue(self._encoder)
        # In bfloat16 the head would round scores to steps of up to 0.03.
        self._head = core.compile_model(
            graphs / "head.onnx",
            "CPU",
            {"INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": 1},
        )

    def predict(
        self, batches: Iterable[WindowBatch], counts: NDArray[np.float32]
    ) -> NDArray[np.float32]:
        done: list[tuple[WindowBatch, NDArray[np.float32]]] = []
        self._requests.set_callback(
            lambda request, batch: done.append((batch, request.get_output_tensor().data.copy()))
        )
        for batch in batches:
            self._requests.start_async(batch.encoder_inputs, batch)
        self._requests.wait_all()
        pooled = np.zeros((len(counts), done[0][1].shape[1]), np.float32)
        for batch, states in done:
            np.add.at(pooled, batch.owners, states * batch.shares[:, None])
        scores: NDArray[np.float32] = self._head((pooled, counts))[0]
        return scores
