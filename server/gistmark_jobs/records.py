"""The values that pass in and out of the store."""

import enum
import hashlib
import re
import uuid
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypedDict

from pydantic_core import to_json

from gistmark.errors import Reason

_ID = re.compile(r"[0-9a-f]{32}")


class Kind(enum.StrEnum):
    SCORING = "scoring"
    REVIEWS = "reviews"
    SUMMARIZING = "summarizing"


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


class Ref(NamedTuple):
    """Nothing is looked up without its tenant."""

    tenant: str
    id: str

    @classmethod
    def parse(cls, tenant: str, collection: str, name: str) -> "Ref":
        """A name from outside the collection gives an id that nothing has."""
        id_ = name.removeprefix(collection)
        return cls(tenant, as_id(id_) if id_ != name else "")


def as_id(text: str) -> str:
    """Text from outside that is not in the form of an id gives one that nothing has."""
    return text if _ID.fullmatch(text) else ""


def digest(*parts: object) -> str:
    return hashlib.sha256(to_json(parts)).hexdigest()[:32]


def new_id(tenant: str, request_id: str) -> str:
    """A repeated request arrives at the same id, and so finds what the first one made."""
    return digest(tenant, request_id) if request_id else uuid.uuid4().hex


@dataclass(frozen=True)
class Failure:
    reason: Reason
    message: str


Outcome = dict[str, Any] | Failure
"""A model's result as JSON, or why there is none."""

ItemKey = tuple[int, int]
"""A job's key and a position in it."""


def outcome_label(outcome: Outcome) -> str:
    return outcome.reason.lower() if isinstance(outcome, Failure) else "scored"


class Brief(TypedDict, total=False):
    """What is asked of all a job's items."""

    question: str
    key_ideas: list[str]
    words: int
    abstractive: bool
    language: str


@dataclass(frozen=True, kw_only=True)
class NewItem:
    text: str
    item_id: str = ""
    learner_id: str = ""
    details: dict[str, Any] = field(default_factory=dict)
    """Whatever else its kind of item has, as JSON."""
    failure: Failure | None = None
    """Set for an item that is known to be bad, which then never reaches a worker."""


@dataclass(frozen=True, kw_only=True)
class Source:
    """An assignment, or a reading with perhaps a brief."""

    assignment_id: str | None = None
    reading_id: str | None = None
    inline_text: str | None = None
    brief: Brief = field(default_factory=Brief)


@dataclass(frozen=True, kw_only=True)
class NewJob:
    tenant: str
    request_id: str
    kind: Kind
    model: str
    """Empty for an assignment's."""
    queue: Queue
    source: Source
    item_count: int
    items: list[NewItem]


class Job(NamedTuple):
    """Its fields are the table's columns, in order."""

    key: int
    id: str
    tenant: str
    number: int
    request_id: str
    fingerprint: str
    kind: str
    model: str
    queue: str
    reading_id: str | None
    assignment_id: str | None
    brief: Brief
    item_count: int
    received_count: int
    next_position: int = 0
    succeeded_count: int = 0
    failed_count: int = 0
    created_at: float = 0
    dispatched_at: float = 0
    ended_at: float | None = None
    ending: str | None = None
    failure_reason: str | None = None
    failure_message: str | None = None

    @property
    def ref(self) -> Ref:
        return Ref(self.tenant, self.id)

    @property
    def unfinished_count(self) -> int:
        return self.received_count - self.succeeded_count - self.failed_count

    @property
    def failure(self) -> Failure | None:
        return stored_failure(self.failure_reason, self.failure_message)


class ItemResult(NamedTuple):
    kind: str
    position: int
    item_id: str
    learner_id: str
    model_revision: str
    text: str
    details: dict[str, Any]
    outcome: Outcome | None
    calibrations: dict[str, dict[str, Any]]
    """By criterion, those of the job's assignment that were fitted for this result's revision."""


def stored_failure(reason: str | None, message: str | None) -> Failure | None:
    return Failure(Reason(reason), message or "") if reason else None


def failure_columns(failure: Failure | None) -> dict[str, str | None]:
    return {
        "failure_reason": failure.reason if failure else None,
        "failure_message": failure.message if failure else None,
    }
