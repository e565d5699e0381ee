"""Refuse generated text that says what its source does not. This catches some errors, not all."""

import functools
import re
from collections.abc import Collection, Sequence

from nltk.stem.porter import PorterStemmer

from gistmark_models.text.clean import CleanText
from gistmark_models.text.english import FUNCTION_WORDS

_stem = functools.lru_cache(50_000)(PorterStemmer().stem)

_NUMBER = re.compile(
    r"(?<!\w)[-\u2212$]?\d+(?:[.,]\d+)*%?|\d+|\b(?:two|three|four|five|six|seven|eight|nine|ten"
    r"|eleven|twelve|\w+teen|twenty|thirty|[a-z]{3,4}ty(?=-)|hundred|thousand|\w+llion|half)\b",
    re.IGNORECASE,
)
_NAME = re.compile(r"(?<=[\w,;:] )[A-Z]\w*(?: [A-Z]\w*)*")
_QUALIFIER = re.compile(
    r"\b(?:no|not|never|neither|nor|none|cannot|without|unless|if|may|might|often|sometimes"
    r"|rarely|few|only|some|fail(?:s|ed)?|believed?|argued?|claimed)\b|n't"
)
_JOINTS = frozenset(
    {"a", "an", "the", "and", "also", "that", "which", "who", "s"}
    | {"as", "at", "for", "in", "of", "on", "with"}
)
_FORMS = dict.fromkeys(("is", "are", "was", "were", "been"), "be") | {"has": "have"}
_PHRASE_END = re.compile(r"[,;:](?=\s)|[()\u2014]|(?=\b(?:because|but|which|such as)\b)")
_CONDITION = re.compile(r"\s*(?:when|whenever|once|until|after|before|as long as)\b", re.IGNORECASE)
_FILLERS = frozenset(
    _stem(word)
    for word in """
    actually already all basically both certainly clearly completely either essentially even
    important indeed just now quite rather really recall remember notice note simply so then
    therefore thus very various
    """.split()  # noqa: SIM905
) | {"be"}


def is_supported(text: str, passage: Sequence[str], vocabulary: Collection[str]) -> bool:
    """Numbers and names must be the passage's, and other content words the reading's."""
    words = CleanText(text).words
    is_known = all(word in vocabulary or word in FUNCTION_WORDS for word in words)
    return bool(words) and is_known and has_only_facts_of(text, passage)


def has_only_facts_of(text: str, sentences: Sequence[str]) -> bool:
    source = " ".join(sentences)
    are_numbers_there = set(_NUMBER.findall(text.lower())) <= set(_NUMBER.findall(source.lower()))
    return are_numbers_there and all(re.search(rf"\b{n}\b", source) for n in _NAME.findall(text))


def keeps_the_claim(text: str, sentence: str) -> bool:
    """A rewording may drop whole phrases and fillers, and change endings and joints, but no more.

    A small model that is left freer writes "lower" for "higher", or joins one clause's subject to
    another's verb.
    """
    left = _claim(text)
    for phrase in _PHRASE_END.split(sentence):
        if (rest := _after(_claim(phrase), left)) is not None:
            left = rest
        elif _CONDITION.match(phrase):
            return False
    if left:
        return False
    is_closed = all(text.count(opening) == text.count(closing) for opening, closing in ("()", "[]"))
    return is_closed and _QUALIFIER.findall(text.lower()) == _QUALIFIER.findall(sentence.lower())


def _after(phrase: list[str], words: list[str]) -> list[str] | None:
    """If the words begin with the phrase, perhaps less its fillers, return the others."""
    for word in phrase:
        if words[:1] == [word]:
            words = words[1:]
        elif word not in _FILLERS:
            return None
    return words


def _claim(text: str) -> list[str]:
    return [
        _FORMS.get(word) or _stem(word) for word in CleanText(text).words if word not in _JOINTS
    ]
