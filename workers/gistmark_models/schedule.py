"""The part of a recipe that the training loop reads."""

from collections.abc import Callable
from dataclasses import dataclass

OnStep = Callable[[int, int], None]
"""Called with the steps done and the steps in all."""


@dataclass(frozen=True, kw_only=True)
class Schedule:
    epochs: int
    rows_per_step: int
    warmup_fraction: float = 0.1
    seed: int = 0
