"""The texts that are timed, and how figures are shown."""

import functools
import itertools
import random
import time

from gistmark import GistmarkError
from gistmark_models.reviews.folder import COURSE_MODEL, ReviewFolder
from gistmark_models.reviews.survey import read_survey
from gistmark_models.scoring.dataset import read_graded
from gistmark_models.text.splitting import sentence_spans
from tests.support.examples import READING, generated_summaries


class Workload:
    """Readings with their summaries. No summary is handed out twice."""

    def __init__(self, data, survey, sections):
        self._survey, self.sections = survey, sections
        if data:
            pairs = list(dict.fromkeys((row.text, row.reading) for row in read_graded(data)))
        else:
            # About 650 words, which is the mean of the CommonLit readings.
            pairs = [(text, f"{READING}\n{READING}") for text in generated_summaries(6_000)]
        random.Random(0).shuffle(pairs)
        self._pairs = pairs

    @functools.cached_property
    def reviews(self):
        if self._survey:
            return [text for text in read_survey(self._survey).texts if sentence_spans(text)]
        # Made of the course model's terms, with the teaching data's 4 sentences of 12 words.
        terms, rng = ReviewFolder.open(COURSE_MODEL).vocabulary.terms, random.Random(0)
        weights = list(itertools.accumulate(1 / (rank + 20) for rank in range(len(terms))))
        return [
            " ".join(
                " ".join(rng.choices(terms, cum_weights=weights, k=rng.randint(2, 15))) + "."
                for _ in range(rng.randint(1, 7))
            )
            for _ in range(21_000)
        ]

    def take(self, count):
        taken, self._pairs = self._pairs[:count], self._pairs[count:]
        assert len(taken) == count, "the data has too few summaries"
        return taken


def score_one(client, text, reading):
    try:
        client.score(text, reading)
    except GistmarkError as error:
        assert error.metadata["job"], "only the model may refuse a summary"


def timed(function, *args):
    started = time.perf_counter()
    result = function(*args)
    return time.perf_counter() - started, result


def show(label, figure):
    print(f"  {label:<58}{figure}", flush=True)
