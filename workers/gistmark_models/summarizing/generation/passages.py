"""What the decoder reads to write one piece of a summary."""

from collections.abc import Iterable
from dataclasses import dataclass

from gistmark_models.encoding.sentence_encoder import Encode
from gistmark_models.summarizing.outliner import Outline
from gistmark_models.summarizing.parts import Part
from gistmark_models.text.prose import Prose

# How many other sentences join the key one, and from how far. A model that writes another
# language is taught from short summaries, which draw on more.
_COMPANIONS = {False: (1, 1), True: (2, 6)}


@dataclass(frozen=True)
class Passage:
    part: Part
    columns: list[int]
    """The places of its sentences in the part."""
    texts: list[str]


def around(outline: Outline, row: int, language: str) -> Passage:
    """Return a key sentence, then the most salient of its neighbours."""
    count, reach = _COMPANIONS[bool(language)]
    part = next(part for part in outline.parts if row <= part.rows[-1])
    near = [other for other in part.rows if 0 < abs(other - row) <= reach]
    rows = [row, *sorted(near, key=lambda other: -outline.salience[other])[:count]]
    return Passage(
        part, [each - part.rows[0] for each in rows], list(map(outline.prose.text_of, rows))
    )


def whole(prose: Prose, rows: Iterable[int], most_words: int, encode: Encode) -> Passage:
    """Return the first of these sentences that fit, in the reading's order, as a text apart."""
    taken: list[int] = []
    for row in rows:
        most_words -= len(prose.words[row])
        if taken and most_words < 0:
            break
        taken.append(row)
    part = Part(prose, sorted(taken), encode)
    return Passage(part, list(range(len(part))), list(map(prose.text_of, part.rows)))
