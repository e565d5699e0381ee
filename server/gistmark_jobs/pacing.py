"""Size batches by how fast each model has proved to be."""

from gistmark_jobs.claims import BatchReport

# A waiting call may have to sit out one whole bulk batch.
_BATCH_SECONDS = 0.2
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

    def observe(self, model: str, report: BatchReport) -> None:
        if report.seconds:
            work, seconds = self._totals.get(model, (0, 0))
            self._totals[model] = (
                work * _MEMORY + cost(report.characters, report.size),
                seconds * _MEMORY + report.seconds,
            )

    def budget(self, model: str) -> float:
        """Return the most that a batch may cost. Until measured, that is one item."""
        work, seconds = self._totals.get(model, (0, 1))
        return work * min(_BATCH_SECONDS / seconds, _MOST_GROWTH)
