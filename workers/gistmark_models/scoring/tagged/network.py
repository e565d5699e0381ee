"""The default scorer's network."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn

from gistmark_models.encoding.pooled import MeanPooling
from gistmark_models.pretrained import Pretrained
from gistmark_models.scoring.results import CRITERIA
from gistmark_models.scoring.tagged.inputs import COPY_TAGS, WindowBatch
from gistmark_models.scoring.tagged.overlap import COUNT_FEATURES

_HIDDEN = 64
# Counts are less accurate than the encoder, but they cannot learn a reading's topic.
_COUNTS_ONLY_SHARE = 1 / 3


class TaggedEncoder(MeanPooling):
    """A pretrained encoder that is told which tokens come from the reading."""

    def __init__(self, pretrained: Pretrained, attention: str) -> None:
        super().__init__(pretrained.verified_folder(), attention)
        # Frozen word vectors keep the shipped weights small, and unseen words in step.
        self.transformer.get_input_embeddings().requires_grad_(False)
        self.copy_tags = nn.Embedding(COPY_TAGS, self.width)
        nn.init.zeros_(self.copy_tags.weight)

    def forward(self, token_ids: Tensor, copy_tags: Tensor, mask: Tensor) -> Tensor:
        embedded = self.transformer.get_input_embeddings()(token_ids) + self.copy_tags(copy_tags)
        return self.pool(embedded, mask)


class Head(nn.Module):
    """Blends two estimates: one from text and counts together, one from the counts alone."""

    count_statistics: Tensor
    score_statistics: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("count_statistics", torch.ones(4, COUNT_FEATURES))
        self.register_buffer("score_statistics", torch.ones(2, len(CRITERIA)))
        self.embed_counts = nn.Sequential(nn.Linear(COUNT_FEATURES, _HIDDEN), nn.GELU())
        self.joint = nn.Linear(width + _HIDDEN, len(CRITERIA))
        self.counts_only = nn.Sequential(
            nn.Linear(COUNT_FEATURES, _HIDDEN), nn.GELU(), nn.Linear(_HIDDEN, len(CRITERIA))
        )

    def fit_statistics(self, counts: Tensor, scores: Tensor) -> None:
        self.count_statistics = torch.stack(
            [counts.amin(0), counts.amax(0), counts.mean(0), counts.std(0).clamp(min=1e-3)]
        )
        self.score_statistics = torch.stack([scores.mean(0), scores.std(0).clamp(min=1e-3)])

    def estimates(self, pooled: Tensor, counts: Tensor) -> Tensor:
        """Return both estimates in standard units, so that each is trained to stand alone."""
        low, high, mean, deviation = self.count_statistics
        # No rater saw counts beyond this range, so they earn nothing more.
        counts = (counts.clamp(low, high) - mean) / deviation
        joint = self.joint(torch.cat([pooled, self.embed_counts(counts)], dim=1))
        return torch.stack([joint, self.counts_only(counts)])

    def standardize(self, scores: Tensor) -> Tensor:
        mean, deviation = self.score_statistics.unbind()
        return (scores - mean) / deviation

    def forward(self, pooled: Tensor, counts: Tensor) -> Tensor:
        joint, counts_only = self.estimates(pooled, counts).unbind()
        mean, deviation = self.score_statistics.unbind()
        return (joint + (counts_only - joint) * _COUNTS_ONLY_SHARE) * deviation + mean


class ScorerNetwork(nn.Module):
    def __init__(self, pretrained: Pretrained, attention: str = "sdpa") -> None:
        super().__init__()
        self.encoder = TaggedEncoder(pretrained, attention)
        self.head = Head(self.encoder.width)

    def pool(self, batches: Iterable[WindowBatch], summary_count: int) -> Tensor:
        """Return each summary's mean token state, over all of its windows."""
        device = self.head.joint.weight.device
        pooled = torch.zeros(summary_count, self.encoder.width, device=device)
        for batch in batches:
            *inputs, owners, shares = (
                torch.from_numpy(array).to(device)
                for array in (*batch.encoder_inputs, batch.owners, batch.shares)
            )
            pooled = pooled.index_add(0, owners, self.encoder(*inputs) * shares[:, None])
        return pooled
