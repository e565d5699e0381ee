"""Readings, stored once for a tenant however many of its jobs use them."""

from collections.abc import Collection

from sqlalchemy import Connection, bindparam, delete, exists, insert, select, update

from gistmark.errors import Reason
from gistmark_jobs.errors import Refusal
from gistmark_jobs.records import Ref, digest
from gistmark_jobs.schema import assignments, jobs, readings

_IS_REGISTERED = select(readings.c.registered).where(
    readings.c.id == bindparam("id"), readings.c.tenant == bindparam("tenant")
)
_TEXTS = select(readings.c.id, readings.c.text).where(
    readings.c.id.in_(bindparam("ids", expanding=True))
)


def ref_of(tenant: str, text: str) -> Ref:
    return Ref(tenant, digest(tenant, text))


def keep(connection: Connection, reading: Ref, text: str) -> None:
    if connection.scalar(_IS_REGISTERED, reading._asdict()) is None:
        connection.execute(
            insert(readings), {**reading._asdict(), "text": text, "registered": False}
        )


def register(connection: Connection, tenant: str, text: str) -> str:
    reading = ref_of(tenant, text)
    keep(connection, reading, text)
    connection.execute(update(readings).where(readings.c.id == reading.id).values(registered=True))
    return reading.id


def check_registered(connection: Connection, reading: Ref) -> None:
    if not connection.scalar(_IS_REGISTERED, reading._asdict()):
        raise Refusal(Reason.READING_NOT_FOUND, "No reading is registered under that name.")


def registered_text(connection: Connection, reading: Ref) -> str:
    check_registered(connection, reading)
    return texts(connection, [reading.id])[reading.id]


def texts(connection: Connection, reading_ids: Collection[str]) -> dict[str, str]:
    return {row.id: row.text for row in connection.execute(_TEXTS, {"ids": list(reading_ids)})}


def unregister(connection: Connection, reading: Ref) -> None:
    check_registered(connection, reading)
    connection.execute(update(readings).where(readings.c.id == reading.id).values(registered=False))
    erase_unused(connection, [reading.id])


def erase_unused(connection: Connection, reading_ids: Collection[str | None]) -> None:
    users = (exists().where(table.c.reading_id == readings.c.id) for table in (jobs, assignments))
    connection.execute(
        delete(readings).where(
            readings.c.id.in_(reading_ids), ~readings.c.registered, *(~user for user in users)
        )
    )
