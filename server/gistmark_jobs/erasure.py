"""Remove student data: by job, by learner, or by age."""

from collections import Counter
from collections.abc import Collection

from sqlalchemy import Connection, bindparam, delete, exists, select, update

from gistmark.errors import Reason
from gistmark_jobs import lifecycle, queries, readings
from gistmark_jobs.database import now
from gistmark_jobs.lti_schema import PassbackState, activities, learners, passbacks
from gistmark_jobs.records import Failure, Ref, as_id
from gistmark_jobs.schema import ITS_OUTCOME, items, jobs, outcomes

_DELETED = Failure(Reason.LEARNER_DELETED, "The learner's data was deleted.")
_JOBS_AT_ONCE = 500
_ITEMS_AT_ONCE = 20_000


def delete_job(connection: Connection, ref: Ref) -> Counter[str]:
    """Count the items that it left without a result."""
    return _delete_jobs(connection, [queries.get_job(connection, ref).key])


def delete_learner(connection: Connection, tenant: str, learner_id: str) -> int:
    """Return how many items the learner had."""
    is_tenants = exists().where(
        activities.c.id == learners.c.activity_id, activities.c.tenant == tenant
    )
    connection.execute(
        delete(learners).where(learners.c.learner_id == as_id(learner_id), is_tenants)
    )
    rows = connection.execute(
        select(items.c.job_key, items.c.position, jobs.c.item_count, outcomes.c.failure_reason)
        .add_columns(outcomes.c.position.is_not(None).label("has_outcome"))
        .select_from(items.join(jobs).outerjoin(outcomes, ITS_OUTCOME))
        .where(items.c.learner_id == learner_id, jobs.c.tenant == tenant)
    ).all()
    alone = [row.job_key for row in rows if row.item_count == 1]
    for start in range(0, len(alone), _JOBS_AT_ONCE):
        _delete_jobs(connection, alone[start : start + _JOBS_AT_ONCE])
    blank: dict[str, object] = {"text": "", "item_id": "", "learner_id": None, "details": {}}
    this_item, its_outcome = (
        (table.c.job_key == bindparam("job")) & (table.c.position == bindparam("at"))
        for table in (items, outcomes)
    )
    for row in (row for row in rows if row.item_count > 1):
        place = {"job": row.job_key, "at": row.position}
        connection.execute(update(items).where(this_item), place | blank)
        if row.has_outcome:
            connection.execute(delete(outcomes).where(its_outcome), place)
            has_failed = row.failure_reason is not None
            lifecycle.add_counts(connection, [row.job_key], -(not has_failed), -has_failed)
        lifecycle.store_outcomes(connection, {(row.job_key, row.position): _DELETED}, "")
    return len(rows)


def expire(connection: Connection, retention_seconds: float) -> int:
    """Delete some of the jobs that are too old, and return how many. Work in hand is spared."""
    cutoff = now(connection) - retention_seconds
    is_abandoned = jobs.c.ending.is_(None) & (queries.UNFINISHED == 0)
    old = connection.execute(
        select(jobs.c.key, jobs.c.received_count)
        .where(jobs.c.created_at < cutoff, (jobs.c.ended_at < cutoff) | is_abandoned)
        .order_by(jobs.c.created_at)
        .limit(_JOBS_AT_ONCE)
    ).all()
    job_keys, room = [], _ITEMS_AT_ONCE
    for key, item_count in old:
        if room > 0:
            job_keys.append(key)
            room -= item_count
    if job_keys:
        _delete_jobs(connection, job_keys)
    return len(job_keys)


def expire_learners(connection: Connection, retention_seconds: float) -> int:
    """Delete the names, drafts and grades that have lain unused. A grade on its way is spared."""
    is_on_its_way = exists().where(
        passbacks.c.activity_id == learners.c.activity_id,
        passbacks.c.learner_id == learners.c.learner_id,
        passbacks.c.state == PassbackState.PENDING,
    )
    is_old = learners.c.changed_at < now(connection) - retention_seconds
    return connection.execute(delete(learners).where(is_old, ~is_on_its_way)).rowcount


def _delete_jobs(connection: Connection, job_keys: Collection[int]) -> Counter[str]:
    left = lifecycle.cancel_jobs(connection, job_keys)
    gone = delete(jobs).where(jobs.c.key.in_(job_keys)).returning(jobs.c.reading_id)
    readings.erase_unused(connection, set(connection.scalars(gone)))
    return left
