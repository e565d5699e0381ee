"""Tell a student what their summary covered and copied, and what to do next."""

from collections.abc import Iterator, Sequence

import numpy as np
from cachetools import LRUCache, cached

from gistmark_models.encoding.sentence_encoder import Encode
from gistmark_models.scoring.analysis.borrowing import runs
from gistmark_models.scoring.analysis.lexicon import Lexicon
from gistmark_models.scoring.analysis.reading import Reading
from gistmark_models.scoring.analysis.summary import Analysis
from gistmark_models.scoring.ideas import Ideas
from gistmark_models.scoring.results import CopiedPassage, Feedback, KeyIdea, Use
from gistmark_models.text.english import stems

_CACHED_ASSIGNMENTS = 256
# Fewer than this, and a shared passage is only a common phrase.
_FEWEST_CONTENT_WORDS = 3
_PARAGRAPHS_AT_ONCE = 2
_NOTABLE_SHARE = 0.2
_MUCH_COPIED_SHARE = 0.35
_ADVICE = {
    Use.PASTED: "Copied sentences earn nothing. Close the reading and use your own words.",
    Use.REPEATED: "Part of your summary repeats itself. Say each thing once.",
    Use.UNRELATED: "Part of your summary is not about the reading. Cut it, or tie it to the text.",
}


class Coach:
    def __init__(self, encode: Encode) -> None:
        self._encode, self.lexicon = encode, Lexicon(encode)
        self._ideas = cached(
            LRUCache(_CACHED_ASSIGNMENTS), key=lambda reading, *brief: (reading.digest, *brief)
        )(self._find_ideas)

    def feedback(self, analysis: Analysis, question: str, given_ideas: Sequence[str]) -> Feedback:
        clean = analysis.clean
        ideas = self._ideas(analysis.reading, question, tuple(given_ideas))
        rows = ideas.covering(analysis)
        key_ideas = [
            KeyIdea(
                text=text,
                paragraph=number,
                paragraph_span=span,
                covered_by=None if row is None else clean.typed_span(analysis.sentences[row]),
            )
            for text, (number, span), row in zip(ideas.texts, ideas.paragraphs, rows, strict=True)
        ]
        copied = list(_copied(analysis))
        uncounted = [
            (clean.typed_span(clean.span_of_words(*run)), use)
            for use in _ADVICE
            if (marks := analysis.uses == use).any()
            for run in runs(marks)
        ]
        return Feedback(
            text=analysis.text,
            key_ideas=key_ideas,
            copied=copied,
            uncounted=sorted(uncounted),
            next_step=_next_step(analysis, key_ideas, copied),
        )

    def _find_ideas(self, reading: Reading, question: str, given: Sequence[str]) -> Ideas:
        return Ideas(reading, self._encode, self.lexicon, question, given)


def _copied(analysis: Analysis) -> Iterator[CopiedPassage]:
    summary, reading = analysis.clean, analysis.reading.clean
    for here, there, length in analysis.passages:
        if len(stems(summary.words[here : here + length])) >= _FEWEST_CONTENT_WORDS:
            yield CopiedPassage(
                in_summary=summary.typed_span(summary.span_of_words(here, here + length)),
                in_reading=reading.typed_span(reading.span_of_words(there, there + length)),
            )


def _next_step(analysis: Analysis, ideas: list[KeyIdea], copied: list[CopiedPassage]) -> str:
    """It names paragraphs, and never a word of the reading."""
    shares = np.bincount(analysis.uses, minlength=len(Use)) / len(analysis.uses)
    worst = max(_ADVICE, key=lambda use: shares[use])
    if shares[worst] >= _NOTABLE_SHARE:
        return _ADVICE[worst]
    missed = sorted({idea.paragraph for idea in ideas if not idea.covered_by})[:_PARAGRAPHS_AT_ONCE]
    if missed:
        places = "paragraph" + "s" * (len(missed) > 1) + " " + " and ".join(map(str, missed))
        return f"Reread {places}, and add what matters most there in your own words."
    copied_characters = sum(end - start for start, end in (p.in_summary for p in copied))
    if copied_characters >= _MUCH_COPIED_SHARE * len(analysis.text):
        return "You have the key ideas. Now say the copied passages in your own words."
    return "You have the key ideas. Check that each sentence leads clearly to the next."
