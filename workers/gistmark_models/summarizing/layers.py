"""The outliner's weights as torch trains them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from numpy.typing import NDArray
from safetensors.torch import load_file, save
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from gistmark_models.summarizing.cues import cue_layer_sizes
from gistmark_models.summarizing.folder import OUTLINER, SummarizerConfig
from gistmark_models.summarizing.parts import Part
from gistmark_models.summarizing.structure import Structure, layer_sizes, structured


class OutlineLayers(nn.Module):
    def __init__(self, config: SummarizerConfig) -> None:
        super().__init__()
        sizes = layer_sizes(config.width, config.structures)
        if config.backbone == "pretrained":
            sizes |= cue_layer_sizes(config.width)
        for name, (inputs, outputs) in sizes.items():
            weight = torch.empty(inputs, outputs).uniform_(-1, 1) / inputs**0.5
            self.register_parameter(f"{name}_weight", nn.Parameter(weight))
            self.register_parameter(f"{name}_bias", nn.Parameter(torch.zeros(outputs)))

    @property
    def weights(self) -> dict[str, Tensor]:
        return dict(self.named_parameters())

    def save(self, folder: Path) -> None:
        (folder / OUTLINER).write_bytes(save(self.state_dict()))

    def load(self, folder: Path) -> None:
        self.load_state_dict(load_file(folder / OUTLINER))

    def forward(self, states: Tensor, parts: Sequence[Part]) -> Structure:
        longest = states.shape[1]
        links = torch.zeros(len(parts), longest, longest)
        for row, part in enumerate(parts):
            links[row, : len(part), : len(part)] = torch.from_numpy(part.links)
        mask = is_within([len(part) for part in parts], states.device)
        return structured(self.weights, states, links.to(states.device), mask)


def stacked(arrays: Sequence[NDArray[Any] | list[int]], device: torch.device | str) -> Tensor:
    """Pad with zeros."""
    return pad_sequence([torch.as_tensor(each) for each in arrays], batch_first=True).to(device)


def is_within(lengths: Sequence[int], device: torch.device | str) -> Tensor:
    return (torch.arange(max(lengths)) < torch.tensor(lengths)[:, None]).to(device)
