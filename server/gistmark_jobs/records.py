"""The values that pass in and out of the store."""

import enum
from dataclasses import dataclass
from typing import Any

from gistmark.errors import Reason


class Queue(enum.StrEnum):
    """In order of priority."""

    INTERACTIVE = "interactive"
    BULK = "bulk"


class Ending(enum.StrEnum):
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    CANCELLED = "cancelled"


class BatchState(enum.StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    LOST = "lost"
    FINISHED = "finished"


@dataclass(frozen=True)
class Failure:
    reason: Reason
    message: str


Outcome = dict[str, Any] | Failure
"""A model's result, with the field names of its protobuf message, or why there is none."""


def outcome_label(outcome: Outcome) -> str:
    return outcome.reason.lower() if isinstance(outcome, Failure) else "scored"


@dataclass(frozen=True, kw_only=True)
class NewItem:
    text: str
    item_id: str = ""
    learner_id: str = ""
    failure: Failure | None = None
    """Set for an item that is known to be bad, which then never reaches a worker."""


@dataclass(frozen=True, kw_only=True)
class NewJob:
    request_id: str
    model: str
    queue: Queue
    reading_id: str
    inline_reading: str | None
    item_count: int
    items: list[NewItem]


@dataclass(frozen=True, kw_only=True)
class Job:
    key: int
    id: str
    request_id: str | None
    fingerprint: str
    model: str
    queue: str
    reading_id: str
    item_count: int
    received_count: int
    next_position: int
    succeeded_count: int
    failed_count: int
    created_at: float
    dispatched_at: float
    ended_at: float | None
    ending: str | None
    failure_reason: str | None
    failure_message: str | None

    @property
    def unfinished_count(self) -> int:
        return self.received_count - self.succeeded_count - self.failed_count

    @property
    def failure(self) -> Failure | None:
        return stored_failure(self.failure_reason, self.failure_message)


@dataclass(frozen=True, kw_only=True)
class ItemResult:
    position: int
    item_id: str
    learner_id: str
    model_revision: str
    outcome: Outcome | None


def stored_failure(reason: str | None, message: str | None) -> Failure | None:
    return Failure(Reason(reason), message or "") if reason else None


def failure_columns(failure: Failure | None) -> dict[str, str | None]:
    return {
        "failure_reason": failure.reason if failure else None,
        "failure_message": failure.message if failure else None,
    }
