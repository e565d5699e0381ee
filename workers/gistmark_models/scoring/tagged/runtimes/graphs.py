"""A cache of exported scorers, so that only the first start pays for the export."""

import shutil
import subprocess
import sys
from pathlib import Path

import platformdirs
from filelock import FileLock

from gistmark_models.errors import ModelLoadError
from gistmark_models.scoring.tagged.folder import ScorerFolder

_GRAPH_VERSION = 1  # Raise when a change to the network or the export alters the graphs.


def exported_graphs(folder: ScorerFolder, cache: Path | None = None) -> Path:
    """Return a folder that holds `encoder.onnx` and `head.onnx`."""
    cache = cache or platformdirs.user_cache_path("gistmark")
    graphs = cache / f"{folder.revision}-{_GRAPH_VERSION}"
    if graphs.is_dir():
        return graphs
    try:
        cache.mkdir(parents=True, exist_ok=True)
        with FileLock(graphs.with_suffix(".lock")):
            if not graphs.is_dir():
                partial = graphs.with_suffix(".partial")
                shutil.rmtree(partial, ignore_errors=True)
                partial.mkdir()
                _export(folder, partial)
                partial.rename(graphs)
    except OSError as error:
        raise ModelLoadError(
            f"Cannot write to the cache {cache}: {error.strerror}. Set XDG_CACHE_HOME."
        ) from error
    return graphs


def _export(folder: ScorerFolder, out: Path) -> None:
    process = subprocess.run(
        [sys.executable, "-P", "-m", f"{__package__}.export", folder.path, out],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    if process.returncode:
        cause = process.stderr.strip().rpartition("\n")[2]
        raise ModelLoadError(cause or f"The export ended with status {process.returncode}.")
