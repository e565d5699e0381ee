"""Train a scorer of either architecture."""

import random
from collections.abc import Sequence
from pathlib import Path

from gistmark_models.devices import Device
from gistmark_models.schedule import OnStep
from gistmark_models.scoring.dataset import GradedSummary
from gistmark_models.scoring.longformer.training import train_longformers
from gistmark_models.scoring.recipe import Recipe, TaggedRecipe
from gistmark_models.scoring.tagged.training import train_tagged


def train_scorer(
    graded: Sequence[GradedSummary],
    recipe: Recipe,
    out: Path,
    workspace: Path,
    device: Device = "cpu",
    on_step: OnStep = lambda done, total: None,
) -> None:
    """Write a model to `out`, keeping checkpoints in `workspace`. Both folders must exist."""
    if isinstance(recipe, TaggedRecipe):
        train_tagged(graded, recipe, out, workspace, device, on_step)
    else:
        train_longformers(graded, recipe, out, workspace, device, on_step)


def hold_out_readings(
    graded: Sequence[GradedSummary], fraction: float, seed: int
) -> tuple[list[GradedSummary], list[GradedSummary]]:
    """Split by reading. Unless the fraction is 0, each side gets one if there are two."""
    readings = sorted({row.reading for row in graded})
    count = min(max(1, round(len(readings) * fraction)), len(readings) - 1) if fraction else 0
    held_out = set(random.Random(seed).sample(readings, count))
    return (
        [row for row in graded if row.reading not in held_out],
        [row for row in graded if row.reading in held_out],
    )
