"""The place, inside a model's folder, where unfinished training keeps its state."""

import hashlib
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gistmark_models.errors import InputError


def digest_of(*inputs: object) -> str:
    digest = hashlib.sha256()
    for part in inputs:
        digest.update(repr(part).encode())
    return digest.hexdigest()[:12]


@contextmanager
def workspace(out: Path, *inputs: object) -> Iterator[Path]:
    """Yield a folder that outlives a failure, and that only the same inputs can take up again."""
    folder = out / f"unfinished-{digest_of(*inputs)}"
    if not folder.is_dir() and out.exists():
        if any(out.glob("unfinished-*/*")):
            raise InputError(
                f"{out} holds unfinished training on other data or options. "
                "Repeat that command to resume it, or name another folder."
            )
        for unused in out.glob("unfinished-*"):
            unused.rmdir()
        if not out.is_dir() or any(out.iterdir()):
            raise InputError(f"{out} is in use. Name a new or empty folder.")
    folder.mkdir(parents=True, exist_ok=True)
    yield folder
    shutil.rmtree(folder)
