"""What is kept about a learner in an activity."""

from typing import Any, NamedTuple, TypedDict

from sqlalchemy import ColumnElement, Connection, insert, select, update

from gistmark_jobs.database import now
from gistmark_jobs.lti_schema import learners
from gistmark_server.classroom.activities import Activity
from gistmark_server.lti.launches import Launch


class NotAllowed(Exception):
    """The activity's rules or state forbid it. The message is for the person who tried."""


class TeacherGrade(TypedDict):
    attempt: int
    """The number of the attempt that the levels are for."""
    attempt_count: int
    content: int
    wording: int
    points: float | None
    """In place of the levels' points."""
    maximum: float


class Release(TypedDict):
    points: float
    maximum: float
    attempt_count: int
    """0 once the teacher's grade that it came from has been withdrawn."""
    by_teacher: bool


class Learner(NamedTuple):
    activity_id: str
    learner_id: str
    user_id: str
    name: str
    draft: str
    job_ids: list[str]
    submitted_at: list[float]
    teacher_grade: TeacherGrade | None = None
    release: Release | None = None
    awaits_release: bool = False
    changed_at: float = 0


def enrol(connection: Connection, activity: Activity, launch: Launch) -> None:
    if not change(connection, activity.id, launch.learner_id, name=launch.name):
        new = Learner(activity.id, launch.learner_id, launch.user_id, launch.name, "", [], [])
        connection.execute(insert(learners), new._replace(changed_at=now(connection))._asdict())


def get(connection: Connection, activity_id: str, learner_id: str) -> Learner:
    for row in connection.execute(select(learners).where(_of(activity_id, learner_id))):
        return Learner(*row)
    raise NotAllowed("This student's record is not here. Open the activity again from the course.")


def of_activity(connection: Connection, activity_id: str) -> list[Learner]:
    rows = connection.execute(select(learners).where(learners.c.activity_id == activity_id))
    return [Learner(*row) for row in rows]


def have_submitted(connection: Connection, activity_id: str) -> bool:
    attempts = select(learners.c.job_ids).where(learners.c.activity_id == activity_id)
    return any(connection.scalars(attempts).all())


def change(connection: Connection, /, activity_id: str, learner_id: str, **fields: Any) -> bool:
    fields["changed_at"] = now(connection)
    one = update(learners).where(_of(activity_id, learner_id))
    return bool(connection.execute(one, fields).rowcount)


def set_grade(
    connection: Connection, activity_id: str, learner_id: str, grade: TeacherGrade | None
) -> None:
    learner = get(connection, activity_id, learner_id)
    if learner.release and learner.teacher_grade and not grade:
        learner.release["attempt_count"] = 0
    change(connection, activity_id, learner_id, teacher_grade=grade, release=learner.release)


def check_attempt(activity: Activity, learner: Learner, number: int) -> None:
    if number != len(learner.job_ids) + 1:
        raise NotAllowed("That attempt has been submitted already, perhaps from another window.")
    if number > activity.rules.attempts:
        raise NotAllowed("You have used all of your attempts.")


def add_attempt(
    connection: Connection, activity: Activity, learner_id: str, number: int, job_id: str
) -> None:
    learner = get(connection, activity.id, learner_id)
    if job_id not in learner.job_ids:
        check_attempt(activity, learner, number)
        change(
            connection,
            activity.id,
            learner_id,
            job_ids=[*learner.job_ids, job_id],
            submitted_at=[*learner.submitted_at, now(connection)],
            draft="",
            awaits_release=activity.rules.is_automatic,
        )


def _of(activity_id: str, learner_id: str) -> ColumnElement[bool]:
    return (learners.c.activity_id == activity_id) & (learners.c.learner_id == learner_id)
