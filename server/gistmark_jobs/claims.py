"""A worker's side of a batch: take it, then finish it or give it up."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, bindparam, select, update

from gistmark.errors import Reason
from gistmark_jobs import assignments, lifecycle, readings
from gistmark_jobs.database import now
from gistmark_jobs.records import BatchState, Brief, Ending, Failure, ItemKey, Outcome
from gistmark_jobs.schema import IS_WAITING, batches, items, jobs

_OTHER_REVISION = Failure(
    Reason.MODEL_REVISION_CHANGED,
    "The assignment is pinned to another revision of the model. Update its model_revision.",
)

_THIS_BATCH = update(batches).where(batches.c.id == bindparam("batch"))
_TAKE = (
    _THIS_BATCH.where(batches.c.state == BatchState.QUEUED)
    .values(state=BatchState.RUNNING, attempts=batches.c.attempts + 1)
    .returning(batches.c.model, batches.c.job_keys, batches.c.start, batches.c.stop)
)
_STILL_OURS = select(batches.c.id).where(
    batches.c.id == bindparam("batch"),
    batches.c.worker == bindparam("worker"),
    batches.c.state != BatchState.FINISHED,
)
_WAITING_KEYS = (
    select(items.c.job_key, items.c.position)
    .where(
        items.c.job_key.in_(bindparam("job_keys", expanding=True)),
        items.c.position >= bindparam("start"),
        items.c.position < bindparam("stop"),
        IS_WAITING,
    )
    .order_by(items.c.job_key, items.c.position)
)
_WAITING_TEXTS = _WAITING_KEYS.add_columns(items.c.text, items.c.details)
_OPEN_JOBS = select(
    *jobs.c["key", "id", "kind", "reading_id", "assignment_id", "brief", "created_at"]
).where(jobs.c.key.in_(bindparam("job_keys", expanding=True)), jobs.c.ending.is_(None))


class Extent(NamedTuple):
    """These jobs' items, from `start` up to `stop`."""

    job_keys: list[int]
    start: int
    stop: int


class ClaimedItem(NamedTuple):
    key: ItemKey
    kind: str
    text: str
    reading: str
    brief: Brief
    details: dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class Claim:
    batch_id: int
    worker: str
    model: str
    extent: Extent
    job_ids: list[str]
    items: list[ClaimedItem]
    waited_seconds: float


@dataclass(frozen=True, kw_only=True)
class Effort:
    """What the model did with a batch."""

    revision: str = ""
    seconds: float | None = None
    tokens: int = 0
    scores: dict[str, list[float]] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class BatchReport(Effort):
    """Left in the batch's row for a server, which turns it into metrics."""

    outcomes: dict[str, int]
    size: int
    characters: int
    waited_seconds: float


def claim(connection: Connection, batch_id: int, worker: str) -> Claim | None:
    """Return None for a second delivery, or a batch that no longer exists."""
    batch = connection.execute(_TAKE, {"batch": batch_id, "worker": worker}).first()
    if batch is None:
        return None
    extent = Extent(batch.job_keys, batch.start, batch.stop)
    open_jobs = jobs_in(connection, extent)
    texts = readings.texts(connection, {job.reading_id for job in open_jobs.values()})
    claimed = [
        ClaimedItem((key, at), job.kind, text, texts.get(job.reading_id, ""), job.brief, details)
        for key, at, text, details in connection.execute(_WAITING_TEXTS, extent._asdict()).all()
        if (job := open_jobs.get(key))
    ]
    oldest = min((job.created_at for job in open_jobs.values()), default=now(connection))
    return Claim(
        batch_id=batch_id,
        worker=worker,
        model=batch.model,
        extent=extent,
        job_ids=[job.id for job in open_jobs.values()],
        items=claimed,
        waited_seconds=max(0, now(connection) - oldest),
    )


def jobs_in(connection: Connection, extent: Extent) -> dict[int, Row[*tuple[Any, ...]]]:
    """Jobs that were stopped or deleted meanwhile are no longer among them."""
    return {job.key: job for job in connection.execute(_OPEN_JOBS, extent._asdict()).all()}


def waiting_in(connection: Connection, extent: Extent) -> list[ItemKey]:
    return [(key, at) for key, at in connection.execute(_WAITING_KEYS, extent._asdict()).all()]


def finish(
    connection: Connection, claim: Claim, results: Sequence[Outcome], effort: Effort
) -> None:
    """Store the outcomes of those items that still wait for this worker."""
    if not _is_still_ours(connection, claim):
        return
    by_key = {item.key: outcome for item, outcome in zip(claim.items, results, strict=True)}
    open_jobs = jobs_in(connection, claim.extent)
    theirs = [job.assignment_id for job in open_jobs.values()]
    pinned_elsewhere = assignments.pin(connection, theirs, claim.model, effort.revision)
    wanted = {
        key: _OTHER_REVISION if job.assignment_id in pinned_elsewhere else by_key[key]
        for key in waiting_in(connection, claim.extent)
        if (job := open_jobs.get(key[0]))
    }
    _report(
        connection, claim, lifecycle.store_outcomes(connection, wanted, effort.revision), effort
    )


def fail_jobs(connection: Connection, claim: Claim, failure: Failure) -> None:
    """End the batch's jobs, for a cause that would meet each of their items."""
    if _is_still_ours(connection, claim):
        counts = lifecycle.stop_jobs(connection, claim.extent.job_keys, Ending.FAILED, failure)
        _report(connection, claim, counts, Effort())


def put_back(connection: Connection, claim: Claim) -> None:
    """Leave the batch to another worker, without using up one of its tries."""
    if _is_still_ours(connection, claim):
        again = _THIS_BATCH.values(attempts=batches.c.attempts - 1, published_at=0, worker=None)
        connection.execute(again, {"batch": claim.batch_id, "state": BatchState.QUEUED})


def give_up(connection: Connection, worker: str, keep: int | None) -> None:
    """Hand back a worker's batches, to be tried again."""
    connection.execute(
        update(batches).where(
            batches.c.worker == worker, batches.c.state == BatchState.RUNNING, batches.c.id != keep
        ),
        {"state": BatchState.LOST},
    )


def _is_still_ours(connection: Connection, claim: Claim) -> bool:
    return bool(connection.scalar(_STILL_OURS, {"batch": claim.batch_id, "worker": claim.worker}))


def _report(connection: Connection, claim: Claim, counts: Counter[str], effort: Effort) -> None:
    report = BatchReport(
        **vars(effort),
        outcomes=dict(counts),
        size=len(claim.items),
        characters=sum(len(item.text) for item in claim.items),
        waited_seconds=claim.waited_seconds,
    )
    done = {"state": BatchState.FINISHED, "report": vars(report)}
    connection.execute(_THIS_BATCH, {"batch": claim.batch_id, **done})
