"""Where every call is authenticated and counted, whichever protocol it comes by."""

import time
from collections.abc import Mapping

from grpc import StatusCode

from gistmark.errors import Reason
from gistmark_jobs.errors import Refusal
from gistmark_server.authentication import CALLER, Keyring
from gistmark_server.metrics import Metrics
from gistmark_server.statuses import as_refusal


class Gate:
    def __init__(self, keyring: Keyring, metrics: Metrics) -> None:
        self._keyring = keyring
        self._metrics = metrics

    async def admit(self, headers: Mapping[str, str]) -> None:
        if "origin" in headers:
            raise Refusal(Reason.FOREIGN_ORIGIN, "Web pages cannot call this server.")
        CALLER.set(await self._keyring.tenant_of(headers.get("authorization")))

    def refuse(self, method: str, error: Exception) -> Refusal:
        refusal = as_refusal(method, error)
        self._metrics.refusals.labels(refusal.reason.lower()).inc()
        return refusal

    def count(self, method: str, code: StatusCode, started: float) -> None:
        """`started` is by `time.perf_counter`."""
        self._metrics.requests.labels(method, code.name).inc()
        self._metrics.request_seconds.labels(method).observe(time.perf_counter() - started)
