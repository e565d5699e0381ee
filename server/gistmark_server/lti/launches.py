"""Check a platform's signed launch, and tell who it is for."""

import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

import requests
from pylti1p3.exception import LtiException, LtiKeyException
from pylti1p3.message_launch import MessageLaunch
from pylti1p3.registration import Registration, TKeySet
from sqlalchemy import Connection, delete, insert, select

from gistmark_jobs.database import now
from gistmark_jobs.lti_schema import used_nonces
from gistmark_jobs.records import digest
from gistmark_jobs.settings import Settings
from gistmark_server.lti.errors import LtiError
from gistmark_server.lti.outgoing import new_session
from gistmark_server.lti.platforms import Platform

LOGIN_SECONDS = 600
ACTIVITY_PARAMETER = "gistmark_activity"

_CLAIM = "https://purl.imsglobal.org/spec/lti/claim/"
_ROLE = "http://purl.imsglobal.org/vocab/lis/v2/"
_KEY_SET_SECONDS, _REFETCH_SECONDS = 300, 2


@dataclass(frozen=True, kw_only=True)
class Launch:
    platform: Platform
    deployment_id: str
    user_id: str
    name: str
    is_teacher: bool
    context_id: str
    link_id: str
    chosen_activity: str
    """The activity that a deep link named."""
    line_item: dict[str, Any] | None
    deep_link: dict[str, Any] | None

    @property
    def learner_id(self) -> str:
        """Two platforms of one tenant may give out the same user id."""
        return digest(self.platform.id, self.user_id)


class Verifier:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._key_sets: dict[str, tuple[float, TKeySet]] = {}
        self._locks: dict[str, threading.Lock] = {}

    def verify(self, platform: Platform, id_token: str, nonce: str) -> Launch:
        """The caller then checks the deployment, and spends the nonce."""
        try:
            return _launch(platform, _Message(self, platform, id_token).claims(nonce))
        except LtiException as error:
            raise LtiError(f"The launch was refused: {str(error).rstrip('.')}.") from error
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise LtiError("The launch was refused: it, or its key, is malformed.") from error

    def key_set(self, url: str, most_age: float) -> TKeySet:
        """A class that launches together waits for one request."""
        with self._locks.setdefault(url, threading.Lock()):
            if url not in self._key_sets or time.monotonic() - self._key_sets[url][0] > most_age:
                try:
                    with new_session(self._settings) as session:
                        response = session.get(url)
                    response.raise_for_status()
                    self._key_sets[url] = time.monotonic(), {"keys": response.json()["keys"]}
                except requests.RequestException as error:
                    raise LtiError("The LMS's public keys could not be fetched.") from error
            return self._key_sets[url][1]


class _Message(MessageLaunch[Any, Any, Any, Any]):
    """The library checks the signature and the message. Its sessions and cookies are not used."""

    def __init__(self, verifier: Verifier, platform: Platform, id_token: str) -> None:
        super().__init__(None, None, session_service=object(), cookie_service=object())
        self._verifier, self._platform, self._id_token = verifier, platform, id_token
        self._most_age = _KEY_SET_SECONDS
        self.set_auto_validation(False)
        # The nonce shows that a launch is fresh, so a platform's clock may run ahead.
        self.set_jwt_verify_options(
            {"require": ["exp"], "verify_aud": False, "verify_iat": False, "verify_nbf": False}
        )

    def claims(self, nonce: str) -> dict[str, Any]:
        self.validate_jwt_format()
        self._validate_signature().validate_message()
        claims: dict[str, Any] = dict(self.get_launch_data())
        audiences = claims["aud"] if isinstance(claims["aud"], list) else [claims["aud"]]
        party = claims.get("azp") or (audiences[0] if len(audiences) == 1 else None)
        if claims["iss"] != self._platform.issuer:
            raise LtiException("it is from another issuer")
        if party != self._platform.client_id or party not in audiences:
            raise LtiException("its audience is another tool")
        if claims.get("nonce") != nonce:
            raise LtiException("it answers another login")
        if not (self.is_resource_launch() or self.is_deep_link_launch()):
            raise LtiException("Gistmark does not take that type of message")
        return claims

    def fetch_public_key(self, key_set_url: str) -> TKeySet:
        return self._verifier.key_set(key_set_url, self._most_age)

    def _validate_signature(self) -> Self:
        with suppress(LtiKeyException):
            return self._check_with_keys()
        self._most_age = _REFETCH_SECONDS  # The platform may have a new key.
        return self._check_with_keys()

    def _check_with_keys(self) -> Self:
        self._registration = Registration().set_key_set_url(self._platform.jwks_url)
        self.validate_jwt_signature()
        return self

    def _get_request_param(self, key: str) -> str:
        return self._id_token


def spend_nonce(connection: Connection, nonce: str) -> None:
    connection.execute(delete(used_nonces).where(used_nonces.c.expires_at < now(connection)))
    if connection.execute(select(used_nonces).where(used_nonces.c.nonce == nonce)).first():
        raise LtiError(
            "This launch has been used already. Open the activity again from the course."
        )
    expiry = now(connection) + 2 * LOGIN_SECONDS
    connection.execute(insert(used_nonces), {"nonce": nonce, "expires_at": expiry})


def is_teacher(roles: list[str]) -> bool:
    """The role in this course decides. Canvas also lists those that a person has elsewhere."""
    names = {role.removeprefix(_ROLE).removeprefix("membership#") for role in roles}
    if names & {"Instructor", "Administrator"}:
        return True
    # Open edX calls students who help in its forums teaching assistants too.
    if "Learner" in names:
        return False
    if names & {
        "membership/Instructor#TeachingAssistant",
        "system/person#Administrator",
        "institution/person#Administrator",
    }:
        return True
    is_in_course = any(role.startswith(f"{_ROLE}membership") for role in roles)
    if not is_in_course and names & {"institution/person#Student", "institution/person#Learner"}:
        return False
    raise LtiError("Only the course's students and teachers can open this activity.")


def _launch(platform: Platform, claims: dict[str, Any]) -> Launch:
    grading = claims.get("https://purl.imsglobal.org/spec/lti-ags/claim/endpoint") or {}
    is_deep_link = claims[f"{_CLAIM}message_type"] == "LtiDeepLinkingRequest"
    name = (
        claims.get("name") or f"{claims.get('given_name') or ''} {claims.get('family_name') or ''}"
    )
    return Launch(
        platform=platform,
        deployment_id=_text(claims[f"{_CLAIM}deployment_id"]),
        user_id=_text(claims["sub"]),
        name=_text(name.strip() or claims.get("preferred_username") or "")[:200],
        is_teacher=is_teacher(claims[f"{_CLAIM}roles"]),
        context_id=_text((claims.get(f"{_CLAIM}context") or {}).get("id", "")),
        link_id="" if is_deep_link else _text(claims[f"{_CLAIM}resource_link"]["id"]),
        chosen_activity=_text((claims.get(f"{_CLAIM}custom") or {}).get(ACTIVITY_PARAMETER, "")),
        line_item={"lineitem": _text(grading["lineitem"]), "scope": list(grading["scope"])}
        if grading.get("lineitem")
        else None,
        deep_link=claims["https://purl.imsglobal.org/spec/lti-dl/claim/deep_linking_settings"]
        if is_deep_link
        else None,
    )


def _text(claim: object) -> str:
    """JSON can hold half of a surrogate pair, which cannot be stored."""
    return str(claim).encode(errors="replace").decode()
