"""A summariser's folder: `config.json`, `outliner.safetensors` and perhaps a generator."""

import hashlib
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from gistmark_models.errors import ModelLoadError
from gistmark_models.pretrained import Pretrained
from gistmark_models.summarizing.structure import Structures

STRUCTSUM = Path(__file__).with_name("structsum")
CONFIG = "config.json"
OUTLINER = "outliner.safetensors"
GENERATOR = "generator.safetensors"
VOCABULARY = "words.json"
CARD = "README.md"

Backbone = Literal["pretrained", "bilstm"]


class GeneratorConfig(BaseModel, frozen=True):
    pretrained: Pretrained | None = None
    """The T5 model that it adapts. A BiLSTM has none."""
    prefix: str = ""
    """Tells T5 its task."""
    language: str = ""
    """What it writes, if not English."""
    source_words: int = 700
    """How much a BiLSTM reads."""


class SummarizerConfig(BaseModel, frozen=True):
    kind: Literal["summarizer"] = "summarizer"
    format: Literal[1] = 1
    backbone: Backbone
    structures: Structures
    width: int
    tree: dict[str, float]
    """The weights of the cues in `trees`."""
    generator: GeneratorConfig | None = None


def summarizer_folder(name: str) -> Path:
    """Return the folder of the built-in model of that name, or else the name as a path."""
    return STRUCTSUM if name == STRUCTSUM.name else Path(name)


def is_summarizer(folder: Path) -> bool:
    return (folder / OUTLINER).is_file()


def read_config(folder: Path) -> SummarizerConfig:
    try:
        return SummarizerConfig.model_validate_json((folder / CONFIG).read_bytes())
    except OSError as error:
        raise ModelLoadError(f"Cannot read {folder / CONFIG}: {error.strerror}.") from error
    except ValidationError as error:
        raise ModelLoadError(
            f"{folder} is not a summariser, or needs a newer Gistmark: "
            f"see '{'.'.join(map(str, error.errors()[0]['loc']))}' in its {CONFIG}."
        ) from error


def revision_of(folder: Path) -> str:
    digest = hashlib.sha256()
    for path in (folder / name for name in (CONFIG, OUTLINER, GENERATOR, VOCABULARY)):
        digest.update(path.read_bytes() if path.exists() else b"")
    return digest.hexdigest()[:12]
