"""Which workers are alive, and which models they hold."""

import time
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection, delete, insert, select, update

from gistmark_jobs import claims
from gistmark_jobs.schema import workers

_FORGET_AFTER_SECONDS = 24 * 3600

MODEL_READY = "MODEL_STATE_READY"
MODEL_FAILED = "MODEL_STATE_FAILED"


@dataclass(frozen=True, kw_only=True)
class Worker:
    name: str
    warming: bool
    models: dict[str, dict[str, Any]] = field(default_factory=dict)
    """By name, the fields of the `Model` message that only a worker knows."""
    unfinished_loads: dict[str, int] = field(default_factory=dict)
    """By model, how many loads in a row were begun and not seen to end."""

    def state_of(self, model: str) -> str | None:
        return self.models.get(model, {}).get("state")


def join(connection: Connection, name: str) -> dict[str, int]:
    """Take over from any earlier process of this name, and return its unfinished loads."""
    loads = connection.scalar(select(workers.c.unfinished_loads).where(workers.c.name == name))
    connection.execute(
        delete(workers).where(workers.c.seen_at < time.time() - _FORGET_AFTER_SECONDS)
    )
    worker = Worker(name=name, warming=True, unfinished_loads=loads or {})
    beat(connection, worker, None)
    return worker.unfinished_loads


def beat(connection: Connection, worker: Worker, running_batch: int | None) -> None:
    """Show a sign of life, and hand back any batch that the worker is no longer running."""
    claims.give_up(connection, worker.name, keep=running_batch)
    forget(connection, worker.name)
    connection.execute(insert(workers), {"seen_at": time.time(), **vars(worker)})


def forget(connection: Connection, name: str) -> None:
    connection.execute(delete(workers).where(workers.c.name == name))


def mark_gone(connection: Connection, name: str) -> None:
    """Spare the wait for silence, when a worker is known to have ended."""
    connection.execute(update(workers).where(workers.c.name == name), {"seen_at": 0})


def live_workers(connection: Connection, silence_seconds: float) -> list[Worker]:
    rows = connection.execute(
        select(*(column for column in workers.c if column is not workers.c.seen_at)).where(
            workers.c.seen_at > time.time() - silence_seconds
        )
    )
    return [Worker(**row._asdict()) for row in rows]
