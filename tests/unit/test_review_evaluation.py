import numpy as np
import pytest

from gistmark_models.results import Unscored
from gistmark_models.reviews.evaluation import rating_error, span_agreement
from gistmark_models.reviews.evidence import MarkedReview
from gistmark_models.reviews.results import ReviewAnalysis
from gistmark_models.text.splitting import sentence_spans

TEXT = "One two. Three four. Five six."


def analysis(attention, rating=3.0, text=TEXT):
    column = np.array(attention)[:, None]
    return ReviewAnalysis(
        spans=sentence_spans(text),
        ratings=[rating],
        attention=column,
        sentence_ratings=column,
        relevance=column,
    )


def test_levels_are_fifths_of_the_highest_attention():
    assert analysis([0.01, 0.11, 0.21, 0.31, 0.41, 0.5]).levels[:, 0].tolist() == [1, 2, 3, 4, 5, 5]


def test_a_missing_rating_counts_as_the_training_mean():
    results = [analysis([1], 4.0), analysis([1], None), Unscored.EMPTY_TEXT, analysis([1])]
    error = rating_error(results, 0, [5, 1, 3, None], training_mean=3)
    assert (error.reviews, error.without_rating) == (3, pytest.approx(2 / 3))
    assert (error.rmse**2, error.rmse_of_mean**2) == pytest.approx((5 / 3, 8 / 3))


def test_top_sentence_follows_its_definition():
    cases = [
        (analysis([0.8, 0.1, 0.1]), TEXT, [(0, 3)]),  # A hit: all of the shorter span.
        (analysis([0.8, 0.1, 0.1]), TEXT, [(4, 20)]),  # A miss: only half of it.
        (analysis([0.8, 0.1, 0.1], None), TEXT, [(0, 8)]),  # A miss: not discussed.
        (analysis([1], text="Alone."), "Alone.", [(0, 6)]),  # Left out: one sentence.
        (analysis([0.8, 0.1, 0.1]), TEXT, []),  # Left out: nothing is marked.
    ]
    reviews = [MarkedReview(text=text, evidence={"a": spans}) for _, text, spans in cases]
    found = span_agreement([result for result, *_ in cases], 0, reviews, "a")
    assert (found.reviews, found.top_sentence, found.chance) == (3, 1 / 3, pytest.approx(1 / 3))
    assert found.token_f1 == 2 * 2 / (4 + 6)
