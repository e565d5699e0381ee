"""The services over HTTP, by the Connect protocol. Routes come from the protos' descriptors."""

import time
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import aclosing, contextmanager
from typing import Any

from connectrpc.code import Code
from connectrpc.compat import google_protobuf_binary_codec
from connectrpc.compression.gzip import GzipCompression
from connectrpc.errors import ConnectError, ErrorDetail
from connectrpc.method import IdempotencyLevel, MethodInfo, StreamType
from connectrpc.request import RequestContext
from connectrpc.server import ConnectASGIApplication, Endpoint
from google.protobuf import any_pb2, descriptor_pool, json_format, message_factory
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message import Message
from grpc import StatusCode
from protobuf import wkt
from pydantic_core import to_json
from starlette.routing import Route

from gistmark_jobs.settings import Settings
from gistmark_server.backend import Service
from gistmark_server.gate import Gate
from gistmark_server.statuses import STATUS_CODES, status_of
from gistmark_server.validation import LIMITS

Context = RequestContext[Any, Any]


def connect_routes(settings: Settings, gate: Gate, services: Sequence[Service]) -> list[Route]:
    guard, pool = _Guard(settings, gate), descriptor_pool.Default()
    endpoints = {
        f"/{method.containing_service.full_name}/{method.name}": guard.endpoint(service, method)
        for service in services
        for method in pool.FindServiceByName(f"gistmark.v1.{type(service).__name__}").methods
    }
    application = _Application(
        service=None,
        endpoints=lambda _: endpoints,
        interceptors=[guard],
        read_max_bytes=LIMITS.request_bytes,
        compressions=[GzipCompression(level=1)],
        codecs=[google_protobuf_binary_codec(), _JsonCodec()],
    )
    return [Route(path, application) for path in endpoints]


class _Application(ConnectASGIApplication[None]):
    path = "/"


class _JsonCodec:
    """It writes out zeros and empty lists, and refuses a misspelt field."""

    def name(self) -> str:
        return "json"

    def encode(self, message: Message) -> bytes:
        return to_json(
            json_format.MessageToDict(message, always_print_fields_with_no_presence=True)
        )

    def decode(self, data: bytes | bytearray, message_class: type[Message]) -> Message:
        return json_format.Parse(bytes(data), message_class())


class _ReadableDetail(ErrorDetail):
    """Its JSON form goes along as `debug`, for callers who have no protobuf library."""

    def __init__(self, packed: any_pb2.Any) -> None:
        super().__init__(wkt.Any(type_url=packed.type_url, value=packed.value))
        self._fields = json_format.MessageToDict(packed)
        del self._fields["@type"]

    def value(self, *_: Any) -> Any:
        return wkt.Struct.from_json(to_json(self._fields))


class _Guard:
    """As an interceptor, it runs before the request's body is read."""

    def __init__(self, settings: Settings, gate: Gate) -> None:
        self._gate, self._needs_certificate = gate, bool(settings.tls_client_ca)

    async def on_start(self, context: Context) -> float:
        started = time.perf_counter()
        try:
            if self._needs_certificate:  # The HTTP port cannot ask for one, as browsers use it.
                raise ConnectError(
                    Code.PERMISSION_DENIED, "This server takes only gRPC, with mTLS."
                )
            with self._refusing(context):
                await self._gate.admit(context.request_headers)
        except ConnectError as error:
            await self.on_end(started, context, error)
            raise
        return started

    async def on_end(self, started: float, context: Context, error: Exception | None, /) -> None:
        name = error.code.name if isinstance(error, ConnectError) else "UNKNOWN" if error else "OK"
        code = StatusCode.CANCELLED if name == "CANCELED" else StatusCode[name]
        self._gate.count(context.method.name, code, started)

    def endpoint(self, service: Service, method: MethodDescriptor) -> Any:
        handler = getattr(service, method.name)

        async def unary(request: Message, context: Context) -> Any:
            with self._refusing(context):
                return await handler(request, None)

        async def stream(request: Message, context: Context) -> AsyncIterator[Any]:
            with self._refusing(context):
                async with aclosing(handler(request, None)) as responses:
                    async for response in responses:
                        await self._gate.admit(context.request_headers)  # It may be revoked.
                        yield response

        info: MethodInfo[Any, Any] = MethodInfo(
            name=method.name,
            service_name=method.containing_service.full_name,
            input=message_factory.GetMessageClass(method.input_type),
            output=message_factory.GetMessageClass(method.output_type),
            idempotency_level=IdempotencyLevel.UNKNOWN,
            stream_type=StreamType.SERVER_STREAM if method.server_streaming else StreamType.UNARY,
        )
        if method.server_streaming:
            return Endpoint.server_stream(info, stream)
        return Endpoint.unary(info, unary)

    @contextmanager
    def _refusing(self, context: Context) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            refusal = self._gate.refuse(context.method.name, error)
            status, code = status_of(refusal), Code[STATUS_CODES[refusal.reason].name]
            details = map(_ReadableDetail, status.details)
            raise ConnectError(code, status.message, details) from None
