"""The likelihood of given texts under the decoder."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from gistmark_models.summarizing.generation.network import Decoding
from gistmark_models.summarizing.generation.passages import Passage
from gistmark_models.summarizing.layers import is_within, stacked

_LONGEST_TARGET = 100


class Pair(NamedTuple):
    passage: Passage
    target: str
    english: str = ""
    """What a target in another language was translated from."""


class Likelihood(NamedTuple):
    """A mean over the tokens of each row."""

    surprise: Tensor
    smoothing: Tensor
    overlap: Tensor


def targets_of(decoding: Decoding, pairs: Sequence[Pair]) -> list[list[int]]:
    return [
        decoding.backbone.target(pair.target, source)[:_LONGEST_TARGET]
        for pair, source in zip(pairs, decoding.sources, strict=True)
    ]


def likelihood(decoding: Decoding, targets: Sequence[list[int]]) -> Likelihood:
    device = decoding.device
    wanted = is_within([len(target) for target in targets], device)
    inputs = stacked([[decoding.backbone.start_id, *target[:-1]] for target in targets], device)
    log_chances, overlap = decoding.advance(inputs, wanted)
    surprise = -log_chances.gather(1, stacked(targets, device)[wanted][:, None])[:, 0]
    return Likelihood(
        *(
            torch.zeros(wanted.shape, device=device).masked_scatter(wanted, each).sum(1)
            / wanted.sum(1)
            for each in (surprise, -log_chances.mean(1), overlap)
        )
    )


def in_chunks(pairs: Sequence[Pair], size: int) -> Iterator[list[Pair]]:
    """Pairs of like length go together, so that little work goes to padding."""
    ordered = sorted(
        pairs, key=lambda pair: sum(map(len, pair.passage.texts)) + 2 * len(pair.target)
    )
    return (ordered[start : start + size] for start in range(0, len(ordered), size))
