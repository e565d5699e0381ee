"""Hand batches to the broker, and know whether it can be reached."""

import asyncio
import logging
from collections.abc import Iterable
from contextlib import suppress

from celery import Celery
from kombu import Connection

from gistmark_jobs import scheduling
from gistmark_jobs.celery_app import RUN_BATCH, queue_name
from gistmark_jobs.database import Database
from gistmark_jobs.selection import Lane

logger = logging.getLogger(__name__)

_PROBE_SECONDS = 1


class Publisher:
    """It has a loop of its own, so that a broker that hangs holds up no answer."""

    def __init__(self, app: Celery, database: Database) -> None:
        self.is_connected = False
        self._app, self._database = app, database
        self._connection: Connection | None = None
        self._pending: list[tuple[int, Lane]] = []
        self._arrived = asyncio.Event()

    def publish(self, batches: Iterable[tuple[int, Lane]]) -> None:
        self._pending += batches
        if self._pending:
            self._arrived.set()

    async def run(self) -> None:
        has_complained = False
        while True:
            self._arrived.clear()
            batches, self._pending = self._pending, []
            try:
                await asyncio.to_thread(self._send, batches)
                self.is_connected, has_complained = True, False
            except Exception as error:  # Each broker's client has errors of its own.
                self.is_connected = False
                if not has_complained:
                    logger.error("Cannot reach the broker: %s", str(error).partition("\n")[0])
                has_complained = True
                await asyncio.sleep(_PROBE_SECONDS)
                continue
            with suppress(TimeoutError):
                async with asyncio.timeout(_PROBE_SECONDS):
                    await self._arrived.wait()

    def _send(self, batches: list[tuple[int, Lane]]) -> None:
        connection, self._connection = self._connection, None
        try:
            if connection is None:
                connection = self._app.connection_for_write(heartbeat=0)
                connection.ensure_connection(max_retries=0)
                # Whatever was sent over an earlier connection may be gone.
                self._database.write(scheduling.distrust_broker)
            producer = self._app.amqp.Producer(connection, auto_declare=False)
            for batch_id, lane in batches:
                self._app.send_task(
                    RUN_BATCH,
                    args=(batch_id,),
                    queue=queue_name(*lane),
                    producer=producer,
                    ignore_result=True,
                )
            if not batches:
                self._app.conf.task_queues[0](producer.channel).queue_declare()
            self._connection = connection
        finally:
            if connection and not self._connection:
                connection.collect()
