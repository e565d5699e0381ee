"""Cut a clean text into the units whose meaning is compared."""

from gistmark_models.text.splitting import Span, sentence_spans

_LONGEST_CHARACTERS = 400
_SHORTEST_CHARACTERS = 20


def units(text: str, within: Span | None = None) -> list[Span]:
    """Return sentences. One too short to mean much, such as "(3)", joins the one before."""
    offset, end = within or (0, len(text))
    spans: list[Span] = []
    for first, last in sentence_spans(text[offset:end], _LONGEST_CHARACTERS):
        start = offset + first
        if spans and last - first < _SHORTEST_CHARACTERS:
            fits = offset + last - spans[-1][0] <= _LONGEST_CHARACTERS
            start = spans.pop()[0] if fits else start
        spans.append((start, offset + last))
    return spans
