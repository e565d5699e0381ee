"""kombu's SQLAlchemy transport, tuned to be the default stack's broker.

As it comes, it polls once a second, sleeps between tasks, serves queues in turn and keeps every
delivered message. This overrides private methods, so `pyproject.toml` pins kombu's minor version.
"""

import json
from contextlib import suppress
from pathlib import Path
from queue import Empty
from typing import Any

from kombu.transport import sqlalchemy as stock
from sqlalchemy import Engine, text
from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import Session, sessionmaker

from gistmark_jobs.database import sqlite_engine

_FIND = text(
    "SELECT name, min(kombu_message.id) FROM kombu_message"
    " JOIN kombu_queue ON kombu_queue.id = queue_id GROUP BY name"
)
_TAKE = text("DELETE FROM kombu_message WHERE id = :id RETURNING payload")


class Channel(stock.Channel):
    connection: Any
    _database: tuple[Engine, sessionmaker[Session]] | None = None

    def _open(self) -> tuple[Engine, sessionmaker[Session]]:
        if self._database is None:
            path = Path(self.connection.client.transport_options["path"])
            # The job store can publish anything again, so commits here need not wait for the disk.
            engine = sqlite_engine(path, "NORMAL")
            self.message_cls.metadata.create_all(engine)
            self._database = engine, sessionmaker(engine)
        return self._database

    def _get(self, queue: str, timeout: float | None = None) -> Any:
        return self._take([queue])[0]

    def _get_many(self, queues: list[str], timeout: float | None = None) -> None:
        self.connection._deliver(*self._take(sorted(queues)))

    def _take(self, queues: list[str]) -> tuple[Any, str]:
        engine, _ = self._open()
        with engine.begin() as connection:
            # Looking takes no write lock, so idle workers never hold up a publisher.
            oldest: dict[str, int] = dict(connection.execute(_FIND).all())
            for queue in queues:
                if queue in oldest and (payload := connection.scalar(_TAKE, {"id": oldest[queue]})):
                    return json.loads(payload), queue
        raise Empty

    def basic_ack(self, delivery_tag: str, multiple: bool = False) -> None:
        super().basic_ack(delivery_tag, multiple)
        if self.connection:
            self.connection.poll_now()

    def close(self) -> None:
        super().close()
        if self._session is not None:
            self._session.close()
        if self._database is not None:
            self._database[0].dispose()


class Transport(stock.Transport):
    """Polls from the worker's event loop.

    Without one, Celery uses a pool whose children share a lock, and a child that is killed
    while idle blocks all its successors.
    """

    Channel = Channel
    implements = stock.Transport.implements.extend(asynchronous=True)
    cycle: Any
    polling_interval: float

    _loop: Any = None
    _timer: Any = None

    def register_with_event_loop(self, connection: Any, loop: Any) -> None:
        self.unregister_from_event_loop(connection, loop)
        self._loop = loop
        self._timer = loop.call_repeatedly(self.polling_interval, self._poll)

    def unregister_from_event_loop(self, connection: Any, loop: Any) -> None:
        if self._timer:
            self._timer.cancel()
        self._loop = self._timer = None

    def poll_now(self) -> None:
        if self._loop:
            self._loop.call_later(0, self._poll)

    def _poll(self) -> None:
        with suppress(Empty, OperationalError):  # A full disk must not end the worker.
            self.cycle.get(self._deliver)
