"""Dynamic registration: the tool describes itself to a platform, and learns its addresses."""

from typing import Any, cast
from urllib.parse import urlsplit

import requests
from pylti1p3.dynamic_registration import DynamicRegistration
from pylti1p3.exception import LtiServiceException

from gistmark_jobs.settings import Settings
from gistmark_server.lti.errors import LtiError
from gistmark_server.lti.gradebook import READ_SCOPE, SCORE_SCOPE
from gistmark_server.lti.outgoing import new_session
from gistmark_server.lti.platforms import Platform

LOGIN_PATH, LAUNCH_PATH, JWKS_PATH = "/lti/login", "/lti/launch", "/lti/jwks"

_TOOL = "https://purl.imsglobal.org/spec/lti-tool-configuration"
_PLATFORM = "https://purl.imsglobal.org/spec/lti-platform-configuration"
_LINE_ITEM_SCOPE = "https://purl.imsglobal.org/spec/lti-ags/scope/lineitem.readonly"


def register_with(settings: Settings, configuration_url: str, token: str) -> Platform:
    try:
        return cast(Platform, _Registration(settings, configuration_url, token).register())
    except LtiServiceException as error:
        status = error.response.status_code
        raise LtiError(f"The LMS did not accept the registration (HTTP {status}).") from error
    except (AssertionError, KeyError, TypeError, ValueError, requests.RequestException) as error:
        raise LtiError("The LMS's answer is not an LTI configuration.") from error


def checked_url(url: str) -> str:
    if urlsplit(url).scheme not in ("http", "https") or not urlsplit(url).hostname:
        raise LtiError(f"'{url[:100]}' is not an http or https address.")
    return url


class _Registration(DynamicRegistration):
    def __init__(self, settings: Settings, configuration_url: str, token: str) -> None:
        self._settings, self._url, self._token = settings, checked_url(configuration_url), token
        self._is_canvas = False

    def get_request_session(self) -> requests.Session:
        session = new_session(self._settings)
        if self._token:  # Canvas asks for it with the configuration too.
            session.headers["Authorization"] = f"Bearer {self._token}"
        return session

    def get_openid_configuration_endpoint(self) -> str:
        return self._url

    def get_registration_token(self) -> Any:
        return self._token or None

    def get_openid_configuration(self) -> dict[str, Any]:
        configuration = super().get_openid_configuration()
        self._is_canvas = dict(configuration[_PLATFORM]).get("product_family_code") == "canvas"
        return configuration

    def lti_registration_data(self) -> dict[str, Any]:
        base = self._settings.public_url or ""
        launch = base + LAUNCH_PATH
        message: dict[str, Any] = {"type": "LtiDeepLinkingRequest", "target_link_uri": launch}
        tool = {
            "domain": urlsplit(base).netloc,
            "target_link_uri": launch,
            "description": "Summary assignments, with feedback for students and suggested grades.",
            "claims": ["iss", "sub", "name", "given_name", "family_name"],
            "messages": [message],
        }
        if self._is_canvas:
            message["placements"] = ["assignment_selection", "link_selection"]
            tool["https://canvas.instructure.com/lti/privacy_level"] = "name_only"
        return {
            "application_type": "web",
            "client_name": "Gistmark",
            "response_types": self.response_types,
            "grant_types": self.grant_types,
            "token_endpoint_auth_method": "private_key_jwt",
            "initiate_login_uri": base + LOGIN_PATH,
            "redirect_uris": [launch],
            "jwks_uri": base + JWKS_PATH,
            "scope": f"{SCORE_SCOPE} {READ_SCOPE} {_LINE_ITEM_SCOPE}",
            _TOOL: tool,
        }

    def complete_registration(
        self, openid_configuration: dict[str, Any], openid_registration: dict[str, Any]
    ) -> Platform:
        # Canvas names an authorization server, but documents its token address as the audience.
        return Platform(
            issuer=str(openid_configuration["issuer"]),
            client_id=str(openid_registration["client_id"]),
            auth_url=checked_url(str(openid_configuration["authorization_endpoint"])),
            token_url=checked_url(str(openid_configuration["token_endpoint"])),
            jwks_url=checked_url(str(openid_configuration["jwks_uri"])),
            audience=""
            if self._is_canvas
            else openid_configuration.get("authorization_server", ""),
        )
