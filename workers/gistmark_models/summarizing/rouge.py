"""ROUGE by `rouge-score`: stemmed in English, and with every letter kept in other languages."""

import functools
from collections.abc import Sequence

from rouge_score import rouge_scorer, tokenizers

from gistmark_models.text.normalize import WORD, normalize

_stemmed = functools.lru_cache(200_000)(tokenizers.DefaultTokenizer(use_stemmer=True).tokenize)


class _English:
    def tokenize(self, text: str) -> list[str]:
        # A word at a time, so that each is stemmed only once.
        return [token for word in text.split() for token in _stemmed(word)]


class _AnyLanguage:
    def tokenize(self, text: str) -> list[str]:
        return WORD.findall(normalize(text).lower())


def scorer(kinds: Sequence[str], language: str = "") -> rouge_scorer.RougeScorer:
    return rouge_scorer.RougeScorer(kinds, tokenizer=_AnyLanguage() if language else _English())
