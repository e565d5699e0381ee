"""Turn a model's name into a warm model."""

from collections.abc import Callable

from gistmark_jobs.settings import Settings
from gistmark_models.scoring.loading import load_scorer
from gistmark_models.scoring.results import Scorer

LoadModel = Callable[[str, Settings], Scorer]

_WARM_UP = ("Bees carry pollen between flowers.", "Flowers need bees to carry their pollen.")


def load_model(name: str, settings: Settings) -> Scorer:
    model = load_scorer(settings.models.get(name, name), settings.device)
    model.score([_WARM_UP])
    return model
