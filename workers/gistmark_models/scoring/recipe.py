"""How the default scorer is trained. Apart from `training`, so that reading it needs no torch."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Recipe:
    encoder: str = "sentence-transformers/all-MiniLM-L6-v2"
    epochs: int = 2
    summaries_per_step: int = 16
    encoder_learning_rate: float = 5e-5
    new_layer_learning_rate: float = 2e-3
    warmup_fraction: float = 0.1
    window_tokens: int = 256
    seed: int = 0
