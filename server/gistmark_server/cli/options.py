"""Turn options into settings, and the stack's errors into messages."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pydantic import ValidationError
from pydantic_settings import SettingsError

from gistmark.errors import GistmarkError
from gistmark_jobs.database import StoreUnavailable
from gistmark_jobs.errors import StartupError
from gistmark_jobs.settings import Settings
from gistmark_models.devices import Device, resolve_device
from gistmark_server.cli.terminal import CommandError
from gistmark_server.lti.errors import LtiError


def settings_from(named_folders: list[str] | None = None, **options: Any) -> Settings:
    """Options that were given override the environment."""
    given = {name: value for name, value in options.items() if value is not None}
    if named_folders:
        given["models"] = dict(named_values("--model", "NAME=DIR", named_folders))
    try:
        return Settings(**given)
    except ValidationError as error:
        problem = error.errors()[0]
        place = " ".join(map(str, problem["loc"]))
        cause = problem["msg"].removeprefix("Value error, ")
        subject = f"The setting {place} is wrong" if place else "The settings do not fit"
        raise CommandError(f"{subject}: {cause}.") from error
    except SettingsError as error:
        raise CommandError(
            'GISTMARK_MODELS and GISTMARK_TRANSLATORS must be JSON, as {"name": "folder"}, '
            'and GISTMARK_WORKER_MODELS and GISTMARK_LMS_NETWORKS too, as ["one", "two"].'
        ) from error


def named_values(option: str, form: str, given: list[str] | None) -> list[tuple[str, str]]:
    pairs = []
    for pair in given or []:
        name, _, value = pair.partition("=")
        if not (name and value):
            raise CommandError(f"{option} takes {form}, not '{pair}'.")
        pairs.append((name, value))
    return pairs


def chosen_device(option: str | None) -> Device:
    return resolve_device(settings_from(device=option).device)


@contextmanager
def reported_errors() -> Iterator[None]:
    try:
        yield
    except (GistmarkError, LtiError, StartupError, StoreUnavailable) as error:
        raise CommandError(str(error)) from error
