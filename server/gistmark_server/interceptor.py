"""Pass gRPC calls through the gate, and turn their errors into statuses."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import aclosing, asynccontextmanager
from typing import Any

import grpc
from grpc import StatusCode
from grpc_status import rpc_status

from gistmark_server.gate import Gate
from gistmark_server.statuses import STATUS_CODES, status_of

Context = grpc.aio.ServicerContext[Any, Any]

# The deadline is sent rounded, so a call that ran into it may seem to have a moment left.
_DEADLINE_SLACK_SECONDS = 0.05


class CallInterceptor(grpc.aio.ServerInterceptor):
    def __init__(self, gate: Gate) -> None:
        self._gate = gate

    async def intercept_service(
        self,
        continuation: Callable[[grpc.HandlerCallDetails], Awaitable[Any]],
        handler_call_details: grpc.HandlerCallDetails,
    ) -> Any:
        handler = await continuation(handler_call_details)
        if handler is None or not handler_call_details.method.startswith("/gistmark."):
            return handler
        method = handler_call_details.method.rpartition("/")[2]
        headers: dict[str, Any] = dict(handler_call_details.invocation_metadata or ())

        async def unary(request: Any, context: Context) -> Any:
            async with self._call(method, context):
                await self._gate.admit(headers)
                return await handler.unary_unary(request, context)

        async def stream(request: Any, context: Context) -> None:
            async with (
                self._call(method, context),
                aclosing(handler.unary_stream(request, context)) as responses,
            ):
                await self._gate.admit(headers)
                async for response in responses:
                    await self._gate.admit(headers)  # The key may have been revoked since.
                    await context.write(response)

        codecs = handler.request_deserializer, handler.response_serializer
        if handler.response_streaming:
            return grpc.unary_stream_rpc_method_handler(stream, *codecs)
        return grpc.unary_unary_rpc_method_handler(unary, *codecs)

    @asynccontextmanager
    async def _call(self, method: str, context: Context) -> AsyncIterator[None]:
        started = time.perf_counter()
        code = StatusCode.OK
        try:
            yield
        except asyncio.CancelledError:
            left = context.time_remaining()
            expired = left is not None and left < _DEADLINE_SLACK_SECONDS
            code = StatusCode.DEADLINE_EXCEEDED if expired else StatusCode.CANCELLED
            raise
        except Exception as error:
            refusal = self._gate.refuse(method, error)
            code = STATUS_CODES[refusal.reason]
            status = rpc_status.to_status(status_of(refusal))
            await context.abort(status.code, status.details, status.trailing_metadata)
        finally:
            self._gate.count(method, code, started)
