"""Size batches by how fast each model has proved to be."""

import math
import time

from gistmark_jobs.claims import BatchReport
from gistmark_jobs.records import Queue

# Long batches are more efficient, but a waiting call may have to sit out a whole one. So bulk
# batches are short while such calls are about.
_LONG_SECONDS, _SHORT_SECONDS = 0.9, 0.2
_QUIET_SECONDS = 600
# What an item costs beyond its text, in characters.
_ITEM_OVERHEAD = 100
_MEMORY = 0.7
# A few quick items, such as refused ones, say little about a thousand others.
_MOST_GROWTH = 4


def cost(characters: int, items: int = 1) -> int:
    return characters + items * _ITEM_OVERHEAD


class Pace:
    """Decaying totals of work and time, so that large batches weigh more than single calls."""

    def __init__(self) -> None:
        self._totals: dict[str, tuple[float, float]] = {}
        self._called_at = -math.inf

    def observe(self, model: str, queue: str, report: BatchReport) -> None:
        if queue == Queue.INTERACTIVE:
            self._called_at = time.monotonic()
        if report.seconds:
            work, seconds = self._totals.get(model, (0, 0))
            self._totals[model] = (
                work * _MEMORY + cost(report.characters, report.size),
                seconds * _MEMORY + report.seconds,
            )

    def budget(self, model: str, queue: str) -> float:
        """Return the most that a batch may cost. Until measured, that is one item."""
        work, seconds = self._totals.get(model, (0, 1))
        is_in_the_way = queue == Queue.BULK and time.monotonic() < self._called_at + _QUIET_SECONDS
        wanted = _SHORT_SECONDS if is_in_the_way else _LONG_SECONDS
        return work * min(wanted / seconds, _MOST_GROWTH)
