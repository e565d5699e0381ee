import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gistmark_models.errors import InputError
from gistmark_models.scoring.dataset import GradedSummary
from gistmark_models.scoring.rubric import reduce_rubric

NAMES = ["main point", "voice", "details", "language", "cohesion"]


def rated(ratings):
    return [GradedSummary(text="", reading_id="", reading="", scores=(*row,)) for row in ratings]


def made_up_ratings(seed):
    """Criteria 0, 2 and 4 follow one skill, and 1 and 3 another, each on a scale of its own."""
    rng = np.random.default_rng(seed)
    skills = rng.normal(size=(400, 2))
    ratings = skills[:, [0, 1, 0, 1, 0]] + 0.2 * skills[:, [1, 0, 1, 0, 1]]
    ratings += rng.normal(scale=0.4, size=ratings.shape)
    return skills, ratings * rng.uniform(0.5, 20, 5) + rng.uniform(0, 50, 5)


@given(st.integers(0, 10_000))
@settings(max_examples=25)
def test_components_recover_the_skills_in_order_and_sign(seed):
    skills, ratings = made_up_ratings(seed)
    graded, rubric = reduce_rubric(rated(ratings), NAMES)
    scores = np.array([row.scores for row in graded])
    assert np.corrcoef(scores.T, skills.T)[[0, 1], [2, 3]].min() > 0.85
    assert np.cov(scores.T, bias=True) == pytest.approx(np.eye(2), abs=1e-6)
    loadings = np.array([[*c.loadings.values()] for c in rubric.criteria.values()])
    assert loadings == pytest.approx(np.corrcoef(ratings.T, scores.T)[:5, 5:], abs=1e-6)


def test_no_other_rotation_has_a_higher_varimax_criterion():
    _, rubric = reduce_rubric(rated(made_up_ratings(0)[1]), NAMES)
    loadings = np.array([[*c.loadings.values()] for c in rubric.criteria.values()])
    loadings /= np.linalg.norm(loadings, axis=1, keepdims=True)

    def criterion(angle):
        rotation = [[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]
        return ((loadings @ rotation) ** 2).var(axis=0).sum()

    assert criterion(0) >= max(map(criterion, np.linspace(0, np.pi / 2, 500))) - 1e-12


def test_the_saved_weights_reproduce_the_scores():
    ratings = made_up_ratings(1)[1]
    graded, rubric = reduce_rubric(rated(ratings), NAMES)
    content = sum(
        c.weights["content"] * (rating - c.mean) / c.standard_deviation
        for rating, c in zip(ratings[0], rubric.criteria.values(), strict=True)
    )
    assert graded[0].scores[0] == pytest.approx(content)


@pytest.mark.parametrize(
    ("ratings", "names", "cause"),
    [
        ([[1], [2]], ["a"], "at least two criteria"),
        ([[1, 0.1], [2, 0.1], [3, 0.1]], ["a", "b"], "the same b rating"),
        ([[1, 2], [2, 4], [3, 6]], ["a", "b"], "all measure one thing"),
    ],
)
def test_a_rubric_that_cannot_give_two_scores_is_refused(ratings, names, cause):
    with pytest.raises(InputError, match=cause):
        reduce_rubric(rated(ratings), names)
