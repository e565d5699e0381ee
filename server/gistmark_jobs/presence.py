"""Which workers are alive, and which models they hold."""

import time
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, delete, insert, select, update

from gistmark_jobs import claims
from gistmark_jobs.schema import workers

_FORGET_AFTER_SECONDS = 24 * 3600


@dataclass(frozen=True, kw_only=True)
class Worker:
    name: str
    warming: bool
    models: dict[str, dict[str, Any]]
    """By name, the fields of the `Model` message that only a worker knows."""


def join(connection: Connection, name: str) -> bool:
    """Take over from any earlier process of this name. Return whether that died warming up."""
    died_warming = connection.scalar(
        delete(workers).where(workers.c.name == name).returning(workers.c.warming)
    )
    connection.execute(
        delete(workers).where(workers.c.seen_at < time.time() - _FORGET_AFTER_SECONDS)
    )
    beat(connection, Worker(name=name, warming=True, models={}), None)
    return bool(died_warming)


def beat(connection: Connection, worker: Worker, running_batch: int | None) -> None:
    """Show a sign of life, and hand back any batch that the worker is no longer running."""
    claims.give_up(connection, worker.name, keep=running_batch)
    values = {"seen_at": time.time(), "warming": worker.warming, "models": worker.models}
    changed = connection.execute(update(workers).where(workers.c.name == worker.name), values)
    if not changed.rowcount:
        connection.execute(insert(workers), {"name": worker.name, **values})


def mark_gone(connection: Connection, name: str) -> None:
    """Spare the wait for silence, when a worker is known to have ended."""
    connection.execute(update(workers).where(workers.c.name == name), {"seen_at": 0})


def live_workers(connection: Connection, silence_seconds: float) -> list[Worker]:
    rows = connection.execute(
        select(workers.c.name, workers.c.warming, workers.c.models).where(
            workers.c.seen_at > time.time() - silence_seconds
        )
    )
    return [Worker(**row._asdict()) for row in rows]
