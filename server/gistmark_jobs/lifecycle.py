"""Store outcomes, and end jobs."""

import time
from collections import Counter
from collections.abc import Collection, Mapping

from sqlalchemy import Connection, bindparam, delete, select, update

from gistmark.errors import Reason
from gistmark_jobs import queries, readings
from gistmark_jobs.records import Ending, Failure, Job, Outcome, failure_columns, outcome_label
from gistmark_jobs.schema import items, jobs

ItemKey = tuple[int, int]
"""A job's key and a position in it."""

_CANCELLED = Failure(Reason.JOB_CANCELLED, "The job was cancelled.")

UPDATE_ITEM = update(items).where(
    items.c.job_key == bindparam("job"), items.c.position == bindparam("at")
)
_ADD_COUNTS = (
    update(jobs)
    .where(jobs.c.key == bindparam("job"))
    .values(
        succeeded_count=jobs.c.succeeded_count + bindparam("succeeded"),
        failed_count=jobs.c.failed_count + bindparam("failed"),
    )
)


def items_of_batch(connection: Connection, batch_id: int) -> list[ItemKey]:
    """Items of jobs that were stopped or deleted meanwhile are no longer among them."""
    query = select(items.c.job_key, items.c.position).where(items.c.batch_id == batch_id)
    return [(job_key, position) for job_key, position in connection.execute(query)]


def store_outcomes(
    connection: Connection, outcomes: Mapping[ItemKey, Outcome], model_revision: str
) -> Counter[str]:
    """Store outcomes of items in flight, and return how many there were of each kind."""
    if not outcomes:
        return Counter()
    rows = []
    counts: dict[int, dict[str, int]] = {}
    for (job_key, position), outcome in outcomes.items():
        failure = outcome if isinstance(outcome, Failure) else None
        rows.append(
            {
                "job": job_key,
                "at": position,
                "batch_id": None,
                "model_revision": model_revision,
                "result": None if failure else outcome,
                **failure_columns(failure),
            }
        )
        job_counts = counts.setdefault(job_key, {"job": job_key, "succeeded": 0, "failed": 0})
        job_counts["failed" if failure else "succeeded"] += 1
    connection.execute(UPDATE_ITEM, rows)
    connection.execute(_ADD_COUNTS, list(counts.values()))
    end_completed(connection, list(counts))
    return Counter(map(outcome_label, outcomes.values()))


def end_completed(connection: Connection, job_keys: Collection[int]) -> None:
    connection.execute(
        update(jobs).where(
            jobs.c.key.in_(job_keys),
            jobs.c.succeeded_count + jobs.c.failed_count == jobs.c.item_count,
        ),
        {"ending": Ending.SUCCEEDED, "ended_at": time.time()},
    )


def stop_jobs(
    connection: Connection, job_keys: Collection[int], ending: Ending, failure: Failure
) -> Counter[str]:
    """End jobs early, and count the items that are left without a result."""
    stopped = connection.execute(
        update(jobs).where(jobs.c.key.in_(job_keys), jobs.c.ended_at.is_(None)).returning(jobs),
        {"ending": ending, "ended_at": time.time(), **failure_columns(failure)},
    ).all()
    connection.execute(
        update(items).where(items.c.batch_id.is_not(None), items.c.job_key.in_(job_keys)),
        {"batch_id": None},
    )
    left = sum(Job(**row._asdict()).unfinished_count for row in stopped)
    return Counter({outcome_label(failure): left})


def cancel_job(connection: Connection, job_id: str) -> tuple[Job, Counter[str]]:
    key = queries.get_job(connection, job_id).key
    outcomes = stop_jobs(connection, [key], Ending.CANCELLED, _CANCELLED)
    return queries.get_job(connection, job_id), outcomes


def delete_job(connection: Connection, job_id: str) -> Counter[str]:
    job, outcomes = cancel_job(connection, job_id)
    connection.execute(delete(jobs).where(jobs.c.key == job.key))
    if job.reading_id:
        readings.erase_if_unused(connection, job.reading_id)
    return outcomes
