"""What every stage of a summariser's training has to hand."""

import functools
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from torch import nn

from gistmark_models.devices import Device
from gistmark_models.encoding.sentence_encoder import Encode
from gistmark_models.fitting import Losses, fit
from gistmark_models.schedule import OnStep, Schedule
from gistmark_models.summarizing.dataset import Example
from gistmark_models.summarizing.parts import Part, parts_of
from gistmark_models.summarizing.recipe import SummarizerRecipe

PAIRS_PER_STEP = 16


@dataclass(frozen=True, kw_only=True)
class Run:
    examples: Sequence[Example]
    recipe: SummarizerRecipe
    unfinished: Path
    """Where checkpoints go."""
    encode: Encode
    device: Device
    progress: Callable[[str], AbstractContextManager[OnStep]]

    @functools.cached_property
    def parts(self) -> list[list[Part]]:
        """Each example's. Stages share them, so that a reading is encoded once."""
        return [parts_of(example.prose, self.encode) for example in self.examples]

    def fit(
        self,
        stage: str,
        network: nn.Module,
        losses: Losses,
        row_count: int,
        learning_rate: float,
        epochs: int | None = None,
        rows_per_step: int = PAIRS_PER_STEP,
        weight_decay: float = 0.01,
    ) -> None:
        schedule = Schedule(
            epochs=epochs or self.recipe.epochs, rows_per_step=rows_per_step, seed=self.recipe.seed
        )
        trained = [each for each in network.train().parameters() if each.requires_grad]
        group = {"params": trained, "lr": learning_rate, "weight_decay": weight_decay}
        with self.progress(stage) as show:
            fit(network, [group], losses, row_count, schedule, self.unfinished / stage, show)
        network.eval()
