"""Why calls and items fail."""

import enum
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import grpc
from google.rpc import error_details_pb2, status_pb2

ERROR_DOMAIN = "gistmark"


class Reason(enum.StrEnum):
    """The values of `Failure.reason` and of `google.rpc.ErrorInfo.reason`."""

    ASSIGNMENT_NOT_FOUND = "ASSIGNMENT_NOT_FOUND"
    CHUNK_MISMATCH = "CHUNK_MISMATCH"
    EMPTY_TEXT = "EMPTY_TEXT"
    FOREIGN_ORIGIN = "FOREIGN_ORIGIN"
    ID_TOO_LONG = "ID_TOO_LONG"
    INTERNAL = "INTERNAL"
    INVALID_ASSIGNMENT = "INVALID_ASSIGNMENT"
    INVALID_GRADES = "INVALID_GRADES"
    INVALID_ITEM_COUNT = "INVALID_ITEM_COUNT"
    INVALID_KEY = "INVALID_KEY"
    INVALID_OPTIONS = "INVALID_OPTIONS"
    INVALID_PAGE = "INVALID_PAGE"
    JOB_CANCELLED = "JOB_CANCELLED"
    JOB_NOT_FOUND = "JOB_NOT_FOUND"
    LANGUAGE_NOT_OFFERED = "LANGUAGE_NOT_OFFERED"
    LEARNER_DELETED = "LEARNER_DELETED"
    LEARNER_MISSING = "LEARNER_MISSING"
    MODEL_NOT_FOUND = "MODEL_NOT_FOUND"
    MODEL_REVISION_CHANGED = "MODEL_REVISION_CHANGED"
    MODEL_UNAVAILABLE = "MODEL_UNAVAILABLE"
    NOT_SENTENCES = "NOT_SENTENCES"
    OFF_TOPIC = "OFF_TOPIC"
    PROCESSING_FAILED = "PROCESSING_FAILED"
    QUOTA_EXCEEDED = "QUOTA_EXCEEDED"
    READING_MISSING = "READING_MISSING"
    READING_NOT_FOUND = "READING_NOT_FOUND"
    READING_TOO_LONG = "READING_TOO_LONG"
    REQUEST_ID_REUSED = "REQUEST_ID_REUSED"
    SHUTTING_DOWN = "SHUTTING_DOWN"
    STORE_UNAVAILABLE = "STORE_UNAVAILABLE"
    TEXT_TOO_LONG = "TEXT_TOO_LONG"
    TOO_MANY_ITEMS = "TOO_MANY_ITEMS"
    TRANSLATION_FAILED = "TRANSLATION_FAILED"
    UNSUPPORTED_LANGUAGE = "UNSUPPORTED_LANGUAGE"
    WAIT_TIMED_OUT = "WAIT_TIMED_OUT"
    WRONG_KIND = "WRONG_KIND"


class GistmarkError(Exception):
    """A failed call. `reason` is a `Reason`, or empty if the failure was in gRPC itself."""

    def __init__(
        self,
        code: grpc.StatusCode,
        message: str,
        reason: str = "",
        metadata: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(code, message, reason, metadata)
        self.code = code
        self.message = message
        self.reason = reason
        self.metadata = dict(metadata or {})

    @property
    def retry_seconds(self) -> float | None:
        """How long to wait before trying again, when a quota was exceeded."""
        return float(seconds) if (seconds := self.metadata.get("retry_seconds")) else None

    def __str__(self) -> str:
        return f"{self.message} ({self.reason or self.code.name})"


@contextmanager
def typed_errors() -> Iterator[None]:
    """Raise `GistmarkError` in place of gRPC's errors, sync or async."""
    try:
        yield
    except grpc.RpcError as error:
        info = error_details_pb2.ErrorInfo()
        trailers: Any = error.trailing_metadata()
        for key, value in trailers or ():
            if key == "grpc-status-details-bin":
                for detail in status_pb2.Status.FromString(value).details:
                    detail.Unpack(info)
        raise GistmarkError(
            error.code(), error.details() or "", info.reason, dict(info.metadata)
        ) from error
