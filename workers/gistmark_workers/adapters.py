"""Give each kind of model the one shape that the runner knows."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol

from gistmark.errors import Reason
from gistmark_jobs.claims import ClaimedItem
from gistmark_jobs.records import Failure, Kind, Outcome
from gistmark_jobs.settings import BUILT_IN_MODELS, Settings
from gistmark_models.errors import ModelLoadError
from gistmark_models.results import Model, Unscored
from gistmark_models.reviews.folder import folder_of, is_review_model
from gistmark_models.reviews.results import ReviewAnalysis, ReviewAnalyzer
from gistmark_models.scoring.loading import load_scorer
from gistmark_models.scoring.results import CRITERIA, Submission
from gistmark_models.scoring.scorer import Scorer
from gistmark_workers.stored_scores import stored_scores

_WARM_UP = ClaimedItem(
    key=(0, 0), kind="", text="The class is about bees.", reading="A class on bees.", brief={}
)


class Adapter(Protocol):
    kind: Kind

    @property
    def model(self) -> Model: ...

    def run(self, items: Sequence[ClaimedItem]) -> list[Outcome]: ...


@dataclasses.dataclass
class ScoringAdapter:
    model: Scorer
    kind: Kind = Kind.SCORING

    def run(self, items: Sequence[ClaimedItem]) -> list[Outcome]:
        results = self.model.score(Submission(i.text, i.reading, **i.brief) for i in items)
        return [_failure(r) if isinstance(r, Unscored) else stored_scores(r) for r in results]


@dataclasses.dataclass
class ReviewAdapter:
    model: ReviewAnalyzer
    kind: Kind = Kind.REVIEWS

    def run(self, items: Sequence[ClaimedItem]) -> list[Outcome]:
        results = self.model.analyze([item.text for item in items])
        return [_failure(r) if isinstance(r, Unscored) else self._analysis(r) for r in results]

    def _analysis(self, analysis: ReviewAnalysis) -> dict[str, Any]:
        return {
            "scales": [
                [name, scale.minimum, scale.maximum] for name, scale in self.model.scales.items()
            ],
            "ratings": analysis.ratings,
            "spans": analysis.spans,
            "attention": analysis.attention.tolist(),
            "sentence_ratings": analysis.sentence_ratings.tolist(),
            "relevance": analysis.relevance.tolist(),
            "levels": analysis.levels.tolist(),
        }


def load_model(name: str, settings: Settings) -> Adapter:
    if name not in settings.model_names:
        raise ModelLoadError("The worker's settings have no model of that name.")
    source = settings.models.get(
        name, folder_of(name) if BUILT_IN_MODELS.get(name) == Kind.REVIEWS else name
    )
    adapter: Adapter
    if isinstance(source, Path) and is_review_model(source):
        from gistmark_models.reviews.model import ReviewModel

        adapter = ReviewAdapter(ReviewModel.load(source, settings.device))
    else:
        adapter = ScoringAdapter(load_scorer(source, settings.device))
    adapter.run([_WARM_UP])
    return adapter


def _failure(unscored: Unscored) -> Failure:
    return Failure(Reason(unscored.name), unscored.value)


def standard_scores(adapter: Adapter, outcomes: Sequence[Outcome]) -> dict[str, list[float]]:
    """Return each score's values in standard deviations from its training mean, to watch drift."""
    results = [outcome for outcome in outcomes if isinstance(outcome, dict)]
    scales = adapter.model.scales
    names = CRITERIA if adapter.kind == Kind.SCORING else list(scales)
    scores = {}
    for column, name in enumerate(names):
        scale = scales.get(name)
        mean, deviation = (scale.mean, scale.standard_deviation) if scale else (0, 1)
        values = (
            r[name] if adapter.kind == Kind.SCORING else r["ratings"][column] for r in results
        )
        scores[name] = [(value - mean) / deviation for value in values if value is not None]
    return scores
