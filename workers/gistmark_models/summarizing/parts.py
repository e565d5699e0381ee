"""The stretches in which a reading is taken in. Work on one grows with its length cubed."""

import functools
import itertools
import math
from collections.abc import Sequence

import numpy as np

from gistmark_models.encoding.sentence_encoder import Encode, Vectors
from gistmark_models.summarizing.coreference import Entities, find_entities, shared_mentions
from gistmark_models.text.prose import Prose

_MOST_SENTENCES = 200
_REACH_FOR_PARAGRAPH = 15


class Part:
    def __init__(
        self, prose: Prose, rows: Sequence[int], encode: Encode, entities: Entities | None = None
    ) -> None:
        self.rows = list(rows)
        self.sentences = [prose.sentences[row] for row in rows]
        self.words = [prose.words[row] for row in rows]
        self.paragraphs = prose.paragraphs[self.rows]
        self.opens_paragraph = np.diff(self.paragraphs, prepend=0) > 0
        if entities is None:
            self.links = shared_mentions(find_entities(self.sentences), range(len(rows)))
        else:
            self.links = shared_mentions(entities, rows)
        self._encode = encode

    def __len__(self) -> int:
        return len(self.rows)

    @functools.cached_property
    def vectors(self) -> Vectors:
        return self._encode(self.sentences)


def parts_of(prose: Prose, encode: Encode, entities: Entities | None = None) -> list[Part]:
    """Cut into near-equal parts, at the start of a paragraph where one is near."""
    count = math.ceil(len(prose) / _MOST_SENTENCES)
    openings = np.flatnonzero(np.diff(prose.paragraphs, prepend=0))
    cuts = []
    for even in (number * len(prose) // count for number in range(1, count)):
        nearest = int(openings[abs(openings - even).argmin()])
        cuts.append(nearest if abs(nearest - even) <= _REACH_FOR_PARAGRAPH else even)
    edges = itertools.pairwise([0, *cuts, len(prose)])
    return [Part(prose, range(start, end), encode, entities) for start, end in edges]
