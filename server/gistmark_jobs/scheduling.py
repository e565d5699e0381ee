"""The server's side of batches: form them, clear them away, and replace lost ones."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection, Row, bindparam, delete, func, insert, select, update

from gistmark.errors import Reason
from gistmark_jobs import lifecycle, pacing, presence
from gistmark_jobs.claims import BatchReport
from gistmark_jobs.records import BatchState, Failure, Queue
from gistmark_jobs.schema import batches, items, jobs
from gistmark_jobs.settings import Settings

Lane = tuple[str, str]
"""A model and a queue."""

# One running and one waiting: workers never idle, and a new job is never far from the front.
_BATCHES_PER_WORKER = 2
_MOST_ITEMS = 512

_HAS_UNBATCHED = jobs.c.ended_at.is_(None) & (jobs.c.next_position < jobs.c.received_count)
_WAITING_LANES = select(jobs.c.model, jobs.c.queue).where(_HAS_UNBATCHED).distinct()
_NEXT_JOBS = (
    select(jobs.c.key)
    .where(_HAS_UNBATCHED, jobs.c.model == bindparam("model"), jobs.c.queue == bindparam("queue"))
    .order_by(jobs.c.dispatched_at, jobs.c.key)
    .limit(bindparam("most"))
)
_NEXT_ITEMS = (
    select(items.c.job_key, items.c.position, items.c.failure_reason, func.length(items.c.text))
    .join(jobs)
    .where(
        jobs.c.key.in_(bindparam("keys", expanding=True)), items.c.position >= jobs.c.next_position
    )
    .order_by(jobs.c.key, items.c.position)
    .limit(_MOST_ITEMS)
)


@dataclass(frozen=True, kw_only=True)
class Survey:
    """What needs doing. Taking one is cheap and blocks no writer."""

    can_serve: bool
    is_busy: bool
    finished: list[Row[*tuple[Any, ...]]]
    lost: list[Row[*tuple[Any, ...]]]
    overdue: list[Row[*tuple[Any, ...]]]
    room: dict[Lane, int]

    @property
    def needs_action(self) -> bool:
        return bool(self.finished or self.lost or self.overdue or self.room)


@dataclass(kw_only=True)
class Round:
    """What was done, and what must now go to the broker."""

    to_publish: list[tuple[int, str]] = field(default_factory=list)
    reports: list[tuple[Lane, BatchReport]] = field(default_factory=list)
    lost_batches: int = 0
    given_up: Counter[str] = field(default_factory=Counter)


def survey(connection: Connection, settings: Settings) -> Survey:
    workers = presence.live_workers(connection, settings.silence_seconds)
    live = {worker.name for worker in workers}
    warm = [worker for worker in workers if not worker.warming]
    overdue_before = time.time() - settings.silence_seconds
    finished, lost, overdue = [], [], []
    in_flight: Counter[Lane] = Counter()
    for batch in connection.execute(select(batches)):
        if batch.state == BatchState.FINISHED:
            finished.append(batch)
            continue
        in_flight[batch.model, batch.queue] += 1
        if batch.state == BatchState.QUEUED:
            if warm and batch.published_at < overdue_before:
                overdue.append(batch)
        elif batch.state == BatchState.LOST or batch.worker not in live:
            lost.append(batch)
    room = {
        (model, queue): free
        for model, queue in connection.execute(_WAITING_LANES)
        if (free := len(warm) * _BATCHES_PER_WORKER - in_flight[model, queue]) > 0
    }
    return Survey(
        can_serve=any(w.state_of(settings.default_model) != presence.MODEL_FAILED for w in warm),
        is_busy=bool(in_flight or room),
        finished=finished,
        lost=lost,
        overdue=overdue,
        room=room,
    )


def advance(connection: Connection, settings: Settings, pace: pacing.Pace) -> Round:
    todo = survey(connection, settings)
    done = Round(lost_batches=len(todo.lost))
    for batch in todo.finished:
        report = BatchReport(**batch.report)
        pace.observe(batch.model, report)
        done.reports.append(((batch.model, batch.queue), report))
    for batch in todo.lost:
        _retry_singly(connection, batch, settings.max_attempts, done)
    if cleared := [batch.id for batch in todo.finished + todo.lost]:
        connection.execute(delete(batches).where(batches.c.id.in_(cleared)))
    for batch in todo.overdue:
        # The message may only be slow. A second copy is harmless, as one claim succeeds.
        connection.execute(
            update(batches).where(batches.c.id == batch.id), {"published_at": time.time()}
        )
        done.to_publish.append((batch.id, batch.queue))
    for lane, free in todo.room.items():
        while free and (keys := _take_items(connection, lane, pace.budget(lane[0]))) is not None:
            if keys:
                _add_batch(connection, lane, keys, 0, done)
                free -= 1
    return done


def distrust_broker(connection: Connection) -> None:
    """Have every queued batch published again, as after a crash its message may be gone."""
    connection.execute(update(batches), {"published_at": 0})


def _take_items(
    connection: Connection, lane: Lane, budget: float
) -> list[lifecycle.ItemKey] | None:
    """Move past the lane's next items and return the good ones, or None if there are no more.

    Waiting calls share a batch. Bulk jobs take turns, a batch each.
    """
    model, queue = lane
    most = _MOST_ITEMS if queue == Queue.INTERACTIVE else 1
    job_keys = connection.scalars(_NEXT_JOBS, {"model": model, "queue": queue, "most": most}).all()
    if not job_keys:
        return None
    taken: list[lifecycle.ItemKey] = []
    next_positions = {}
    with connection.execute(_NEXT_ITEMS, {"keys": job_keys}) as candidates:
        for job_key, position, failure_reason, characters in candidates:
            if not failure_reason:
                budget -= pacing.cost(characters)
                if taken and budget < 0:
                    break
                taken.append((job_key, position))
            next_positions[job_key] = position + 1
    connection.execute(
        update(jobs).where(jobs.c.key == bindparam("job")),
        [
            {"job": job_key, "next_position": position, "dispatched_at": time.time()}
            for job_key, position in next_positions.items()
        ],
    )
    return taken


def _retry_singly(
    connection: Connection, batch: Row[*tuple[Any, ...]], max_attempts: int, done: Round
) -> None:
    """Give each item a batch of its own, so that one that kills workers fails alone."""
    keys = lifecycle.items_of_batch(connection, batch.id)
    if batch.attempts < max_attempts:
        for key in keys:
            _add_batch(connection, (batch.model, batch.queue), [key], batch.attempts, done)
        return
    failure = Failure(
        Reason.PROCESSING_FAILED,
        f"The model failed on this item {batch.attempts} times. The worker's log has the cause.",
    )
    done.given_up += lifecycle.store_outcomes(connection, dict.fromkeys(keys, failure), "")


def _add_batch(
    connection: Connection,
    lane: Lane,
    keys: Sequence[lifecycle.ItemKey],
    attempts: int,
    done: Round,
) -> None:
    model, queue = lane
    batch_id = connection.execute(
        insert(batches).returning(batches.c.id),
        {
            "model": model,
            "queue": queue,
            "state": BatchState.QUEUED,
            "attempts": attempts,
            "published_at": time.time(),
        },
    ).scalar_one()
    connection.execute(
        lifecycle.UPDATE_ITEM,
        [{"job": job_key, "at": position, "batch_id": batch_id} for job_key, position in keys],
    )
    done.to_publish.append((batch_id, queue))
