"""Everything about a reading that is worked out once, for all of its summaries."""

import hashlib
import math
from collections import Counter

from gistmark_models.scoring.analysis.overlap import ReadingIndex
from gistmark_models.summarizing.outliner import Outliner
from gistmark_models.summarizing.selection import key_sentences
from gistmark_models.text.english import stems
from gistmark_models.text.prose import Prose


class Reading(Prose):
    def __init__(self, typed: str, outliner: Outliner) -> None:
        super().__init__(typed)
        self.digest = hashlib.sha256(typed.encode(errors="replace")).digest()
        self.index = ReadingIndex(self.clean.words)
        self.stems = stems(self.vocabulary)
        self.initials = {stem[:2] for stem in self.stems}
        self._sentences_with = Counter(stem for words in self.words for stem in stems(words))
        outline = outliner.outline(self)
        self.vectors, self.salience = outline.vectors, outline.salience
        self.key_sentences = key_sentences(self, self.vectors, self.salience)

    @property
    def approximate_bytes(self) -> int:
        return self.vectors.nbytes + 72 * len(self.typed) + 4_096

    def rarity(self, word: str) -> float:
        count = sum(self._sentences_with[stem] for stem in stems([word]))
        return math.log((len(self) + 1) / (count + 0.5))
