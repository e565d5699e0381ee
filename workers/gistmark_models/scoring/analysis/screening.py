"""Refuse text that is not English sentences, without refusing weak English."""

from collections.abc import Sequence

import numpy as np

from gistmark_models.results import Unscored
from gistmark_models.scoring.analysis.reading import Reading
from gistmark_models.scoring.analysis.word_order import WordOrder
from gistmark_models.text.clean import CleanText
from gistmark_models.text.english import FUNCTION_WORDS
from gistmark_models.text.language import is_foreign

_SHARED_PAIR_EVIDENCE = 0.8
# Word order is refused when its evidence falls short of both: on average, and in total.
_LEAST_MEAN, _LEAST_TOTAL = -0.08, -4.0
_LEAST_MEAN_OF_PART, _LEAST_TOTAL_OF_PART = -0.25, -6.0
# By the function words in an odd pair. Learners drop those, and a shuffle puts them side by side.
_WEIGHT_OF_ODD_PAIR = np.array([0.5, 1, 1.5])
_LEAST_FUNCTION_SHARE = 0.12
_SHORTEST_LIST = 6
_KNOWN_SHARE = 0.7


def refusal(text: str, clean: CleanText, reading: Reading) -> Unscored | None:
    words = clean.words
    if not words:
        return Unscored.EMPTY_TEXT
    english = WordOrder.load().ranks
    # Names and terms from the reading belong to no language, and short words to many.
    telling = [word for word in words if word[2:] and word.isalpha()] or words
    known = sum(word in english or word in reading.vocabulary for word in telling)
    if known < _KNOWN_SHARE * len(telling) and is_foreign(text, "en", ()):
        return Unscored.UNSUPPORTED_LANGUAGE
    if not is_prose(words, reading):
        return Unscored.NOT_SENTENCES
    return None


def is_prose(words: Sequence[str], reading: Reading, *, is_part: bool = False) -> bool:
    """One sentence of a summary has less to go on, so it gets more benefit of the doubt."""
    shared = reading.index.shared_pairs(words)
    evidence = WordOrder.load().evidence(words) + _SHARED_PAIR_EVIDENCE * shared
    mean, total = (
        (_LEAST_MEAN_OF_PART, _LEAST_TOTAL_OF_PART) if is_part else (_LEAST_MEAN, _LEAST_TOTAL)
    )
    is_function = np.array([word in FUNCTION_WORDS for word in words], np.int64)
    is_list = (
        len(words) >= _SHORTEST_LIST
        and is_function.sum() < _LEAST_FUNCTION_SHARE * len(words)
        and (len(words) >= 2 * _SHORTEST_LIST or evidence.sum() < len(evidence) / 2)
    )
    if not is_part:
        weights = _WEIGHT_OF_ODD_PAIR[is_function[1:] + is_function[:-1]]
        evidence = np.where(evidence < 0, weights * evidence, evidence)
    return not is_list and bool(evidence.sum() >= min(total, mean * len(evidence)))
