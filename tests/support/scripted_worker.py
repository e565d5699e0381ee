"""A real Celery worker whose model misbehaves on command. Content is the text's length."""

import math
import os
import random
import signal
import sys
import time

from gistmark_jobs.settings import Settings
from gistmark_models.scoring.results import Scores
from gistmark_workers.adapters import ScoringAdapter
from gistmark_workers.worker import serve_models


class ScriptedModel:
    revision = "scripted"
    device = "cpu"

    def __init__(self, name, settings):
        self.scales = {}
        if name == "crashes-loading":
            time.sleep(1)  # Celery gives up on a worker whose first child dies at once.
            os.kill(os.getpid(), signal.SIGKILL)

    def score(self, pairs):
        return [self._score(text) for text, *_ in pairs]

    def _score(self, text):
        match text.split(maxsplit=2):
            case ["sleep", seconds, *_]:
                time.sleep(float(seconds))
            case ["crash", *_]:
                os.kill(os.getpid(), signal.SIGKILL)
            case ["raise", *_]:
                raise ValueError(text)
            case ["exhaust", *_]:
                raise MemoryError
            case ["nan", *_]:
                return Scores(math.nan, 0)
        return Scores(len(text), random.random() if text.endswith("stamp") else text.count(" "))


def load_model(name, settings):
    return ScoringAdapter(ScriptedModel(name, settings))


if __name__ == "__main__":
    settings = Settings()
    sys.exit(serve_models(settings, settings.served_models, None, load_model))
