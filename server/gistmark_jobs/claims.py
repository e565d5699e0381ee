"""A worker's side of a batch: take it, then finish it or give it up."""

import dataclasses
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import Connection, select, update

from gistmark_jobs import lifecycle, readings
from gistmark_jobs.records import BatchState, Ending, Failure, Outcome
from gistmark_jobs.schema import batches, items, jobs


@dataclass(frozen=True, kw_only=True)
class ClaimedItem:
    key: lifecycle.ItemKey
    kind: str
    text: str
    reading: str


@dataclass(frozen=True, kw_only=True)
class Claim:
    batch_id: int
    model: str
    items: list[ClaimedItem]
    waited_seconds: float


@dataclass(frozen=True, kw_only=True)
class BatchReport:
    """Left in the batch's row for the server, which turns it into metrics."""

    outcomes: dict[str, int]
    size: int
    characters: int
    waited_seconds: float
    inference_seconds: float | None


def claim(connection: Connection, batch_id: int, worker: str) -> Claim | None:
    """Return None for a second delivery, or a batch that no longer exists."""
    model = connection.scalar(
        update(batches)
        .where(batches.c.id == batch_id, batches.c.state == BatchState.QUEUED)
        .values(state=BatchState.RUNNING, worker=worker, attempts=batches.c.attempts + 1)
        .returning(batches.c.model)
    )
    if model is None:
        return None
    rows = connection.execute(
        select(
            items.c.job_key,
            items.c.position,
            items.c.text,
            jobs.c.kind,
            jobs.c.reading_id,
            jobs.c.created_at,
        )
        .join(jobs)
        .where(items.c.batch_id == batch_id)
    ).all()
    texts = readings.texts(connection, {row.reading_id for row in rows})
    return Claim(
        batch_id=batch_id,
        model=model,
        items=[
            ClaimedItem(
                key=(row.job_key, row.position),
                kind=row.kind,
                text=row.text,
                reading=texts.get(row.reading_id, ""),
            )
            for row in rows
        ],
        waited_seconds=max((time.time() - row.created_at for row in rows), default=0),
    )


def finish(
    connection: Connection,
    claim: Claim,
    outcomes: Sequence[Outcome],
    model_revision: str,
    inference_seconds: float | None,
) -> None:
    """Store the outcomes of those items that still belong to the batch."""
    by_key = {item.key: outcome for item, outcome in zip(claim.items, outcomes, strict=True)}
    wanted = {key: by_key[key] for key in lifecycle.items_of_batch(connection, claim.batch_id)}
    counts = lifecycle.store_outcomes(connection, wanted, model_revision)
    _report(connection, claim, counts, inference_seconds)


def fail_jobs(connection: Connection, claim: Claim, failure: Failure) -> None:
    """End the batch's jobs, for a cause that would meet each of their items."""
    job_keys = {job_key for job_key, _ in lifecycle.items_of_batch(connection, claim.batch_id)}
    counts = lifecycle.stop_jobs(connection, job_keys, Ending.FAILED, failure)
    _report(connection, claim, counts, None)


def put_back(connection: Connection, claim: Claim) -> None:
    """Leave the batch to another worker, without using up one of its tries."""
    connection.execute(
        update(batches)
        .where(batches.c.id == claim.batch_id, batches.c.state == BatchState.RUNNING)
        .values(state=BatchState.QUEUED, attempts=batches.c.attempts - 1, published_at=0)
    )


def give_up(connection: Connection, worker: str, keep: int | None) -> None:
    """Hand back a worker's batches, to be tried again."""
    connection.execute(
        update(batches).where(
            batches.c.worker == worker, batches.c.state == BatchState.RUNNING, batches.c.id != keep
        ),
        {"state": BatchState.LOST},
    )


def _report(
    connection: Connection, claim: Claim, outcomes: Counter[str], inference_seconds: float | None
) -> None:
    report = BatchReport(
        outcomes=dict(outcomes),
        size=len(claim.items),
        characters=sum(len(item.text) for item in claim.items),
        waited_seconds=claim.waited_seconds,
        inference_seconds=inference_seconds,
    )
    connection.execute(
        update(batches).where(batches.c.id == claim.batch_id),
        {"state": BatchState.FINISHED, "report": dataclasses.asdict(report)},
    )
