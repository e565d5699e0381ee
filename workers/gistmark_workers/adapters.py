"""Give each kind of model the one shape that the runner knows."""

import abc
import itertools
import logging
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, ClassVar, Generic, Self, TypeVar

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
from gistmark_models.summarizing.folder import is_summarizer, summarizer_folder
from gistmark_models.summarizing.results import ReadingSummary, Request
from gistmark_models.summarizing.summarizer import Summarizer
from gistmark_workers.stored_scores import stored_scores

logger = logging.getLogger(__name__)

Held = TypeVar("Held", bound=Model, covariant=True)
Stored = dict[str, Any]

_WARM_UP = ClaimedItem((0, 0), "", "The class is about bees.", "A class on bees.", {}, {})


class Adapter(abc.ABC, Generic[Held]):
    kind: ClassVar[Kind]

    def __init__(self, model: Held) -> None:
        self.model = model

    @classmethod
    @abc.abstractmethod
    def load(cls, source: Path | str, settings: Settings) -> Self:
        """`source` is a folder, or the name of a built-in model."""

    def run(self, items: Sequence[ClaimedItem]) -> list[Outcome]:
        return [
            Failure(Reason(each.name), each.value) if isinstance(each, Unscored) else each
            for each in self.results(items)
        ]

    @abc.abstractmethod
    def results(self, items: Sequence[ClaimedItem]) -> Iterable[Outcome | Unscored]: ...

    def scores_in(self, result: Stored) -> dict[str, float | None]:
        """Return the numbers that are watched for drift."""
        return {}

    def standard_scores(self, results: Sequence[Stored]) -> dict[str, list[float]]:
        """Return each score's values in standard deviations from its training mean."""
        scores: dict[str, list[float]] = {}
        for result in results:
            for name, value in self.scores_in(result).items():
                scale = self.model.scales.get(name)
                mean, deviation = (scale.mean, scale.standard_deviation) if scale else (0, 1)
                if value is not None:
                    scores.setdefault(name, []).append((value - mean) / deviation)
        return scores


class ScoringAdapter(Adapter[Scorer]):
    kind = Kind.SCORING

    @classmethod
    def load(cls, source: Path | str, settings: Settings) -> Self:
        return cls(load_scorer(source, settings.device))

    def results(self, items: Sequence[ClaimedItem]) -> Iterable[Outcome | Unscored]:
        results = self.model.score(
            Submission(i.text, i.reading, i.brief.get("question", ""), i.brief.get("key_ideas", ()))
            for i in items
        )
        return (each if isinstance(each, Unscored) else stored_scores(each) for each in results)

    def scores_in(self, result: Stored) -> dict[str, float | None]:
        return {name: result[name] for name in CRITERIA}


class ReviewAdapter(Adapter[ReviewAnalyzer]):
    kind = Kind.REVIEWS

    @classmethod
    def load(cls, source: Path | str, settings: Settings) -> Self:
        from gistmark_models.reviews.model import ReviewModel

        folder = source if isinstance(source, Path) else folder_of(source)
        return cls(ReviewModel.load(folder, settings.device))

    def results(self, items: Sequence[ClaimedItem]) -> Iterable[Outcome | Unscored]:
        results = self.model.analyze([item.text for item in items])
        return (each if isinstance(each, Unscored) else self._stored(each) for each in results)

    def scores_in(self, result: Stored) -> dict[str, float | None]:
        return dict(zip(self.model.scales, result["ratings"], strict=True))

    def _stored(self, analysis: ReviewAnalysis) -> Stored:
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


class SummarizingAdapter(Adapter[Summarizer]):
    kind = Kind.SUMMARIZING

    @classmethod
    def load(cls, source: Path | str, settings: Settings) -> Self:
        folder = source if isinstance(source, Path) else summarizer_folder(source)
        return cls(Summarizer(folder, settings.device, settings.all_translators))

    def results(self, items: Sequence[ClaimedItem]) -> Iterable[Outcome | Unscored]:
        # What a job needs is loaded on first use, and a failure to load must spare other jobs.
        for _, of_job in itertools.groupby(items, lambda item: item.key[0]):
            requests = [Request(item.text, **{**item.brief, **item.details}) for item in of_job]
            try:
                for result, request in zip(self.model.summarize(requests), requests, strict=True):
                    yield result if isinstance(result, Unscored) else self._stored(result, request)
            except ModelLoadError as error:
                logger.error("%s", error)
                yield from [Failure(Reason.MODEL_UNAVAILABLE, str(error))] * len(requests)

    def _stored(self, summary: ReadingSummary, request: Request) -> Stored:
        return vars(summary) | {"language": request.language or "en"}


_ADAPTERS = {each.kind: each for each in (ScoringAdapter, ReviewAdapter, SummarizingAdapter)}


def kind_of(name: str, settings: Settings) -> Kind:
    if not (folder := settings.models.get(name)):
        return BUILT_IN_MODELS[name]
    if is_summarizer(folder):
        return Kind.SUMMARIZING
    return Kind.REVIEWS if is_review_model(folder) else Kind.SCORING


def load_model(name: str, settings: Settings) -> Adapter[Model]:
    if name not in settings.model_names:
        raise ModelLoadError("The worker's settings have no model of that name.")
    adapter = _ADAPTERS[kind_of(name, settings)].load(settings.models.get(name, name), settings)
    adapter.run([_WARM_UP])
    return adapter
