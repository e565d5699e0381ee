"""Which tokens attend to which, worked out once for all layers.

A batch is one matrix with a row for each token and no padding: first every sequence's global
tokens, then every sequence's others. Attention is cut into blocks of queries, each with only the
keys that it can reach.
"""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from gistmark_models.scoring.longformer.inputs import TokenSequence

_QUERIES_PER_BLOCK = 128


@dataclass(frozen=True)
class _Block:
    queries: Tensor
    keys: Tensor
    allowed: Tensor


@dataclass(frozen=True, kw_only=True)
class Tile:
    """Blocks padded to one shape, for one call of fused attention."""

    queries: Tensor
    """Rows, by block."""
    keys: Tensor
    bias: Tensor
    """By block, head (1), query and key: 0 where attention is allowed, else minus infinity."""
    real_queries: Tensor
    """Indices into the flattened `queries` that are not padding."""


class Layout:
    def __init__(
        self,
        sequences: Sequence[TokenSequence],
        device: torch.device,
        dtype: torch.dtype,
        *,
        stack_blocks: bool,
    ) -> None:
        """A GPU wants all blocks stacked in one call. A CPU wants each alone, in its cache."""
        self._device, self._dtype, self._stack_blocks = device, dtype, stack_blocks
        global_counts = [sequence.global_count for sequence in sequences]
        local_counts = [len(s.token_ids) - s.global_count for s in sequences]
        self.global_count = sum(global_counts)
        rows = torch.arange(self.global_count + sum(local_counts)).split(
            global_counts + local_counts
        )
        self._parts = list(zip(rows[: len(sequences)], rows[len(sequences) :], strict=True))
        tokens = torch.empty(2, sum(map(len, rows)), dtype=torch.int64)
        for sequence, parts in zip(sequences, self._parts, strict=True):
            ids = torch.from_numpy(sequence.token_ids)
            tokens[:, torch.cat(parts)] = torch.stack([ids, torch.arange(len(ids))])
        self.token_ids, self.positions = tokens.to(device)
        self.first_rows = torch.stack([shared[0] for shared, _ in self._parts]).to(device)
        self._local_tiles: dict[int, list[Tile]] = {}

    @functools.cached_property
    def global_tiles(self) -> list[Tile]:
        """Global tokens attend to their whole sequence."""
        return self._tiles([_open_block(parts[0], torch.cat(parts)) for parts in self._parts])

    @functools.cached_property
    def first_token_tiles(self) -> list[Tile]:
        """The same for first tokens only. Here a query's row is its sequence's index."""
        return self._tiles(
            [
                _open_block(torch.tensor([index]), torch.cat(parts))
                for index, parts in enumerate(self._parts)
            ]
        )

    def local_tiles(self, window: int) -> list[Tile]:
        """Other tokens attend to the global ones, and to half a window on each side."""
        if window not in self._local_tiles:
            self._local_tiles[window] = self._tiles(
                [
                    _window_block(shared, local, start, window // 2)
                    for shared, local in self._parts
                    for start in range(0, len(local), _QUERIES_PER_BLOCK)
                ]
            )
        return self._local_tiles[window]

    def _tiles(self, blocks: list[_Block]) -> list[Tile]:
        groups = [blocks] if self._stack_blocks else [[block] for block in blocks]
        return [self._tile(group) for group in groups]

    def _tile(self, blocks: list[_Block]) -> Tile:
        queries = pad_sequence([block.queries for block in blocks], True, padding_value=-1)
        keys = pad_sequence([block.keys for block in blocks], True)
        bias = torch.zeros(len(blocks), 1, queries.shape[1], keys.shape[1], dtype=self._dtype)
        for index, block in enumerate(blocks):
            # Padded queries keep a row of zeros, since a row with no key would give NaN.
            rows = bias[index, 0, : len(block.queries)]
            rows.fill_(-torch.inf)[:, : len(block.keys)].masked_fill_(block.allowed, 0)
        return Tile(
            queries=queries.clamp(min=0).to(self._device),
            keys=keys.to(self._device),
            bias=bias.to(self._device),
            real_queries=(queries.flatten() >= 0).nonzero()[:, 0].to(self._device),
        )


def _open_block(queries: Tensor, keys: Tensor) -> _Block:
    return _Block(queries, keys, torch.ones(1, len(keys), dtype=torch.bool))


def _window_block(shared: Tensor, local: Tensor, start: int, reach: int) -> _Block:
    end = start + _QUERIES_PER_BLOCK
    queries, near = local[start:end], local[max(0, start - reach) : end + reach]
    in_reach = (queries[:, None] - near).abs() <= reach
    allowed = torch.cat([in_reach.new_ones(len(queries), len(shared)), in_reach], dim=1)
    return _Block(queries, torch.cat([shared, near]), allowed)
