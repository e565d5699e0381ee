"""Run the default stack's worker, and start it again when it dies."""

import asyncio
import logging
import os
import signal
import sys
import time
from contextlib import suppress

from gistmark_jobs import presence
from gistmark_jobs.database import Database
from gistmark_jobs.errors import StartupError
from gistmark_jobs.settings import Settings

logger = logging.getLogger(__name__)

WORKER_NAME = "built-in@localhost"
_QUICK_EXIT_SECONDS = 10
_MOST_QUICK_EXITS = 5


async def supervise_worker(settings: Settings, database: Database) -> None:
    """Run until cancelled, then let the worker finish its batch and leave no process."""
    quick_exits = 0
    while quick_exits < _MOST_QUICK_EXITS:
        started = time.monotonic()
        status = await _run_worker(settings)
        logger.error("The worker ended with status %d", status)
        await asyncio.to_thread(database.write, presence.mark_gone, WORKER_NAME)
        quick_exits = quick_exits + 1 if time.monotonic() - started < _QUICK_EXIT_SECONDS else 0
    raise StartupError("The worker keeps ending as soon as it starts. Its log has the cause.")


async def _run_worker(settings: Settings) -> int:
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", "gistmark_workers", WORKER_NAME),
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
