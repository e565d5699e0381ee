"""Turn reviews into bags of sentence vectors, for training and serving alike."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gistmark_models.encoding.sentence_encoder import SentenceEncoder
from gistmark_models.reviews.anonymity import anonymous
from gistmark_models.reviews.bag_of_words import BagOfWords
from gistmark_models.reviews.regression import DENSE_STEP, Bags
from gistmark_models.text.splitting import Span


@dataclass(frozen=True, kw_only=True)
class Vectorizer:
    common_words: Collection[str]
    bag_of_words: BagOfWords
    encoder: SentenceEncoder | None
    centre: NDArray[np.float32]
    spread: float
    """With `centre`, this gives the encoder's vectors a mean of 0 and a length near 1."""

    def bags(self, texts: Sequence[str], spans: Sequence[Sequence[Span]]) -> Bags:
        sentences = model_sentences(texts, spans, self.common_words)
        no_vectors = np.zeros((len(sentences), 0), np.float32)
        vectors = self.encoder.encode(sentences) if self.encoder else no_vectors
        return self.bags_of(sentences, spans, vectors)

    def bags_of(
        self, sentences: list[str], spans: Sequence[Sequence[Span]], vectors: NDArray[np.float32]
    ) -> Bags:
        steps = (vectors - self.centre) / (self.spread * DENSE_STEP)
        dense = steps.round().clip(-127, 127).astype(np.int8)
        return Bags(list(map(len, spans)), self.bag_of_words.encode(sentences), dense)


def model_sentences(
    texts: Sequence[str], spans: Sequence[Sequence[Span]], common_words: Collection[str]
) -> list[str]:
    return [
        anonymous(text[start:end], common_words)
        for text, of_text in zip(texts, spans, strict=True)
        for start, end in of_text
    ]
