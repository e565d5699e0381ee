"""Mark a summary's words that are not its writer's contribution: pasted, or said already."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gistmark_models.scoring.analysis.overlap import (
    LONGEST_NGRAM,
    Passage,
    ReadingIndex,
    said_before,
)
from gistmark_models.text.clean import CleanText
from gistmark_models.text.units import units

Marks = NDArray[np.bool_]

_SHORTEST_RUN = 40
_SHORTEST_REPEAT = 10
_PHRASE_WORDS = 6
_PASTED_SHARE, _REPEATED_SHARE = 0.97, 0.85
_QUOTATION = re.compile(
    r"""
      (?<![.!?]) (?:"|'') [" ]*+ (?: .+?(?:"|'') | [^.!?]++ )  # If never closed, one sentence.
    | (?:(?<=\bstates|\bstated|\bwrites)|(?<=\bsays|\bsaid)) [,:]? (?:\ that)? \ [^.!?"]{30,}+ (?!")
    """,
    re.VERBOSE,
)
_LEAD_IN = re.compile(
    r"""(?: [,:;(\-] | \b(?:stat|sa[iy]|writ|quot|text|para|because|such\ as|that\b)[^.!?")]{0,20} )
    \s*$""",
    re.VERBOSE | re.IGNORECASE,
)


@dataclass(frozen=True, kw_only=True)
class Borrowing:
    pasted: Marks
    quoted: Marks
    """Taken from the reading too, but in quotation marks or after words such as "it says"."""
    introduced: Marks
    """In a quotation that the writer's own words lead into."""
    repeated: Marks
    passages: list[Passage]


def borrowing(summary: CleanText, reading: ReadingIndex) -> Borrowing:
    copy_lengths = reading.copy_lengths(summary.words)
    sentences = [summary.words_in(span) for span in units(summary.text)]
    in_quotes, introduced = np.zeros((2, len(copy_lengths)), np.bool_)
    for quotation in _QUOTATION.finditer(summary.text):
        words = summary.words_in(quotation.span())
        # A quotation inside a pasted passage is the reading's, and not the writer's.
        if not words.start or copy_lengths[words.start - 1] < LONGEST_NGRAM:
            in_quotes[words] = True
            before = summary.text[max(0, quotation.start() - 30) : quotation.start()]
            runs_on = before.rstrip()[-1:].isalnum() and quotation[0].lstrip("\"' ")[:1].islower()
            introduced[words] = runs_on or bool(_LEAD_IN.search(before))
    is_phrase = copy_lengths >= _PHRASE_WORDS
    # A sentence that leads into a quotation is the writer's, however little of it is.
    taken = _sentences_mostly(is_phrase & ~introduced, sentences, _PASTED_SHARE)
    taken |= in_runs(copy_lengths >= LONGEST_NGRAM, _SHORTEST_RUN)
    sentence_ends = {words.stop for words in sentences}
    passages = reading.passages(summary.words)
    for first, _, length in passages:
        end = first + length
        # A paste may run into the writer's sentence, where a full stop is missing.
        is_sentence = end in sentence_ends and summary.text[summary.starts[first]].isupper()
        taken[first:end] |= is_sentence or taken[first:end].any()
    is_repeat = said_before(summary.words)
    repeated = _sentences_mostly(is_repeat, sentences, _REPEATED_SHARE) | in_runs(
        is_repeat, _SHORTEST_REPEAT
    )
    return Borrowing(
        pasted=taken & ~in_quotes,
        quoted=taken & in_quotes,
        introduced=introduced,
        repeated=repeated,
        passages=passages,
    )


def runs(marks: Marks) -> list[tuple[int, int]]:
    edges = np.flatnonzero(np.diff(marks, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def in_runs(marks: Marks, shortest: int) -> Marks:
    long = np.zeros_like(marks)
    for first, end in runs(marks):
        long[first:end] = end - first >= shortest
    return long


def _sentences_mostly(marks: Marks, sentences: Sequence[slice], share: float) -> Marks:
    whole = np.zeros_like(marks)
    for words in sentences:
        whole[words] = marks[words].sum() >= share * len(marks[words])
    return whole
