"""The bilingual reward: how near a text in any language is to an English one."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from gistmark_models.devices import Device
from gistmark_models.encoding.sentence_encoder import SentenceEncoder
from gistmark_models.pretrained import Pretrained
from gistmark_models.summarizing.languages.checks import can_stand_for, numbers_in

MULTILINGUAL_ENCODER = Pretrained(
    name="sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    revision="e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    sha256="eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b",
)


class Similarity:
    def __init__(self, device: Device) -> None:
        self._encode = SentenceEncoder(MULTILINGUAL_ENCODER, device).encode

    def __call__(self, texts: Sequence[str], english: Sequence[str]) -> NDArray[np.float32]:
        """Return the cosine of each pair."""
        rows = {text: row for row, text in enumerate(dict.fromkeys([*texts, *english, ""]))}
        vectors = self._encode(list(rows))
        one, other = (vectors[[rows[text] for text in side]] for side in (texts, english))
        cosines: NDArray[np.float32] = (one * other).sum(axis=1)
        return cosines

    def best(
        self, candidates: Sequence[Sequence[str]], english: Sequence[str], language: str
    ) -> list[str | None]:
        """For each English text, pick a fit candidate, first of those with all its numbers."""
        pairs = [
            (number, text)
            for number, texts in enumerate(candidates)
            for text in texts
            if can_stand_for(english[number], text, language)
        ]
        rewards = self([text for _, text in pairs], [english[number] for number, _ in pairs])
        merits = [
            reward + (numbers_in(text) == numbers_in(english[number]))
            for (number, text), reward in zip(pairs, rewards, strict=True)
        ]
        chosen = dict(pairs[place] for place in np.argsort(merits))
        return [chosen.get(number) for number in range(len(english))]
