"""Assignments: a reading, what the teacher adds to it, and how it is scored."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from sqlalchemy import Connection, delete, insert, select, update

from gistmark.errors import Reason
from gistmark_jobs import readings, tenants
from gistmark_jobs.errors import Refusal, request_id_reused
from gistmark_jobs.records import Ref, digest, new_id
from gistmark_jobs.schema import assignments


class Assignment(NamedTuple):
    id: str
    tenant: str
    number: int
    fingerprint: str
    reading_id: str
    display_name: str
    question: str
    key_ideas: list[str]
    model: str
    model_revision: str
    calibrations: dict[str, dict[str, Any]]


def create(
    connection: Connection, reading: Ref, request_id: str, fields: Mapping[str, Any]
) -> Assignment:
    id_, fingerprint = new_id(reading.tenant, request_id), digest(reading.id, fields)
    if earlier := by_id(connection, [id_]).get(id_):
        if earlier.fingerprint != fingerprint:
            raise request_id_reused()
        return earlier
    readings.check_registered(connection, reading)
    [number] = tenants.take_numbers(connection, reading.tenant, 1)
    new = Assignment(
        id_, reading.tenant, number, fingerprint, reading.id, **fields, calibrations={}
    )
    connection.execute(insert(assignments), new._asdict())
    return new


def by_id(connection: Connection, ids: Collection[str | None]) -> dict[str | None, Assignment]:
    if not (wanted := set(ids) - {None}):
        return {}
    rows = connection.execute(select(assignments).where(assignments.c.id.in_(wanted)))
    return {row.id: Assignment(*row) for row in rows}


def get(connection: Connection, ref: Ref) -> Assignment:
    found = by_id(connection, [ref.id]).get(ref.id)
    if not found or found.tenant != ref.tenant:
        raise Refusal(Reason.ASSIGNMENT_NOT_FOUND, "No assignment has that name.")
    return found


def newest(
    connection: Connection, tenant: str, from_number: int | None, limit: int
) -> list[Assignment]:
    query = select(assignments).where(assignments.c.tenant == tenant)
    if from_number is not None:
        query = query.where(assignments.c.number <= from_number)
    rows = connection.execute(query.order_by(assignments.c.number.desc()).limit(limit))
    return [Assignment(*row) for row in rows]


def change(connection: Connection, ref: Ref, fields: Mapping[str, Any]) -> Assignment:
    """A calibration holds for one revision of one model, so it goes when either changes."""
    old = get(connection, ref)
    new = old._replace(**fields)
    if new.model != old.model and "model_revision" not in fields:
        new = new._replace(model_revision="")
    if (new.model, new.model_revision) != (old.model, old.model_revision):
        new = new._replace(calibrations=fields.get("calibrations", {}))
    connection.execute(update(assignments).where(assignments.c.id == ref.id), new._asdict())
    return new


def remove(connection: Connection, ref: Ref) -> None:
    reading_id = get(connection, ref).reading_id
    connection.execute(delete(assignments).where(assignments.c.id == ref.id))
    readings.erase_unused(connection, [reading_id])


def pin(connection: Connection, ids: Collection[str | None], model: str, revision: str) -> set[str]:
    """Pin those that have no revision yet, and return the ones that are pinned to another."""
    others = set()
    for assignment in by_id(connection, ids).values():
        if assignment.model == model and not assignment.model_revision:
            change(connection, Ref(assignment.tenant, assignment.id), {"model_revision": revision})
        elif assignment.model == model and assignment.model_revision != revision:
            others.add(assignment.id)
    return others
