"""`gistmark serve`."""

import asyncio
import signal

from gistmark_jobs.logs import configure_logging
from gistmark_jobs.settings import Settings
from gistmark_server.cli.options import reported_errors
from gistmark_server.server import run_server


def serve_until_signal(settings: Settings, *, with_worker: bool) -> None:
    configure_logging(settings)
    with reported_errors():
        asyncio.run(_serve(settings, with_worker))


async def _serve(settings: Settings, with_worker: bool) -> None:
    stop = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    async with run_server(settings, with_worker=with_worker) as server:
        print(f"gRPC     {server.address}")
        print(f"Metrics  {server.web_url}/metrics")
        print(f"Data     {'PostgreSQL' if settings.database_url else settings.data_dir}")
        print(f"Pages    {settings.public_url or server.web_url}/", flush=True)
        await stop.wait()
