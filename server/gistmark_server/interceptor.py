"""The one place where errors become gRPC statuses and calls are counted."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import aclosing, asynccontextmanager
from typing import Any

import grpc
from google.rpc import error_details_pb2, status_pb2
from grpc import StatusCode
from grpc_status import rpc_status
from sqlalchemy.exc import OperationalError

from gistmark.errors import ERROR_DOMAIN, Reason
from gistmark_jobs.errors import Refusal
from gistmark_server.metrics import Metrics

logger = logging.getLogger(__name__)

Context = grpc.aio.ServicerContext[Any, Any]

STATUS_CODES = {
    Reason.CHUNK_MISMATCH: StatusCode.FAILED_PRECONDITION,
    Reason.EMPTY_TEXT: StatusCode.INVALID_ARGUMENT,
    Reason.ID_TOO_LONG: StatusCode.INVALID_ARGUMENT,
    Reason.INTERNAL: StatusCode.INTERNAL,
    Reason.INVALID_ITEM_COUNT: StatusCode.INVALID_ARGUMENT,
    Reason.INVALID_PAGE: StatusCode.INVALID_ARGUMENT,
    Reason.JOB_CANCELLED: StatusCode.ABORTED,
    Reason.JOB_NOT_FOUND: StatusCode.NOT_FOUND,
    Reason.MODEL_NOT_FOUND: StatusCode.NOT_FOUND,
    # Not UNAVAILABLE, which clients retry: an operator has to act first.
    Reason.MODEL_UNAVAILABLE: StatusCode.FAILED_PRECONDITION,
    Reason.PROCESSING_FAILED: StatusCode.INTERNAL,
    Reason.READING_MISSING: StatusCode.INVALID_ARGUMENT,
    Reason.READING_NOT_FOUND: StatusCode.NOT_FOUND,
    Reason.READING_TOO_LONG: StatusCode.INVALID_ARGUMENT,
    Reason.REQUEST_ID_REUSED: StatusCode.ALREADY_EXISTS,
    Reason.SHUTTING_DOWN: StatusCode.UNAVAILABLE,
    Reason.STORE_UNAVAILABLE: StatusCode.UNAVAILABLE,
    Reason.TEXT_TOO_LONG: StatusCode.INVALID_ARGUMENT,
    Reason.TOO_MANY_ITEMS: StatusCode.INVALID_ARGUMENT,
    Reason.UNSUPPORTED_LANGUAGE: StatusCode.INVALID_ARGUMENT,
    Reason.WAIT_TIMED_OUT: StatusCode.DEADLINE_EXCEEDED,
    Reason.WRONG_KIND: StatusCode.INVALID_ARGUMENT,
}

# A status travels in trailers, which clients refuse past 8 KiB.
_LONGEST_MESSAGE = 500
# The deadline is sent rounded, so a call that ran into it may seem to have a moment left.
_DEADLINE_SLACK_SECONDS = 0.05


class CallInterceptor(grpc.aio.ServerInterceptor):
    def __init__(self, metrics: Metrics) -> None:
        self._metrics = metrics

    async def intercept_service(
        self,
        continuation: Callable[[grpc.HandlerCallDetails], Awaitable[Any]],
        handler_call_details: grpc.HandlerCallDetails,
    ) -> Any:
        handler = await continuation(handler_call_details)
        if handler is None or not handler_call_details.method.startswith("/gistmark."):
            return handler
        method = handler_call_details.method.rpartition("/")[2]

        async def unary(request: Any, context: Context) -> Any:
            async with self._call(method, context):
                return await handler.unary_unary(request, context)

        async def stream(request: Any, context: Context) -> None:
            async with (
                self._call(method, context),
                aclosing(handler.unary_stream(request, context)) as responses,
            ):
                async for response in responses:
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
            refusal = _as_refusal(method, error)
            code = STATUS_CODES[refusal.reason]
            status = rpc_status.to_status(_status(code, refusal))
            await context.abort(status.code, status.details, status.trailing_metadata)
        finally:
            self._metrics.requests.labels(method, code.name).inc()
            self._metrics.request_seconds.labels(method).observe(time.perf_counter() - started)


def _as_refusal(method: str, error: Exception) -> Refusal:
    if isinstance(error, Refusal):
        return error
    if isinstance(error, OperationalError):
        logger.error("%s cannot use the job store: %s", method, error.orig)
        return Refusal(Reason.STORE_UNAVAILABLE, f"The job store is unavailable: {error.orig}.")
    logger.error("%s failed", method, exc_info=error)
    return Refusal(Reason.INTERNAL, "The server failed. Its log has the cause.")


def _status(code: StatusCode, refusal: Refusal) -> status_pb2.Status:
    status = status_pb2.Status(code=code.value[0], message=str(refusal)[:_LONGEST_MESSAGE])
    status.details.add().Pack(
        error_details_pb2.ErrorInfo(
            reason=refusal.reason, domain=ERROR_DOMAIN, metadata=refusal.metadata
        )
    )
    return status
