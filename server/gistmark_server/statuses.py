"""How each reason for a refusal appears to a caller."""

import logging

from google.rpc import error_details_pb2, status_pb2
from grpc import StatusCode

from gistmark.errors import ERROR_DOMAIN, Reason
from gistmark_jobs.database import StoreUnavailable
from gistmark_jobs.errors import Refusal

logger = logging.getLogger(__name__)

STATUS_CODES = dict.fromkeys(Reason, StatusCode.INVALID_ARGUMENT) | {
    Reason.ASSIGNMENT_NOT_FOUND: StatusCode.NOT_FOUND,
    Reason.CHUNK_MISMATCH: StatusCode.FAILED_PRECONDITION,
    Reason.FOREIGN_ORIGIN: StatusCode.PERMISSION_DENIED,
    Reason.INTERNAL: StatusCode.INTERNAL,
    Reason.INVALID_KEY: StatusCode.UNAUTHENTICATED,
    Reason.JOB_CANCELLED: StatusCode.ABORTED,
    Reason.JOB_NOT_FOUND: StatusCode.NOT_FOUND,
    Reason.LEARNER_DELETED: StatusCode.NOT_FOUND,
    Reason.MODEL_NOT_FOUND: StatusCode.NOT_FOUND,
    Reason.MODEL_REVISION_CHANGED: StatusCode.FAILED_PRECONDITION,
    # Not UNAVAILABLE, which clients retry: an operator has to act first.
    Reason.MODEL_UNAVAILABLE: StatusCode.FAILED_PRECONDITION,
    Reason.PROCESSING_FAILED: StatusCode.INTERNAL,
    Reason.QUOTA_EXCEEDED: StatusCode.RESOURCE_EXHAUSTED,
    Reason.READING_NOT_FOUND: StatusCode.NOT_FOUND,
    Reason.REQUEST_ID_REUSED: StatusCode.ALREADY_EXISTS,
    Reason.SHUTTING_DOWN: StatusCode.UNAVAILABLE,
    Reason.STORE_UNAVAILABLE: StatusCode.UNAVAILABLE,
    Reason.TRANSLATION_FAILED: StatusCode.FAILED_PRECONDITION,
    Reason.WAIT_TIMED_OUT: StatusCode.DEADLINE_EXCEEDED,
}

# A status travels in trailers, which clients refuse past 8 KiB.
_LONGEST_MESSAGE = 500


def as_refusal(method: str, error: Exception) -> Refusal:
    if isinstance(error, Refusal):
        return error
    if isinstance(error, StoreUnavailable):
        # The cause names hosts and users, and the caller may be a stranger.
        logger.error("%s cannot use the job store: %s", method, error)
        return Refusal(Reason.STORE_UNAVAILABLE, "The job store is down, locked or full.")
    logger.error("%s failed", method, exc_info=error)
    return Refusal(Reason.INTERNAL, "The server failed. Its log has the cause.")


def status_of(refusal: Refusal) -> status_pb2.Status:
    code = STATUS_CODES[refusal.reason].value[0]
    status = status_pb2.Status(code=code, message=str(refusal)[:_LONGEST_MESSAGE])
    status.details.add().Pack(
        error_details_pb2.ErrorInfo(
            reason=refusal.reason, domain=ERROR_DOMAIN, metadata=refusal.metadata
        )
    )
    if seconds := refusal.metadata.get("retry_seconds"):
        status.details.add().Pack(
            error_details_pb2.RetryInfo(retry_delay={"seconds": int(seconds)})
        )
    return status
