"""Page sizes and page tokens, after AIP-158."""

import base64
from collections.abc import Callable
from typing import TypeVar

from gistmark.errors import Reason
from gistmark_jobs.errors import Refusal

Entry = TypeVar("Entry")

_DEFAULT_SIZE = 100
_LARGEST_SIZE = 1_000
_LARGEST_KEY = 2**63 - 1


class Page:
    """One request's page of a listing. A token is good only for the listing that gave it."""

    def __init__(self, listing: str, size: int, token: str) -> None:
        if size < 0:
            raise Refusal(Reason.INVALID_PAGE, "page_size cannot be negative.")
        self._prefix = f"{listing}@"
        self._size = min(size or _DEFAULT_SIZE, _LARGEST_SIZE)
        self.start = self._decode(token) if token else None
        self.fetch_count = self._size + 1  # The extra entry starts the next page.

    def split(self, entries: list[Entry], key: Callable[[Entry], int]) -> tuple[list[Entry], str]:
        """Return this page's entries and the token of the next."""
        if len(entries) <= self._size:
            return entries, ""
        token = base64.urlsafe_b64encode(f"{self._prefix}{key(entries[-1])}".encode())
        return entries[:-1], token.decode()

    def _decode(self, token: str) -> int:
        try:
            content = base64.urlsafe_b64decode(token).decode()
            start = int(content.removeprefix(self._prefix))
        except ValueError:
            content, start = "", -1
        if not content.startswith(self._prefix) or not 0 <= start <= _LARGEST_KEY:
            raise Refusal(Reason.INVALID_PAGE, "page_token did not come from this listing.")
        return start
