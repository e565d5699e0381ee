"""Errors of the store and the services."""

from gistmark.errors import Reason


class Refusal(Exception):
    """A request that cannot be met. The message goes to the caller, so it holds no student text."""

    def __init__(self, reason: Reason, message: str, **metadata: str) -> None:
        super().__init__(message)
        self.reason = reason
        self.metadata = metadata


class StartupError(Exception):
    """The stack cannot start or go on. The message tells an operator why."""


def request_id_reused() -> Refusal:
    return Refusal(Reason.REQUEST_ID_REUSED, "That request_id was used for different content.")
