"""Store a fine-tuned network as its difference from the pretrained encoder.

Fine-tuning moves weights little, so 8 bits a weight hold the difference almost exactly.
"""

from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save

from gistmark_models.errors import ModelLoadError
from gistmark_models.pretrained import Pretrained
from gistmark_models.scoring.tagged.folder import WEIGHTS_FILE, ScorerFolder
from gistmark_models.scoring.tagged.network import ScorerNetwork

_PRETRAINED_PREFIX = "encoder.transformer."
_ROW_SCALES = ":row_scales"


def save_weights(network: ScorerNetwork, pretrained: Pretrained, folder: Path) -> None:
    original = ScorerNetwork(pretrained).state_dict()
    stored = {}
    for name, trained in _trained_tensors(network).items():
        tensor = trained.cpu()
        if name.startswith(_PRETRAINED_PREFIX):
            tensor = tensor - original[name]
            if tensor.ndim == 2:
                row_scales = tensor.abs().amax(1, keepdim=True).clamp(min=1e-12) / 127
                stored[name + _ROW_SCALES] = row_scales
                tensor = (tensor / row_scales).round().to(torch.int8)
        stored[name] = tensor.contiguous()
    (folder / WEIGHTS_FILE).write_bytes(save(stored))


def load_network(folder: ScorerFolder, attention: str = "sdpa") -> ScorerNetwork:
    network = ScorerNetwork(folder.config.encoder, attention)
    path = folder.path / WEIGHTS_FILE
    try:
        stored = load_file(path)
        for name, tensor in _trained_tensors(network).items():
            value = stored[name] * stored.get(name + _ROW_SCALES, 1.0)
            tensor.copy_(tensor + value if name.startswith(_PRETRAINED_PREFIX) else value)
    except (SafetensorError, KeyError, RuntimeError) as error:
        raise ModelLoadError(f"{path} is damaged, or is for another model ({error}).") from error
    return network.eval().requires_grad_(False)


def _trained_tensors(network: ScorerNetwork) -> dict[str, torch.Tensor]:
    frozen = {name for name, weight in network.named_parameters() if not weight.requires_grad}
    return {name: tensor for name, tensor in network.state_dict().items() if name not in frozen}
