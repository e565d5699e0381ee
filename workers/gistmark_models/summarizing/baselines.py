"""Simple summarisers to measure against. Each returns rows in order of merit."""

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from gistmark_models.text.prose import Prose

_DAMPING = 0.85


def opening(prose: Prose) -> list[int]:
    return list(range(len(prose)))


def lexrank(prose: Prose) -> list[int]:
    """Continuous LexRank (Erkan and Radev 2004)."""
    try:
        vectors = TfidfVectorizer(stop_words="english").fit_transform(prose.sentences)
    except ValueError:  # No sentence has a content word.
        return opening(prose)
    cosines = (vectors @ vectors.T).toarray()
    np.fill_diagonal(cosines, 0)
    walk = cosines / cosines.sum(axis=0).clip(min=1e-9)
    ranks = np.linalg.solve(np.eye(len(prose)) - _DAMPING * walk, np.ones(len(prose)))
    return list(map(int, np.argsort(-ranks, kind="stable")))
