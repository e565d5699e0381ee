"""Which workers are alive, and which models they hold."""

from typing import Any

from pydantic import BaseModel
from sqlalchemy import Connection, bindparam, delete, insert, select, update

from gistmark_jobs import claims
from gistmark_jobs.database import now
from gistmark_jobs.schema import workers

_FORGET_AFTER_SECONDS = 24 * 3600

MODEL_READY = "MODEL_STATE_READY"
MODEL_FAILED = "MODEL_STATE_FAILED"

_LIVE = select(workers.c.state).where(workers.c.seen_at > bindparam("since"))


class Worker(BaseModel, frozen=True):
    """Fields that a newer worker adds are ignored, so versions can mix during an upgrade."""

    name: str
    warming: bool
    serves: list[str] = []
    models: dict[str, dict[str, Any]] = {}
    """By name, the fields of the `Model` message that only a worker knows."""
    unfinished_loads: dict[str, int] = {}
    """By model, how many loads in a row were begun and not seen to end."""
    memory_bytes: dict[str, int] = {}
    """By device."""

    def state_of(self, model: str) -> str | None:
        return self.models.get(model, {}).get("state")


def summarizing_half(name: str) -> str:
    """Return the name under which a worker that also does other work summarises."""
    return f"summarizing-{name}"


def whole_workers(workers: list[Worker]) -> list[list[Worker]]:
    """Put each summarising half with its other one."""
    wholes: dict[str, list[Worker]] = {}
    for worker in workers:
        wholes.setdefault(worker.name.removeprefix(summarizing_half("")), []).append(worker)
    return list(wholes.values())


def join(connection: Connection, name: str, serves: list[str]) -> dict[str, int]:
    """Take over from any earlier process of this name, and return its unfinished loads."""
    earlier = connection.scalar(select(workers.c.state).where(workers.c.name == name))
    loads = Worker(**earlier).unfinished_loads if earlier else {}
    long_ago = now(connection) - _FORGET_AFTER_SECONDS
    connection.execute(delete(workers).where(workers.c.seen_at < long_ago))
    beat(connection, Worker(name=name, warming=True, serves=serves, unfinished_loads=loads), None)
    return loads


def beat(connection: Connection, worker: Worker, running_batch: int | None) -> None:
    """Show a sign of life, and hand back any batch that the worker is no longer running."""
    claims.give_up(connection, worker.name, keep=running_batch)
    forget(connection, worker.name)
    row = {"name": worker.name, "seen_at": now(connection), "state": worker.model_dump()}
    connection.execute(insert(workers), row)


def forget(connection: Connection, name: str) -> None:
    connection.execute(delete(workers).where(workers.c.name == name))


def mark_gone(connection: Connection, name: str) -> None:
    """Spare the wait for silence, when a worker is known to have ended."""
    connection.execute(update(workers).where(workers.c.name == name), {"seen_at": 0})


def live_workers(connection: Connection, silence_seconds: float) -> list[Worker]:
    states = connection.scalars(_LIVE, {"since": now(connection) - silence_seconds})
    return [Worker(**state) for state in states]
