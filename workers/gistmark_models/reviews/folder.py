"""The files of a review model's folder."""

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
_TUNING_FILE = "encoder.safetensors"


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
    is_tuned: bool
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
    tuning: bytes
    """The change to the encoder, if it was tuned."""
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
        if self.tuning:
            (path / _TUNING_FILE).write_bytes(self.tuning)

    @classmethod
    def open(cls, path: Path) -> "ReviewFolder":
        try:
            config, vocabulary, tensors = ((path / name).read_bytes() for name in _FILES)
            parsed = ReviewConfig.model_validate_json(config)
            tuning = (path / _TUNING_FILE).read_bytes() if parsed.is_tuned else b""
            return cls(
                config=parsed,
                tuning=tuning,
                vocabulary=Vocabulary.model_validate_json(vocabulary),
                **load(tensors),
                revision=hashlib.sha256(config + vocabulary + tensors + tuning).hexdigest()[:12],
            )
        except OSError as error:
            raise ModelLoadError(f"Cannot read {error.filename}: {error.strerror}.") from error
        except (ValidationError, SafetensorError, TypeError) as error:
            raise ModelLoadError(f"{path} is damaged, or is from a later version.") from error


def folder_of(name: str) -> Path:
    """Return the folder of the built-in model of that name, or else the name as a path."""
    return COURSE_MODEL if name == COURSE_MODEL.name else Path(name)


def is_review_model(path: Path) -> bool:
    return (path / _FILES[1]).is_file()
