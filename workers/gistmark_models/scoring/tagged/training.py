"""Fine-tune the default scorer."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch

from gistmark_models.devices import Device
from gistmark_models.fitting import fit, mixed_precision
from gistmark_models.pretrained import Pretrained
from gistmark_models.schedule import OnStep
from gistmark_models.scoring.dataset import GradedSummary, scales_of
from gistmark_models.scoring.recipe import TaggedRecipe
from gistmark_models.scoring.tagged.folder import CONFIG_FILE, ScorerConfig
from gistmark_models.scoring.tagged.inputs import EncodedSummary, SummaryEncoder, window_batches
from gistmark_models.scoring.tagged.network import ScorerNetwork
from gistmark_models.scoring.tagged.overlap import ReadingIndex
from gistmark_models.scoring.tagged.topic_swap import TopicSwap
from gistmark_models.scoring.tagged.weights import save_weights

_TOKEN_BUDGETS = {"cpu": 512, "cuda": 16_384}


def train_tagged(
    graded: Sequence[GradedSummary],
    recipe: TaggedRecipe,
    out: Path,
    workspace: Path,
    device: Device,
    on_step: OnStep,
) -> None:
    pretrained = Pretrained.pin(recipe.encoder)
    encoder = SummaryEncoder(pretrained.folder(), recipe.window_tokens)
    indexes = {reading: ReadingIndex(reading) for reading in {row.reading for row in graded}}
    usable, summaries = [], []
    classes: dict[str, list[EncodedSummary]] = {}
    for row in graded:
        if encoded := encoder.encode(row.text, indexes[row.reading]):
            usable.append(row)
            summaries.append(encoded)
            classes.setdefault(row.reading, []).append(encoded)
    config = ScorerConfig(
        encoder=pretrained, window_tokens=recipe.window_tokens, scales=scales_of(usable)
    )
    swap = TopicSwap(list(classes.values()), encoder.vocabulary())

    torch.manual_seed(recipe.seed)
    network = ScorerNetwork(pretrained)
    scores = torch.tensor([row.scores for row in usable])
    counts = torch.from_numpy(np.stack([summary.counts for summary in summaries]))
    network.head.fit_statistics(counts, scores)
    targets, counts = network.head.standardize(scores).to(device), counts.to(device)
    # Dropout stays off: it changes the variance of the states, which biases a regression.
    network.to(device).eval()

    def losses(rows: list[int], step: int) -> Iterator[torch.Tensor]:
        rng = np.random.default_rng([recipe.seed, step])
        # Rows are drawn at random and sorted only within a step, as length predicts the score.
        batches = window_batches([swap(summaries[i], rng) for i in rows], _TOKEN_BUDGETS[device])
        with mixed_precision(device):
            pooled = network.pool(batches, len(rows))
        yield (network.head.estimates(pooled, counts[rows]) - targets[rows]).square().mean()

    tuned = [weight for weight in network.encoder.transformer.parameters() if weight.requires_grad]
    new = [*network.encoder.copy_tags.parameters(), *network.head.parameters()]
    groups = [
        {"params": tuned, "lr": recipe.learning_rate},
        {"params": new, "lr": recipe.new_layer_learning_rate},
    ]
    fit(network, groups, losses, len(usable), recipe, workspace / "checkpoint.pt", on_step)
    save_weights(network, pretrained, out)
    (out / CONFIG_FILE).write_text(config.model_dump_json(indent=2) + "\n", encoding="utf-8")
