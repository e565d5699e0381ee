"""Score with a Content and a Wording Longformer."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import torch

from gistmark_models.batching import batches_by_tokens
from gistmark_models.devices import Device
from gistmark_models.results import Scale, Unscored
from gistmark_models.scoring.analysis.summary import Analysis
from gistmark_models.scoring.longformer import checkpoints
from gistmark_models.scoring.longformer.forward import predict
from gistmark_models.scoring.longformer.inputs import SequenceBuilder, TokenSequence
from gistmark_models.scoring.results import CRITERIA, Scores
from gistmark_models.text.clean import undisguised
from gistmark_models.text.markup import without_markup

# One long sequence already keeps a CPU busy.
_TOKEN_BUDGETS = {"cpu": 1, "cuda": 65_536}
_SUMMARIES_AT_ONCE = 512


class LongformerRater:
    """Use it from one thread at a time."""

    norms = None

    def __init__(self, folders: Mapping[str, Path], device: Device) -> None:
        """`folders` has a checkpoint for each criterion."""
        self.device = device
        self._checkpoints = [Checkpoint(folders[criterion], device) for criterion in CRITERIA]
        self.revision = checkpoints.revision_of(folders[criterion] for criterion in CRITERIA)
        self.scales = {
            criterion: checkpoint.scale
            for criterion, checkpoint in zip(CRITERIA, self._checkpoints, strict=True)
            if checkpoint.scale
        }

    def rate(self, analyses: Sequence[Analysis]) -> list[Scores | Unscored]:
        """Plain text goes in whole, so that it gets the published scores."""
        return self.score((undisguised(a.text), without_markup(a.reading.typed)) for a in analyses)

    def score(self, pairs: Iterable[tuple[str, str]]) -> list[Scores | Unscored]:
        remaining = iter(pairs)
        results: list[Scores | Unscored] = []
        while chunk := list(itertools.islice(remaining, _SUMMARIES_AT_ONCE)):
            by_criterion = (checkpoint.score(chunk) for checkpoint in self._checkpoints)
            results += map(_combined, *by_criterion)
        return results


class Checkpoint:
    """One criterion's model, with its own tokenizer and length limit."""

    def __init__(self, folder: Path, device: Device) -> None:
        self._model = checkpoints.load_model(folder)
        if device == "cuda":
            self._model.half().cuda()
        config = self._model.config
        tokenizer = checkpoints.load_tokenizer(folder, config.vocab_size)
        self._builder = SequenceBuilder(tokenizer.backend_tokenizer, checkpoints.max_tokens(config))
        self.token_budget = _TOKEN_BUDGETS[device]
        recorded = getattr(config, "gistmark_scale", None)
        self.scale = Scale(**recorded) if recorded else None

    def score(self, pairs: list[tuple[str, str]]) -> list[tuple[float, float] | Unscored]:
        """Return each pair's score, and the fraction of its reading that was read."""
        built = [self._builder.build(*pair) for pair in pairs]
        sequences = [sequence for sequence in built if isinstance(sequence, TokenSequence)]
        logits: dict[int, float] = {}
        for batch in batches_by_tokens([len(s.token_ids) for s in sequences], self.token_budget):
            logits.update(zip(batch, self._run([sequences[i] for i in batch]), strict=True))
        in_order = (logits[index] for index in range(len(sequences)))
        return [
            s if isinstance(s, Unscored) else (next(in_order), s.reading_fraction) for s in built
        ]

    @torch.inference_mode()
    def _run(self, batch: list[TokenSequence]) -> list[float]:
        try:
            return predict(self._model, batch).tolist()
        except torch.OutOfMemoryError:
            if len(batch) == 1:
                raise
        # Outside the handler, whose traceback holds the tensors of the failed try.
        half = len(batch) // 2
        self.token_budget = min(self.token_budget, half * len(batch[0].token_ids))
        return self._run(batch[:half]) + self._run(batch[half:])


def _combined(
    content: tuple[float, float] | Unscored, wording: tuple[float, float] | Unscored
) -> Scores | Unscored:
    if isinstance(content, Unscored):
        return content
    if isinstance(wording, Unscored):
        return wording
    return Scores(content[0], wording[0], reading_fraction=min(content[1], wording[1]))
