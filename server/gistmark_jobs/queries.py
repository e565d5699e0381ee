"""Read jobs and results."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Table, bindparam, func, select

from gistmark.errors import Reason
from gistmark_jobs import assignments
from gistmark_jobs.assignments import Assignment
from gistmark_jobs.database import now
from gistmark_jobs.errors import Refusal
from gistmark_jobs.records import ItemResult, Job, Kind, Ref, stored_failure
from gistmark_jobs.schema import ITS_OUTCOME, items, jobs, outcomes

_ROWS_AT_ONCE = 250

UNFINISHED = jobs.c.received_count - jobs.c.succeeded_count - jobs.c.failed_count
IS_OPEN = jobs.c.ended_at.is_(None)


def _in_range(table: Table) -> ColumnElement[bool]:
    return (table.c.position >= bindparam("start")) & (table.c.position < bindparam("stop"))


_JOBS = select(jobs).where(jobs.c.id.in_(bindparam("ids", expanding=True)))
_RESULTS = (
    select(items, *outcomes.c["model_revision", "failure_reason", "failure_message", "result"])
    # The range is repeated so that no plan reads the job's other outcomes.
    .outerjoin(outcomes, ITS_OUTCOME & _in_range(outcomes))
    .where(items.c.job_key.in_(bindparam("keys", expanding=True)), _in_range(items))
    .order_by(items.c.job_key, items.c.position)
)


@dataclass(frozen=True)
class Backlog:
    items: int = 0
    oldest_job_seconds: float = 0


def job_not_found() -> Refusal:
    return Refusal(Reason.JOB_NOT_FOUND, "No job has that name.")


def get_job(connection: Connection, ref: Ref, kind: Kind | None = None) -> Job:
    job = jobs_by_id(connection, [ref.id]).get(ref.id)
    if not job or job.tenant != ref.tenant:
        raise job_not_found()
    if kind and job.kind != kind:
        raise Refusal(Reason.WRONG_KIND, f"That is a {job.kind} job, not a {kind} job.")
    return job


def jobs_by_id(connection: Connection, ids: Collection[str]) -> dict[str, Job]:
    """For ids whose tenant is already known to be the caller's."""
    rows = connection.execute(_JOBS, {"ids": list(ids)}).all() if ids else []
    return {row.id: Job(*row) for row in rows}


def list_jobs(
    connection: Connection, tenant: str, from_number: int | None, limit: int
) -> list[Job]:
    query = select(jobs).where(jobs.c.tenant == tenant).order_by(jobs.c.number.desc()).limit(limit)
    if from_number is not None:
        query = query.where(jobs.c.number <= from_number)
    return [Job(*row) for row in connection.execute(query)]


def iterate_results(
    connection: Connection, job: Job, start: int = 0, count: int | None = None
) -> Iterator[ItemResult]:
    assignment = assignments.by_id(connection, [job.assignment_id]).get(job.assignment_id)
    end = job.received_count if count is None else min(start + count, job.received_count)
    for first in range(start, end, _ROWS_AT_ONCE):
        place = {"keys": [job.key], "start": first, "stop": min(first + _ROWS_AT_ONCE, end)}
        for row in connection.execute(_RESULTS, place).all():
            yield _result(job, assignment, row)


def first_results(connection: Connection, of_jobs: Sequence[Job]) -> dict[str, ItemResult]:
    """Return the first item of each job, by the job's id."""
    if not of_jobs:
        return {}
    by_key = {job.key: job for job in of_jobs}
    theirs = assignments.by_id(connection, [job.assignment_id for job in of_jobs])
    rows = connection.execute(_RESULTS, {"keys": list(by_key), "start": 0, "stop": 1}).all()
    pairs = ((by_key[row.job_key], row) for row in rows)
    return {job.id: _result(job, theirs.get(job.assignment_id), row) for job, row in pairs}


def backlogs(connection: Connection) -> dict[str, Backlog]:
    """By queue, the work that was received and has no outcome yet."""
    rows = connection.execute(
        select(jobs.c.queue, func.sum(UNFINISHED), func.min(jobs.c.created_at))
        .where(IS_OPEN, UNFINISHED > 0)
        .group_by(jobs.c.queue)
    )
    return {queue: Backlog(count, now(connection) - oldest) for queue, count, oldest in rows}


def _result(job: Job, assignment: Assignment | None, row: Row[*tuple[Any, ...]]) -> ItemResult:
    """Items that a stopped job never reached take the job's failure as their own."""
    _, position, item_id, learner_id, details, text, revision, reason, message, result = row
    is_calibrated = assignment and assignment.model_revision == revision
    return ItemResult(
        kind=job.kind,
        position=position,
        item_id=item_id,
        learner_id=learner_id or "",
        model_revision=revision or "",
        text=text,
        details=details,
        outcome=result or stored_failure(reason, message) or job.failure,
        calibrations=assignment.calibrations if assignment and is_calibrated else {},
    )
