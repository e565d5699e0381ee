"""Readings, stored once however many jobs use them."""

import hashlib

from sqlalchemy import Connection, delete, exists, insert, select, update

from gistmark.errors import Reason
from gistmark_jobs.errors import Refusal
from gistmark_jobs.schema import jobs, readings


def id_of(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def keep(connection: Connection, reading_id: str, text: str) -> None:
    if not connection.scalar(select(exists().where(readings.c.id == reading_id))):
        connection.execute(insert(readings), {"id": reading_id, "text": text, "registered": False})


def register(connection: Connection, text: str) -> str:
    reading_id = id_of(text)
    keep(connection, reading_id, text)
    connection.execute(update(readings).where(readings.c.id == reading_id).values(registered=True))
    return reading_id


def check_registered(connection: Connection, reading_id: str) -> None:
    if not connection.scalar(select(readings.c.registered).where(readings.c.id == reading_id)):
        raise Refusal(Reason.READING_NOT_FOUND, "No reading is registered under that name.")


def registered_text(connection: Connection, reading_id: str) -> str:
    check_registered(connection, reading_id)
    return texts(connection, {reading_id})[reading_id]


def texts(connection: Connection, reading_ids: set[str]) -> dict[str, str]:
    query = select(readings.c.id, readings.c.text).where(readings.c.id.in_(reading_ids))
    return {row.id: row.text for row in connection.execute(query)}


def unregister(connection: Connection, reading_id: str) -> None:
    check_registered(connection, reading_id)
    connection.execute(update(readings).where(readings.c.id == reading_id).values(registered=False))
    erase_if_unused(connection, reading_id)


def erase_if_unused(connection: Connection, reading_id: str) -> None:
    used = exists().where(jobs.c.reading_id == reading_id)
    connection.execute(
        delete(readings).where(readings.c.id == reading_id, ~readings.c.registered, ~used)
    )
