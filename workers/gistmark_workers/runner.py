"""What a worker's child process does: hold models warm, and run batches on them."""

import dataclasses
import logging
import math
import threading
import time
import traceback
from typing import Any

from sqlalchemy.exc import OperationalError

from gistmark.errors import Reason
from gistmark_jobs import claims, presence
from gistmark_jobs.database import Database
from gistmark_jobs.records import Failure, Outcome
from gistmark_jobs.settings import Settings
from gistmark_models.errors import ModelLoadError
from gistmark_models.scoring.results import Scorer, Scores, Unscored
from gistmark_workers.models import LoadModel

logger = logging.getLogger(__name__)

_BEATS_PER_SILENCE = 5
_SCORE_DECIMALS = 4


class Runner:
    def __init__(self, name: str, settings: Settings, load_model: LoadModel) -> None:
        self._name = name
        self._settings = settings
        self._load_model = load_model
        self._database = Database(settings)
        self._models: dict[str, Scorer] = {}
        self._descriptions: dict[str, dict[str, Any]] = {}
        self._warming = True
        self._running: int | None = None

    def start(self) -> None:
        died_warming = self._database.write(presence.join, self._name)
        threading.Thread(target=self._keep_beating, name="heartbeat", daemon=True).start()
        # A model that crashes the process is left to load inside a task, where tries are counted.
        if not died_warming:
            for name in sorted({self._settings.default_model, *self._settings.models}):
                self._model(name)
        self._warming = False
        self._beat()

    def run(self, batch_id: int) -> None:
        self._running = batch_id
        try:
            if claim := self._database.write(claims.claim, batch_id, self._name):
                self._run(claim)
        except Exception as error:  # Even MemoryError, which would block Celery's pool.
            # The exception's own message could quote a student, so only its place is logged.
            frames = "".join(traceback.format_tb(error.__traceback__))
            logger.error("Batch %d raised %s\n%s", batch_id, type(error).__name__, frames)
            self._running = None
            self._beat()
        finally:
            self._running = None

    def _run(self, claim: claims.Claim) -> None:
        if not claim.items:
            self._database.write(claims.finish, claim, [], "", None)
            return
        model = self._model(claim.model)
        if isinstance(model, Failure):
            self._database.write(claims.fail_jobs, claim, model)
            return
        started = time.perf_counter()
        scores = model.score((item.text, item.reading) for item in claim.items)
        seconds = time.perf_counter() - started
        outcomes = [_outcome(score) for score in scores]
        self._database.write(claims.finish, claim, outcomes, model.revision, seconds)

    def _model(self, name: str) -> Scorer | Failure:
        if name in self._models:
            return self._models[name]
        try:
            if name not in self._settings.model_names:
                raise ModelLoadError("The worker's settings have no model of that name.")
            model = self._load_model(name, self._settings)
        except Exception as error:
            failure = Failure(Reason.MODEL_UNAVAILABLE, f"The model '{name}' did not load. {error}")
            logger.error("%s", failure.message, exc_info=not isinstance(error, ModelLoadError))
            self._describe(name, state="MODEL_STATE_FAILED", failure=dataclasses.asdict(failure))
            return failure
        logger.info("Loaded the model '%s', revision %s, on %s", name, model.revision, model.device)
        self._models[name] = model
        self._describe(
            name,
            state="MODEL_STATE_READY",
            revision=model.revision,
            device=model.device,
            scales={criterion: scale.model_dump() for criterion, scale in model.scales.items()},
        )
        return model

    def _describe(self, name: str, **fields: Any) -> None:
        self._descriptions = self._descriptions | {name: fields}
        self._beat()

    def _keep_beating(self) -> None:
        while True:
            time.sleep(self._settings.silence_seconds / _BEATS_PER_SILENCE)
            self._beat()

    def _beat(self) -> None:
        try:
            # The state is read inside the transaction, so that no beat writes an outdated one.
            self._database.write(
                lambda connection: presence.beat(
                    connection,
                    presence.Worker(
                        name=self._name, warming=self._warming, models=self._descriptions
                    ),
                    self._running,
                )
            )
        except OperationalError as error:
            logger.warning("Cannot reach the job store: %s", error.orig)


def _outcome(scores: Scores | Unscored) -> Outcome:
    if isinstance(scores, Unscored):
        return Failure(Reason(scores.name), scores.value)
    values = dataclasses.asdict(scores)
    if not all(map(math.isfinite, values.values())):
        return Failure(Reason.PROCESSING_FAILED, "The model's score was not a number.")
    return {name: round(value, _SCORE_DECIMALS) for name, value in values.items()}
