"""Tell when a text is in another language than the model's."""

import functools
from collections import Counter
from collections.abc import Collection, Iterable

from py3langid.langid import MODEL_FILE, LanguageIdentifier

from gistmark_models.errors import ModelLoadError
from gistmark_models.text.normalize import LETTERS

_KNOWN_SHARE = 0.6
_SAMPLE_CHARACTERS = 1_000
# The detector is unsure of short texts, so it must find the other language this much likelier.
_ODDS = 20


def main_language(texts: Iterable[str]) -> str:
    """Return the commonest ISO 639 code."""
    found = Counter(_detector().classify(text[:_SAMPLE_CHARACTERS])[0] for text in texts)
    return str(found.most_common(1)[0][0])


def is_foreign(text: str, language: str, known_words: Collection[str]) -> bool:
    """Text made mostly of the training data's words passes without a look from the detector."""
    sample = text[:_SAMPLE_CHARACTERS].lower()
    words = LETTERS.findall(sample)
    # Short words are shared by many languages.
    words = [word for word in words if len(word) > 2] or words
    if sum(word in known_words for word in words) >= _KNOWN_SHARE * len(words):
        return False
    chances = dict(_detector().rank(sample))
    if language not in chances:
        raise ModelLoadError(f"Text cannot be checked for the language '{language}'.")
    return bool(max(chances.values()) > _ODDS * chances[language])


@functools.cache
def _detector() -> LanguageIdentifier:
    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
