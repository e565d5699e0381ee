"""A pretrained encoder that gives one vector for a sequence.

`python -m gistmark_models.encoding.pooled FOLDER OUT < TUNING` exports it.
"""

import sys
from pathlib import Path

import torch
import transformers
from safetensors.torch import load
from torch import Tensor, nn

from gistmark_models.encoding.deltas import names_in, unpacked
from gistmark_models.pretrained import quiet_transformers

_MASKED = -1e4  # Finite in half precision.
# This exports as plain operations, which the runtime fuses best.
EXPORT_ATTENTION = "eager"


class MeanPooling(nn.Module):
    def __init__(self, folder: Path, attention: str = "sdpa") -> None:
        super().__init__()
        quiet_transformers()
        self.transformer = transformers.AutoModel.from_pretrained(
            folder, attn_implementation=attention, dtype=torch.float32
        )
        self.transformer.pooler = None
        self.width: int = self.transformer.config.hidden_size

    def pool(self, embedded: Tensor, mask: Tensor) -> Tensor:
        """Return each sequence's mean token state."""
        bias = ((1 - mask) * _MASKED)[:, None, None, :].to(embedded.dtype)
        states: Tensor = self.transformer(inputs_embeds=embedded, attention_mask=bias)[0]
        return (states.float() * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)


class PooledEncoder(MeanPooling):
    def __init__(self, folder: Path, attention: str = "sdpa", tuning: bytes = b"") -> None:
        """`tuning` is a safetensors file of changes to the weights."""
        super().__init__(folder, attention)
        changes, weights = load(tuning) if tuning else {}, self.state_dict()
        for name in names_in(changes):
            weights[name] += unpacked(name, changes)

    def forward(self, token_ids: Tensor, mask: Tensor) -> Tensor:
        return self.pool(self.transformer.get_input_embeddings()(token_ids), mask)


def export_graph(module: nn.Module, inputs: tuple[Tensor, ...], axes: int, path: Path) -> None:
    """The first `axes` axes of every input may have any size."""
    shape = dict(enumerate(["rows", "tokens"][:axes]))
    torch.onnx.export(
        module.eval(), inputs, path, dynamic_shapes=[shape] * len(inputs), external_data=False
    )


if __name__ == "__main__":
    example = torch.zeros(2, 16, dtype=torch.int64), torch.ones(2, 16)
    encoder = PooledEncoder(Path(sys.argv[1]), EXPORT_ATTENTION, sys.stdin.buffer.read())
    export_graph(encoder, example, 2, Path(sys.argv[2], "encoder.onnx"))
