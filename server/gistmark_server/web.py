"""The HTTP port: the services as JSON, pages, metrics and probes."""

import asyncio
import hmac
import socket
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager

import uvicorn
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from gistmark_jobs.settings import Settings
from gistmark_server import listening
from gistmark_server.authentication import Keyring
from gistmark_server.backend import Backend, Service
from gistmark_server.classroom.releasing import release_automatically
from gistmark_server.connect import connect_routes
from gistmark_server.gate import Gate
from gistmark_server.lti.courier import Courier
from gistmark_server.pages.routes import page_routes
from gistmark_server.readiness import Readiness


def _app(backend: Backend, keyring: Keyring, readiness: Readiness, api: list[Route]) -> Starlette:
    settings, metrics = backend.settings, backend.metrics

    def show_metrics(request: Request) -> Response:
        if "origin" in request.headers or not _may_scrape(settings, request):
            return PlainTextResponse("Send GISTMARK_METRICS_TOKEN as a bearer token.", 403)
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    async def show_readiness(request: Request) -> Response:
        return JSONResponse(readiness.parts, 200 if readiness.is_ready else 503)

    async def show_life(request: Request) -> Response:
        return PlainTextResponse("ok")

    # A web page can point a name of its own at loopback, but it cannot hide that name.
    hosts = ["*"] if settings.is_exposed else ["localhost", settings.host, f"[{settings.host}]"]
    return Starlette(
        routes=[
            Route("/metrics", show_metrics),
            Route("/readyz", show_readiness),
            Route("/livez", show_life),
            *api,
            *page_routes(backend, keyring),
        ],
        middleware=[Middleware(TrustedHostMiddleware, allowed_hosts=hosts, www_redirect=False)],
    )


def _may_scrape(settings: Settings, request: Request) -> bool:
    if not settings.metrics_token:
        return not settings.is_exposed
    expected = f"Bearer {settings.metrics_token.get_secret_value()}"
    return hmac.compare_digest(request.headers.get("authorization", "").encode(), expected.encode())


class WebServer(uvicorn.Server):
    def __init__(
        self,
        backend: Backend,
        keyring: Keyring,
        gate: Gate,
        readiness: Readiness,
        services: list[Service],
        listener: socket.socket,
    ) -> None:
        settings = backend.settings
        config = uvicorn.Config(
            _app(backend, keyring, readiness, connect_routes(settings, gate, services)),
            ssl_certfile=settings.tls_cert,
            ssl_keyfile=settings.tls_key,
            log_config=None,
            access_log=False,
            lifespan="off",
            ws="none",
            server_header=False,
            timeout_graceful_shutdown=max(1, round(settings.drain_seconds)),
        )
        super().__init__(config)
        self._backend, self._listener = backend, listener
        scheme = "https" if settings.tls_cert else "http"
        self.url = f"{scheme}://{listening.address(settings, listener.getsockname()[1])}"

    def start(self, tasks: asyncio.TaskGroup) -> None:
        self._serving = tasks.create_task(self.serve([self._listener]))

    def chores(self) -> list[Coroutine[None, None, None]]:
        """Return the loops that keep an LMS's grades moving."""
        if not self._backend.settings.public_url:
            return []
        return [release_automatically(self._backend), Courier(self._backend).run()]

    async def drain(self) -> None:
        self.stop()
        await asyncio.wait([self._serving])

    def stop(self) -> None:
        self.should_exit = True

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Signals are the command's to handle."""
        yield
