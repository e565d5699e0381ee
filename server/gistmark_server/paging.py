"""Page sizes and page tokens, after AIP-158."""

import base64

from gistmark.errors import Reason
from gistmark_jobs.errors import Refusal

_DEFAULT_SIZE = 100
_LARGEST_SIZE = 1_000
_LARGEST_KEY = 2**62


class Page:
    """One request's page of a listing. A token is good only for the listing that gave it."""

    def __init__(self, listing: str, size: int, token: str) -> None:
        if size < 0:
            raise Refusal(Reason.INVALID_PAGE, "page_size cannot be negative.")
        self._prefix = f"{listing}@"
        self.size = min(size or _DEFAULT_SIZE, _LARGEST_SIZE)
        self.start = self._decode(token) if token else None

    def token(self, start: int) -> str:
        """Return the token of the page that starts at this key."""
        return base64.urlsafe_b64encode(f"{self._prefix}{start}".encode()).decode()

    def _decode(self, token: str) -> int:
        try:
            content = base64.urlsafe_b64decode(token).decode()
            start = int(content.removeprefix(self._prefix))
        except ValueError:
            content, start = "", -1
        if not content.startswith(self._prefix) or not 0 <= start <= _LARGEST_KEY:
            raise Refusal(Reason.INVALID_PAGE, "page_token did not come from this listing.")
        return start
