"""Measure a review model on HATDOC's two tasks: ratings, and agreement with human attention."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.pipeline import make_pipeline

from gistmark_models.errors import InputError
from gistmark_models.results import Unscored
from gistmark_models.reviews.evidence import MarkedReview
from gistmark_models.reviews.results import LEVELS, ReviewAnalysis
from gistmark_models.text.normalize import WORD
from gistmark_models.text.splitting import Span, sentence_spans

Results = Sequence[ReviewAnalysis | Unscored]

CONFIDENCES = (0, 0.5, 0.6, 0.7, 0.8, 0.9)
# Sentences of this explanatory value or more are the model's marks, for token F1.
_MARKED_LEVEL = 4
_FOLDS = 10


@dataclass(frozen=True)
class RatingError:
    reviews: int
    rmse: float
    rmse_of_mean: float
    without_rating: float


@dataclass(frozen=True)
class SpanAgreement:
    reviews: int
    top_sentence: float
    chance: float
    token_f1: float


@dataclass(frozen=True)
class LevelAccuracy:
    least_confidence: float
    sentences: int
    model: float
    random: float
    logistic_regression: float


def rating_error(
    results: Results, column: int, actual: Sequence[float | None], training_mean: float
) -> RatingError | None:
    """A review that gets no rating counts as the training mean."""
    pairs = [(_rating(r, column), y) for r, y in zip(results, actual, strict=True) if y is not None]
    if not pairs:
        return None
    predicted, given = np.array(pairs, np.float64).T
    return RatingError(
        len(pairs),
        np.sqrt(np.mean((np.nan_to_num(predicted, nan=training_mean) - given) ** 2)),
        np.sqrt(np.mean((training_mean - given) ** 2)),
        np.isnan(predicted).mean(),
    )


def span_agreement(
    results: Results, column: int, reviews: Sequence[MarkedReview], aspect: str
) -> SpanAgreement | None:
    """Over reviews with a span for the aspect and two or more sentences. No rating is a miss."""
    hits, chances = [], []
    shared = marked = 0
    for result, review in zip(results, reviews, strict=True):
        gold = review.evidence.get(aspect)
        if not gold or sum(bool(WORD.search(p)) for p in re.split("[.!?]", review.text)) < 2:
            continue
        spans = sentence_spans(review.text)
        is_right = [any(_overlaps(span, other) for other in gold) for span in spans]
        chances.append(np.mean(is_right))
        hit, chosen = False, []
        if isinstance(result, ReviewAnalysis) and result.ratings[column] is not None:
            hit = is_right[result.attention[:, column].argmax()]
            levels = result.levels[:, column]
            chosen = [
                span for span, level in zip(spans, levels, strict=True) if level >= _MARKED_LEVEL
            ]
        hits.append(hit)
        ours, theirs = _tokens_in(review.text, chosen), _tokens_in(review.text, gold)
        shared += len(ours & theirs)
        marked += len(ours) + len(theirs)
    if not hits:
        return None
    return SpanAgreement(
        len(hits), float(np.mean(hits)), np.mean(chances), 2 * shared / max(marked, 1)
    )


def level_accuracies(
    results: Results, column: int, reviews: Sequence[MarkedReview], aspect: str
) -> list[LevelAccuracy]:
    """Exact matches on five levels, beside a classifier that is trained on those very labels."""
    rows = [
        (index, review.text[slice(*j.span)], j.level, j.confidence, _level(result, column, j.span))
        for index, (result, review) in enumerate(zip(results, reviews, strict=True))
        for j in review.judgements
        if j.aspect == aspect
    ]
    if not rows:
        return []
    owners, texts, levels, confidences, ours = map(np.array, zip(*rows, strict=True))
    classifier = make_pipeline(TfidfVectorizer(), LogisticRegression(C=10, max_iter=1_000))
    try:
        theirs = cross_val_predict(classifier, texts, levels, groups=owners, cv=GroupKFold(_FOLDS))
    except ValueError as error:
        raise InputError(
            f"The supervised baseline needs {aspect} judged in {_FOLDS} reviews, on several levels."
        ) from error
    return [
        LevelAccuracy(
            least,
            sure.sum(),
            np.mean((ours == levels)[sure]),
            1 / len(LEVELS),
            np.mean((theirs == levels)[sure]),
        )
        for least in CONFIDENCES
        if (sure := confidences >= least).any()
    ]


def _rating(result: ReviewAnalysis | Unscored, column: int) -> float | None:
    return result.ratings[column] if isinstance(result, ReviewAnalysis) else None


def _level(result: ReviewAnalysis | Unscored, column: int, judged: Span) -> int:
    """The judges' sentences need not be ours, so the one that shares most with theirs speaks."""
    if isinstance(result, Unscored):
        return 1
    return int(result.levels[np.argmax([_shared(span, judged) for span in result.spans]), column])


def _shared(one: Span, other: Span) -> int:
    return min(one[1], other[1]) - max(one[0], other[0])


def _overlaps(one: Span, other: Span) -> bool:
    return 2 * _shared(one, other) > min(one[1] - one[0], other[1] - other[0])


def _tokens_in(text: str, spans: Sequence[Span]) -> set[int]:
    starts = (token.start() for token in re.finditer(r"\S+", text))
    return {at for at in starts if any(start <= at < end for start, end in spans)}
