"""Cut a text where its highlights start and end, so that they can overlap."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from gistmark.v1.results_pb2 import Feedback, Span


class Piece(NamedTuple):
    text: str
    kinds: list[str]
    opens: list[str]
    """The labels of the highlights that start here."""


def reading_pieces(reading: str, feedback: Feedback) -> Iterator[Piece]:
    missed = {i.paragraph: i.paragraph_span for i in feedback.key_ideas if not i.covered}
    copied = [("copied", "", passage.in_reading) for passage in feedback.copied_passages]
    return _pieces(reading, [*copied, *(("missed", str(n), span) for n, span in missed.items())])


def summary_pieces(feedback: Feedback) -> Iterator[Piece]:
    copied = [("copied", "", passage.in_summary) for passage in feedback.copied_passages]
    uncounted = [("uncounted", p.reason.lower(), p.span) for p in feedback.uncounted_passages]
    return _pieces(feedback.text, copied + uncounted)


def _pieces(text: str, highlights: Iterable[tuple[str, str, Span]]) -> Iterator[Piece]:
    changes: defaultdict[int, Counter[str]] = defaultdict(Counter)
    labels: defaultdict[int, list[str]] = defaultdict(list)
    for kind, label, span in highlights:
        changes[span.start][kind] += 1
        changes[span.end][kind] -= 1
        labels[span.start] += [label] * bool(label)
    depths: Counter[str] = Counter()
    for start, end in itertools.pairwise(sorted({0, len(text), *changes})):
        depths.update(changes[start])
        yield Piece(text[start:end], sorted(+depths), labels[start])
