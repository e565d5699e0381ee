"""The default scorer's network."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn

from gistmark_models.encoding.pooled import MeanPooling
from gistmark_models.pretrained import Pretrained
from gistmark_models.scoring.results import CRITERIA
from gistmark_models.scoring.tagged.features import FEATURES
from gistmark_models.scoring.tagged.inputs import COPY_TAGS, WindowBatch

_HIDDEN = 64
_BEND = 0.5
_LINE_PENALTY, _BEND_PENALTY = 30.0, 100.0


class TaggedEncoder(MeanPooling):
    """A pretrained encoder that is told which tokens come from the reading."""

    def __init__(self, pretrained: Pretrained, attention: str) -> None:
        super().__init__(pretrained.verified_folder(), attention)
        # Frozen word vectors keep the shipped weights small, and unseen words in step.
        self.transformer.get_input_embeddings().requires_grad_(False)
        self.copy_tags = nn.Embedding(COPY_TAGS, self.width)
        self.capitals = nn.Embedding(2, self.width)
        nn.init.zeros_(self.copy_tags.weight)
        nn.init.zeros_(self.capitals.weight)

    def forward(self, token_ids: Tensor, tags: Tensor, mask: Tensor) -> Tensor:
        marks = self.copy_tags(tags % COPY_TAGS) + self.capitals((tags >= COPY_TAGS).long())
        return self.pool(self.transformer.get_input_embeddings()(token_ids) + marks, mask)


class Head(nn.Module):
    """Blends three estimates: a curve through the features, a correction to it, and a fresh one."""

    feature_statistics: Tensor
    score_statistics: Tensor
    curve: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("feature_statistics", torch.ones(4, FEATURES))
        self.register_buffer("score_statistics", torch.ones(2, len(CRITERIA)))
        self.register_buffer("curve", torch.zeros(3 * FEATURES + 1, len(CRITERIA)))
        self.embed_features = nn.Sequential(nn.Linear(FEATURES, _HIDDEN), nn.GELU())
        self.fresh = nn.Linear(width + _HIDDEN, len(CRITERIA))
        self.correction = nn.Linear(width + _HIDDEN, len(CRITERIA))
        nn.init.zeros_(self.correction.weight)

    def fit_curve(self, features: Tensor, scores: Tensor) -> Tensor:
        """Fit by ridge regression, and return what each row gets from a fit without it."""
        self.feature_statistics = torch.stack(
            [features.amin(0), features.amax(0), features.mean(0), features.std(0).clamp(min=1e-3)]
        )
        self.score_statistics = torch.stack([scores.mean(0), scores.std(0).clamp(min=1e-3)])
        basis, targets = _basis(self._standard(features)).double(), self.standardize(scores)
        penalties = torch.tensor([_LINE_PENALTY] * FEATURES + [_BEND_PENALTY] * 2 * FEATURES + [0])
        solver = torch.linalg.solve(basis.T @ basis + penalties.diag(), basis.T)
        self.curve = (solver @ targets.double()).float()
        leverages = (basis * solver.T).sum(1, keepdim=True)
        errors = (targets - basis @ self.curve.double()) / (1 - leverages)
        left_out: Tensor = scores - errors.float() * self.score_statistics[1]
        return left_out

    def estimates(self, pooled: Tensor, features: Tensor) -> Tensor:
        """Return all three in standard units, so that each is trained to stand alone."""
        standard = self._standard(features)
        curve = _basis(standard) @ self.curve
        joint = torch.cat([pooled, self.embed_features(standard)], dim=1)
        return torch.stack([curve, curve + self.correction(joint), self.fresh(joint)])

    def standardize(self, scores: Tensor) -> Tensor:
        mean, deviation = self.score_statistics.unbind()
        return (scores - mean) / deviation

    def forward(self, pooled: Tensor, features: Tensor) -> Tensor:
        mean, deviation = self.score_statistics.unbind()
        return self.estimates(pooled, features).mean(0) * deviation + mean

    def _standard(self, features: Tensor) -> Tensor:
        low, high, mean, deviation = self.feature_statistics.unbind()
        # No rater saw values beyond this range, so they earn nothing more.
        return (features.clamp(low, high) - mean) / deviation


def _basis(standard: Tensor) -> Tensor:
    """Each feature gets a line that may bend twice."""
    bends = (standard - _BEND).relu(), (-standard - _BEND).relu()
    return torch.cat([standard, *bends, torch.ones_like(standard[:, :1])], dim=1)


class ScorerNetwork(nn.Module):
    def __init__(self, pretrained: Pretrained, attention: str = "sdpa") -> None:
        super().__init__()
        self.encoder = TaggedEncoder(pretrained, attention)
        self.head = Head(self.encoder.width)

    def pool(self, batches: Iterable[WindowBatch], summary_count: int) -> Tensor:
        """Return each summary's mean token state, over all of its windows."""
        device = self.head.fresh.weight.device
        pooled = torch.zeros(summary_count, self.encoder.width, device=device)
        for batch in batches:
            *inputs, owners, shares = (
                torch.from_numpy(array).to(device)
                for array in (*batch.encoder_inputs, batch.owners, batch.shares)
            )
            pooled = pooled.index_add(0, owners, self.encoder(*inputs) * shares[:, None])
        return pooled
