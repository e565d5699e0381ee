"""Store fine-tuned weights as their difference from the pretrained ones.

Fine-tuning moves weights little, so 8 bits a weight hold the difference almost exactly.
"""

from collections.abc import Mapping

import torch
from torch import Tensor

_ROW_SCALES = ":row_scales"
_LEFT, _RIGHT = ":left", ":right"


def packed(name: str, change: Tensor, rank: int | None = None) -> dict[str, Tensor]:
    """With `rank`, a matrix keeps only that many of its strongest directions."""
    if change.ndim != 2:
        return {name: change.contiguous()}
    if rank:
        left, strengths, right = torch.linalg.svd(change, full_matrices=False)
        return packed(name + _LEFT, (left * strengths).T[:rank]) | packed(
            name + _RIGHT, right[:rank]
        )
    row_scales = change.abs().amax(1, keepdim=True).clamp(min=1e-12) / 127
    steps = (change / row_scales).round().to(torch.int8)
    return {name: steps.contiguous(), name + _ROW_SCALES: row_scales.contiguous()}


def unpacked(name: str, stored: Mapping[str, Tensor]) -> Tensor:
    if name + _LEFT in stored:
        return unpacked(name + _LEFT, stored).T @ unpacked(name + _RIGHT, stored)
    return stored[name] * stored.get(name + _ROW_SCALES, 1.0)


def names_in(stored: Mapping[str, Tensor]) -> set[str]:
    return {key.partition(":")[0] for key in stored}
