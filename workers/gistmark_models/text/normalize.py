"""Remove differences that depend on the editor and not on the writer."""

import re
import unicodedata

WORD = re.compile(r"[^\W_]+")
LETTERS = re.compile(r"[^\W\d_]+")

_INVISIBLE = "\u00ad\u200b\u200c\u200d\u200e\u200f\u2060\ufeff"
PLAIN_MARKS = str.maketrans(
    dict.fromkeys("\u2018\u2019\u00b4", "'")
    | dict.fromkeys("\u201c\u201d\u201e\u00a8", '"')
    | dict.fromkeys(_INVISIBLE, "")
)


def normalize(text: str) -> str:
    """Return the text on one line, with straight quotes and composed characters."""
    return " ".join(unicodedata.normalize("NFKC", text.translate(PLAIN_MARKS)).split())
