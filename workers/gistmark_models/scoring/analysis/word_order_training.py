"""Train the word-order model on English prose, against shuffles of the same prose."""

import random
from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy import sparse
from sklearn.linear_model import SGDClassifier

from gistmark_models.errors import InputError
from gistmark_models.scoring.analysis.word_order import BUCKETS, WordOrder
from gistmark_models.text.clean import CleanText

_WORDS = 8_000
_LEARNER_SHARE = 0.2
_MISSPELT_SHARE = 0.1
_ARTICLES = {"a", "an", "the", "is", "are"}


def train_word_order(passages: Sequence[str], seed: int = 0) -> WordOrder:
    rng = random.Random(seed)
    texts = [words for passage in passages if len(words := CleanText(passage).words) > 2]
    if not texts:
        raise InputError("No passage has three words.")
    uses = Counter(word for words in texts for word in set(words) if word.isalpha())
    model = WordOrder([word for word, _ in uses.most_common(_WORDS)], np.zeros(BUCKETS))
    texts = [as_learner(words, rng) if rng.random() < _LEARNER_SHARE else words for words in texts]
    shuffles = [rng.sample(words, len(words)) for words in texts]
    buckets = np.vstack([model.buckets(words) for words in texts + shuffles])
    starts = np.arange(0, buckets.size + 1, buckets.shape[1], dtype=np.int32)
    pairs = sparse.csr_array(
        (np.ones(buckets.size), buckets.ravel().astype(np.int32), starts), (len(buckets), BUCKETS)
    )
    classifier = SGDClassifier(
        "log_loss", alpha=1e-6, fit_intercept=False, max_iter=4, tol=None, random_state=seed
    )
    model.weights = classifier.fit(pairs, np.arange(len(buckets)) < len(buckets) // 2).coef_[0]
    return model


def as_learner(words: Sequence[str], rng: random.Random) -> list[str]:
    """Drop articles and endings, and misspell, as someone learning English might."""
    kept = [word for word in words if word.lower() not in _ARTICLES or rng.random() < 0.3]
    kept = [word.removesuffix("s") if word[4:] and rng.random() < 0.5 else word for word in kept]
    return [
        word[:2] + word[3:] if word[3:] and rng.random() < _MISSPELT_SHARE else word
        for word in kept
    ]
