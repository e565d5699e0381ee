"""What every scoring model has around it: refusals before, and a scale and feedback after."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Protocol

from gistmark_models.devices import Device
from gistmark_models.results import Model, Unscored
from gistmark_models.scoring.analysis.analyzer import SUMMARIES_AT_ONCE, Analyzer
from gistmark_models.scoring.analysis.summary import Analysis
from gistmark_models.scoring.feedback import Coach
from gistmark_models.scoring.norms import Norms
from gistmark_models.scoring.results import CRITERIA, Assessment, Scores, Submission


class Rater(Model, Protocol):
    @property
    def norms(self) -> Norms | None: ...

    def rate(self, analyses: Sequence[Analysis]) -> Sequence[Scores | Unscored]: ...


class Scorer:
    """Use it from one thread at a time."""

    def __init__(self, rater: Rater, device: Device, analyzer: Analyzer | None = None) -> None:
        self.revision, self.scales, self.device = rater.revision, rater.scales, device
        self.rater = rater
        self.analyzer = analyzer or Analyzer(device)
        self._coach = Coach(self.analyzer.encode)

    def score(self, submissions: Iterable[Sequence[Any]]) -> list[Assessment | Unscored]:
        """Score each `Submission`, or each (summary, reading) pair."""
        remaining = itertools.starmap(Submission, submissions)
        results: list[Assessment | Unscored] = []
        while chunk := list(itertools.islice(remaining, SUMMARIES_AT_ONCE)):
            results += self._score(chunk)
        return results

    def _score(self, chunk: list[Submission]) -> Iterator[Assessment | Unscored]:
        analyses = list(self.analyzer.analyze((s.summary, s.reading) for s in chunk))
        meaningful = [analysis for analysis in analyses if isinstance(analysis, Analysis)]
        rated = iter(self.rater.rate(meaningful) if meaningful else [])
        self._coach.lexicon.learn(word for each in meaningful for word in each.counted.words)
        for submission, analysis in zip(chunk, analyses, strict=True):
            if isinstance(analysis, Unscored):
                yield analysis
            elif isinstance(scores := next(rated), Unscored):
                yield scores
            else:
                yield self._assess(submission, analysis, scores)

    def _assess(self, submission: Submission, analysis: Analysis, scores: Scores) -> Assessment:
        norms = self.rater.norms
        lengths = len(analysis.clean.words), len(analysis.reading.clean.words)
        is_provisional = not (norms and norms.has_seen(*lengths))
        return Assessment(
            **vars(scores),
            standings={
                name: norms.scores[name].standing(getattr(scores, name), not is_provisional)
                for name in CRITERIA
                if norms
            },
            reference_group=norms.reference_group if norms else "",
            is_provisional=is_provisional,
            feedback=self._coach.feedback(analysis, submission.question, submission.key_ideas),
        )
