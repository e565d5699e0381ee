"""Export a scorer to ONNX. Run as a module, with a model's folder and an empty one."""

import sys
from pathlib import Path

import torch

from gistmark_models.encoding.pooled import EXPORT_ATTENTION, export_graph
from gistmark_models.errors import ModelLoadError
from gistmark_models.scoring.tagged.features import FEATURES
from gistmark_models.scoring.tagged.folder import ScorerFolder
from gistmark_models.scoring.tagged.weights import load_network


def export(folder: ScorerFolder, out: Path) -> None:
    network = load_network(folder, EXPORT_ATTENTION)
    token_ids, tags = (torch.zeros(2, 16, dtype=torch.int64) for _ in range(2))
    export_graph(network.encoder, (token_ids, tags, torch.ones(2, 16)), 2, out / "encoder.onnx")
    head_inputs = (torch.zeros(2, network.encoder.width), torch.zeros(2, FEATURES))
    export_graph(network.head, head_inputs, 1, out / "head.onnx")


if __name__ == "__main__":
    try:
        export(ScorerFolder.open(Path(sys.argv[1])), Path(sys.argv[2]))
    except ModelLoadError as error:
        sys.exit(str(error))
