"""Fine-tune a scorer and write its folder."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from transformers import get_linear_schedule_with_warmup

from gistmark_models.devices import Device
from gistmark_models.errors import InputError
from gistmark_models.pretrained import Pretrained
from gistmark_models.scoring.card import write_card
from gistmark_models.scoring.dataset import GradedSummary
from gistmark_models.scoring.folder import CONFIG_FILE, CRITERIA, Scale, ScorerConfig
from gistmark_models.scoring.inputs import EncodedSummary, SummaryEncoder, window_batches
from gistmark_models.scoring.network import ScorerNetwork
from gistmark_models.scoring.overlap import ReadingIndex
from gistmark_models.scoring.recipe import Recipe
from gistmark_models.scoring.topic_swap import TopicSwap
from gistmark_models.scoring.weights import save_weights

OnStep = Callable[[int, int], None]
"""Called with the steps done and the steps in all."""

_FEWEST_SUMMARIES = 8
_TOKEN_BUDGETS = {"cpu": 512, "cuda": 16_384}


def train_scorer(
    graded: Sequence[GradedSummary],
    out: Path,
    recipe: Recipe,
    device: Device = "cpu",
    on_step: OnStep = lambda done, total: None,
) -> None:
    """Train for a fixed number of steps. No held-out data can influence the result."""
    pretrained = Pretrained.pin(recipe.encoder)
    encoder = SummaryEncoder(pretrained.folder(), recipe.window_tokens)
    summaries, scores, swap = _encode(graded, encoder)
    out.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(recipe.seed)
    network = ScorerNetwork(pretrained)
    _fit(network, summaries, scores, swap, recipe, device, on_step)

    config = ScorerConfig(
        encoder=pretrained,
        window_tokens=recipe.window_tokens,
        scales={name: _scale(column) for name, column in zip(CRITERIA, scores.T, strict=True)},
    )
    save_weights(network, pretrained, out)
    (out / CONFIG_FILE).write_text(config.model_dump_json(indent=2) + "\n", encoding="utf-8")
    write_card(out, config, recipe, graded)


def _encode(
    graded: Sequence[GradedSummary], encoder: SummaryEncoder
) -> tuple[list[EncodedSummary], torch.Tensor, TopicSwap]:
    indexes = {reading: ReadingIndex(reading) for reading in {row.reading for row in graded}}
    usable = [
        (encoded, row)
        for row in graded
        if (encoded := encoder.encode(row.text, indexes[row.reading]))
    ]
    if len(usable) < _FEWEST_SUMMARIES:
        raise InputError(
            f"Training needs at least {_FEWEST_SUMMARIES} summaries; {len(usable)} have words."
        )
    classes: dict[str, list[EncodedSummary]] = {}
    for encoded, row in usable:
        classes.setdefault(row.reading, []).append(encoded)
    return (
        [encoded for encoded, _ in usable],
        torch.tensor([row.scores for _, row in usable]),
        TopicSwap(list(classes.values()), encoder.vocabulary()),
    )


def _fit(
    network: ScorerNetwork,
    summaries: list[EncodedSummary],
    scores: torch.Tensor,
    swap: TopicSwap,
    recipe: Recipe,
    device: Device,
    on_step: OnStep,
) -> None:
    counts = torch.from_numpy(np.stack([summary.counts for summary in summaries]))
    network.head.fit_statistics(counts, scores)
    targets = network.head.standardize(scores).to(device)
    counts = counts.to(device)
    # Dropout stays off: it changes the variance of the states, which biases a regression.
    network.to(device).eval()

    steps_per_epoch = math.ceil(len(summaries) / recipe.summaries_per_step)
    order = torch.Generator().manual_seed(recipe.seed)
    steps = [
        rows
        for _ in range(recipe.epochs)
        for rows in torch.randperm(len(summaries), generator=order).tensor_split(steps_per_epoch)
    ]
    optimizer = _optimizer(network, recipe)
    schedule = get_linear_schedule_with_warmup(
        optimizer, round(len(steps) * recipe.warmup_fraction), len(steps)
    )
    use_bfloat16 = _has_fast_bfloat16(device)
    for done, rows in enumerate(steps, start=1):
        # Rows are drawn at random and sorted only within a step, as length predicts the score.
        rng = np.random.default_rng([recipe.seed, done])
        batches = window_batches(
            [swap(summaries[row], rng) for row in rows], _TOKEN_BUDGETS[device]
        )
        with torch.autocast(device, torch.bfloat16, enabled=use_bfloat16):
            pooled = network.pool(batches, len(rows))
        errors = network.head.estimates(pooled, counts[rows]) - targets[rows]
        errors.square().mean().backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
        on_step(done, len(steps))


def _optimizer(network: ScorerNetwork, recipe: Recipe) -> torch.optim.Optimizer:
    pretrained = [p for p in network.encoder.transformer.parameters() if p.requires_grad]
    new_layers = [*network.encoder.copy_tags.parameters(), *network.head.parameters()]
    return torch.optim.AdamW(
        [
            {"params": pretrained, "lr": recipe.encoder_learning_rate},
            {"params": new_layers, "lr": recipe.new_layer_learning_rate},
        ],
        fused=True,
    )


def _has_fast_bfloat16(device: Device) -> bool:
    if device == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def _scale(scores: torch.Tensor) -> Scale:
    return Scale(
        mean=round(scores.mean().item(), 4),
        standard_deviation=round(scores.std().item(), 4),
        minimum=round(scores.min().item(), 4),
        maximum=round(scores.max().item(), 4),
    )
