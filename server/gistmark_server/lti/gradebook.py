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
    with new_session(settings) as session:
        connector = _Connector(registration, session, tokens)
        delivery = _Delivery(AssignmentsGradesService(connector, {"scope": scopes}), parcel)
        try:
            outcome = delivery.run()
        except LtiError as error:
            outcome = Outcome(PassbackState.PENDING, str(error))
        except LtiServiceException as error:
            status = error.response.status_code
            if status == 401:
                tokens.clear()
            is_passing = status >= 500 or status in _PASSING_STATUSES or error.response.ok
            state = PassbackState.PENDING if is_passing else PassbackState.FAILED
            outcome = Outcome(state, f"The LMS answered with HTTP {status}.")
        except requests.RequestException:
            outcome = Outcome(PassbackState.PENDING, "The LMS's answer could not be read.")
    return outcome._replace(may_have_landed=delivery.has_posted)


class _Delivery:
    def __init__(self, service: AssignmentsGradesService, parcel: Parcel) -> None:
        self._service, self._passback, self._user_id = service, parcel.passback, parcel.user_id
        self._url, self._started = parcel.line_item["lineitem"], time.monotonic()
        self.has_posted = False

    def run(self) -> Outcome:
        replaceable = self._passback.replaceable
        if not self._service.can_read_grades():
            if None not in replaceable:
                return Outcome(
                    PassbackState.HELD, "The LMS does not show whether its grade changed."
                )
            self._post(is_first=not self._passback.is_forced)
            return Outcome(PassbackState.DELIVERED)
        found, slack = self._present_share()
        if not _is_same(found, self._passback.share, slack):
            if not any(_is_same(found, share, slack) for share in replaceable):
                return Outcome(PassbackState.HELD, "The grade was changed in the LMS.", found)
            self._post(is_first=found is None and not self._passback.is_forced)
        return Outcome(PassbackState.DELIVERED)

    def _present_share(self) -> tuple[float | None, float]:
        """Return it with how far rounding may have moved it."""
        query = ("&" if "?" in self._url else "?") + urlencode({"user_id": self._user_id})
        for result in self._service.get_grades(LineItem().set_id(self._url + query)):
            self._check_lease()
            # Open edX ignores the query, and lists the whole class.
            if str(result["userId"]) == self._user_id and result.get("resultScore") is not None:
                maximum = float(result.get("resultMaximum") or 1)
                return float(result["resultScore"]) / maximum, _ROUNDING_POINTS / maximum
        return None, 0

    def _post(self, *, is_first: bool) -> None:
        self._check_lease()
        for_canvas = {
            # It keeps a teacher's grade that results do not show, but would keep our own too.
            "prioritize_non_tool_grade": is_first,
            # Otherwise each post is one more attempt, made at the time of release and so late.
            "new_submission": is_first,
            "submitted_at": _stamp(self._passback.submitted_at),
        }
        grade = (
            Grade()
            .set_user_id(self._user_id)
            .set_score_given(self._passback.points)
            .set_score_maximum(self._passback.maximum)
            .set_timestamp(_stamp(time.time()))
            .set_activity_progress("Completed")
            .set_grading_progress("FullyGraded")
            .set_extra_claims({_CANVAS_SUBMISSION: for_canvas})
        )
        self.has_posted = True
        self._service.put_grade(grade, LineItem().set_id(self._url))

    def _check_lease(self) -> None:
        if time.monotonic() - self._started > LEASE_SECONDS / 2:
            raise LtiError("The LMS was too slow to answer.")


def _stamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds")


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
