"""LEAR Lab's checkpoints on the hub. Asking for them needs no torch."""

from pathlib import Path

from huggingface_hub import snapshot_download

from gistmark_models.errors import ModelLoadError

REPOSITORIES = {
    "content": "tiedaar/longformer-content-global",
    "wording": "tiedaar/longformer-wording-global",
}
WEIGHT_FILES = ("model*.safetensors", "pytorch_model*.bin")


def download_published() -> dict[str, Path]:
    """Return each criterion's checkpoint folder."""
    try:
        return {criterion: download(repository) for criterion, repository in REPOSITORIES.items()}
    except ModelLoadError as error:
        raise ModelLoadError(
            f"{error} To use a copy, put the checkpoints in DIR/content and DIR/wording, and pass "
            "--model DIR to `gistmark score` or --model longformer=DIR to `gistmark serve`."
        ) from error


def download(repository: str) -> Path:
    """Prefer a cached copy, so that an update on the hub never changes scores unasked."""
    for local_only in (True, False):
        for weights in WEIGHT_FILES:
            patterns = ["*.json", "merges.txt", weights]
            try:
                folder = Path(
                    snapshot_download(
                        repository, allow_patterns=patterns, local_files_only=local_only
                    )
                )
            except Exception as error:  # The hub client's errors have no common base.
                cause = type(error).__name__
                continue
            if any(folder.glob(weights)):
                return folder
            cause = "no weights"
    raise ModelLoadError(f"The Hugging Face hub did not serve {repository} ({cause}).")
