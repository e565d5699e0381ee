"""Settings, read from `GISTMARK_*` environment variables."""

import json
from pathlib import Path
from typing import Annotated, Literal, Self

import platformdirs
from pydantic import AfterValidator, Field, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from gistmark_jobs.records import Kind

BUILT_IN_MODELS = {"course": Kind.REVIEWS, "default": Kind.SCORING, "longformer": Kind.SCORING}

ModelName = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,62}$")]
Folder = Annotated[Path, AfterValidator(lambda path: path.expanduser().resolve())]
Port = Annotated[int, Field(ge=0, le=65_535)]
Seconds = Annotated[float, Field(gt=0)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="GISTMARK_", env_ignore_empty=True, frozen=True)

    data_dir: Folder = Field(default_factory=lambda: platformdirs.user_data_path("gistmark"))
    port: Port = 50_051
    http_port: Port = 9_464
    device: Literal["auto", "cpu", "cuda"] = "auto"
    models: dict[ModelName, Folder] = {}
    default_model: str = "default"
    default_review_model: str = "course"
    log_level: Literal["DEBUG", "INFO", "WARNING", "ERROR"] = "INFO"

    drain_seconds: Seconds = 10
    max_wait_seconds: Seconds = 300
    batch_time_limit_seconds: Seconds = 600
    silence_seconds: Seconds = 15
    max_attempts: int = Field(default=4, ge=2)

    @property
    def model_names(self) -> list[str]:
        return sorted({*BUILT_IN_MODELS, *self.models})

    @property
    def default_models(self) -> dict[Kind, str]:
        return {Kind.SCORING: self.default_model, Kind.REVIEWS: self.default_review_model}

    @model_validator(mode="after")
    def _check_default_model(self) -> Self:
        for name in self.default_models.values():
            if name not in self.model_names:
                raise ValueError(
                    f"there is no model '{name}'; the models are: {', '.join(self.model_names)}"
                )
        return self

    def as_environment(self) -> dict[str, str]:
        """Return the variables that give another process these settings."""
        return {
            f"GISTMARK_{name.upper()}": value if isinstance(value, str) else json.dumps(value)
            for name, value in self.model_dump(mode="json").items()
        }
