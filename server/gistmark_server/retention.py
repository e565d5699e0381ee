"""Delete jobs once they are older than the operator allows."""

import asyncio
import logging
from contextlib import suppress

from gistmark_jobs import erasure
from gistmark_jobs.database import StoreUnavailable
from gistmark_server.backend import Backend

logger = logging.getLogger(__name__)

_LONGEST_PAUSE_SECONDS = 60


async def enforce_retention(backend: Backend, days: float) -> None:
    seconds = days * 24 * 3600
    while True:
        with suppress(StoreUnavailable):
            expired = 0
            while count := await backend.write(erasure.expire, seconds):
                expired += count
            if await backend.write(erasure.expire_learners, seconds) or expired:
                await backend.erase_log()
                logger.info("Deleted %d expired job(s)", expired)
        await asyncio.sleep(min(seconds / 2, _LONGEST_PAUSE_SECONDS))
