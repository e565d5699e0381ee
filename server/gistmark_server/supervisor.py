"""Run the default stack's worker, and start it again when it dies."""

import asyncio
import logging
import os
import signal
import socket
import sys
import time
from contextlib import suppress

from gistmark_jobs import presence
from gistmark_jobs.database import Database, StoreUnavailable
from gistmark_jobs.errors import StartupError
from gistmark_jobs.records import digest
from gistmark_jobs.settings import Settings

logger = logging.getLogger(__name__)

_QUICK_EXIT_SECONDS = 10
_MOST_QUICK_EXITS = 5


class Supervisor:
    def __init__(self, settings: Settings, database: Database) -> None:
        self._settings, self._database = settings, database
        # The same after a crash, so that the new worker takes over the old one's batch at once.
        self._name = f"built-in-{digest(str(settings.data_dir))[:8]}@{socket.gethostname()}"
        self._halves = self._name, presence.summarizing_half(self._name)
        # The last worker would pass for alive, or blame a model that it was loading.
        for name in self._halves:
            database.write(presence.forget, name)

    async def run(self) -> None:
        """Run until cancelled, then let the worker finish its batch and leave no process."""
        quick_exits = 0
        while quick_exits < _MOST_QUICK_EXITS:
            started = time.monotonic()
            status = await _run_worker(self._settings, self._name)
            logger.error("The worker ended with status %d", status)
            with suppress(StoreUnavailable):
                for name in self._halves:
                    await asyncio.to_thread(self._database.write, presence.mark_gone, name)
            # A signal from outside says nothing against the worker.
            is_quick = status >= 0 and time.monotonic() - started < _QUICK_EXIT_SECONDS
            quick_exits = quick_exits + 1 if is_quick else 0
        raise StartupError("The worker keeps ending as soon as it starts. Its log has the cause.")


async def _run_worker(settings: Settings, name: str) -> int:
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", "gistmark_workers", name),
        env=os.environ | settings.as_environment(),
        stdin=asyncio.subprocess.PIPE,  # Closes when we die, which the worker watches for.
        stdout=asyncio.subprocess.DEVNULL,
        # A group of its own keeps Ctrl-C from it until waiting calls have drained.
        start_new_session=True,
    )
    try:
        return await process.wait()
    except asyncio.CancelledError:
        with suppress(ProcessLookupError, TimeoutError):
            process.terminate()
            await asyncio.wait_for(process.wait(), settings.drain_seconds)
        raise
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        await process.wait()
