"""Turn letters of other scripts back into the Latin ones that they imitate."""

import functools
import re
import string

from confusable_homoglyphs.confusables import confusables_data

_FOREIGN_WORD = re.compile(r"\b[A-Za-z0-9]*+[^\W\x00-\x7f]\w*+")
# Unicode ties these Cyrillic and Greek letters to small capitals and the like, and not to ASCII.
_NEAR_MISSES = dict(
    zip(
        "\u0432\u043a\u043c\u043d\u043f\u0442\u0438\u03b5\u03b7\u03ba\u03bc\u03c4\u03c7\u03c9",
        "bkmhntuenkutxw",
        strict=True,
    )
)


def in_latin(text: str) -> str:
    """Keep the length. A word changes only if all of it can pass for Latin."""

    def replace(word: re.Match[str]) -> str:
        latin = word[0].translate(_table())
        return latin if latin.isascii() else word[0]

    return text if text.isascii() else _FOREIGN_WORD.sub(replace, text)


@functools.cache
def _table() -> dict[int, str]:
    twins = {
        twin["c"]: "I" if letter == "l" and twin["c"].isupper() else letter
        for letter in string.ascii_letters
        for twin in confusables_data[letter]
        if len(twin["c"]) == 1 and not twin["c"].isascii()
    }
    return str.maketrans(_NEAR_MISSES | twins)
