"""The bilingual reward: how near a text in any language is to an English one."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from gistmark_models.devices import Device
from gistmark_models.encoding.sentence_encoder import SentenceEncoder
from gistmark_models.pretrained import Pretrained
from gistmark_models.text.language import is_foreign
from gistmark_models.text.normalize import WORD

MULTILINGUAL_ENCODER = Pretrained(
    name="sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    revision="e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    sha256="eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b",
)

_DIGITS = re.compile(r"\d")
_MOST_WORDS_KEPT = 0.8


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
        """For each English text, pick a candidate in the language. Right numbers come first."""
        pairs = [
            (number, text)
            for number, texts in enumerate(candidates)
            for text in texts
            if is_in(language, text, english[number])
        ]
        rewards = self([text for _, text in pairs], [english[number] for number, _ in pairs])
        merits = [
            reward + (_DIGITS.findall(text) == _DIGITS.findall(english[number]))
            for (number, text), reward in zip(pairs, rewards, strict=True)
        ]
        chosen = dict(pairs[place] for place in np.argsort(merits))
        return [chosen.get(number) for number in range(len(english))]


def is_in(language: str, text: str, english: str) -> bool:
    """The reward is highest for English left as it was, so it cannot be the judge of this."""
    words, given = WORD.findall(text.lower()), set(WORD.findall(english.lower()))
    is_changed = sum(word in given for word in words) < _MOST_WORDS_KEPT * len(words)
    return is_changed and not is_foreign(text, language, ())
