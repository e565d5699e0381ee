"""Find a text's sentences, and how central each is."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from sklearn.feature_extraction.text import TfidfVectorizer

_END = re.compile(r"[.!?][\"')\]\u201d\u2019]*(?=\s+[^a-z\s])|(?<=\S)(?=[^\S\n]*\n)")
_LONGEST_CHARACTERS = 600


def sentence_starts(text: str) -> list[int]:
    """Return offsets, from 0. Space belongs to the sentence after it, as it does to tokens.

    A stretch with no sentence end is cut into pieces, between words where it has any.
    """
    starts = [0]
    for end in [*(match.end() for match in _END.finditer(text)), len(text)]:
        while (limit := starts[-1] + _LONGEST_CHARACTERS) < end:
            space = text.rfind(" ", starts[-1] + 1, limit)
            starts.append(space if space > 0 else limit)
        if starts[-1] < end < len(text):
            starts.append(end)
    return starts


def centralities(sentences: Sequence[str]) -> NDArray[np.float64]:
    """Return each sentence's summed TF-IDF cosine with all the others."""
    try:
        vectors = TfidfVectorizer(stop_words="english", sublinear_tf=True).fit_transform(sentences)
    except ValueError:  # No sentence has a content word.
        return np.zeros(len(sentences))
    with_itself = vectors.multiply(vectors).sum(axis=1)
    return np.asarray(vectors @ vectors.sum(axis=0).T - with_itself, np.float64).ravel()
