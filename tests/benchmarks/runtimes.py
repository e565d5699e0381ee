"""The default scorer on each runtime that it could use: speed, and what the speed costs."""

import logging
import os
import tempfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch

from gistmark_models.scoring.analysis.analyzer import Analyzer
from gistmark_models.scoring.analysis.summary import Analysis
from gistmark_models.scoring.loading import DEFAULT_SCORER
from gistmark_models.scoring.tagged.folder import ScorerFolder
from gistmark_models.scoring.tagged.rater import TaggedRater
from gistmark_models.scoring.tagged.runtimes.openvino_runtime import (
    OpenVinoRuntime,
    exported_graphs,
)
from gistmark_models.scoring.tagged.runtimes.torch_runtime import TorchRuntime
from tests.benchmarks.workload import show, timed


class OnnxRuntime:
    """A batch to each core, its fastest arrangement here."""

    def __init__(self, graphs, int8):
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnx
        import onnxruntime
        from onnxruntime.quantization import quantize_dynamic

        # int8 takes one scale for a whole batch, so only batches of one give repeatable scores.
        self.token_budget = 1 if int8 else 512
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        encoder = graphs / "encoder.onnx"
        with tempfile.NamedTemporaryFile(suffix=".onnx") as quantized:
            if int8:
                model, encoder = onnx.load(encoder), quantized.name
                del model.graph.value_info[:]
                logging.disable(logging.WARNING)
                quantize_dynamic(model, encoder, ["MatMul"], per_channel=True, reduce_range=True)
            self._encoder = onnxruntime.InferenceSession(encoder, options)
        self._head = onnxruntime.InferenceSession(graphs / "head.onnx", options)

    def predict(self, batches, features):
        names = [argument.name for argument in self._encoder.get_inputs()]

        def encode(batch):
            return batch, self._encoder.run(
                None, dict(zip(names, batch.encoder_inputs, strict=True))
            )[0]

        pooled = np.zeros((len(features), self._head.get_inputs()[0].shape[1]), np.float32)
        with ThreadPoolExecutor(os.cpu_count()) as cores:
            for batch, states in cores.map(encode, batches):
                np.add.at(pooled, batch.owners, states * batch.shares[:, None])
        return self._head.run(None, {"pooled": pooled, "features": features})[0]


def run(workload):
    print("The rater alone: summaries a second, RMSE from fp32, largest change with the batch")
    folder = ScorerFolder.open(DEFAULT_SCORER)
    graphs = exported_graphs(folder)
    runtimes = {
        "torch, fp32": lambda: TorchRuntime(folder, "cpu", torch.float32),
        "ONNX Runtime, fp32": lambda: OnnxRuntime(graphs, int8=False),
        "ONNX Runtime, int8": lambda: OnnxRuntime(graphs, int8=True),
        "OpenVINO, fp32": lambda: OpenVinoRuntime(graphs, reduced_precision=False),
        "OpenVINO, bfloat16 if the CPU has it (used on CPU)": lambda: OpenVinoRuntime(graphs),
    }
    if torch.cpu.get_capabilities().get("avx512_bf16"):
        runtimes["torch, bfloat16"] = lambda: TorchRuntime(folder, "cpu", torch.bfloat16)
    if torch.cuda.is_available():
        runtimes["torch, fp16 (used on CUDA)"] = lambda: TorchRuntime(folder, "cuda", torch.float16)
    analyses = [a for a in Analyzer("cpu").analyze(workload.take(1_100)) if isinstance(a, Analysis)]
    warm_up, pairs = analyses[:100], analyses[100:]
    reference = None
    for name, load in runtimes.items():
        scorer = TaggedRater(folder, load())
        _scores(scorer, warm_up, 50)
        seconds, scores = timed(_scores, scorer, pairs, 50)
        reference = scores if reference is None else reference
        error = np.sqrt(np.mean((scores - reference) ** 2))
        drift = np.abs(_scores(scorer, pairs[:300], 1) - scores[:300]).max()
        show(name, f"{len(pairs) / seconds:4.0f}  {error:.4f}  {drift:.4f}")


def _scores(scorer, pairs, batch_size):
    batches = (pairs[start : start + batch_size] for start in range(0, len(pairs), batch_size))
    return np.array([(s.content, s.wording) for batch in batches for s in scorer.rate(batch)])
