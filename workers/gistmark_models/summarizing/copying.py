"""Measure how much of a summary is taken word for word from its reading."""

from collections.abc import Iterator, Sequence

from gistmark_models.text.normalize import WORD

_SHORTEST_COPY = 3


def novel_share(summary: Sequence[str], reading: Sequence[str], length: int) -> float:
    """Of the runs of words within the summary's sentences, the share that the reading lacks."""
    known = set(runs_of(" ".join(reading), length))
    runs = [run for sentence in summary for run in runs_of(sentence, length)]
    return sum(run not in known for run in runs) / max(1, len(runs))


def copies(summary: Sequence[str], reading: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Yield the length and the source row of each greedy longest run from one sentence."""
    sources = [f" {' '.join(_words(sentence))} " for sentence in reading]
    for words in map(_words, summary):
        start = 0
        while start < len(words):
            end, left = start, list(range(len(sources)))
            while end < len(words):
                run = f" {' '.join(words[start : end + 1])} "
                if not (longer := [row for row in left if run in sources[row]]):
                    break
                end, left = end + 1, longer
            is_copy = end - start >= _SHORTEST_COPY
            if is_copy:
                yield end - start, left[0]
            start = end if is_copy else start + 1


def runs_of(text: str, length: int) -> Iterator[tuple[str, ...]]:
    words = _words(text)
    return zip(*(words[skipped:] for skipped in range(length)), strict=False)


def _words(text: str) -> list[str]:
    return WORD.findall(text.lower())
