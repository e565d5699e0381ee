"""Release grades, by the teacher's hand or automatically. Each release enters the outbox."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress

from sqlalchemy import Connection, select, update

from gistmark_jobs import queries
from gistmark_jobs.database import StoreUnavailable
from gistmark_jobs.lti_schema import learners as learner_rows
from gistmark_server.backend import Backend
from gistmark_server.classroom import activities, learners, work
from gistmark_server.classroom.learners import Release
from gistmark_server.classroom.rules import Rules
from gistmark_server.classroom.work import Work
from gistmark_server.lti import outbox

_POLL_SECONDS = 1
_AT_ONCE = 100
_MOST_LOOKED_AT = 1_500
_AWAITING = select(*learner_rows.c["activity_id", "learner_id", "job_ids"]).where(
    learner_rows.c.awaits_release
)


def release_as_shown(connection: Connection, activity_id: str, shown: Mapping[str, float]) -> None:
    """Release only the grades that are still as the teacher saw them."""
    activity = activities.get(connection, activity_id)
    for learner_id, points in shown.items():
        with suppress(learners.NotAllowed):
            one = work.of_learner(connection, activity, learner_id)
            if one.to_release == points:
                _release(connection, one, points, by_teacher=True)


def set_rules(connection: Connection, activity_id: str, rules: Rules) -> None:
    """Turning automatic posting on also takes in what has been submitted so far."""
    activity = activities.get(connection, activity_id)
    activities.change(connection, activity, rules=rules)
    if rules.is_automatic != activity.rules.is_automatic:
        everyone = update(learner_rows).where(learner_rows.c.activity_id == activity_id)
        connection.execute(everyone, {"awaits_release": rules.is_automatic})


async def release_automatically(backend: Backend) -> None:
    while True:
        with suppress(StoreUnavailable):
            while ready := await backend.read(_scored):
                await backend.write(_release_scored, ready)
        await asyncio.sleep(_POLL_SECONDS)


def _scored(connection: Connection) -> list[tuple[str, str]]:
    rows = connection.execute(_AWAITING.limit(_MOST_LOOKED_AT)).all()
    jobs = queries.jobs_by_id(connection, [id_ for row in rows for id_ in row.job_ids])
    waiting = {id_ for id_, job in jobs.items() if not job.ending}
    return [(row[0], row[1]) for row in rows if waiting.isdisjoint(row.job_ids)][:_AT_ONCE]


def _release_scored(connection: Connection, ready: list[tuple[str, str]]) -> None:
    for activity_id, learner_id in ready:
        with suppress(learners.NotAllowed):
            one = work.of_learner(connection, activities.get(connection, activity_id), learner_id)
            if one.is_waiting:
                continue
            release = one.learner.release
            is_teachers = one.learner.teacher_grade or (release and release["by_teacher"])
            if one.rules.is_automatic and not is_teachers and one.to_release is not None:
                _release(connection, one, one.to_release, by_teacher=False)
            learners.change(connection, activity_id, learner_id, awaits_release=False)


def _release(connection: Connection, one: Work, points: float, *, by_teacher: bool) -> None:
    learner, maximum = one.learner, one.rules.maximum
    release = Release(
        points=points, maximum=maximum, attempt_count=len(learner.job_ids), by_teacher=by_teacher
    )
    learners.change(connection, learner.activity_id, learner.learner_id, release=release)
    submitted_at = one.counted.submitted_at if one.counted else max(learner.submitted_at)
    outbox.enqueue(
        connection, learner.activity_id, learner.learner_id, points, maximum, submitted_at
    )
