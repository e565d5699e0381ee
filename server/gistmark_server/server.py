"""Put the services, the dispatcher and a worker together, and take them apart in order."""

import asyncio
from collections.abc import AsyncIterator, Coroutine
from contextlib import AsyncExitStack, asynccontextmanager, closing
from dataclasses import dataclass
from typing import Any

import grpc
from filelock import FileLock, Timeout
from grpc_health.v1 import health, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from gistmark.v1 import (
    assignments_pb2_grpc,
    jobs_pb2_grpc,
    models_pb2_grpc,
    readings_pb2_grpc,
    reviews_pb2_grpc,
    scoring_pb2_grpc,
)
from gistmark_jobs.celery_app import create_app
from gistmark_jobs.database import Database
from gistmark_jobs.errors import StartupError
from gistmark_jobs.preparation import prepare
from gistmark_jobs.settings import Settings
from gistmark_server import listening
from gistmark_server.admission import Admission
from gistmark_server.authentication import Keyring
from gistmark_server.backend import Backend
from gistmark_server.dispatcher import Dispatcher
from gistmark_server.gate import Gate
from gistmark_server.interceptor import CallInterceptor
from gistmark_server.metrics import Metrics
from gistmark_server.publisher import Publisher
from gistmark_server.readiness import Readiness
from gistmark_server.retention import enforce_retention
from gistmark_server.services.assignments import AssignmentService
from gistmark_server.services.jobs import JobService
from gistmark_server.services.models import ModelService
from gistmark_server.services.readings import ReadingService
from gistmark_server.services.reviews import ReviewService
from gistmark_server.services.scoring import ScoringService
from gistmark_server.supervisor import Supervisor
from gistmark_server.validation import LIMITS

_SERVICES: dict[Any, Any] = {
    ScoringService: scoring_pb2_grpc.add_ScoringServiceServicer_to_server,
    AssignmentService: assignments_pb2_grpc.add_AssignmentServiceServicer_to_server,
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
_MOST_CALLS_AT_ONCE = 10_000


@dataclass(frozen=True)
class RunningServer:
    address: str
    web_url: str
    """Empty without the HTTP port."""


@asynccontextmanager
async def run_server(
    settings: Settings, *, with_worker: bool, with_web: bool = True
) -> AsyncIterator[RunningServer]:
    """Serve for the length of the block, then drain. If a part fails, the block is cancelled."""
    listening.check_tls(settings)
    prepare(settings)
    try:
        async with AsyncExitStack() as stack:
            yield await _start(stack, settings, with_worker, with_web)
    except BaseExceptionGroup as group:
        raise group.exceptions[0] from None


async def _start(
    stack: AsyncExitStack, settings: Settings, with_worker: bool, with_web: bool
) -> RunningServer:
    if with_worker:
        try:
            stack.enter_context(FileLock(settings.data_dir / "server.lock", timeout=0, mode=0o600))
        except Timeout:
            raise StartupError(
                f"Another server is using {settings.data_dir}. To share it, add --no-worker."
            ) from None
    database = stack.enter_context(closing(Database(settings)))
    keyring = Keyring(settings, database)
    metrics = Metrics(database, settings)
    publisher = Publisher(stack.enter_context(create_app(settings, settings.model_names)), database)
    dispatcher = Dispatcher(settings, database, publisher, metrics)
    backend = Backend(settings, database, dispatcher, Admission(settings, database), metrics)
    readiness = Readiness(_SERVICE_NAMES, metrics)
    await readiness.show(dict.fromkeys(("database", "broker", "workers"), False))

    gate = Gate(keyring, metrics)
    server = _grpc_server(backend, gate, readiness)
    grpc_address = listening.listen_for_grpc(server, settings)
    web = None
    if with_web:
        # Pages, JSON and LTI take a third of the time to import, which a command is spared.
        from gistmark_server.web import WebServer

        listener = stack.enter_context(listening.listen_for_http(settings))
        services = [service(backend) for service in _SERVICES]
        web = WebServer(backend, keyring, gate, readiness, services, listener)
    tasks = await stack.enter_async_context(asyncio.TaskGroup())

    def keep_running(coroutine: Coroutine[None, None, None]) -> None:
        stack.callback(tasks.create_task(coroutine).cancel)

    async def drain() -> None:
        await readiness.drain()
        dispatcher.watchers.drain()
        await asyncio.gather(server.stop(settings.drain_seconds), *([web.drain()] if web else []))

    if web:
        web.start(tasks)
        stack.callback(web.stop)
        for chore in web.chores():
            keep_running(chore)
    if with_worker:
        keep_running(Supervisor(settings, database).run())
    if settings.retention_days:
        keep_running(enforce_retention(backend, settings.retention_days))
    keep_running(backend.admission.run())
    keep_running(publisher.run())
    keep_running(dispatcher.run(readiness.show))
    await server.start()
    stack.push_async_callback(drain)
    return RunningServer(grpc_address, web.url if web else "")


def _grpc_server(backend: Backend, gate: Gate, readiness: Readiness) -> grpc.aio.Server:
    server = grpc.aio.server(
        interceptors=[CallInterceptor(gate)],
        options=_OPTIONS,
        maximum_concurrent_rpcs=_MOST_CALLS_AT_ONCE,
    )
    for service, add_to_server in _SERVICES.items():
        add_to_server(service(backend), server)
    health_pb2_grpc.add_HealthServicer_to_server(readiness.health_service, server)
    reflection.enable_server_reflection(
        [*_SERVICE_NAMES, health.SERVICE_NAME, reflection.SERVICE_NAME], server
    )
    return server
