"""Remove differences that depend on the editor and not on the writer."""

import re
import unicodedata

WORD = re.compile(r"[^\W_]+")
LETTERS = re.compile(r"[^\W\d_]+")

_INVISIBLE = "\u00ad\u200b\u200c\u200d\u200e\u200f\u2060\ufeff"
_WITHOUT_INVISIBLE = dict.fromkeys(
    map(ord, set(_INVISIBLE) - {"\u200c", "\u200d"})
)  # Those shape text.
_EXPONENT = re.compile(r"[-+\u2212\u2013]?[0-9]+[-+]?")
_SUPERSCRIPTS = str.maketrans("0123456789+-\u2212\u2013", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻")
PLAIN_MARKS = str.maketrans(
    dict.fromkeys("\u2018\u2019\u00b4", "'")
    | dict.fromkeys("\u201c\u201d\u201e\u00a8", '"')
    | dict.fromkeys(_INVISIBLE, "")
)


def normalize(text: str) -> str:
    """Return the text on one line, with straight quotes and composed characters."""
    return " ".join(unicodedata.normalize("NFKC", text.translate(PLAIN_MARKS)).split())


def as_shown(text: str) -> str:
    """Return the text on one line. Unlike `normalize`, this keeps 10² apart from 102."""
    return " ".join(unicodedata.normalize("NFC", text.translate(_WITHOUT_INVISIBLE)).split())


def raised(text: str) -> str:
    """Write an exponent in superscript characters, so that it does not run into its base."""
    return text.translate(_SUPERSCRIPTS) if _EXPONENT.fullmatch(text) else text
