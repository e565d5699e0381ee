"""Put one grade in a platform's gradebook, unless someone else's is there."""

import threading
import time
from datetime import UTC, datetime
from typing import Any
from urllib.parse import urlencode

import requests
from pylti1p3.assignments_grades import AssignmentsGradesService
from pylti1p3.exception import LtiServiceException
from pylti1p3.grade import Grade
from pylti1p3.lineitem import LineItem
from pylti1p3.registration import Registration
from pylti1p3.service_connector import ServiceConnector

from gistmark_jobs.lti_schema import PassbackState
from gistmark_jobs.settings import Settings
from gistmark_server.lti.errors import LtiError
from gistmark_server.lti.outbox import LEASE_SECONDS, Outcome, Parcel
from gistmark_server.lti.outgoing import new_session

SCORE_SCOPE = "https://purl.imsglobal.org/spec/lti-ags/scope/score"
READ_SCOPE = "https://purl.imsglobal.org/spec/lti-ags/scope/result.readonly"

_CANVAS_SUBMISSION = "https://canvas.instructure.com/lti/submission"
_PASSING_STATUSES = 401, 408, 429
# A gradebook may round to two decimals.
_ROUNDING_POINTS = 0.0051
_TOKEN_MARGIN_SECONDS = 60


class Tokens(dict[str, tuple[str, float]]):
    """One platform's access tokens by scopes, each with its expiry."""

    def __init__(self) -> None:
        super().__init__()
        self.lock = threading.Lock()


def deliver(
    settings: Settings, registration: Registration, tokens: Tokens, parcel: Parcel
) -> Outcome:
    scopes: Any = [s for s in (SCORE_SCOPE, READ_SCOPE) if s in parcel.line_item["scope"]]
    if SCORE_SCOPE not in scopes:
        return Outcome(PassbackState.FAILED, "The LMS does not allow Gistmark to post grades.")
    try:
        with new_session(settings) as session:
            connector = _Connector(registration, session, tokens)
            return _deliver(AssignmentsGradesService(connector, {"scope": scopes}), parcel)
    except LtiError as error:
        return Outcome(PassbackState.PENDING, str(error))
    except LtiServiceException as error:
        status = error.response.status_code
        if status == 401:
            tokens.clear()
        is_passing = status >= 500 or status in _PASSING_STATUSES or error.response.ok
        state = PassbackState.PENDING if is_passing else PassbackState.FAILED
        return Outcome(state, f"The LMS answered with HTTP {status}.")
    except requests.RequestException:
        return Outcome(PassbackState.PENDING, "The LMS's answer could not be read.")


def _deliver(service: AssignmentsGradesService, parcel: Parcel) -> Outcome:
    passback, url, started = parcel.passback, parcel.line_item["lineitem"], time.monotonic()

    def check_lease() -> None:
        if time.monotonic() - started > LEASE_SECONDS / 2:
            raise LtiError("The LMS was too slow to answer.")

    if service.can_read_grades():
        found, slack = None, 0.0
        query = ("&" if "?" in url else "?") + urlencode({"user_id": parcel.user_id})
        for result in service.get_grades(LineItem().set_id(url + query)):
            check_lease()
            # Open edX ignores the query, and lists the whole class.
            if str(result["userId"]) == parcel.user_id and result.get("resultScore") is not None:
                maximum = float(result.get("resultMaximum") or 1)
                found, slack = float(result["resultScore"]) / maximum, _ROUNDING_POINTS / maximum
        if _is_same(found, passback.share, slack):
            return Outcome(PassbackState.DELIVERED)
        if not any(_is_same(found, share, slack) for share in passback.replaceable):
            return Outcome(PassbackState.HELD, "The grade was changed in the LMS.", found)
    elif None not in passback.replaceable:
        return Outcome(PassbackState.HELD, "The LMS does not show whether its grade was changed.")
    check_lease()
    grade = (
        Grade()
        .set_user_id(parcel.user_id)
        .set_score_given(passback.points)
        .set_score_maximum(passback.maximum)
        .set_timestamp(datetime.now(UTC).isoformat(timespec="milliseconds"))
        .set_activity_progress("Completed")
        .set_grading_progress("FullyGraded")
        # Canvas may have a teacher's grade that its results do not show.
        .set_extra_claims(
            {_CANVAS_SUBMISSION: {"prioritize_non_tool_grade": not passback.is_forced}}
        )
    )
    service.put_grade(grade, LineItem().set_id(url))
    return Outcome(PassbackState.DELIVERED)


def _is_same(one: float | None, other: float | None, slack: float) -> bool:
    return one is other if one is None or other is None else abs(one - other) <= slack


class _Connector(ServiceConnector):
    def __init__(
        self, registration: Registration, session: requests.Session, tokens: Tokens
    ) -> None:
        super().__init__(registration, session)
        self._tokens = tokens

    def get_access_token(self, scopes: Any) -> str:
        with self._tokens.lock:
            return super().get_access_token(scopes)

    def _get_cached_access_token(self, scope_key: str) -> str | None:
        token, expiry = self._tokens.get(scope_key, (None, 0))
        return token if time.monotonic() < expiry else None

    def _cache_access_token(self, scope_key: str, access_token: str, expires_in: float) -> None:
        expiry = time.monotonic() + float(expires_in) - _TOKEN_MARGIN_SECONDS
        self._tokens[scope_key] = access_token, expiry
