"""Train a Longformer for each criterion, as the published pair was trained."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import torch

from gistmark_models.batching import batches_by_tokens
from gistmark_models.devices import Device
from gistmark_models.fitting import fit, mixed_precision
from gistmark_models.schedule import OnStep
from gistmark_models.scoring.dataset import GradedSummary, scales_of
from gistmark_models.scoring.longformer import checkpoints
from gistmark_models.scoring.longformer.base import new_longformer
from gistmark_models.scoring.longformer.forward import predict
from gistmark_models.scoring.longformer.inputs import SequenceBuilder, TokenSequence
from gistmark_models.scoring.longformer.published import download
from gistmark_models.scoring.recipe import LongformerRecipe
from gistmark_models.scoring.results import CRITERIA

# A step's rows go through in parts of this many tokens, which bounds its memory.
_TOKEN_BUDGETS = {"cpu": 2_048, "cuda": 8_192}


def train_longformers(
    graded: Sequence[GradedSummary],
    recipe: LongformerRecipe,
    out: Path,
    workspace: Path,
    device: Device,
    on_step: OnStep,
) -> None:
    encoder = Path(recipe.encoder) if Path(recipe.encoder).is_dir() else download(recipe.encoder)
    for column, criterion in enumerate(CRITERIA):

        def on_own_step(done: int, total: int, finished_models: int = column) -> None:
            on_step(finished_models * total + done, len(CRITERIA) * total)

        # A checkpoint is moved into place only when whole, so one that is there is finished.
        if not (out / criterion).exists():
            _train(graded, column, recipe, encoder, workspace / criterion, device, on_own_step)
            (workspace / criterion).rename(out / criterion)


def _train(
    graded: Sequence[GradedSummary],
    column: int,
    recipe: LongformerRecipe,
    encoder: Path,
    out: Path,
    device: Device,
    on_step: OnStep,
) -> None:
    torch.manual_seed(recipe.seed)
    model = new_longformer(encoder, recipe.attention_window, recipe.layers)
    tokenizer = checkpoints.load_tokenizer(encoder, model.config.vocab_size)
    builder = SequenceBuilder(tokenizer.backend_tokenizer, checkpoints.max_tokens(model.config))
    built = {row: builder.build(row.text, row.reading) for row in sorted(graded, key=_reading)}
    usable = [(row, s) for row in graded if isinstance(s := built[row], TokenSequence)]
    scale = scales_of([row for row, _ in usable])[CRITERIA[column]]
    scores = torch.tensor([row.scores[column] for row, _ in usable], device=device)
    targets = (scores - scale.mean) / scale.standard_deviation
    # Dropout stays off: its noise drowns the small differences that a regression reads.
    torch.nn.Module.to(model, device).eval()

    def losses(rows: list[int], step: int) -> Iterator[torch.Tensor]:
        sequences = [usable[row][1] for row in rows]
        lengths = [len(sequence.token_ids) for sequence in sequences]
        for part in batches_by_tokens(lengths, _TOKEN_BUDGETS[device]):
            with mixed_precision(device):
                logits = predict(model, [sequences[index] for index in part])
            yield (logits - targets[rows][part]).square().sum() / len(rows)

    groups = [{"params": model.parameters(), "lr": recipe.learning_rate}]
    fit(model, groups, losses, len(usable), recipe, out.with_suffix(".pt"), on_step)

    # The raw logit is the score, so the scale goes into the last layer.
    with torch.no_grad():
        model.classifier.out_proj.weight.mul_(scale.standard_deviation)
        model.classifier.out_proj.bias.mul_(scale.standard_deviation).add_(scale.mean)
    model.config.gistmark_scale = scale.model_dump()
    model.save_pretrained(out)
    tokenizer.save_pretrained(out)


def _reading(row: GradedSummary) -> str:
    """Sorted by this, rows find their reading in the builder's cache."""
    return row.reading
