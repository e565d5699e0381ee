"""The models that a worker holds, and what became of those that it could not load."""

import dataclasses
import logging
import time
from collections.abc import Callable
from typing import Any

from gistmark.errors import Reason
from gistmark_jobs.presence import MODEL_FAILED, MODEL_READY
from gistmark_jobs.records import Failure
from gistmark_jobs.settings import Settings
from gistmark_models.errors import ModelLoadError
from gistmark_models.results import Model
from gistmark_workers.adapters import Adapter

logger = logging.getLogger(__name__)

LoadModel = Callable[[str, Settings], Adapter[Model]]

_MOST_FATAL_LOADS = 2
_REST_AFTER_FATAL_LOADS_SECONDS = 60
# Retrying a broken model may take a tenth of the worker's time from the others.
_REST_PER_SECOND_SPENT = 9


class Shelf:
    """Its two dicts are replaced and never changed, as the heartbeat's thread reads them."""

    def __init__(self, settings: Settings, load: LoadModel, publish: Callable[[], None]) -> None:
        self.descriptions: dict[str, dict[str, Any]] = {}
        self.unfinished_loads: dict[str, int] = {}
        self._settings = settings
        self._load = load
        self._publish = publish
        self._models: dict[str, Adapter[Model]] = {}
        self._failures: dict[str, tuple[Failure, float]] = {}

    def get(self, name: str) -> Adapter[Model] | Failure:
        if name in self._models:
            return self._models[name]
        failure, retry_at = self._failures.get(name, (None, 0))
        if failure and time.monotonic() < retry_at:
            return failure
        tries = self.unfinished_loads.get(name, 0)
        if tries >= _MOST_FATAL_LOADS:
            cause = "The worker died or hung while loading it, perhaps for lack of memory."
            return self._fail(name, cause, _REST_AFTER_FATAL_LOADS_SECONDS)
        # Stored first, so that our successor knows if this kills us.
        self.unfinished_loads = self.unfinished_loads | {name: tries + 1}
        self._publish()
        started = time.monotonic()
        try:
            adapter = self._load(name, self._settings)
        except Exception as error:
            if not isinstance(error, ModelLoadError):
                logger.exception("Loading the model '%s' raised", name)
            rest = (time.monotonic() - started) * _REST_PER_SECOND_SPENT
            return self._fail(name, str(error) or type(error).__name__, rest)
        model = adapter.model
        logger.info("Loaded the model '%s', revision %s, on %s", name, model.revision, model.device)
        self._models[name] = adapter
        scales = {criterion: scale.model_dump() for criterion, scale in model.scales.items()}
        self._describe(
            name,
            state=MODEL_READY,
            kind=adapter.kind,
            revision=model.revision,
            device=model.device,
            scales=scales,
        )
        return adapter

    def _fail(self, name: str, cause: str, rest_seconds: float) -> Failure:
        failure = Failure(Reason.MODEL_UNAVAILABLE, f"The model '{name}' did not load. {cause}")
        logger.error("%s", failure.message)
        self._failures[name] = failure, time.monotonic() + rest_seconds
        self._describe(name, state=MODEL_FAILED, failure=dataclasses.asdict(failure))
        return failure

    def _describe(self, name: str, **fields: Any) -> None:
        self.descriptions = self.descriptions | {name: fields}
        self.unfinished_loads = self.unfinished_loads | {name: 0}
        self._publish()
