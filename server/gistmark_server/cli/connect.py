"""Give a command a client: of the server that was named, or of a stack of its own."""

import asyncio
import re
import signal
import tempfile
from collections.abc import AsyncIterator, Coroutine
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from gistmark import AsyncClient, GistmarkError
from gistmark_jobs.records import Kind
from gistmark_server.cli.options import reported_errors, settings_from
from gistmark_server.cli.terminal import CommandError

Result = TypeVar("Result")

_FIRST_CONTACT_SECONDS = 5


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
    async with AsyncClient(address, timeout=_FIRST_CONTACT_SECONDS) as probe:
        try:
            await probe.list_models()
        except GistmarkError as error:
            raise CommandError(f"No Gistmark server answers at {address}. {error}") from error
    async with AsyncClient(address) as client:
        yield Connection(client, model)


@asynccontextmanager
async def _own_stack(
    model: str | None, device: str | None, kind: Kind
) -> AsyncIterator[Connection]:
    from gistmark_jobs.logs import configure_logging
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
            "data_dir": Path(data_dir),
            "port": 0,
            "http_port": 0,
            "models": {name: folder} if folder else {},
            "default_model": name,  # The one that the worker loads as it starts.
            "drain_seconds": 0.01,  # Nothing in this stack is worth waiting for once we leave.
            "log_level": "DEBUG" if settings.log_level == "DEBUG" else "WARNING",
        }
        settings = settings.model_copy(update=own)
        configure_logging(settings)
        async with (
            run_server(settings, with_worker=True) as server,
            AsyncClient(server.address) as client,
        ):
            yield Connection(client, name)
