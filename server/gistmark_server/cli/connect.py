"""Give a command a client: of the server that was named, or of a stack of its own."""

import asyncio
import re
import signal
import tempfile
from collections.abc import AsyncIterator, Coroutine
from contextlib import AbstractAsyncContextManager, asynccontextmanager, closing
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from pydantic import SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict

from gistmark import AsyncClient, GistmarkError, Reason, Tls
from gistmark_jobs.records import Kind
from gistmark_jobs.settings import Settings
from gistmark_server.cli.options import reported_errors, settings_from
from gistmark_server.cli.terminal import CommandError

Result = TypeVar("Result")

_FIRST_CONTACT_SECONDS = 5
_INHERITED = {
    "device",
    "translators",
    "batch_time_limit_seconds",
    "silence_seconds",
    "max_attempts",
}


class Credentials(BaseSettings):
    """For `--server`. They are not options, which other users of a machine can see."""

    model_config = SettingsConfigDict(env_prefix="GISTMARK_", env_ignore_empty=True)

    api_key: SecretStr | None = None
    server_ca: Path | None = None
    client_cert: Path | None = None
    client_key: Path | None = None


@dataclass(frozen=True)
class Connection:
    client: AsyncClient
    model: str


Connect = AbstractAsyncContextManager[Connection]


def connect(
    server: str | None, model: str | None, device: str | None, kind: Kind = Kind.SCORING
) -> Connect:
    if server is None:
        return _own_stack(model, device, kind)
    if device:
        raise CommandError("--device cannot go with --server, whose workers have their own.")
    return _named_server(server, model or "")


def run(command: Coroutine[None, None, Result]) -> Result:
    """Run a command so that SIGTERM and SIGHUP, like Ctrl-C, let it clean up."""

    async def cancellable() -> Result:
        task = asyncio.create_task(command)
        for number in (signal.SIGTERM, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(number, task.cancel)
        return await task

    try:
        with reported_errors():
            return asyncio.run(cancellable())
    except asyncio.CancelledError:
        raise CommandError("Stopped by a signal.") from None


@asynccontextmanager
async def _named_server(address: str, model: str) -> AsyncIterator[Connection]:
    given = Credentials()
    files = Tls(ca=given.server_ca, cert=given.client_cert, key=given.client_key)
    if bool(files.cert) != bool(files.key):
        raise CommandError("Set both GISTMARK_CLIENT_CERT and GISTMARK_CLIENT_KEY, or neither.")
    tls = None if files == Tls() else files
    key = given.api_key.get_secret_value() if given.api_key else None
    async with AsyncClient(address, api_key=key, tls=tls, timeout=_FIRST_CONTACT_SECONDS) as probe:
        try:
            await probe.list_models()
        except GistmarkError as error:
            if error.reason == Reason.INVALID_KEY:
                raise CommandError(f"{address} needs a valid key in GISTMARK_API_KEY.") from error
            raise CommandError(f"No Gistmark server answers at {address}. {error}") from error
    async with AsyncClient(address, api_key=key, tls=tls) as client:
        yield Connection(client, model)


@asynccontextmanager
async def _own_stack(
    model: str | None, device: str | None, kind: Kind
) -> AsyncIterator[Connection]:
    from gistmark_jobs import tenants
    from gistmark_jobs.database import Database
    from gistmark_jobs.logs import configure_logging
    from gistmark_jobs.preparation import prepare
    from gistmark_server.server import run_server

    settings = settings_from(device=device)
    name = model or settings.default_models[kind]
    if name in settings.model_names:
        if model and any(Path(name, part).exists() for part in ("config.json", "content")):
            raise CommandError(
                f"'{name}' is both a model's name and a model folder here. "
                f"Say ./{name} for the folder, or run the command elsewhere."
            )
        folder = settings.models.get(name)
    elif Path(name).is_dir():
        folder = Path(name).resolve()
        name = re.sub(r"[^A-Za-z0-9]+", "-", folder.name).strip("-")[:63] or "custom"
    else:
        raise CommandError(
            f"'{name}' is neither a folder nor one of the models: "
            f"{', '.join(settings.model_names)}."
        )
    with tempfile.TemporaryDirectory(prefix="gistmark-") as data_dir:
        own = {
            # The environment may describe a deployment, which this stack must not join.
            **{name: field.default for name, field in Settings.model_fields.items()},
            **settings.model_dump(include=_INHERITED),
            "data_dir": Path(data_dir),
            "log_format": "text",
            "port": 0,
            "models": {name: folder} if folder else {},
            "default_model": name,
            "worker_models": [name],
            "drain_seconds": 0.01,  # Nothing in this stack is worth waiting for once we leave.
            "log_level": "DEBUG" if settings.log_level == "DEBUG" else "WARNING",
        }
        settings = settings.model_copy(update=own)
        configure_logging(settings)
        prepare(settings)
        with closing(Database(settings)) as database:
            # Other users of this machine can reach the port too.
            key = database.write(tenants.create_key, tenants.DEFAULT_TENANT)
        async with (
            run_server(settings, with_worker=True, with_web=False) as server,
            AsyncClient(server.address, api_key=key) as client,
        ):
            yield Connection(client, name)
