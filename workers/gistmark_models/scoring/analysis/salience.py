"""Choose the few sentences that between them stand for most of a reading."""

import numpy as np
from numpy.typing import NDArray

_FEWEST_IDEAS, _MOST_IDEAS = 3, 10
_MOST_COMPARED = 1_500
_NEIGHBOURS = 5
# Fitted to how near each sentence of a textbook section is to the book's own summary.
_NEIGHBOURS_WEIGHT, _OPENING_WEIGHT = 0.4, 0.02
_QUESTION_WEIGHT = 0.7
_FEWEST_WORDS, _FRAGMENT_PENALTY = 6, 0.2
_SAME_IDEA, _SAME_IDEA_PENALTY = 0.5, 0.6


def saliences(
    vectors: NDArray[np.float32], lengths: NDArray[np.int64], opens_paragraph: NDArray[np.bool_]
) -> NDArray[np.float64]:
    """A salient sentence is near the whole reading, and is taken up by several others."""
    sample = vectors[:: -(-len(vectors) // _MOST_COMPARED)]
    salience = (vectors @ (lengths @ vectors) / max(1, lengths.sum())).astype(np.float64)
    for start in range(0, len(vectors), _MOST_COMPARED):
        rows = slice(start, start + _MOST_COMPARED)
        nearest = np.sort(vectors[rows] @ sample.T)[:, -_NEIGHBOURS - 1 : -1]
        salience[rows] += _NEIGHBOURS_WEIGHT * nearest.sum(axis=1) / _NEIGHBOURS
    salience += _OPENING_WEIGHT * opens_paragraph - _FRAGMENT_PENALTY * (lengths < _FEWEST_WORDS)
    return np.asarray(salience, np.float64)


def key_sentences(
    vectors: NDArray[np.float32],
    salience: NDArray[np.float64],
    question: NDArray[np.float32] | None = None,
) -> list[int]:
    """Return the numbers of salient sentences that say different things, in order."""
    if question is not None:
        salience = salience + _QUESTION_WEIGHT * vectors @ question
    count = min(max(round(len(vectors) ** 0.5), _FEWEST_IDEAS), _MOST_IDEAS, len(vectors))
    chosen: list[int] = []
    for _ in range(count):
        likeness = (vectors @ vectors[chosen].T).max(axis=1, initial=_SAME_IDEA)
        merits = salience - _SAME_IDEA_PENALTY * likeness
        merits[chosen] = -np.inf
        chosen.append(int(merits.argmax()))
    return sorted(chosen)
