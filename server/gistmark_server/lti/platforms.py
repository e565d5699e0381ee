"""Registered platforms, the tenants of their deployments, and invitations to register."""

import secrets
from typing import NamedTuple

from sqlalchemy import Connection, delete, insert, select, update

from gistmark_jobs.database import now
from gistmark_jobs.lti_schema import deployments, invitations, platforms
from gistmark_jobs.records import digest
from gistmark_jobs.tenants import digest_of
from gistmark_server.lti.errors import LtiError

ANY_DEPLOYMENT = ""
INVITATION_DAYS = 7


class Platform(NamedTuple):
    issuer: str
    client_id: str
    auth_url: str
    token_url: str
    jwks_url: str
    audience: str = ""
    """Whom token requests are addressed to, if not `token_url`."""

    @property
    def id(self) -> str:
        return digest(self.issuer, self.client_id)


class Invitation(NamedTuple):
    digest: str
    tenant: str
    expires_at: float


_PLATFORMS = select(*platforms.c[Platform._fields])


def get(connection: Connection, platform_id: str) -> Platform:
    row = connection.execute(_PLATFORMS.where(platforms.c.id == platform_id)).first()
    if not row:
        raise LtiError("This platform is not registered with Gistmark. Ask your administrator.")
    return Platform(*row)


def find(connection: Connection, issuer: str, client_id: str) -> Platform:
    """A login may leave out the client id, if its issuer has only one."""
    if not client_id:
        rows = connection.execute(_PLATFORMS.where(platforms.c.issuer == issuer).limit(2)).all()
        client_id = rows[0].client_id if len(rows) == 1 else ""
    return get(connection, digest(issuer, client_id))


def tenant_of(connection: Connection, platform: Platform, deployment_id: str) -> str:
    tenants = _tenants(connection, platform.id)
    if tenant := tenants.get(deployment_id) or tenants.get(ANY_DEPLOYMENT):
        return tenant
    raise LtiError(f"The deployment '{deployment_id}' is not registered. Ask your administrator.")


def register(connection: Connection, platform: Platform, deployment_id: str, tenant: str) -> None:
    """Registering again changes a platform's addresses, but never a deployment's tenant."""
    owner = _tenants(connection, platform.id).get(deployment_id)
    if owner not in (None, tenant):
        raise LtiError(f"That deployment belongs to the tenant '{owner}'.")
    same = update(platforms).where(platforms.c.id == platform.id)
    if not connection.execute(same, platform._asdict()).rowcount:
        connection.execute(insert(platforms), {"id": platform.id, **platform._asdict()})
    if not owner:
        row = {"platform_id": platform.id, "deployment_id": deployment_id, "tenant": tenant}
        connection.execute(insert(deployments), row)


def register_invited(connection: Connection, platform: Platform, tenant: str) -> None:
    """The client id was made for this registration, so all of its deployments are the tenant's."""
    if _tenants(connection, platform.id):
        raise LtiError("A platform with that issuer and client id is already registered.")
    register(connection, platform, ANY_DEPLOYMENT, tenant)


def remove(connection: Connection, platform_id: str) -> bool:
    return bool(connection.execute(delete(platforms).where(platforms.c.id == platform_id)).rowcount)


def list_deployments(connection: Connection) -> list[tuple[Platform, str, str]]:
    """Return each one's platform, id and tenant."""
    query = _PLATFORMS.add_columns(deployments.c.deployment_id, deployments.c.tenant)
    rows = connection.execute(query.join(deployments).order_by(deployments.c.tenant))
    return [(Platform(*row[:-2]), row.deployment_id, row.tenant) for row in rows]


def invite(connection: Connection, tenant: str) -> str:
    token, expiry = secrets.token_urlsafe(32), now(connection) + INVITATION_DAYS * 24 * 3600
    keep_invitation(connection, Invitation(digest_of(token), tenant, expiry))
    return token


def keep_invitation(connection: Connection, invitation: Invitation) -> None:
    connection.execute(insert(invitations), invitation._asdict())


def find_invitation(connection: Connection, token: str) -> Invitation:
    is_valid = invitations.c.digest == digest_of(token), invitations.c.expires_at > now(connection)
    if not (row := connection.execute(select(invitations).where(*is_valid)).first()):
        raise LtiError("This invitation has been used, or has expired. Ask for a new one.")
    return Invitation(*row)


def take_invitation(connection: Connection, token: str) -> Invitation:
    invitation = find_invitation(connection, token)
    connection.execute(delete(invitations).where(invitations.c.digest == invitation.digest))
    return invitation


def _tenants(connection: Connection, platform_id: str) -> dict[str, str]:
    rows = connection.execute(select(deployments).where(deployments.c.platform_id == platform_id))
    return {row.deployment_id: row.tenant for row in rows}
