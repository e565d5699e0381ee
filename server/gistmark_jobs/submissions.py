"""Accept jobs and their chunks, each at most once."""

import hashlib
import json
import time
import uuid
from collections.abc import Sequence

from sqlalchemy import Connection, insert, select, update

from gistmark.errors import Reason
from gistmark_jobs import lifecycle, queries, readings
from gistmark_jobs.errors import Refusal
from gistmark_jobs.records import Job, Kind, NewItem, NewJob, failure_columns
from gistmark_jobs.schema import items, jobs


def create_job(connection: Connection, new: NewJob) -> tuple[Job, bool]:
    """Return the job, and whether this call created it."""
    reading_id = new.source.reading_id if new.source else None
    content = [new.kind, new.model, new.queue, reading_id, new.item_count, _content(new.items)]
    fingerprint = hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()
    if new.request_id and (earlier := queries.job_of_request(connection, new.request_id)):
        if earlier.fingerprint != fingerprint:
            raise Refusal(
                Reason.REQUEST_ID_REUSED, "That request_id was used for different content."
            )
        return earlier, False

    if new.source and new.source.inline_text:
        readings.keep(connection, new.source.reading_id, new.source.inline_text)
    elif new.source:
        readings.check_registered(connection, new.source.reading_id)
    row = connection.execute(
        insert(jobs).returning(jobs),
        {
            "id": uuid.uuid4().hex,
            "request_id": new.request_id or None,
            "fingerprint": fingerprint,
            "kind": new.kind,
            "model": new.model,
            "queue": new.queue,
            "reading_id": reading_id,
            "item_count": new.item_count,
            "created_at": time.time(),
        },
    ).one()
    job = Job(**row._asdict())
    return _append(connection, job, new.items) if new.items else job, True


def add_items(
    connection: Connection, job_id: str, kind: Kind, offset: int, chunk: Sequence[NewItem]
) -> tuple[Job, bool]:
    """Return the job, and whether the chunk was new to it."""
    job = queries.get_job(connection, job_id, kind)
    end = offset + len(chunk)
    if offset != job.received_count:
        if offset < 0 or _stored_content(connection, job, offset, end) != _content(chunk):
            raise Refusal(
                Reason.CHUNK_MISMATCH,
                f"The job has {job.received_count} items. A chunk must start there, "
                "or repeat exactly what was sent before.",
                received_count=str(job.received_count),
            )
        return job, False
    if end > job.item_count:
        raise Refusal(
            Reason.INVALID_ITEM_COUNT,
            f"That makes {end} items in a job that was created for {job.item_count}.",
        )
    if job.failure:
        raise Refusal(job.failure.reason, job.failure.message, job=f"jobs/{job.id}")
    return _append(connection, job, chunk), True


def _append(connection: Connection, job: Job, chunk: Sequence[NewItem]) -> Job:
    connection.execute(
        insert(items),
        [
            {
                "job_key": job.key,
                "position": position,
                "item_id": item.item_id,
                "learner_id": item.learner_id,
                "text": item.text,
                "details": item.details,
                **failure_columns(item.failure),
            }
            for position, item in enumerate(chunk, start=job.received_count)
        ],
    )
    failed = sum(item.failure is not None for item in chunk)
    connection.execute(
        update(jobs).where(jobs.c.key == job.key),
        {
            "received_count": job.received_count + len(chunk),
            "failed_count": job.failed_count + failed,
        },
    )
    if failed:
        lifecycle.end_completed(connection, [job.key])
    return queries.get_job(connection, job.id)


def _content(chunk: Sequence[NewItem]) -> list[tuple[object, ...]]:
    return [(item.text, item.item_id, item.learner_id, item.details) for item in chunk]


def _stored_content(
    connection: Connection, job: Job, start: int, end: int
) -> list[tuple[object, ...]]:
    rows = connection.execute(
        select(items.c.text, items.c.item_id, items.c.learner_id, items.c.details)
        .where(items.c.job_key == job.key, items.c.position.between(start, end - 1))
        .order_by(items.c.position)
    )
    return [tuple(row) for row in rows]
