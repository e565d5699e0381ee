"""Cut a text into sentences, however it was typed."""

import re
from collections.abc import Iterator

from gistmark_models.text.normalize import WORD

Span = tuple[int, int]

_MARK = re.compile(
    r"""
      (?P<abbreviation>
          \b(?i:dr|prof|mrs?|ms|vs|oz) \s?\. | \b(?:[A-Za-z]\.){2,} | \betc\.(?=\ [a-z])
      )
    | (?P<stop> [.!?] (?:\s?[.!?])*+ ["')\]\u201d\u2019]*+ )
    | [\n\r\u2022\u3002\uff01\uff1f\u0964]
    """,
    re.VERBOSE,
)
# What follows a stop that ends a sentence, and not a number, a file's name or an address.
_AFTER_STOP = re.compile(r"\s|$|(?<=[!?])\w|(?<=\.\.)\w|(?!com\b|edu\b|org\b|pdf\b)[^\W\d]{2}|I\b")
_BULLET = re.compile(r"(?:[\s\u2022*]|[+\-\u2013](?!\d))*(?:\d{1,2}[.)](?=\s|$)\s*)?")
# Where a run with no full stop is cut, from the likeliest end of a sentence to the least.
_WEAK_BOUNDARIES = [
    re.compile(pattern)
    for pattern in (
        r"\s(?=[^\W\d]+ ?: )|[;] |\s[-\u2013]+\s",
        r"\s(?=(?:The|He|She|It|They|This|There)\b)|,\s(?=but\b)",
        r",\s|\s(?=but\b|however\b)",
        r"\s",
    )
]
_SHORTEST_PART = 30


def sentence_spans(text: str, longest: int = 200) -> list[Span]:
    """Return `[start, end)` offsets in code points, without bullets and outer space."""
    ends = [
        mark.end()
        for mark in _MARK.finditer(text)
        if not mark["abbreviation"] and (not mark["stop"] or _AFTER_STOP.match(text, mark.end()))
    ]
    spans = []
    for start, end in zip([0, *ends], [*ends, len(text)], strict=True):
        if bullet := _BULLET.match(text, start, end):
            start = bullet.end()
        for first, last in _short_enough(text, start, end, longest):
            part = text[first:last]
            if WORD.search(part):
                last -= len(part) - len(part.rstrip().rstrip("\u2022 "))
                spans.append((first + len(part) - len(part.lstrip()), last))
    return spans


def _short_enough(text: str, start: int, end: int, longest: int) -> Iterator[Span]:
    while end - start > longest:
        earliest, latest = (
            start + _SHORTEST_PART,
            min(start + longest, end - _SHORTEST_PART),
        )
        middle = min((start + end) // 2, start + longest // 2)
        cuts = (
            [m.end() for m in weak.finditer(text, earliest, latest)] for weak in _WEAK_BOUNDARIES
        )
        cut = min(next(filter(None, cuts), [latest]), key=lambda at: abs(at - middle))
        yield start, cut
        start = cut
    yield start, end
