"""Analyse reviews with a trained model."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from scipy.special import expit

from gistmark_models.devices import Device, resolve_device
from gistmark_models.encoding.sentence_encoder import SentenceEncoder
from gistmark_models.results import Unscored
from gistmark_models.reviews.bag_of_words import BagOfWords
from gistmark_models.reviews.folder import COURSE_MODEL, ReviewFolder
from gistmark_models.reviews.regression import Regression
from gistmark_models.reviews.results import ReviewAnalysis
from gistmark_models.reviews.vectors import Vectorizer
from gistmark_models.text.language import is_foreign
from gistmark_models.text.splitting import Span, sentence_spans

_REVIEWS_AT_ONCE = 1_024
# An aspect is discussed when the best sentence's logit and the attended sentences' distance from
# the mean rating, each in standard deviations, add up to this.
_LEAST_EVIDENCE = 0.3
# A sentence is as likely as not to be about an aspect when its logit is this many above the mean.
_RELEVANT_LOGIT = 0.5


class ReviewModel:
    """Use it from one thread at a time."""

    def __init__(self, folder: ReviewFolder, device: Device) -> None:
        config = folder.config
        self.revision = folder.revision
        self.device = device if config.encoder else "cpu"
        self.scales = {name: aspect.scale for name, aspect in config.aspects.items()}
        self._language = config.language
        self._regression = Regression(folder.weights)
        self._vectorizer = Vectorizer(
            common_words=frozenset(folder.vocabulary.common_words),
            bag_of_words=BagOfWords(folder.vocabulary.terms, folder.idf),
            encoder=SentenceEncoder(config.encoder, device, folder.tuning)
            if config.encoder
            else None,
            centre=folder.centre,
            spread=config.encoder_spread,
        )
        (
            self._logit_mean,
            self._logit_deviation,
            self._mean,
            self._deviation,
            self._low,
            self._high,
        ) = np.array(
            [
                (a.logit_mean, a.logit_deviation, *a.scale.model_dump().values())
                for a in config.aspects.values()
            ]
        ).T

    @classmethod
    def load(cls, path: Path = COURSE_MODEL, device: str = "auto") -> "ReviewModel":
        return cls(ReviewFolder.open(path), resolve_device(device))

    def analyze(self, texts: Sequence[str]) -> list[ReviewAnalysis | Unscored]:
        results: list[ReviewAnalysis | Unscored] = []
        for start in range(0, len(texts), _REVIEWS_AT_ONCE):
            chunk = texts[start : start + _REVIEWS_AT_ONCE]
            split = [self._split(text) for text in chunk]
            good = [
                (t, spans) for t, spans in zip(chunk, split, strict=True) if isinstance(spans, list)
            ]
            analyses = self._analyses([text for text, _ in good], [spans for _, spans in good])
            results += [spans if isinstance(spans, Unscored) else next(analyses) for spans in split]
        return results

    def _split(self, text: str) -> list[Span] | Unscored:
        if is_foreign(text, self._language, self._vectorizer.common_words):
            return Unscored.UNSUPPORTED_LANGUAGE
        return sentence_spans(text) or Unscored.EMPTY_TEXT

    def _analyses(self, texts: list[str], spans: list[list[Span]]) -> Iterator[ReviewAnalysis]:
        bags = self._vectorizer.bags(texts, spans)
        logits, unit_ratings = self._regression.sentences(bags)
        attention = bags.softmax(logits)
        sentence_ratings = self._low + (self._high - self._low) * unit_ratings
        ratings = bags.sum(attention * sentence_ratings)
        standard_logits = (logits - self._logit_mean) / self._logit_deviation
        strength = bags.sum(attention * np.abs(sentence_ratings - self._mean)) / self._deviation
        evidence = bags.max(standard_logits) + strength
        shown = np.where(evidence >= _LEAST_EVIDENCE, ratings, None).tolist()  # type: ignore[call-overload]
        relevance = expit(2 * (standard_logits - _RELEVANT_LOGIT)).round(3)
        for start, of_text, review_ratings in zip(bags.starts.tolist(), spans, shown, strict=True):
            rows = slice(start, start + len(of_text))
            yield ReviewAnalysis(
                spans=of_text,
                ratings=review_ratings,
                attention=attention[rows],
                sentence_ratings=sentence_ratings[rows],
                relevance=relevance[rows],
            )
