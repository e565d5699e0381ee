"""A scorer's folder: `config.json` and `model.safetensors`."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field, ValidationError

from gistmark_models.errors import ModelLoadError
from gistmark_models.pretrained import Pretrained
from gistmark_models.results import Scale
from gistmark_models.scoring.norms import Norms
from gistmark_models.summarizing.folder import OUTLINER, STRUCTSUM

CONFIG_FILE = "config.json"
WEIGHTS_FILE = "model.safetensors"


class ScorerConfig(BaseModel, frozen=True):
    format_version: Literal[1] = 1
    encoder: Pretrained
    window_tokens: int = Field(gt=2)
    scales: dict[str, Scale]
    norms: Norms


@dataclass(frozen=True)
class ScorerFolder:
    path: Path
    config: ScorerConfig
    revision: str
    """A digest of the config, the weights and the outliner that picks the key ideas."""

    @classmethod
    def open(cls, path: Path) -> "ScorerFolder":
        try:
            config_json = (path / CONFIG_FILE).read_bytes()
            weights = (path / WEIGHTS_FILE).read_bytes()
            config = ScorerConfig.model_validate_json(config_json)
        except OSError as error:
            raise ModelLoadError(f"Cannot read {error.filename}: {error.strerror}.") from error
        except ValidationError as error:
            problem = error.errors()[0]
            raise ModelLoadError(
                f"{path / CONFIG_FILE} is not a scorer config that this version reads "
                f"({'.'.join(map(str, problem['loc']))}: {problem['msg']})."
            ) from error
        outliner = (STRUCTSUM / OUTLINER).read_bytes()
        return cls(path, config, hashlib.sha256(config_json + weights + outliner).hexdigest()[:12])
