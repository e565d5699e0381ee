"""The tool's RSA keys, and the signed values that it gives to browsers."""

import hashlib
from dataclasses import dataclass
from typing import Any, NamedTuple

from itsdangerous import URLSafeTimedSerializer
from pylti1p3.dynamic_registration import generate_key_pair
from pylti1p3.registration import Registration
from sqlalchemy import Connection, delete, insert, select

from gistmark_jobs.database import now
from gistmark_jobs.lti_schema import signing_keys
from gistmark_server.lti.platforms import Platform

_BITS = 2048
# Platforms cache our key set, so a key is published before it signs, and for a while after.
_NOTICE_SECONDS = 3600
_GRACE_SECONDS = 24 * 3600


class Key(NamedTuple):
    public_pem: str
    private_pem: str
    signs_from: float


@dataclass(frozen=True)
class Keys:
    current: Key
    others: list[Key]

    def key_set(self) -> dict[str, Any]:
        published = self.current, *self.others
        return {"keys": [Registration.get_jwk(key.public_pem) for key in published]}

    def signer(self, purpose: str) -> URLSafeTimedSerializer:
        """It signs with the last secret, and accepts any."""
        secrets = [key.private_pem for key in (*self.others, self.current)]
        options = {"digest_method": hashlib.sha256, "key_derivation": "hmac"}
        return URLSafeTimedSerializer(secrets, salt=purpose, signer_kwargs=options)

    def registration(self, platform: Platform) -> Registration:
        return (
            Registration()
            .set_issuer(platform.issuer)
            .set_client_id(platform.client_id)
            .set_key_set_url(platform.jwks_url)
            .set_auth_token_url(platform.token_url)
            .set_auth_audience(platform.audience)
            .set_tool_private_key(self.current.private_pem)
            .set_tool_public_key(self.current.public_pem)
        )


def load(connection: Connection) -> Keys:
    rows = connection.execute(select(signing_keys).order_by(signing_keys.c.signs_from))
    keys, moment = [Key(*row) for row in rows], now(connection)
    live = [
        key
        for key, successor in zip(keys, [*keys[1:], None], strict=True)
        if not successor or moment < successor.signs_from + _GRACE_SECONDS
    ]
    current = next((key for key in reversed(live) if key.signs_from <= moment), live[0])
    return Keys(current, [key for key in live if key != current])


def ensure(connection: Connection) -> None:
    if not connection.execute(select(signing_keys).limit(1)).first():
        rotate(connection, at_once=True)


def rotate(connection: Connection, *, at_once: bool) -> None:
    """At once, it also withdraws the older keys, which ends every open page's visit."""
    if at_once:
        connection.execute(delete(signing_keys))
    private, public = generate_key_pair(_BITS)
    key = Key(public, private, now(connection) + (0 if at_once else _NOTICE_SECONDS))
    connection.execute(insert(signing_keys), key._asdict())
