"""Store outcomes, and end jobs."""

from collections import Counter
from collections.abc import Collection, Mapping

from sqlalchemy import Connection, bindparam, insert, update

from gistmark.errors import Reason
from gistmark_jobs import queries
from gistmark_jobs.database import now
from gistmark_jobs.records import (
    Ending,
    Failure,
    ItemKey,
    Job,
    Outcome,
    Ref,
    failure_columns,
    outcome_label,
)
from gistmark_jobs.schema import jobs, outcomes

_CANCELLED = Failure(Reason.JOB_CANCELLED, "The job was cancelled.")

_IS_AMONG = jobs.c.key.in_(bindparam("keys", expanding=True))
_ADD_OUTCOMES = insert(outcomes)
_ADD_COUNTS = (
    update(jobs)
    .where(_IS_AMONG)
    .values(
        succeeded_count=jobs.c.succeeded_count + bindparam("succeeded"),
        failed_count=jobs.c.failed_count + bindparam("failed"),
    )
)
_END_COMPLETED = update(jobs).where(
    _IS_AMONG,
    jobs.c.ending.is_(None),
    jobs.c.succeeded_count + jobs.c.failed_count == jobs.c.item_count,
)


def store_outcomes(
    connection: Connection, new: Mapping[ItemKey, Outcome], model_revision: str
) -> Counter[str]:
    """Store outcomes of items that have none, and return how many there were of each kind."""
    if not new:
        return Counter()
    rows = []
    counts: dict[int, list[int]] = {}
    for (job_key, position), outcome in new.items():
        failure = outcome if isinstance(outcome, Failure) else None
        rows.append(
            {
                "job_key": job_key,
                "position": position,
                "model_revision": model_revision,
                "result": None if failure else outcome,
                **failure_columns(failure),
            }
        )
        counts.setdefault(job_key, [0, 0])[failure is not None] += 1
    connection.execute(_ADD_OUTCOMES, rows)
    alike: dict[tuple[int, ...], list[int]] = {}
    for job_key, of_job in counts.items():
        alike.setdefault(tuple(of_job), []).append(job_key)
    for (succeeded, failed), job_keys in alike.items():
        add_counts(connection, job_keys, succeeded, failed)
    ending = {"ending": Ending.SUCCEEDED, "ended_at": now(connection)}
    connection.execute(_END_COMPLETED, {"keys": list(counts), **ending})
    return Counter(map(outcome_label, new.values()))


def add_counts(connection: Connection, job_keys: list[int], succeeded: int, failed: int) -> None:
    connection.execute(_ADD_COUNTS, {"keys": job_keys, "succeeded": succeeded, "failed": failed})


def stop_jobs(
    connection: Connection, job_keys: Collection[int], ending: Ending, failure: Failure
) -> Counter[str]:
    """End jobs early, and count the items that are left without a result."""
    stopped = connection.execute(
        update(jobs).where(_IS_AMONG, jobs.c.ending.is_(None)).returning(jobs),
        {
            "keys": list(job_keys),
            "ending": ending,
            "ended_at": now(connection),
            **failure_columns(failure),
        },
    ).all()
    left = sum(Job._make(row).unfinished_count for row in stopped)
    return Counter({outcome_label(failure): left})


def cancel_jobs(connection: Connection, job_keys: Collection[int]) -> Counter[str]:
    return stop_jobs(connection, job_keys, Ending.CANCELLED, _CANCELLED)


def cancel_job(connection: Connection, ref: Ref) -> tuple[Job, Counter[str]]:
    left = cancel_jobs(connection, [queries.get_job(connection, ref).key])
    return queries.get_job(connection, ref), left
