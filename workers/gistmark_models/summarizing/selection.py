"""Order a reading's sentences so that each adds the most to those before it."""

import itertools
import re
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from gistmark_models.encoding.sentence_encoder import Vectors
from gistmark_models.text.prose import Prose

# These were chosen on textbook sections that the model was not trained on.
_SHARPNESS = 3
_SALIENCE_WEIGHT = 0.7
_QUESTION_WEIGHT = 3
_EXPECTED_WORDS = 40
_KEPT_BY_LENGTH = {1: 0.9, 2: 0.5}
_STEM_LETTERS = 6
_IMAGINED_WORDS = 5
_SAME_IDEA, _SAME_IDEA_PENALTY = 0.7, 2
_FRAGMENT_PENALTY = 0.5
_WHOLE = re.compile(r"""(?!.*(?:\[|\bFigure \d))["']?[A-Z\d].*[.!?]["')]*""")
_FEWEST_IDEAS, _MOST_IDEAS = 3, 10


def ranked(
    prose: Prose, vectors: Vectors, salience: NDArray[np.float64], question: Vectors | None = None
) -> Iterator[int]:
    """Yield rows. A sentence earns the words and word pairs that a summary is likely to have,
    going by the salient sentences, and that are not yet said."""
    if question is not None:
        salience = salience * np.exp(_QUESTION_WEIGHT * vectors @ question)
    lengths = np.array([len(words) for words in prose.words])
    shares = salience**_SHARPNESS * _EXPECTED_WORDS / (salience**_SHARPNESS @ lengths)
    rows, phrases, repeats, kept = _phrases(prose.words)
    expected = np.bincount(phrases, shares[rows] * kept)
    again = expected / (1 + expected)  # The chance of one more mention, after any number.
    said = np.zeros(len(again))
    standing = _SALIENCE_WEIGHT * np.log(salience) - np.log(lengths + _IMAGINED_WORDS)
    standing -= _FRAGMENT_PENALTY * np.array([not _WHOLE.fullmatch(s) for s in prose.sentences])
    likeness = np.full(len(salience), _SAME_IDEA)
    for _ in salience:
        gains = np.bincount(rows, again[phrases] ** (said[phrases] + repeats), len(salience))
        row = int((np.log(gains + 1e-9) + standing - _SAME_IDEA_PENALTY * likeness).argmax())
        yield row
        standing[row] = -np.inf
        np.add.at(said, phrases[rows == row], 1)
        likeness = np.maximum(likeness, vectors @ vectors[row])


def key_sentences(
    prose: Prose, vectors: Vectors, salience: NDArray[np.float64], question: Vectors | None = None
) -> list[int]:
    """Return the rows of the reading's key ideas, in order."""
    count = min(max(round(len(prose) ** 0.5), _FEWEST_IDEAS), _MOST_IDEAS)
    return sorted(itertools.islice(ranked(prose, vectors, salience, question), count))


def enough(rows: Iterable[int], prose: Prose, words: int) -> list[int]:
    """Take whole sentences until they have that many words."""
    taken = []
    for row in rows:
        taken.append(row)
        if (words := words - len(prose.text_of(row).split())) <= 0:
            break
    return taken


def _phrases(
    sentences: list[list[str]],
) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.int64], NDArray[np.float64]]:
    """For each word and pair: its row, its number, its count so far in that row, and its worth."""
    numbers: dict[tuple[str, ...], int] = {}
    found = []
    for row, words in enumerate(sentences):
        stems = [word[:_STEM_LETTERS] for word in words]
        counts: dict[int, int] = {}
        for phrase in (*zip(stems), *itertools.pairwise(stems)):
            number = numbers.setdefault(phrase, len(numbers))
            counts[number] = counts.get(number, 0) + 1
            found.append((row, number, counts[number], len(phrase)))
    rows, phrases, repeats, sizes = np.array(found).T
    return rows, phrases, repeats, np.where(sizes == 1, *_KEPT_BY_LENGTH.values())
