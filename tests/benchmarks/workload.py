"""The texts that are timed, and how figures are shown."""

import random
import time

from gistmark_models.scoring.dataset import read_graded
from tests.support.examples import READING, generated_summaries


class Workload:
    """Readings with their summaries. No summary is handed out twice."""

    def __init__(self, data):
        if data:
            pairs = list(dict.fromkeys((row.text, row.reading) for row in read_graded(data)))
        else:
            # About 650 words, which is the mean of the CommonLit readings.
            pairs = [(text, f"{READING}\n{READING}") for text in generated_summaries(6_000)]
        random.Random(0).shuffle(pairs)
        self._pairs = pairs

    def take(self, count):
        taken, self._pairs = self._pairs[:count], self._pairs[count:]
        assert len(taken) == count, "the data has too few summaries"
        return taken


def timed(function, *args):
    started = time.perf_counter()
    result = function(*args)
    return time.perf_counter() - started, result


def show(label, figure):
    print(f"  {label:<58}{figure}", flush=True)
