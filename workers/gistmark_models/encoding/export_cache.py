"""A cache of ONNX graphs, so that only a model's first start pays for its export.

An export runs as a process of its own, so that torch never takes up a CPU worker's memory.
"""

import shutil
import subprocess
import sys
from pathlib import Path

import platformdirs
from filelock import FileLock

from gistmark_models.errors import ModelLoadError

_GRAPH_VERSION = 1  # Raise when a change to a network or its export alters the graphs.


def exported(
    key: str, module: str, source: Path, cache: Path | None = None, given: bytes = b""
) -> Path:
    """Return the folder OUT that `python -m module source OUT < given` fills."""
    cache = cache or platformdirs.user_cache_path("gistmark")
    graphs = cache / f"{key}-{_GRAPH_VERSION}"
    if graphs.is_dir():
        return graphs
    try:
        cache.mkdir(parents=True, exist_ok=True)
        with FileLock(graphs.with_suffix(".lock")):
            if not graphs.is_dir():
                partial = graphs.with_suffix(".partial")
                shutil.rmtree(partial, ignore_errors=True)
                partial.mkdir()
                _export(module, source, partial, given)
                partial.rename(graphs)
    except OSError as error:
        raise ModelLoadError(
            f"Cannot write to the cache {cache}: {error.strerror}. Set XDG_CACHE_HOME."
        ) from error
    return graphs


def _export(module: str, source: Path, out: Path, given: bytes) -> None:
    process = subprocess.run(
        [sys.executable, "-P", "-m", module, source, out],
        input=given,
        capture_output=True,
    )
    if process.returncode < 0:
        raise ModelLoadError("The export was killed, perhaps for lack of memory.")
    if process.returncode:
        cause = process.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise ModelLoadError(cause or f"The export ended with status {process.returncode}.")
