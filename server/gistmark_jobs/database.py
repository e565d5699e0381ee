"""Connections to the job store. The other modules' functions run inside its transactions.

Writers take turns on both databases, so that one set of queries is right on each.
"""

import sqlite3
import threading
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any, Concatenate, Literal, ParamSpec, TypeVar

from pydantic_core import from_json, to_json
from sqlalchemy import URL, Connection, Engine, create_engine, event, make_url
from sqlalchemy.exc import DBAPIError, InterfaceError, OperationalError

from gistmark_jobs.settings import Settings

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
Operation = Callable[Concatenate[Connection, Arguments], Result]

_BUSY_SECONDS = 30
_NETWORK_SECONDS = 5
_WRITE_LOCK = 0x6769_7374
_SKEW = "seconds ahead of this host"
_COMMON: dict[str, Any] = {
    "hide_parameters": True,  # Otherwise errors would carry student text into the logs.
    "json_serializer": lambda value: to_json(value).decode(),
    "json_deserializer": from_json,
    "pool_size": 8,
    "max_overflow": -1,
}


class StoreUnavailable(Exception):
    """The store is down, locked or full. Trying again later may work."""


def now(connection: Connection) -> float:
    """Return the database's time, so that hosts need not agree on it."""
    return time.time() + float(connection.info.get(_SKEW, 0))


def sqlite_engine(path: Path, synchronous: Literal["FULL", "NORMAL"]) -> Engine:
    url = URL.create("sqlite", database=str(path))
    engine = create_engine(url, connect_args={"timeout": _BUSY_SECONDS}, **_COMMON)

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        connection.executescript(
            f"PRAGMA journal_mode=WAL; PRAGMA synchronous={synchronous};"
            "PRAGMA foreign_keys=ON; PRAGMA secure_delete=ON;"
        )

    return engine


def _postgresql_engine(url: str, silence_seconds: float) -> Engine:
    engine = create_engine(
        make_url(url).set(drivername="postgresql+psycopg"),
        connect_args={
            "connect_timeout": _NETWORK_SECONDS,
            "keepalives_idle": _NETWORK_SECONDS,
            "tcp_user_timeout": 3_000 * _NETWORK_SECONDS,
        },
        **_COMMON,
    )

    @event.listens_for(engine, "connect")
    def configure(connection: Any, record: Any) -> None:
        # The first ends a frozen process's transaction, which would hold up all other writers.
        connection.execute(
            f"SET idle_in_transaction_session_timeout = {max(5_000, round(500 * silence_seconds))};"
            f"SET lock_timeout = {1_000 * _BUSY_SECONDS}; SET jit = off;"
            # Our tables swing from empty to huge faster than their statistics follow.
            "SET enable_seqscan = off; SET enable_hashjoin = off; SET enable_mergejoin = off;"
            "SET enable_bitmapscan = off; SET enable_material = off"
        )
        [there] = connection.execute("SELECT extract(epoch FROM clock_timestamp())").fetchone()
        record.info[_SKEW] = float(there) - time.time()
        connection.commit()

    return engine


class Database:
    def __init__(self, settings: Settings) -> None:
        self.path = settings.data_dir / "jobs.sqlite3"
        if url := settings.database_url:
            self._engine = _postgresql_engine(url.get_secret_value(), settings.silence_seconds)
            self._to_read = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY"
            self._to_write = f"SELECT pg_advisory_xact_lock({_WRITE_LOCK})"
        else:
            self._engine = sqlite_engine(self.path, "FULL")
            self._to_read, self._to_write = "BEGIN", "BEGIN IMMEDIATE"
        # SQLite's own wait for a lock sleeps and retries; a mutex hands over at once.
        self._write_lock = threading.Lock()

    def read(
        self,
        operation: Operation[Arguments, Result],
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Result:
        """Run the operation on one consistent snapshot."""
        return self._run(self._to_read, lambda connection: operation(connection, *args, **kwargs))

    def write(
        self,
        operation: Operation[Arguments, Result],
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Result:
        """Run the operation with no other writer, and commit it to disk."""
        with self._write_lock:
            return self._run(
                self._to_write, lambda connection: operation(connection, *args, **kwargs)
            )

    def erase_log(self) -> None:
        """Empty SQLite's write-ahead log, in which deleted text would linger."""
        if self._engine.name == "sqlite":
            with self._write_lock, closing(self._engine.connect()) as connection:
                connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self._engine.dispose()

    def _run(self, opening: str, operation: Callable[[Connection], Result]) -> Result:
        try:
            with self._engine.begin() as connection:
                connection.exec_driver_sql(opening)
                return operation(connection)
        except DBAPIError as error:
            if error.connection_invalidated or isinstance(error, OperationalError | InterfaceError):
                raise StoreUnavailable(str(error.orig).partition("\n")[0]) from error
            raise
