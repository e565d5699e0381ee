"""What the reward cannot judge. It is highest for English that is left as it was."""

import re

from gistmark_models.summarizing.copying import runs_of
from gistmark_models.text.english import FUNCTION_WORDS
from gistmark_models.text.language import is_foreign
from gistmark_models.text.normalize import LETTERS

_MOST_WORDS_KEPT = 0.8
# A run this long, with two of the small words, is a clause and not a name or a term.
_CLAUSE_WORDS = 5
_NUMBER = re.compile(r"\d+(?:[.,]\d+|\s\d{3}\b)*")


def can_stand_for(english: str, text: str, language: str) -> bool:
    return numbers_in(text) <= numbers_in(english) and is_in(language, text, english)


def is_in(language: str, text: str, english: str) -> bool:
    words, given = LETTERS.findall(text.lower()), set(LETTERS.findall(english.lower()))
    kept = set(runs_of(text, _CLAUSE_WORDS)) & set(runs_of(english, _CLAUSE_WORDS))
    return (
        sum(word in given for word in words) < _MOST_WORDS_KEPT * len(words)
        and not any(len(FUNCTION_WORDS.intersection(run)) > 1 for run in kept)
        and not is_foreign(text, language, ())
    )


def numbers_in(text: str) -> set[str]:
    """Languages differ in their separators, so those are left out."""
    return {re.sub(r"\D", "", number) for number in _NUMBER.findall(text)}
