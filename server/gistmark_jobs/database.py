"""Connections to the job store. The other modules' functions run inside its transactions."""

import sqlite3
import threading
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Concatenate, Literal, ParamSpec, TypeVar

from sqlalchemy import URL, Connection, Engine, create_engine, event

from gistmark_jobs.settings import Settings

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
Operation = Callable[Concatenate[Connection, Arguments], Result]

_BUSY_SECONDS = 30


def sqlite_engine(path: Path, synchronous: Literal["FULL", "NORMAL"]) -> Engine:
    engine = create_engine(
        URL.create("sqlite", database=str(path)),
        connect_args={"timeout": _BUSY_SECONDS},
        hide_parameters=True,  # Otherwise errors would carry student text into the logs.
        max_overflow=-1,
    )

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        connection.executescript(
            f"PRAGMA journal_mode=WAL; PRAGMA synchronous={synchronous};"
            "PRAGMA foreign_keys=ON; PRAGMA secure_delete=ON;"
        )

    return engine


class Database:
    def __init__(self, settings: Settings) -> None:
        self.path = settings.data_dir / "jobs.sqlite3"
        self._engine = sqlite_engine(self.path, "FULL")
        # SQLite's own wait for a lock sleeps and retries; a mutex hands over at once.
        self._write_lock = threading.Lock()

    def read(
        self,
        operation: Operation[Arguments, Result],
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Result:
        """Run the operation on one consistent snapshot."""
        with self._engine.connect() as connection:
            connection.exec_driver_sql("BEGIN")
            return operation(connection, *args, **kwargs)

    def write(
        self,
        operation: Operation[Arguments, Result],
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Result:
        """Run the operation with no other writer, and commit it to disk."""
        with self._write_lock, self._engine.begin() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            return operation(connection, *args, **kwargs)

    def erase_log(self) -> None:
        """Empty the write-ahead log, in which deleted text would linger."""
        with self._write_lock, closing(self._engine.connect()) as connection:
            connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self._engine.dispose()
