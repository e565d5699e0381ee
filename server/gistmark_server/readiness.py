"""Whether the server can get work done, for gRPC health, `/readyz` and Prometheus."""

from collections.abc import Sequence

from grpc_health.v1 import health
from grpc_health.v1.health_pb2 import HealthCheckResponse

from gistmark_server.metrics import Metrics


class Readiness:
    def __init__(self, service_names: Sequence[str], metrics: Metrics) -> None:
        self.health_service = health.aio.HealthServicer()
        self.parts: dict[str, bool] = {}
        self._names = ("", *service_names)
        self._metrics = metrics
        self._is_draining = False

    @property
    def is_ready(self) -> bool:
        return bool(self.parts) and all(self.parts.values()) and not self._is_draining

    async def show(self, parts: dict[str, bool]) -> None:
        if parts != self.parts:
            self.parts = parts
            for part, works in parts.items():
                self._metrics.part_up.labels(part).set(works)
            status = (
                HealthCheckResponse.SERVING if self.is_ready else HealthCheckResponse.NOT_SERVING
            )
            for name in self._names:
                await self.health_service.set(name, status)

    async def drain(self) -> None:
        self._is_draining = True
        await self.health_service.enter_graceful_shutdown()
