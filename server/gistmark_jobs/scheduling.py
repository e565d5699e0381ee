"""The server's side of batches: form them, clear them away, and replace lost ones."""

import dataclasses
import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection, Row, bindparam, delete, insert, select, update

from gistmark.errors import Reason
from gistmark_jobs import claims, lifecycle, pacing, presence, selection
from gistmark_jobs.claims import BatchReport, Extent
from gistmark_jobs.database import now
from gistmark_jobs.records import BatchState, Failure, ItemKey
from gistmark_jobs.schema import batches
from gistmark_jobs.selection import Lane
from gistmark_jobs.settings import Settings

Batch = Row[*tuple[Any, ...]]

# One running and one waiting: workers never idle, and a new job is never far from the front.
_BATCHES_PER_WORKER = 2
_PARTS_OF_LOST_BATCH = 32
_REPORT_FIELDS = {field.name for field in dataclasses.fields(BatchReport)}

_ALL = select(batches)
_ADD = insert(batches).returning(batches.c.id)
_IS_AMONG = batches.c.id.in_(bindparam("ids", expanding=True))
_CLEAR = delete(batches).where(_IS_AMONG)


@dataclass(frozen=True, kw_only=True)
class Survey:
    """What needs doing. Taking one is cheap and blocks no writer."""

    can_serve: bool
    is_busy: bool
    finished: list[Batch]
    lost: list[Batch]
    overdue: list[Batch]
    room: dict[Lane, int]

    @property
    def needs_action(self) -> bool:
        return bool(self.finished or self.lost or self.overdue or self.room)


@dataclass(kw_only=True)
class Round:
    """What was done, and what must now go to the broker."""

    to_publish: list[tuple[int, Lane]] = field(default_factory=list)
    reports: list[tuple[Lane, BatchReport]] = field(default_factory=list)
    lost: dict[int, list[str]] = field(default_factory=dict)
    """By batch, the ids of its jobs."""
    republished: int = 0
    given_up: Counter[str] = field(default_factory=Counter)


def survey(connection: Connection, settings: Settings) -> Survey:
    workers = presence.live_workers(connection, settings.silence_seconds)
    live = {worker.name for worker in workers}
    warm = [worker for worker in workers if not worker.warming]
    serving = Counter(model for worker in warm for model in worker.serves)
    overdue_before = now(connection) - settings.silence_seconds
    finished, lost, overdue = [], [], []
    in_flight: Counter[Lane] = Counter()
    for batch in connection.execute(_ALL).all():
        if batch.state == BatchState.FINISHED:
            finished.append(batch)
            continue
        in_flight[Lane(batch.model, batch.queue)] += 1
        if batch.state == BatchState.QUEUED:
            if serving[batch.model] and batch.published_at < overdue_before:
                overdue.append(batch)
        elif batch.state == BatchState.LOST or batch.worker not in live:
            lost.append(batch)
    room = {
        lane: free
        for lane in selection.waiting_lanes(connection)
        if (free := serving[lane.model] * _BATCHES_PER_WORKER - in_flight[lane]) > 0
    }
    default = settings.default_model
    return Survey(
        can_serve=any(
            default in worker.serves and worker.state_of(default) != presence.MODEL_FAILED
            for worker in warm
        ),
        is_busy=bool(in_flight or room),
        finished=finished,
        lost=lost,
        overdue=overdue,
        room=room,
    )


def advance(connection: Connection, settings: Settings, pace: pacing.Pace) -> Round:
    todo = survey(connection, settings)
    done = Round(republished=len(todo.overdue))
    for batch in todo.finished:
        # A newer worker may report more.
        report = BatchReport(**{k: v for k, v in batch.report.items() if k in _REPORT_FIELDS})
        pace.observe(batch.model, batch.queue, report)
        done.reports.append((Lane(batch.model, batch.queue), report))
    for batch in todo.lost:
        _retry_in_parts(connection, batch, settings.max_attempts, done)
    if cleared := [batch.id for batch in todo.finished + todo.lost]:
        connection.execute(_CLEAR, {"ids": cleared})
    if todo.overdue:
        # The message may only be slow. A second copy is harmless, as one claim succeeds.
        again = {"ids": [batch.id for batch in todo.overdue], "published_at": now(connection)}
        connection.execute(update(batches).where(_IS_AMONG), again)
        done.to_publish += [(batch.id, Lane(batch.model, batch.queue)) for batch in todo.overdue]
    for lane, free in todo.room.items():
        while free and (extent := selection.take(connection, lane, pace.budget(*lane))):
            _add_batch(connection, lane, extent, 0, done)
            free -= 1
    return done


def distrust_broker(connection: Connection) -> None:
    """Have every queued batch published again, as after a crash its message may be gone."""
    connection.execute(update(batches), {"published_at": 0})


def _retry_in_parts(connection: Connection, batch: Batch, max_attempts: int, done: Round) -> None:
    """Split until an item that kills workers is alone. Only then can it run out of tries."""
    extent = Extent(batch.job_keys, batch.start, batch.stop)
    open_jobs = claims.jobs_in(connection, extent)
    done.lost[batch.id] = [job.id for job in open_jobs.values()]
    keys = [key for key in claims.waiting_in(connection, extent) if key[0] in open_jobs]
    if len(keys) == 1 and batch.attempts >= max_attempts:
        failure = Failure(
            Reason.PROCESSING_FAILED,
            f"The model failed on this item {batch.attempts} times. A worker's log says why.",
        )
        done.given_up += lifecycle.store_outcomes(connection, {keys[0]: failure}, "")
        return
    attempts = batch.attempts if len(keys) == 1 else 1
    for part in _parts(keys):
        _add_batch(connection, Lane(batch.model, batch.queue), part, attempts, done)


def _parts(keys: list[ItemKey]) -> Iterator[Extent]:
    size = max(1, math.ceil(len(keys) / _PARTS_OF_LOST_BATCH))
    for start in range(0, len(keys), size):
        job_keys, positions = zip(*keys[start : start + size], strict=True)
        yield Extent(sorted(set(job_keys)), min(positions), max(positions) + 1)


def _add_batch(
    connection: Connection, lane: Lane, extent: Extent, attempts: int, done: Round
) -> None:
    state = {"state": BatchState.QUEUED, "attempts": attempts, "published_at": now(connection)}
    batch_id = connection.execute(_ADD, lane._asdict() | extent._asdict() | state).scalar_one()
    done.to_publish.append((batch_id, lane))
