"""The one place that knows which class serves a model's name."""

from collections.abc import Callable, Iterable, Mapping
from typing import Protocol

from gistmark_jobs.settings import Settings
from gistmark_models.scoring.folder import DEFAULT_SCORER, Scale
from gistmark_models.scoring.scorer import Scorer, Scores

_WARM_UP = ("Bees carry pollen between flowers.", "Flowers need bees to carry their pollen.")


class Model(Protocol):
    @property
    def revision(self) -> str: ...

    @property
    def device(self) -> str: ...

    @property
    def scales(self) -> Mapping[str, Scale]: ...

    def score(self, pairs: Iterable[tuple[str, str]]) -> list[Scores | None]: ...


LoadModel = Callable[[str, Settings], Model]


def load_model(name: str, settings: Settings) -> Model:
    model = Scorer.load(settings.models.get(name, DEFAULT_SCORER), settings.device)
    model.score([_WARM_UP])
    return model
