"""Every failure as a status and a message for a person."""

from grpc import StatusCode
from starlette.exceptions import HTTPException

from gistmark_server.classroom.learners import NotAllowed
from gistmark_server.lti.errors import LtiError
from gistmark_server.statuses import STATUS_CODES, as_refusal

_STATUSES = {
    StatusCode.INTERNAL: 500,
    StatusCode.NOT_FOUND: 404,
    StatusCode.RESOURCE_EXHAUSTED: 429,
    StatusCode.UNAVAILABLE: 503,
}


class PageError(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


def as_page_error(error: Exception) -> PageError:
    match error:
        case PageError():
            return error
        case LtiError():
            return PageError(403, str(error))
        case NotAllowed():
            return PageError(409, str(error))
        case HTTPException():
            return PageError(error.status_code, error.detail)
    refusal = as_refusal("A page", error)
    return PageError(_STATUSES.get(STATUS_CODES[refusal.reason], 400), str(refusal))
