"""Describe each sentence by its place, its form and how much the rest of the text echoes it."""

import itertools
import re
from collections import Counter
from collections.abc import Hashable, Sequence
from weakref import WeakKeyDictionary

import numpy as np
from array_api_compat import array_namespace
from cachetools import cached
from numpy.typing import NDArray

from gistmark_models.encoding.sentence_encoder import Vectors
from gistmark_models.summarizing.parts import Part
from gistmark_models.summarizing.structure import Array, Weights, linear, relu
from gistmark_models.text.english import FUNCTION_WORDS, stems

_FORMS = [
    re.compile(pattern)
    for pattern in (
        r"\d",
        r"\?",
        r'"',
        r"[(\[]",
        r"\[|\b(?:Figure|Table|Equation|shown|illustrate[sd]?)\b",
        r"[=+^<>]",
        r"^[^A-Z]",
        r"[^.]$",
        r"^(?:This|These|That|Those|It|They|He|She|His|Her|Their|Such)\b",
        r"^(?:However|But|Thus|Therefore|So|And|Also|Then|Similarly|In addition|As a result)\b",
        r"(?i)\b(?:for example|for instance|suppose|imagine|consider|let)\b",
        r"(?i)\byour?\b",
        r"(?i)\b(?:we|our|us)\b",
        r"(?i)\b(?:chapter|section|later|earlier|discuss|will see)\b",
        r"\b(?:called|known as|defined|refers? to|referred to|termed|states that)\b",
        r"\b(?:is|are) (?:a|an|the)\b",
        r"(?i)\b(?:two|three|four|five|types|categories|include[sd]?)\b",
        r", [^,]{1,30}, (?:and|or)\b",
    )
]
_NEIGHBOURS = 5
_ECHOES = 19
CUES = 3 * _ECHOES + 11 + len(_FORMS)
_VECTOR_WIDTH, _GIST_WIDTH = 384, 16


@cached(WeakKeyDictionary(), key=lambda part: part)
def cues_of(part: Part) -> Vectors:
    echoes = np.column_stack([*_in_meaning(part), *_in_words(part)])
    relative = (echoes - echoes.mean(axis=0)) / (echoes.std(axis=0) + 0.01)
    sizes = np.bincount(part.paragraphs - part.paragraphs[0])[part.paragraphs - part.paragraphs[0]]
    same_paragraph = part.paragraphs[:, None] == part.paragraphs
    around = same_paragraph @ relative / sizes[:, None]
    forms = [[bool(form.search(text)) for form in _FORMS] for text in part.sentences]
    columns = [echoes, relative, around, *_places(part, sizes), forms]
    return np.column_stack(columns).astype(np.float32)


def cue_layer_sizes(width: int) -> dict[str, tuple[int, int]]:
    return {"gist": (_VECTOR_WIDTH, _GIST_WIDTH), "state": (_GIST_WIDTH + CUES, width)}


def sentence_states(weights: Weights, vectors: Array, cues: Array) -> Array:
    """A narrow view of the sentence vector tells a definition from an aside, but not the topic."""
    xp = array_namespace(vectors)
    return relu(
        linear(weights, "state", xp.concat([linear(weights, "gist", vectors), cues], axis=-1))
    )


def _places(part: Part, paragraph_sizes: NDArray[np.int64]) -> list[NDArray[np.float64]]:
    rows = np.arange(len(part))
    lengths = np.array([len(words) for words in part.words])
    within = rows - np.maximum.accumulate(rows * part.opens_paragraph)
    capitals = np.array([sum(map(str.isupper, text[1:])) for text in part.sentences])
    return [
        rows / len(part),
        np.log1p(rows) / 3,
        np.log1p(rows[::-1]) / 3,
        np.full(len(part), np.log(len(part)) - 4),
        within == 0,
        within == paragraph_sizes - 1,
        np.log1p(within),
        np.log(paragraph_sizes),
        np.log1p(lengths) - 3,
        np.minimum(lengths, 10) / 5 - 2,
        np.log1p(capitals) / 2,
    ]


def _in_meaning(part: Part) -> list[NDArray[np.float64]]:
    cosines = part.vectors @ part.vectors.T
    np.fill_diagonal(cosines, 0)
    rows = np.arange(len(part))
    ahead = rows - rows[:, None]
    nearest = np.sort(cosines)
    soon = (ahead > 0) & (ahead <= _NEIGHBOURS), (ahead < 0) & (ahead >= -_NEIGHBOURS)
    return [
        cosines.mean(axis=1),
        nearest[:, -1],
        nearest[:, -_NEIGHBOURS:].mean(axis=1),
        (cosines * (ahead < 0)).max(axis=1),
        (cosines * (ahead > 0)).max(axis=1),
        *((cosines * near).sum(axis=1) / _NEIGHBOURS for near in soon),
        (cosines * (ahead == -1)).sum(axis=1),
        np.log1p(part.links.sum(axis=1)) / 3,
    ]


def _in_words(part: Part) -> list[NDArray[np.float64]]:
    terms = [stems(words) for words in part.words]
    phrases = [
        {pair for pair in itertools.pairwise(words) if not FUNCTION_WORDS.issuperset(pair)}
        for words in part.words
    ]
    return [*_repetition(terms), *_repetition(phrases)]


def _repetition(
    sentences: Sequence[set[str]] | Sequence[set[tuple[str, str]]],
) -> NDArray[np.float64]:
    """Return rows that say how often each sentence's terms come up, and which it introduces."""
    counts: Counter[Hashable] = Counter(term for terms in sentences for term in terms)
    met: set[Hashable] = set()
    columns = []
    for terms in sentences:
        logs = np.log([counts[term] for term in terms] or [1])
        new = np.log([counts[term] for term in terms - met] or [1])
        share = len(terms - met) / max(1, len(terms))
        columns.append([logs.mean(), logs.max() / 2, (logs > 0).mean(), np.log1p(new.sum()), share])
        met.update(terms)
    return np.array(columns).T
