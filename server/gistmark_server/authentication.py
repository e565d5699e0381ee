"""Tell whose call it is."""

import asyncio
import time
from contextvars import ContextVar

from gistmark.errors import Reason
from gistmark_jobs import tenants
from gistmark_jobs.database import Database
from gistmark_jobs.errors import Refusal, StartupError
from gistmark_jobs.settings import Settings

CALLER: ContextVar[str] = ContextVar("tenant")

# Also the longest that a new or a revoked key takes to count.
FRESH_SECONDS = 1


class Keyring:
    """Every key's digest, read at most once a second however many strangers call."""

    def __init__(self, settings: Settings, database: Database) -> None:
        self._database = database
        self._is_open = not settings.is_exposed
        self._owners: dict[str, str] = {}
        self._lock = asyncio.Lock()
        self._load()
        if settings.is_exposed and not (self._owners or settings.public_url):
            raise StartupError(
                "Other machines could call this server, and there is no API key. "
                "Make one with: gistmark keys create TENANT"
            )

    async def tenant_of(self, authorization: str | None) -> str:
        if self._is_stale():
            async with self._lock:
                if self._is_stale():
                    await asyncio.to_thread(self._load)
        if authorization is None and self._is_open:
            return tenants.DEFAULT_TENANT
        scheme, _, key = (authorization or "").partition(" ")
        tenant = self._owners.get(tenants.digest_of(key.strip()))
        if tenant is None or scheme.lower() != "bearer":
            raise Refusal(
                Reason.INVALID_KEY,
                "The API key is missing, wrong or revoked. Send `authorization: Bearer KEY`.",
            )
        return tenant

    def _is_stale(self) -> bool:
        return time.monotonic() - self._loaded_at > FRESH_SECONDS

    def _load(self) -> None:
        keys = self._database.read(tenants.list_keys)
        self._owners = {key.digest: key.tenant for key in keys if key.revoked_at is None}
        # Revoking the last key must not open the server again.
        self._is_open = self._is_open and not keys
        self._loaded_at = time.monotonic()
