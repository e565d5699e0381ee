"""Analyse many summaries at once, with each reading analysed only once."""

import itertools
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from cachetools import LRUCache, cached

from gistmark_models.devices import Device
from gistmark_models.encoding.sentence_encoder import MINILM, SentenceEncoder
from gistmark_models.errors import InputError
from gistmark_models.results import Unscored
from gistmark_models.scoring.analysis.reading import Reading
from gistmark_models.scoring.analysis.screening import refusal
from gistmark_models.scoring.analysis.summary import Analysis, Draft
from gistmark_models.summarizing.folder import STRUCTSUM
from gistmark_models.summarizing.outliner import Outliner
from gistmark_models.text.clean import CleanText
from gistmark_models.text.markup import without_markup

_READING_CACHE_BYTES = 96 << 20
SUMMARIES_AT_ONCE = 512


class Analyzer:
    """Use it from one thread at a time."""

    def __init__(self, device: Device) -> None:
        self.encode = SentenceEncoder(MINILM, device).encode
        outliner = Outliner(STRUCTSUM, self.encode)
        cache: LRUCache[str, Reading] = LRUCache(
            _READING_CACHE_BYTES, getsizeof=lambda reading: reading.approximate_bytes
        )
        self.reading = cached(cache, key=lambda text: text)(lambda text: Reading(text, outliner))

    def analyze(self, pairs: Iterable[tuple[str, str]]) -> Iterator[Analysis | Unscored]:
        """Analyse each (summary, reading) pair."""
        remaining = iter(pairs)
        while chunk := list(itertools.islice(remaining, SUMMARIES_AT_ONCE)):
            yield from self._analyze(chunk)

    def _analyze(self, pairs: Sequence[tuple[str, str]]) -> list[Analysis | Unscored]:
        drafts = [self._draft(*pair) for pair in pairs]
        groups = [draft.sentences if isinstance(draft, Draft) else [] for draft in drafts]
        # The encoder needs a sentence, and pasted summaries may have none of their own.
        vectors = self.encode([sentence for group in groups for sentence in group] or [""])
        parts = np.split(vectors, np.cumsum([len(group) for group in groups]))
        return [
            draft.analysis(part) if isinstance(draft, Draft) else draft
            for draft, part in zip(drafts, parts, strict=False)
        ]

    def _draft(self, summary: str, reading_text: str) -> Draft | Unscored:
        try:
            reading = self.reading(reading_text)
        except InputError:
            return Unscored.READING_MISSING
        text = without_markup(summary)
        clean = CleanText(text)
        return refusal(text, clean, reading) or Draft(text, clean, reading)
