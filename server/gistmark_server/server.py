"""Put the services, the dispatcher and a worker together, and take them apart in order."""

import asyncio
from collections.abc import AsyncIterator, Coroutine
from contextlib import AsyncExitStack, asynccontextmanager, closing
from dataclasses import dataclass
from typing import Any

import grpc
import prometheus_client
from filelock import FileLock, Timeout
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from gistmark.v1 import (
    jobs_pb2_grpc,
    models_pb2_grpc,
    readings_pb2_grpc,
    reviews_pb2_grpc,
    scoring_pb2_grpc,
)
from gistmark_jobs import presence
from gistmark_jobs.celery_app import create_app
from gistmark_jobs.data_folder import prepare_data_folder
from gistmark_jobs.database import Database
from gistmark_jobs.errors import StartupError
from gistmark_jobs.settings import Settings
from gistmark_server.backend import Backend
from gistmark_server.dispatcher import Dispatcher
from gistmark_server.interceptor import CallInterceptor
from gistmark_server.metrics import Metrics
from gistmark_server.services.jobs import JobService
from gistmark_server.services.models import ModelService
from gistmark_server.services.readings import ReadingService
from gistmark_server.services.reviews import ReviewService
from gistmark_server.services.scoring import ScoringService
from gistmark_server.supervisor import WORKER_NAME, supervise_worker
from gistmark_server.validation import LIMITS

# There is no authentication, so there is no setting for another address.
_LOOPBACK = "127.0.0.1"

_SERVICES: dict[Any, Any] = {
    ScoringService: scoring_pb2_grpc.add_ScoringServiceServicer_to_server,
    ReviewService: reviews_pb2_grpc.add_ReviewServiceServicer_to_server,
    JobService: jobs_pb2_grpc.add_JobServiceServicer_to_server,
    ReadingService: readings_pb2_grpc.add_ReadingServiceServicer_to_server,
    ModelService: models_pb2_grpc.add_ModelServiceServicer_to_server,
}
_SERVICE_NAMES = [f"gistmark.v1.{service.__name__}" for service in _SERVICES]
_OPTIONS = (
    ("grpc.so_reuseport", 0),  # Otherwise a second server would silently share the port.
    ("grpc.max_receive_message_length", LIMITS.request_bytes),
    ("grpc.http2.min_ping_interval_without_data_ms", 10_000),
)


@dataclass(frozen=True)
class RunningServer:
    address: str
    metrics_url: str


@asynccontextmanager
async def run_server(settings: Settings, *, with_worker: bool) -> AsyncIterator[RunningServer]:
    """Serve for the length of the block, then drain. If a part fails, the block is cancelled."""
    prepare_data_folder(settings)
    try:
        async with AsyncExitStack() as stack:
            yield await _start(stack, settings, with_worker)
    except BaseExceptionGroup as group:
        raise group.exceptions[0] from None


async def _start(stack: AsyncExitStack, settings: Settings, with_worker: bool) -> RunningServer:
    try:
        stack.enter_context(FileLock(settings.data_dir / "server.lock", timeout=0))
    except Timeout:
        raise StartupError(f"Another server is using {settings.data_dir}.") from None
    database = stack.enter_context(closing(Database(settings)))
    metrics = Metrics(database, settings)
    dispatcher = Dispatcher(settings, database, stack.enter_context(create_app(settings)), metrics)

    server = grpc.aio.server(interceptors=[CallInterceptor(metrics)], options=_OPTIONS)
    for service, add_to_server in _SERVICES.items():
        add_to_server(service(Backend(settings, database, dispatcher, metrics)), server)
    health_service = health.aio.HealthServicer()
    health_pb2_grpc.add_HealthServicer_to_server(health_service, server)
    reflection.enable_server_reflection(
        [*_SERVICE_NAMES, health.SERVICE_NAME, reflection.SERVICE_NAME], server
    )
    running = RunningServer(_listen(server, settings.port), _export(stack, metrics, settings))
    was_ready = None

    async def show_readiness(is_ready: bool) -> None:
        nonlocal was_ready
        if is_ready != was_ready:
            was_ready = is_ready
            statuses = health_pb2.HealthCheckResponse
            for name in ("", *_SERVICE_NAMES):
                await health_service.set(
                    name, statuses.SERVING if is_ready else statuses.NOT_SERVING
                )

    async def drain() -> None:
        await health_service.enter_graceful_shutdown()
        dispatcher.watchers.drain()
        await server.stop(settings.drain_seconds)

    tasks = await stack.enter_async_context(asyncio.TaskGroup())

    def keep_running(coroutine: Coroutine[None, None, None]) -> None:
        stack.callback(tasks.create_task(coroutine).cancel)

    await show_readiness(False)
    if with_worker:
        # After a crash, the last worker would pass for alive, or blame a model it was loading.
        database.write(presence.forget, WORKER_NAME)
        keep_running(supervise_worker(settings, database))
    keep_running(dispatcher.run(show_readiness))
    await server.start()
    stack.push_async_callback(drain)
    return running


def _listen(server: grpc.aio.Server, port: int) -> str:
    try:
        return f"{_LOOPBACK}:{server.add_insecure_port(f'{_LOOPBACK}:{port}')}"
    except RuntimeError:
        raise StartupError(f"Cannot listen on port {port}. Choose another with --port.") from None


def _export(stack: AsyncExitStack, metrics: Metrics, settings: Settings) -> str:
    try:
        http, _ = prometheus_client.start_http_server(
            settings.http_port, _LOOPBACK, metrics.registry
        )
    except OSError as error:
        raise StartupError(
            f"Cannot listen on port {settings.http_port} ({error.strerror}). "
            "Choose another with --http-port."
        ) from None
    stack.callback(http.server_close)
    stack.callback(http.shutdown)
    return f"http://{_LOOPBACK}:{http.server_port}/metrics"
