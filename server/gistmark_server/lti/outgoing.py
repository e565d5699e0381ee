"""Requests to platforms. Their addresses come from outside, so each is checked and bounded."""

import io
import ipaddress
import socket
import time
from typing import Any
from urllib.parse import urlsplit

import requests
import urllib3
from requests.adapters import HTTPAdapter

from gistmark_jobs.settings import Settings
from gistmark_server.lti.errors import LtiError

_SECONDS = 15
_MOST_BYTES = 16 << 20


def new_session(settings: Settings) -> requests.Session:
    session = requests.Session()
    session.headers["User-Agent"] = "Gistmark"  # Canvas refuses a request that has none.
    for scheme in "http://", "https://":
        session.mount(scheme, _GuardedAdapter(settings))
    return session


class _GuardedAdapter(HTTPAdapter):
    """Redirects pass through it too."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self._networks = settings.lms_networks

    def send(self, request: requests.PreparedRequest, *args: Any, **kwargs: Any) -> Any:
        deadline = time.monotonic() + _SECONDS
        try:
            self._check(request.url or "")
            kwargs["timeout"] = _SECONDS
            with super().send(request, *args, **kwargs) as response:
                body = io.BytesIO()
                while chunk := response.raw.read1(1 << 16, decode_content=True):
                    body.write(chunk)
                    if body.tell() > _MOST_BYTES or time.monotonic() > deadline:
                        raise LtiError("The LMS's answer was too long or too slow.")
        except requests.exceptions.SSLError as error:
            raise LtiError("The LMS's TLS certificate could not be verified.") from error
        except (OSError, UnicodeError, urllib3.exceptions.HTTPError) as error:
            raise LtiError("The LMS did not answer.") from error
        response.raw = io.BytesIO(body.getvalue())
        return response

    def _check(self, url: str) -> None:
        """A name that changes its address after this check still fails the certificate's."""
        parts = urlsplit(url)
        for *_, place in socket.getaddrinfo(parts.hostname, None, type=socket.SOCK_STREAM):
            address = ipaddress.ip_address(place[0])
            if any(address in network for network in self._networks):
                continue
            if not address.is_global or parts.scheme != "https":
                raise LtiError(
                    "The LMS's address is private, or is not https. "
                    "An operator can allow it with GISTMARK_LMS_NETWORKS."
                )
