"""Take gender and names out of a sentence before a model sees it, so that they cannot count."""

import re
from collections import Counter
from collections.abc import Collection, Iterable

from gistmark_models.text.normalize import LETTERS, normalize

_NEUTRAL = {
    word: neutral
    for neutral, words in {
        "he": "she",
        "his": "her hers him",
        "himself": "herself",
        "hes": "shes",
        "person": "man woman guy gal lady gentleman girl boy dude",
    }.items()
    for word in words.split()
}
_TITLE_AND_NAME = re.compile(
    r"\b(?:(?i:dr|mrs?|ms|prof)\b(?: ?\.)?|(?i:professor)\b|Miss(?= [A-Z]))"
    r"(?: ?(?!(?:He|She|The|This|Is|Was|Does|Did|Never|Not|Always)\b)"
    r"[A-Z](?:['\-]?[A-Z]?[^\W\dA-Z_]+)+)? ?"
)
_FEWEST_USES = 3
_LEAST_LOWER_CASE_SHARE = 0.3


def common_words(texts: Iterable[str], language: str) -> list[str]:
    """Return the words that people write in lower case, which names seldom are."""
    uses: Counter[str] = Counter()
    for text in texts:
        # Capitals tell nothing in a text that is all capitals, or in German, whose nouns have them.
        is_uninformative = text.isupper() or language == "de"
        uses.update(set(LETTERS.findall(normalize(text.lower() if is_uninformative else text))))
    return sorted(
        word
        for word, count in uses.items()
        if word == word.lower()
        and count >= _FEWEST_USES
        and (len(word) < 3 or count >= _LEAST_LOWER_CASE_SHARE * (count + uses[word.title()]))
    )


def anonymous(sentence: str, common: Collection[str]) -> str:
    """Return it in lower case, with one pronoun for all and no unknown word that may be a name."""

    def replace(match: re.Match[str]) -> str:
        word = match[0].lower()
        is_name = word not in common and (
            match[0] != word or match.string.endswith("professor ", 0, match.start())
        )
        return _NEUTRAL.get(word, "" if is_name else word)

    return LETTERS.sub(replace, _TITLE_AND_NAME.sub("professor ", normalize(sentence)))
