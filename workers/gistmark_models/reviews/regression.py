"""Weighted multiple-instance regression (Pappas and Popescu-Belis), for all aspects at once.

A review is a bag of sentence vectors. For each aspect, one linear map gives each sentence an
attention logit and another gives it a rating. The review's rating is their weighted sum.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import expit

Matrix = NDArray[np.floating[Any]]

DENSE_STEP = np.float32(0.3 / 127)
_FEWEST_STEPS = 300
_LEARNING_RATE = 0.02
_PENALTY = 3.0  # L2, to be divided by the number of reviews.
_RESIDUAL_WEIGHT = 0.5


class Bags:
    """The sentence vectors of some reviews. Either kind of vector may have no columns."""

    def __init__(self, lengths: Sequence[int], words: sparse.csr_array, dense: NDArray[np.int8]):
        """`dense` is in units of `DENSE_STEP`: a byte each keeps a large survey in memory."""
        self.starts = np.cumsum([0, *lengths[:-1]])
        self.owners = np.repeat(np.arange(len(lengths)), lengths)
        self._words, self._dense = words, dense

    def times(self, weights: Matrix) -> Matrix:
        """`weights` has a row for each term, then for each dense column, then for the bias."""
        terms = self._words.shape[1]
        product: Matrix = self._words @ weights[:terms] + weights[-1]
        return product + self._dense.astype(np.float32) @ weights[terms:-1] * DENSE_STEP

    def transposed_times(self, slopes: Matrix) -> Matrix:
        dense = self._dense.astype(np.float32).T @ slopes * DENSE_STEP
        return np.vstack([self._words.T @ slopes, dense, slopes.sum(axis=0)])

    def sum(self, by_sentence: Matrix) -> Matrix:
        return np.add.reduceat(by_sentence, self.starts)

    def max(self, by_sentence: Matrix) -> Matrix:
        return np.maximum.reduceat(by_sentence, self.starts)

    def softmax(self, logits: Matrix) -> Matrix:
        exponentials = np.exp(logits - self.max(logits)[self.owners])
        attention: Matrix = exponentials / self.sum(exponentials)[self.owners]
        return attention


@dataclass(frozen=True)
class Regression:
    weights: Matrix
    """A column for each aspect's attention, then one for each aspect's rating."""

    def sentences(self, bags: Bags) -> tuple[Matrix, Matrix]:
        """Return attention logits, and ratings from 0 to 1. The bound keeps them on the scale."""
        logits, scores = np.hsplit(bags.times(self.weights).astype(np.float64), 2)
        return logits, expit(scores)


class Learner:
    """Fits by Adam, to ratings from 0 to 1 that are NaN where missing.

    Ratings correlate, so plain attention drifts to whichever sentence is most emotional. Here the
    same attention must also predict what each rating has beyond the others, which only sentences
    about that aspect can tell.
    """

    def __init__(self, ratings: Matrix, attention_prior: Matrix) -> None:
        self._aspects = ratings.shape[1]
        self._targets, self._known, self._low, self._span = _targets(ratings)
        # These make a score of 0 the mean, and a small step in it one standard unit.
        self._gain, self._offset = 4 / self._span, np.log(-self._low / (self._low + self._span))
        self._prior = np.zeros((len(attention_prior), 3 * self._aspects), np.float32)
        self._prior[:, : self._aspects] = attention_prior
        self.weights = self._prior.copy()
        self._adam = _Adam(self._prior)

    def fit(
        self, batches: Sequence[Bags], epochs: int, seed: int, fewest_steps: int = _FEWEST_STEPS
    ) -> Regression:
        """The batches hold the rated reviews in order, from the first."""
        starts = np.cumsum([0, *(len(bags.starts) for bags in batches)])
        rng = np.random.default_rng(seed)
        epochs = max(epochs, math.ceil(fewest_steps / len(batches)))
        order = np.concatenate([rng.permutation(len(batches)) for _ in range(epochs)])
        for step, index in enumerate(order):
            rows = slice(starts[index], starts[index + 1])
            self.step(batches[index], rows, _LEARNING_RATE * (1 - step / len(order)))
        weights = self.weights.copy()
        weights[:, self._aspects :] *= self._gain
        weights[-1, self._aspects :] += self._offset
        return Regression(weights[:, : 2 * self._aspects])

    def step(self, bags: Bags, rows: slice | list[int], rate: float) -> Matrix:
        """Learn from these reviews, and return the loss's slope at each sentence's outputs."""
        target, is_known = self._targets[rows], self._known[rows]
        logits, scores = np.hsplit(bags.times(self.weights), [self._aspects])
        attention = np.tile(bags.softmax(logits), 2)
        unit = expit(scores * self._gain + self._offset)
        sentence_ratings = self._low + self._span * unit
        predicted = bags.sum(attention * sentence_ratings)
        pull = attention * ((predicted - target) * is_known / len(target))[bags.owners]
        plain, residual = np.hsplit(pull * (sentence_ratings - predicted[bags.owners]), 2)
        slopes = np.hstack([plain + _RESIDUAL_WEIGHT * residual, pull * 4 * unit * (1 - unit)])
        gradient = bags.transposed_times(slopes)
        gradient[:-1] += (self.weights - self._prior)[:-1] * (_PENALTY / len(self._targets))
        self.weights -= self._adam.step(gradient, rate)
        return slopes


def _targets(ratings: Matrix) -> tuple[Matrix, NDArray[np.bool_], Matrix, Matrix]:
    """Return standardised ratings beside their residuals, which are known, and their ranges."""
    known = ~np.isnan(ratings)
    standard = np.nan_to_num((ratings - np.nanmean(ratings, axis=0)) / np.nanstd(ratings, axis=0))
    correlations = np.atleast_2d(np.corrcoef(standard.T))
    residuals = standard @ np.linalg.inv(correlations + 1e-3 * np.eye(len(correlations)))
    residuals = np.where(known, residuals, np.nan)
    residuals = (residuals - np.nanmean(residuals, axis=0)) / np.nanstd(residuals, axis=0)
    targets = np.hstack([standard, np.nan_to_num(residuals)]).astype(np.float32)
    return targets, np.tile(known, 2), targets.min(axis=0), np.ptp(targets, axis=0)


class _Adam:
    def __init__(self, like: Matrix) -> None:
        self._mean, self._square, self._steps = np.zeros_like(like), np.zeros_like(like), 0

    def step(self, gradient: Matrix, rate: float) -> Matrix:
        self._steps += 1
        self._mean += 0.1 * (gradient - self._mean)
        self._square += 0.01 * (gradient * gradient - self._square)
        rate *= math.sqrt(1 - 0.99**self._steps) / (1 - 0.9**self._steps)
        change: Matrix = rate * self._mean / (np.sqrt(self._square) + 1e-6)
        return change
