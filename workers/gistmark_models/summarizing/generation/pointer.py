"""The copy mechanism, with coverage (See, Liu and Manning 2017)."""

import torch
from torch import Tensor, nn


class Pointer(nn.Module):
    def __init__(self, memory_width: int, state_width: int, inner_width: int) -> None:
        super().__init__()
        self.keys = nn.Sequential(nn.LayerNorm(memory_width), nn.Linear(memory_width, inner_width))
        self.query = nn.Sequential(nn.LayerNorm(state_width), nn.Linear(state_width, inner_width))
        self.coverage = nn.Parameter(torch.zeros(inner_width))
        self.energy = nn.Linear(inner_width, 1, bias=False)
        self.gate = nn.Linear(memory_width + state_width, 1)

    def attend(self, keys: Tensor, query: Tensor, coverage: Tensor, mask: Tensor) -> Tensor:
        """`coverage` is the sum of the attention of earlier steps."""
        inner = keys + query[:, None] + coverage[..., None] * self.coverage
        energies: Tensor = self.energy(inner.tanh())[..., 0]
        return energies.masked_fill(~mask, -torch.inf).softmax(-1)

    def mix(
        self, logits: Tensor, features: Tensor, attention: Tensor, copy_ids: Tensor, size: int
    ) -> Tensor:
        """Return the chance of each word, whether generated or copied. Rows are steps."""
        generating = self.gate(features).sigmoid()
        generated = generating * logits.softmax(-1)
        extended = nn.functional.pad(generated, (0, size - logits.shape[-1]))
        return extended.scatter_add(-1, copy_ids, (1 - generating) * attention)
