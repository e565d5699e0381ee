"""Load a scorer of any kind."""

from pathlib import Path

from gistmark_models.devices import Device, resolve_device
from gistmark_models.errors import ModelLoadError
from gistmark_models.scoring.results import CRITERIA
from gistmark_models.scoring.scorer import Rater, Scorer

DEFAULT_SCORER = Path(__file__).parent / "default"


def load_scorer(
    model: str | Path = "default", device: str = "auto", cache: Path | None = None
) -> Scorer:
    """Load `"default"`, `"longformer"` or a folder's `Path`, on `auto`, `cpu` or `cuda`.

    `cache` replaces the user's cache folder, for models that are exported before they run.
    """
    chosen = resolve_device(device)
    return Scorer(load_rater(model, chosen, cache), chosen)


def load_rater(model: str | Path, device: Device, cache: Path | None = None) -> Rater:
    if model == "longformer":
        from gistmark_models.scoring.longformer.published import download_published

        folders = download_published()
    else:
        path = DEFAULT_SCORER if model == "default" else Path(model)
        if not path.is_dir():
            raise ModelLoadError(f"There is no folder {path}.")
        folders = {criterion: path / criterion for criterion in CRITERIA}
        if not any(folder.is_dir() for folder in folders.values()):
            from gistmark_models.scoring.tagged.rater import TaggedRater

            return TaggedRater.load(path, device, cache)
    from gistmark_models.scoring.longformer.rater import LongformerRater

    return LongformerRater(folders, device)
