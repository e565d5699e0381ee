"""`gistmark fetch`."""

import sys

import platformdirs
from huggingface_hub.constants import HF_HUB_CACHE

from gistmark_jobs.settings import Settings
from gistmark_models.summarizing.summarizer import Summarizer
from gistmark_workers.adapters import load_model


def fetch_models(settings: Settings, *, languages: bool) -> None:
    """Loading a model fetches and exports just what a worker will need."""
    usual = sorted({*settings.default_models.values(), *settings.models})
    for name in settings.worker_models or usual:
        print(f"Preparing {name}", file=sys.stderr)
        if isinstance(model := load_model(name, settings).model, Summarizer):
            model.load_writers(settings.all_translators if languages else ())
    print(f"The models are in {HF_HUB_CACHE} and {platformdirs.user_cache_path('gistmark')}.")
