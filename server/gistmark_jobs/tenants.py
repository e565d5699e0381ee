"""Tenants and their API keys. Only a key's digest is stored."""

import hashlib
import secrets
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, insert, select, update

from gistmark_jobs.database import now
from gistmark_jobs.schema import api_keys, tenants

DEFAULT_TENANT = "default"
"""Whom calls belong to until there is a key."""

_TAKE_NUMBERS = (
    update(tenants)
    .where(tenants.c.name == bindparam("tenant"))
    .values(last_number=tenants.c.last_number + bindparam("count"))
    .returning(tenants.c.last_number)
)


class Key(NamedTuple):
    id: str
    tenant: str
    digest: str
    note: str
    created_at: float
    revoked_at: float | None


def digest_of(key: str) -> str:
    """A key is 256 random bits, so a fast hash is enough."""
    return hashlib.sha256(key.encode()).hexdigest()


def take_numbers(connection: Connection, tenant: str, count: int) -> range:
    """Return the tenant's next numbers. This also creates the tenant."""
    last = connection.scalar(_TAKE_NUMBERS, {"tenant": tenant, "count": count})
    if last is None:
        connection.execute(insert(tenants), {"name": tenant, "last_number": (last := count)})
    return range(last - count + 1, last + 1)


def create_key(connection: Connection, tenant: str, note: str = "") -> str:
    take_numbers(connection, tenant, 0)
    id_ = secrets.token_hex(6)
    key = f"gm_{id_}_{secrets.token_urlsafe(32)}"
    record = Key(id_, tenant, digest_of(key), note, now(connection), None)
    connection.execute(insert(api_keys), record._asdict())
    return key


def list_keys(connection: Connection) -> list[Key]:
    query = select(api_keys).order_by(api_keys.c.tenant, api_keys.c.created_at)
    return [Key(*row) for row in connection.execute(query)]


def revoke_key(connection: Connection, key_id: str) -> bool:
    """Return whether there was such a key in use."""
    in_use = update(api_keys).where(api_keys.c.id == key_id, api_keys.c.revoked_at.is_(None))
    return bool(connection.execute(in_use, {"revoked_at": now(connection)}).rowcount)
