"""Store a scorer: its new layers whole, and its encoder as a difference."""

from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save

from gistmark_models.encoding.deltas import packed, unpacked
from gistmark_models.errors import ModelLoadError
from gistmark_models.pretrained import Pretrained
from gistmark_models.scoring.tagged.folder import WEIGHTS_FILE, ScorerFolder
from gistmark_models.scoring.tagged.network import ScorerNetwork

_PRETRAINED_PREFIX = "encoder.transformer."


def save_weights(network: ScorerNetwork, pretrained: Pretrained, folder: Path) -> None:
    original = ScorerNetwork(pretrained).state_dict()
    stored: dict[str, torch.Tensor] = {}
    for name, trained in _trained_tensors(network).items():
        if name.startswith(_PRETRAINED_PREFIX):
            stored |= packed(name, trained.cpu() - original[name])
        else:
            stored[name] = trained.cpu().contiguous()
    (folder / WEIGHTS_FILE).write_bytes(save(stored))


def load_network(folder: ScorerFolder, attention: str = "sdpa") -> ScorerNetwork:
    network = ScorerNetwork(folder.config.encoder, attention)
    path = folder.path / WEIGHTS_FILE
    try:
        stored = load_file(path)
        for name, tensor in _trained_tensors(network).items():
            value = unpacked(name, stored)
            tensor.copy_(tensor + value if name.startswith(_PRETRAINED_PREFIX) else value)
    except (SafetensorError, KeyError, RuntimeError) as error:
        raise ModelLoadError(f"{path} is damaged, or is for another model ({error}).") from error
    return network.eval().requires_grad_(False)


def _trained_tensors(network: ScorerNetwork) -> dict[str, torch.Tensor]:
    frozen = {name for name, weight in network.named_parameters() if not weight.requires_grad}
    return {name: tensor for name, tensor in network.state_dict().items() if name not in frozen}
