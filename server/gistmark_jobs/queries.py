"""Read jobs and results."""

import itertools
import time
from collections.abc import Collection, Generator
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Select, func, select

from gistmark.errors import Reason
from gistmark_jobs.errors import Refusal
from gistmark_jobs.records import ItemResult, Job, Kind, stored_failure
from gistmark_jobs.schema import items, jobs


@dataclass(frozen=True)
class Backlog:
    items: int = 0
    oldest_job_seconds: float = 0


def job_not_found() -> Refusal:
    return Refusal(Reason.JOB_NOT_FOUND, "No job has that name.")


def get_job(connection: Connection, job_id: str, kind: Kind | None = None) -> Job:
    if not (found := get_jobs(connection, [job_id])):
        raise job_not_found()
    if kind and found[0].kind != kind:
        raise Refusal(Reason.WRONG_KIND, f"That is a {found[0].kind} job, not a {kind} job.")
    return found[0]


def get_jobs(connection: Connection, job_ids: Collection[str]) -> list[Job]:
    return _jobs(connection, select(jobs).where(jobs.c.id.in_(job_ids)))


def job_of_request(connection: Connection, request_id: str) -> Job | None:
    found = _jobs(connection, select(jobs).where(jobs.c.request_id == request_id))
    return found[0] if found else None


def list_jobs(connection: Connection, from_key: int | None, limit: int) -> list[Job]:
    query = select(jobs).order_by(jobs.c.key.desc()).limit(limit)
    return _jobs(connection, query if from_key is None else query.where(jobs.c.key <= from_key))


def list_results(connection: Connection, job_id: str, start: int, limit: int) -> list[ItemResult]:
    with closing(iterate_results(connection, job_id, start)) as results:
        return list(itertools.islice(results, limit))


def iterate_results(connection: Connection, job_id: str, start: int = 0) -> Generator[ItemResult]:
    """Items that a stopped job never reached take the job's failure as their own."""
    job = get_job(connection, job_id)
    query = select(items).where(items.c.job_key == job.key, items.c.position >= start)
    with connection.execute(query.order_by(items.c.position)) as rows:
        for row in rows:
            yield ItemResult(
                kind=job.kind,
                position=row.position,
                item_id=row.item_id,
                learner_id=row.learner_id,
                model_revision=row.model_revision,
                text=row.text,
                details=row.details,
                outcome=row.result
                or stored_failure(row.failure_reason, row.failure_message)
                or job.failure,
            )


def backlogs(connection: Connection) -> dict[str, Backlog]:
    """By queue, the work that was received and has no outcome yet."""
    unfinished = jobs.c.received_count - jobs.c.succeeded_count - jobs.c.failed_count
    rows = connection.execute(
        select(jobs.c.queue, func.sum(unfinished), func.min(jobs.c.created_at))
        .where(jobs.c.ended_at.is_(None), unfinished > 0)
        .group_by(jobs.c.queue)
    )
    return {queue: Backlog(count, time.time() - oldest) for queue, count, oldest in rows}


def _jobs(connection: Connection, query: Select[*tuple[Any, ...]]) -> list[Job]:
    return [Job(**row._asdict()) for row in connection.execute(query)]
