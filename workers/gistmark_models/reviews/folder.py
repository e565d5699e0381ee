"""A review model's folder: `config.json`, `vocabulary.json` and `model.safetensors`."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ValidationError
from safetensors import SafetensorError
from safetensors.numpy import load, save

from gistmark_models.errors import ModelLoadError
from gistmark_models.pretrained import Pretrained
from gistmark_models.results import Scale

COURSE_MODEL = Path(__file__).parent / "course"

_FILES = ("config.json", "vocabulary.json", "model.safetensors")


class Aspect(BaseModel, frozen=True):
    scale: Scale
    logit_mean: float
    logit_deviation: float
    """Of attention logits, over the training sentences."""


class ReviewConfig(BaseModel, frozen=True):
    format_version: Literal[1] = 1
    language: str
    encoder: Pretrained | None
    encoder_spread: float
    aspects: dict[str, Aspect]


class Vocabulary(BaseModel, frozen=True):
    common_words: list[str]
    terms: list[str]


@dataclass(frozen=True, kw_only=True)
class ReviewFolder:
    config: ReviewConfig
    vocabulary: Vocabulary
    weights: NDArray[np.float32]
    idf: NDArray[np.float32]
    centre: NDArray[np.float32]
    revision: str = ""

    def save(self, path: Path) -> None:
        tensors = {"weights": self.weights, "idf": self.idf, "centre": self.centre}
        contents = (
            self.config.model_dump_json(indent=2).encode() + b"\n",
            self.vocabulary.model_dump_json().encode(),
            save({name: np.ascontiguousarray(tensor) for name, tensor in tensors.items()}),
        )
        for name, content in zip(_FILES, contents, strict=True):
            (path / name).write_bytes(content)

    @classmethod
    def open(cls, path: Path) -> "ReviewFolder":
        try:
            config, vocabulary, tensors = ((path / name).read_bytes() for name in _FILES)
            return cls(
                config=ReviewConfig.model_validate_json(config),
                vocabulary=Vocabulary.model_validate_json(vocabulary),
                **load(tensors),
                revision=hashlib.sha256(config + vocabulary + tensors).hexdigest()[:12],
            )
        except OSError as error:
            raise ModelLoadError(f"Cannot read {error.filename}: {error.strerror}.") from error
        except (ValidationError, SafetensorError, TypeError) as error:
            raise ModelLoadError(f"{path} is damaged, or is from a later version.") from error


def is_review_model(path: Path) -> bool:
    return (path / _FILES[1]).is_file()
