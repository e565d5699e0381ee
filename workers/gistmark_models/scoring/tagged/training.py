"""Fine-tune the default scorer."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch

from gistmark_models.devices import Device
from gistmark_models.fitting import fit, mixed_precision
from gistmark_models.pretrained import Pretrained
from gistmark_models.schedule import OnStep
from gistmark_models.scoring.analysis.analyzer import Analyzer
from gistmark_models.scoring.analysis.summary import Analysis
from gistmark_models.scoring.dataset import GradedSummary, scales_of
from gistmark_models.scoring.norms import Norms, ScoreNorms
from gistmark_models.scoring.recipe import TaggedRecipe
from gistmark_models.scoring.tagged.folder import CONFIG_FILE, ScorerConfig
from gistmark_models.scoring.tagged.inputs import EncodedSummary, SummaryEncoder, window_batches
from gistmark_models.scoring.tagged.network import ScorerNetwork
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
    usable, summaries, summary_words, reading_words = [], [], [], set()
    classes: dict[str, list[EncodedSummary]] = {}
    analyses = Analyzer(device).analyze((row.text, row.reading) for row in graded)
    for row, analysis in zip(graded, analyses, strict=True):
        if isinstance(analysis, Analysis):
            usable.append(row)
            summaries.append(encoder.encode(analysis))
            classes.setdefault(row.reading, []).append(summaries[-1])
            summary_words.append(len(analysis.clean.words))
            reading_words.add(len(analysis.reading.clean.words))
    scales = scales_of(usable)
    swap = TopicSwap(list(classes.values()), encoder.vocabulary())

    torch.manual_seed(recipe.seed)
    network = ScorerNetwork(pretrained)
    scores = torch.tensor([row.scores for row in usable])
    features = torch.from_numpy(np.stack([summary.features for summary in summaries]))
    # The curve's error on its own readings is about that of the whole network on a new one.
    estimated = network.head.fit_curve(features, scores)
    by_criterion = map(ScoreNorms.fit, scores.numpy().T, estimated.numpy().T)
    norms = Norms.fit(
        recipe.reference_group or f"the {len(usable):,} summaries that the model was trained on",
        dict(zip(scales, by_criterion, strict=True)),
        summary_words,
        list(reading_words),
    )
    config = ScorerConfig(
        encoder=pretrained, window_tokens=recipe.window_tokens, scales=scales, norms=norms
    )
    targets, features = network.head.standardize(scores).to(device), features.to(device)
    # Dropout stays off: it changes the variance of the states, which biases a regression.
    network.to(device).eval()

    def losses(rows: list[int], step: int) -> Iterator[torch.Tensor]:
        rng = np.random.default_rng([recipe.seed, step])
        # Rows are drawn at random and sorted only within a step, as length predicts the score.
        batches = window_batches([swap(summaries[i], rng) for i in rows], _TOKEN_BUDGETS[device])
        with mixed_precision(device):
            pooled = network.pool(batches, len(rows))
        yield (network.head.estimates(pooled, features[rows]) - targets[rows]).square().mean()

    tuned = [weight for weight in network.encoder.transformer.parameters() if weight.requires_grad]
    new_layers = network.encoder.copy_tags, network.encoder.capitals, network.head
    new = [weight for layer in new_layers for weight in layer.parameters()]
    groups = [
        {"params": tuned, "lr": recipe.learning_rate},
        {"params": new, "lr": recipe.new_layer_learning_rate},
    ]
    fit(network, groups, losses, len(usable), recipe, workspace / "checkpoint.pt", on_step)
    save_weights(network, pretrained, out)
    (out / CONFIG_FILE).write_text(config.model_dump_json(indent=2) + "\n", encoding="utf-8")
