"""The values that pass in and out of the store."""

import enum
from dataclasses import dataclass, field
from typing import Any

from gistmark.errors import Reason


class Kind(enum.StrEnum):
    SCORING = "scoring"
    REVIEWS = "reviews"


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
"""A model's result as JSON, or why there is none."""


def outcome_label(outcome: Outcome) -> str:
    return outcome.reason.lower() if isinstance(outcome, Failure) else "scored"


@dataclass(frozen=True, kw_only=True)
class NewItem:
    text: str
    item_id: str = ""
    learner_id: str = ""
    details: dict[str, Any] = field(default_factory=dict)
    """Whatever else its kind of item has, as JSON."""
    failure: Failure | None = None
    """Set for an item that is known to be bad, which then never reaches a worker."""


@dataclass(frozen=True)
class Source:
    reading_id: str
    inline_text: str | None = None


@dataclass(frozen=True, kw_only=True)
class NewJob:
    request_id: str
    kind: Kind
    model: str
    queue: Queue
    source: Source | None
    item_count: int
    items: list[NewItem]


@dataclass(frozen=True, kw_only=True)
class Job:
    key: int
    id: str
    request_id: str | None
    fingerprint: str
    kind: str
    model: str
    queue: str
    reading_id: str | None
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
    kind: str
    position: int
    item_id: str
    learner_id: str
    model_revision: str
    text: str
    details: dict[str, Any]
    outcome: Outcome | None


def stored_failure(reason: str | None, message: str | None) -> Failure | None:
    return Failure(Reason(reason), message or "") if reason else None


def failure_columns(failure: Failure | None) -> dict[str, str | None]:
    return {
        "failure_reason": failure.reason if failure else None,
        "failure_message": failure.message if failure else None,
    }
