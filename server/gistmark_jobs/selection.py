"""Choose the items of the next batch, so that tenants take turns."""

from collections.abc import Iterable
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, func, select, update

from gistmark_jobs import pacing
from gistmark_jobs.claims import Extent
from gistmark_jobs.database import now
from gistmark_jobs.queries import IS_OPEN
from gistmark_jobs.records import Queue
from gistmark_jobs.schema import IS_WAITING, items, jobs, tenants

_MOST_ITEMS = 1_024


class Lane(NamedTuple):
    model: str
    queue: str


_HAS_UNBATCHED = IS_OPEN & (jobs.c.next_position < jobs.c.received_count)
_IN_LANE = (
    _HAS_UNBATCHED & (jobs.c.model == bindparam("model")) & (jobs.c.queue == bindparam("queue"))
)
_LANES = select(jobs.c.model, jobs.c.queue).where(_HAS_UNBATCHED).distinct()
_NEXT_JOB = (
    select(jobs.c.key, jobs.c.tenant, jobs.c.next_position, jobs.c.received_count, jobs.c.brief)
    .join(tenants, tenants.c.name == jobs.c.tenant)
    .where(_IN_LANE)
    .order_by(tenants.c.dispatched_at, jobs.c.dispatched_at, jobs.c.key)
    .limit(1)
)
_NEXT_LENGTHS = (
    select(items.c.position, func.length(items.c.text))
    .where(
        items.c.job_key == bindparam("job"),
        items.c.position >= bindparam("start"),
        IS_WAITING,
    )
    .order_by(items.c.position)
    .limit(bindparam("most"))
)
_ITS_LENGTH = select(func.length(items.c.text)).where(items.c.job_key == jobs.c.key)
_WAITING_CALLS = (
    select(jobs.c.key, _ITS_LENGTH.scalar_subquery())
    .where(_IN_LANE)
    .order_by(func.row_number().over(partition_by=jobs.c.tenant, order_by=jobs.c.key), jobs.c.key)
    .limit(_MOST_ITEMS)
)
_MOVE_ON = update(jobs).where(jobs.c.key.in_(bindparam("keys", expanding=True)))
_TENANT_SERVED = update(tenants).where(tenants.c.name == bindparam("tenant"))


def waiting_lanes(connection: Connection) -> list[Lane]:
    return [Lane(*row) for row in connection.execute(_LANES).all()]


def take(connection: Connection, lane: Lane, budget: float) -> Extent | None:
    """Move past the lane's next items and return them, or None if there are no more."""
    choose = _waiting_calls if lane.queue == Queue.INTERACTIVE else _bulk_items
    if extent := choose(connection, lane, budget):
        moved = {"next_position": extent.stop, "dispatched_at": now(connection)}
        connection.execute(_MOVE_ON, {"keys": extent.job_keys, **moved})
    return extent


def _waiting_calls(connection: Connection, lane: Lane, budget: float) -> Extent | None:
    """They share a batch: each tenant's oldest, then each one's second, and so on."""
    calls = connection.execute(_WAITING_CALLS, lane._asdict()).all()
    count = _fitting((length for _, length in calls), budget)
    return Extent([key for key, _ in calls[:count]], 0, 1) if calls else None


def _bulk_items(connection: Connection, lane: Lane, budget: float) -> Extent | None:
    """The tenant that has waited longest gets a batch, from its job that has."""
    if not (job := connection.execute(_NEXT_JOB, lane._asdict()).first()):
        return None
    connection.execute(_TENANT_SERVED, {"tenant": job.tenant, "dispatched_at": now(connection)})
    if job.brief.get("abstractive") or job.brief.get("language"):
        budget = 0  # Writing takes seconds an item, whatever the model's pace at other work.
    start, most = job.next_position, min(_MOST_ITEMS, int(budget / pacing.cost(0)) + 1)
    rows = connection.execute(_NEXT_LENGTHS, {"job": job.key, "start": start, "most": most}).all()
    count = _fitting((length for _, length in rows), budget)
    return Extent([job.key], start, rows[count - 1].position + 1 if rows else job.received_count)


def _fitting(lengths: Iterable[int], budget: float) -> int:
    count = 0
    for length in lengths:
        budget -= pacing.cost(length)
        if count and budget < 0:
            break
        count += 1
    return count
