"""Export a scorer to ONNX: `python -m gistmark_models.scoring.tagged.runtimes.export MODEL OUT`.

It runs as a process of its own, so that torch never takes up a CPU worker's memory.
"""

import sys
from pathlib import Path

import torch

from gistmark_models.errors import ModelLoadError
from gistmark_models.scoring.tagged.folder import ScorerFolder
from gistmark_models.scoring.tagged.overlap import COUNT_FEATURES
from gistmark_models.scoring.tagged.weights import load_network


def export(folder: ScorerFolder, out: Path) -> None:
    # Eager attention exports as plain operations, which the runtime fuses best.
    network = load_network(folder, attention="eager")
    token_ids, copy_tags = (torch.zeros(2, 16, dtype=torch.int64) for _ in range(2))
    _export(network.encoder, (token_ids, copy_tags, torch.ones(2, 16)), 2, out / "encoder.onnx")
    head_inputs = (torch.zeros(2, network.encoder.width), torch.zeros(2, COUNT_FEATURES))
    _export(network.head, head_inputs, 1, out / "head.onnx")


def _export(
    module: torch.nn.Module, inputs: tuple[torch.Tensor, ...], dynamic_axes: int, path: Path
) -> None:
    shape = dict(enumerate(["rows", "tokens"][:dynamic_axes]))
    torch.onnx.export(
        module, inputs, path, dynamic_shapes=[shape] * len(inputs), external_data=False
    )


if __name__ == "__main__":
    try:
        export(ScorerFolder.open(Path(sys.argv[1])), Path(sys.argv[2]))
    except ModelLoadError as error:
        sys.exit(str(error))
