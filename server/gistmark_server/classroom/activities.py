"""Activities: an assignment as it stands in one place in one course."""

import uuid
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from sqlalchemy import ColumnElement, Connection, insert, select, update

from gistmark_jobs import assignments, readings
from gistmark_jobs.assignments import Assignment
from gistmark_jobs.lti_schema import activities
from gistmark_jobs.records import Ref, as_id, digest
from gistmark_server.classroom.rules import Rules
from gistmark_server.lti import outbox
from gistmark_server.lti.launches import Launch


class Activity(NamedTuple):
    id: str
    tenant: str
    platform_id: str
    course: str
    link: str | None = None
    placement: str | None = None
    assignment_id: str | None = None
    rules: Rules = Rules()
    line_item: dict[str, Any] | None = None
    deep_link: dict[str, Any] | None = None


class Task(NamedTuple):
    """What the teacher has set."""

    assignment: Assignment
    reading: str


def get(connection: Connection, activity_id: str) -> Activity:
    [activity] = _where(connection, activities.c.id == activity_id)
    return activity


def task_of(connection: Connection, activity: Activity) -> Task | None:
    """There is none before set-up, or once the assignment has been deleted over the API."""
    found = assignments.by_id(connection, [activity.assignment_id]).get(activity.assignment_id)
    if not found:
        return None
    return Task(found, readings.texts(connection, [found.reading_id])[found.reading_id])


def others_in_course(connection: Connection, activity: Activity) -> list[tuple[Activity, str]]:
    """Return those that are in use, with their titles."""
    found = _where(
        connection, activities.c.course == activity.course, activities.c.link.is_not(None)
    )
    tasks = assignments.by_id(connection, [other.assignment_id for other in found])
    return [(a, tasks[a.assignment_id].display_name) for a in found if a.assignment_id in tasks]


def change(connection: Connection, activity: Activity, **fields: Any) -> Activity:
    changed = activity._replace(**fields)
    row = {name: value for name, value in _row(changed).items() if name in fields}
    connection.execute(update(activities).where(activities.c.id == activity.id), row)
    return changed


def for_launch(connection: Connection, tenant: str, launch: Launch) -> Activity:
    """Find or make the launch's activity. A copied link gets a copy, with no learners."""
    course = digest(tenant, launch.platform.id, launch.deployment_id, launch.context_id)
    new = Activity(uuid.uuid4().hex, tenant, launch.platform.id, course)
    if launch.deep_link is not None:
        request = {"deployment_id": launch.deployment_id, "settings": launch.deep_link}
        return _add(connection, new._replace(deep_link=request))
    link = digest(course, launch.link_id)
    place = {"link": link, "placement": digest(link, launch.chosen_activity)}
    for placed in _where(connection, activities.c.placement == place["placement"]):
        return _with_line_item(connection, placed, launch.line_item)
    new = new._replace(link=link, placement=place["placement"], line_item=launch.line_item)
    chosen = as_id(launch.chosen_activity)
    for source in _where(connection, activities.c.id == chosen, activities.c.tenant == tenant):
        if source.course == course and source.link in (None, link):
            placed = change(connection, source, deep_link=None, **place)
            return _with_line_item(connection, placed, launch.line_item)
        new = new._replace(rules=source.rules, assignment_id=_copied_task(connection, source))
    return _add(connection, new)


def _with_line_item(
    connection: Connection, activity: Activity, line_item: dict[str, Any] | None
) -> Activity:
    if not line_item or line_item == activity.line_item:
        return activity
    # Only the path tells columns apart, as a platform may have several host names.
    paths = {urlsplit(item["lineitem"]).path for item in (line_item, activity.line_item) if item}
    if len(paths) > 1:
        outbox.start_over(connection, activity.id)
    return change(connection, activity, line_item=line_item)


def _copied_task(connection: Connection, source: Activity) -> str | None:
    if not (task := task_of(connection, source)):
        return None
    reading = Ref(source.tenant, readings.register(connection, source.tenant, task.reading))
    names = "display_name", "question", "key_ideas", "model"
    fields = {name: getattr(task.assignment, name) for name in names} | {"model_revision": ""}
    return assignments.create(connection, reading, "", fields).id


def _add(connection: Connection, activity: Activity) -> Activity:
    connection.execute(insert(activities), _row(activity))
    return activity


def _row(activity: Activity) -> dict[str, Any]:
    return activity._asdict() | {"rules": activity.rules.model_dump()}


def _where(connection: Connection, *conditions: ColumnElement[bool]) -> list[Activity]:
    rows = connection.execute(select(activities).where(*conditions))
    return [Activity(*row)._replace(rules=Rules(**row.rules)) for row in rows]
