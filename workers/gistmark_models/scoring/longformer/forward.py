"""Longformer's forward pass for one pattern: global tokens first, and a score read from the first.

It computes what `transformers` does with the same weights, and nothing that the score does not use.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention
from transformers import LongformerForSequenceClassification

from gistmark_models.scoring.longformer.inputs import TokenSequence
from gistmark_models.scoring.longformer.layout import Layout, Tile

# The feed-forward layer is four times as wide as the rest, so on a CPU it takes rows in parts.
_CPU_FEED_FORWARD_ROWS = 512


def predict(
    model: LongformerForSequenceClassification,
    sequences: Sequence[TokenSequence],
    *,
    stack_blocks: bool | None = None,
) -> Tensor:
    """Return each sequence's logit. Gradients flow, so training uses this too."""
    stack_blocks = model.device.type == "cuda" if stack_blocks is None else stack_blocks
    layout = Layout(sequences, model.device, model.dtype, stack_blocks=stack_blocks)
    positions = layout.positions + model.longformer.embeddings.padding_idx + 1
    states = model.longformer.embeddings(layout.token_ids[None], position_ids=positions[None])[0]
    *layers, last = model.longformer.encoder.layer
    for layer in layers:
        states = _after_attention(layer, states, _attend(layer, states, layout))
    firsts = states[layout.first_rows]
    firsts = _after_attention(last, firsts, _attend_from_first(last, firsts, states, layout))
    logits: Tensor = model.classifier(firsts[:, None])
    return logits[:, 0].float()


def _attend(layer: Any, states: Tensor, layout: Layout) -> Tensor:
    weights = layer.attention.self
    queries = torch.cat(
        [
            _linear(weights.query_global, states[: layout.global_count]),
            _linear(weights.query, states[layout.global_count :]),
        ]
    )
    outputs = []
    for to_keys, to_values, tiles in (
        (weights.key_global, weights.value_global, layout.global_tiles),
        (weights.key, weights.value, layout.local_tiles(2 * weights.one_sided_attn_window_size)),
    ):
        keys, values = _linear(to_keys, states), _linear(to_values, states)
        outputs += [_attend_tile(tile, queries, keys, values, weights.num_heads) for tile in tiles]
    return torch.cat(outputs)


def _attend_tile(tile: Tile, queries: Tensor, keys: Tensor, values: Tensor, heads: int) -> Tensor:
    def by_head(matrix: Tensor, rows: Tensor) -> Tensor:
        return matrix.index_select(0, rows.flatten()).view(*rows.shape, heads, -1).transpose(1, 2)

    output = scaled_dot_product_attention(
        by_head(queries, tile.queries),
        by_head(keys, tile.keys),
        by_head(values, tile.keys),
        tile.bias.to(queries.dtype),
    )
    return output.transpose(1, 2).reshape(-1, queries.shape[1]).index_select(0, tile.real_queries)


def _attend_from_first(layer: Any, firsts: Tensor, states: Tensor, layout: Layout) -> Tensor:
    """With one query, the key and value weights are applied to it and not to every token.

    The key's bias adds the same to every logit, so the softmax drops it.
    """
    weights = layer.attention.self
    by_head = weights.num_heads, weights.head_dim
    queries = weights.query_global(firsts).unflatten(1, by_head)
    probes = torch.einsum("shd,hdw->shw", queries, weights.key_global.weight.unflatten(0, by_head))
    means = []
    for tile in layout.first_token_tiles:
        tokens = states[tile.keys][:, None].to(probes.dtype)
        bias = tile.bias.to(probes.dtype)
        means.append(
            scaled_dot_product_attention(
                probes[tile.queries], tokens, tokens, bias, scale=weights.head_dim**-0.5
            )[:, 0]
        )
    to_values = weights.value_global.weight.unflatten(0, by_head)
    output: Tensor = torch.einsum("shw,hdw->shd", torch.cat(means), to_values).flatten(1)
    return output + weights.value_global.bias  # type: ignore[no-any-return]


def _after_attention(layer: Any, states: Tensor, attended: Tensor) -> Tensor:
    def add_and_normalize(block: Any, residual: Tensor, inputs: Tensor) -> Tensor:
        output: Tensor = block.LayerNorm(_linear(block.dense, inputs) + residual)
        return output

    states = add_and_normalize(layer.attention.output, states, attended)
    widen = layer.intermediate
    return torch.cat(
        [
            add_and_normalize(
                layer.output, part, widen.intermediate_act_fn(_linear(widen.dense, part))
            )
            for part in states.split(_CPU_FEED_FORWARD_ROWS if states.is_cpu else len(states))
        ]
    )


def _linear(layer: nn.Linear, inputs: Tensor) -> Tensor:
    """On a CPU, ask for oneDNN: torch's usual BLAS leaves half the speed of AMD's cores unused."""
    is_plain_cpu = inputs.is_cpu and inputs.dtype == torch.float32 and not torch.is_grad_enabled()
    if is_plain_cpu and torch.backends.mkldnn.is_available():
        # The operator that torch's own compiler emits. The public route copies both ways.
        output: Tensor = torch.ops.mkldnn._linear_pointwise(
            inputs, layer.weight, layer.bias, "none", [], ""
        )
        return output
    return nn.functional.linear(inputs, layer.weight, layer.bias)
