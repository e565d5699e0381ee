"""How a scorer is trained. Apart from `training`, so that reading it needs no torch."""

from dataclasses import dataclass
from typing import ClassVar

from gistmark_models.schedule import Schedule


@dataclass(frozen=True, kw_only=True)
class TaggedRecipe(Schedule):
    architecture: ClassVar = "default"

    encoder: str = "sentence-transformers/all-MiniLM-L6-v2"
    epochs: int = 2
    rows_per_step: int = 16
    learning_rate: float = 7e-5
    new_layer_learning_rate: float = 2e-3
    window_tokens: int = 256
    reference_group: str | None = None
    """What percentiles call the training summaries."""


@dataclass(frozen=True, kw_only=True)
class LongformerRecipe(Schedule):
    architecture: ClassVar = "longformer"

    encoder: str = "allenai/longformer-base-4096"
    epochs: int = 3
    rows_per_step: int = 8
    learning_rate: float = 3e-5
    attention_window: int = 256
    layers: int | None = None
    """Keep only this many of the encoder's layers."""


Recipe = TaggedRecipe | LongformerRecipe
