"""Settings, read from `GISTMARK_*` environment variables."""

import ipaddress
import json
from pathlib import Path
from typing import Annotated, Literal, Self
from urllib.parse import parse_qs, urlsplit

import platformdirs
from pydantic import (
    AfterValidator,
    Field,
    FilePath,
    HttpUrl,
    IPvAnyNetwork,
    SecretStr,
    model_validator,
)
from pydantic_settings import BaseSettings, SettingsConfigDict

from gistmark_jobs.records import Kind

BUILT_IN_MODELS = {
    "course": Kind.REVIEWS,
    "default": Kind.SCORING,
    "longformer": Kind.SCORING,
    "structsum": Kind.SUMMARIZING,
}
BUILT_IN_TRANSLATOR = "google-t5/t5-base@a9723ea7f1b39c1eae772870f3b547bf6ef7e6c1"
NAME_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,62}$"


def _starting_with(*schemes: str) -> AfterValidator:
    def check(url: SecretStr) -> SecretStr:
        if not url.get_secret_value().startswith(schemes):
            raise ValueError(f"it must start with {' or '.join(schemes)}")
        return url

    return AfterValidator(check)


def _without_tls_options(url: SecretStr) -> SecretStr:
    """Given any of them, kombu drops ours, which are what check the certificate."""
    if any(name.startswith("ssl") for name in parse_qs(urlsplit(url.get_secret_value()).query)):
        raise ValueError("it takes no ssl options; name a private authority in SSL_CERT_FILE")
    return url


def _origin(typed: str) -> str:
    """Return it as a browser would write it."""
    url = HttpUrl(typed)
    if url.path != "/" or url.query or url.fragment or url.username:
        raise ValueError("it must have no path, as in https://gistmark.example.edu")
    if url.scheme != "https" and not _is_local(typed):
        raise ValueError("it must start with https://")
    return str(url).removesuffix("/")


def _is_local(url: str) -> bool:
    return urlsplit(url).hostname in ("localhost", "127.0.0.1", "::1")


ModelName = Annotated[str, Field(pattern=NAME_PATTERN)]
Language = Annotated[str, Field(pattern="^[a-z]{2}$")]
Folder = Annotated[Path, AfterValidator(lambda path: path.expanduser().resolve())]
Address = Annotated[str, AfterValidator(lambda host: str(ipaddress.ip_address(host)))]
Port = Annotated[int, Field(ge=0, le=65_535)]
Seconds = Annotated[float, Field(gt=0)]
DatabaseUrl = Annotated[SecretStr, _starting_with("postgresql://", "postgres://")]
BrokerUrl = Annotated[
    SecretStr,
    _starting_with("redis://", "rediss://", "amqp://", "amqps://"),
    AfterValidator(_without_tls_options),
]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="GISTMARK_", env_ignore_empty=True, frozen=True, hide_input_in_errors=True
    )

    data_dir: Folder = Field(default_factory=lambda: platformdirs.user_data_path("gistmark"))
    database_url: DatabaseUrl | None = None
    broker_url: BrokerUrl | None = None

    host: Address = "127.0.0.1"
    port: Port = 50_051
    http_port: Port = 9_464
    tls_cert: FilePath | None = None
    tls_key: FilePath | None = None
    tls_client_ca: FilePath | None = None
    behind_tls_proxy: bool = False
    metrics_token: SecretStr | None = None
    public_url: Annotated[str, AfterValidator(_origin)] | None = None
    lms_networks: list[IPvAnyNetwork] = []

    device: Literal["auto", "cpu", "cuda"] = "auto"
    models: dict[ModelName, Folder] = {}
    worker_models: list[str] = []
    default_model: str = "default"
    default_review_model: str = "course"
    default_summarizer: str = "structsum"
    translators: dict[Language, Annotated[str, Field(min_length=1)]] = {}

    log_level: Literal["DEBUG", "INFO", "WARNING", "ERROR"] = "INFO"
    log_format: Literal["json", "text"] = "json"

    quota_items: int = Field(default=200_000, ge=1)
    quota_waiting_calls: int = Field(default=1_000, ge=1)
    retention_days: Annotated[float, Field(gt=0)] | None = None

    drain_seconds: Seconds = 10
    max_wait_seconds: Seconds = 300
    batch_time_limit_seconds: Seconds = 600
    silence_seconds: Seconds = 15
    max_attempts: int = Field(default=4, ge=2)

    @property
    def model_names(self) -> list[str]:
        return sorted({*BUILT_IN_MODELS, *self.models})

    @property
    def served_models(self) -> list[str]:
        """Those that a worker with these settings takes work for."""
        return self.worker_models or self.model_names

    @property
    def default_models(self) -> dict[Kind, str]:
        return {
            Kind.SCORING: self.default_model,
            Kind.REVIEWS: self.default_review_model,
            Kind.SUMMARIZING: self.default_summarizer,
        }

    @property
    def all_translators(self) -> dict[str, str]:
        return dict.fromkeys(("de", "fr"), BUILT_IN_TRANSLATOR) | self.translators

    @property
    def languages(self) -> list[str]:
        return sorted({"en", *self.all_translators})

    @property
    def is_exposed(self) -> bool:
        """Whether other machines can call, directly or through a proxy."""
        is_published = bool(self.public_url and not _is_local(self.public_url))
        return (
            is_published or self.behind_tls_proxy or not ipaddress.ip_address(self.host).is_loopback
        )

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        for name in (*self.default_models.values(), *self.worker_models):
            if name not in self.model_names:
                raise ValueError(
                    f"there is no model '{name}'; the models are: {', '.join(self.model_names)}"
                )
        if bool(self.tls_cert) != bool(self.tls_key) or (self.tls_client_ca and not self.tls_cert):
            raise ValueError("TLS needs both tls_cert and tls_key")
        if self.database_url and not self.broker_url:
            raise ValueError("with database_url, set broker_url too, so that all hosts share it")
        return self

    def as_environment(self) -> dict[str, str]:
        """Return the variables that give another process these settings, and no others."""
        values = self.model_dump(mode="json") | {
            name: value.get_secret_value() for name, value in self if isinstance(value, SecretStr)
        }
        return {
            f"GISTMARK_{name.upper()}": (
                value or "" if isinstance(value, str | None) else json.dumps(value)
            )
            for name, value in values.items()
        }
