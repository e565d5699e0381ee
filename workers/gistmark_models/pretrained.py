"""Find a pretrained encoder's files, in a folder or on the Hugging Face hub."""

import errno
import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from gistmark_models.errors import ModelLoadError

_WEIGHTS = "model.safetensors"
_FILES = ("config.json", "tokenizer.json", _WEIGHTS)


@dataclass(frozen=True, kw_only=True)
class Pretrained:
    """The exact weights that a fine-tuned model's differences apply to."""

    name: str
    revision: str | None
    sha256: str

    @classmethod
    def pin(cls, name: str) -> "Pretrained":
        """Record the present state of a hub model or a folder."""
        if Path(name).is_dir():
            name = str(Path(name).resolve())
        folder = _locate(name, None)
        revision = None if folder == Path(name) else folder.name
        return cls(name=name, revision=revision, sha256=_digest(folder))

    def folder(self) -> Path:
        return _locate(self.name, self.revision)

    def verified_folder(self) -> Path:
        folder = self.folder()
        if _digest(folder) != self.sha256:
            raise ModelLoadError(f"The encoder {self.name} has changed since training.")
        return folder


def snapshot(name: str) -> Path:
    """Return a folder, or fetch a hub model's settings and weights. `name@revision` pins one."""
    from huggingface_hub import snapshot_download

    if Path(name).is_dir():
        return Path(name).resolve()
    if name.startswith(("/", ".", "~")):
        raise ModelLoadError(f"There is no folder {name}.")
    repository, _, revision = name.partition("@")
    with _from_hub(repository):
        for weights in _WEIGHTS, "pytorch_model.bin":
            patterns = ["*.json", "*.spm", weights]
            folder = Path(
                snapshot_download(repository, revision=revision or None, allow_patterns=patterns)
            )
            if (folder / weights).exists():
                return folder
    raise ModelLoadError(f"The model {repository} has no weights on the hub or in the cache.")


def quiet_transformers() -> None:
    """Its loading reports and progress bars would bury our own output."""
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()


def _locate(name: str, revision: str | None) -> Path:
    from huggingface_hub import hf_hub_download

    if Path(name).is_absolute():
        if missing := [file for file in _FILES if not Path(name, file).is_file()]:
            raise ModelLoadError(f"The encoder folder {name} lacks {', '.join(missing)}.")
        return Path(name)
    with _from_hub(name):
        # With a commit hash, a cached file is returned without a network call.
        paths = [hf_hub_download(name, file, revision=revision) for file in _FILES]
    return Path(paths[0]).parent


@contextmanager
def _from_hub(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # The hub client's errors have no common base.
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EROFS, errno.EACCES):
            raise ModelLoadError(f"Cannot store {name}: {error.strerror}. Set HF_HOME.") from error
        raise ModelLoadError(
            f"The model {name} is not cached, and the Hugging Face hub did not serve it "
            f"({type(error).__name__}). Check the name and the network."
        ) from error


def _digest(folder: Path) -> str:
    with (folder / _WEIGHTS).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
