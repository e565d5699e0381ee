"""Sentence vectors of TF-IDF weights, over words and pairs of words."""

import itertools
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

_TOKEN = re.compile(r"[^\W\d_]+|[!?]")
_MOST_TERMS = 38_000
_FEWEST_SENTENCES = 3


class BagOfWords:
    def __init__(self, terms: Sequence[str], idf: NDArray[np.float32]) -> None:
        self.terms, self.idf = terms, idf
        self._columns = {term: column for column, term in enumerate(terms)}

    @classmethod
    def fit(cls, sentences: Sequence[str], words: Collection[str]) -> "BagOfWords":
        """Keep the most frequent terms that are made of the given words."""
        uses = Counter(itertools.chain.from_iterable(map(_terms, sentences)))
        allowed = {*words, "!", "?"}
        ranked = sorted(
            (-count, term)
            for term, count in uses.items()
            if count >= _FEWEST_SENTENCES and allowed.issuperset(term.split())
        )[:_MOST_TERMS]
        counts = np.array([-count for count, _ in ranked], np.float32)
        return cls([term for _, term in ranked], np.log(len(sentences) / counts) + 1)

    def encode(self, sentences: Iterable[str]) -> sparse.csr_array:
        """Return a unit row for each sentence, or zeros for one with no known term."""
        column_of = self._columns.get
        rows = [sorted({*map(column_of, _terms(text))} - {None}) for text in sentences]  # type: ignore[type-var]
        lengths = [len(row) for row in rows]
        columns = np.fromiter(itertools.chain.from_iterable(rows), np.int32, sum(lengths))
        weights, owners = self.idf[columns], np.repeat(np.arange(len(rows)), lengths)
        weights /= np.sqrt(np.bincount(owners, weights**2))[owners]
        starts = np.cumsum([0, *lengths], dtype=np.int32)
        return sparse.csr_array((weights, columns, starts), shape=(len(rows), len(self.terms)))


def _terms(sentence: str) -> set[str]:
    tokens = _TOKEN.findall(sentence)
    return {*tokens, *map(" ".join, itertools.pairwise(tokens))}
