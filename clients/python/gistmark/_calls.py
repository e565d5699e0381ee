"""What the sync and async clients share: channel settings and the building of requests."""

import json
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypedDict, TypeVar

import grpc
from google.protobuf.field_mask_pb2 import FieldMask

from gistmark.errors import GistmarkError
from gistmark.v1.assignments_pb2 import (
    Assignment,
    CalibrateAssignmentRequest,
    CreateAssignmentRequest,
    Grade,
    UpdateAssignmentRequest,
)
from gistmark.v1.readings_pb2 import (
    AddDocumentsRequest,
    CreateReadingRequest,
    CreateSummarizingJobRequest,
    Document,
    Reading,
    SummarizeReadingRequest,
    SummaryOptions,
)
from gistmark.v1.results_pb2 import Interval
from gistmark.v1.reviews_pb2 import (
    AddReviewsRequest,
    AnalyzeReviewRequest,
    CreateReviewJobRequest,
    Review,
)
from gistmark.v1.scoring_pb2 import (
    AddSummariesRequest,
    CreateScoringJobRequest,
    ScoreSummaryRequest,
    Summary,
)

Item = TypeVar("Item", Summary, Review, Document)
Upload = tuple[object, Callable[[str], Iterator[object]]]
"""The request that creates a job, and a way from its name to those that fill it."""
Source = str | Reading | Assignment
Scale = tuple[float, float]

DEFAULT_ADDRESS = "127.0.0.1:50051"
DEFAULT_TIMEOUT = 60.0
PAGE_SIZE = 1_000
RESUME_DELAY = 0.2

_CHUNK_ITEMS = 1_000
_CHUNK_BYTES = 2_000_000
# Far past what a server scores, yet small enough to be sent and to fail alone.
_SENDABLE_CHARACTERS = 2_000_000

# Every call is safe to repeat, so gRPC's own retries cover them all.
_SERVICE_CONFIG = {
    "methodConfig": [
        {
            "name": [{}],
            "waitForReady": True,
            "retryPolicy": {
                "maxAttempts": 5,
                "initialBackoff": "0.2s",
                "maxBackoff": "5s",
                "backoffMultiplier": 3,
                "retryableStatusCodes": ["UNAVAILABLE"],
            },
        }
    ]
}
CHANNEL_OPTIONS = (
    ("grpc.service_config", json.dumps(_SERVICE_CONFIG)),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 2_000),
    ("grpc.keepalive_time_ms", 30_000),
    ("grpc.http2.max_pings_without_data", 0),
    # A call that outgrows this buffer is not retried.
    ("grpc.per_rpc_retry_buffer_size", 16 << 20),
    ("grpc.max_receive_message_length", 16 << 20),
)


class Deadline:
    """The time left to a wait that spans several calls."""

    def __init__(self, seconds: float | None) -> None:
        self._end = None if seconds is None else time.monotonic() + seconds

    def remaining(self) -> float | None:
        return None if self._end is None else max(0.0, self._end - time.monotonic())

    def capped(self, seconds: float) -> float:
        remaining = self.remaining()
        return seconds if remaining is None else min(seconds, remaining)


def raise_unless_resumable(error: GistmarkError) -> None:
    if error.code != grpc.StatusCode.UNAVAILABLE:
        raise error


def score_request(summary: str | Summary, fields: "ScoringFields") -> ScoreSummaryRequest:
    return ScoreSummaryRequest(summary=_as_items(Summary, [summary])[0], **fields)


def reading_request(text: str) -> CreateReadingRequest:
    return CreateReadingRequest(reading=Reading(text=text[:_SENDABLE_CHARACTERS]))


def job_requests(summaries: Iterable[str | Summary], fields: "ScoringFields") -> Upload:
    create = CreateScoringJobRequest(**fields)
    return _upload(create, AddSummariesRequest, "summaries", _as_items(Summary, summaries))


def review_request(
    review: str | Review, model: str, request_id: str | None
) -> AnalyzeReviewRequest:
    [message] = _as_items(Review, [review])
    return AnalyzeReviewRequest(review=message, model=model, request_id=request_id or _new_id())


def review_job_requests(
    reviews: Iterable[str | Review], model: str, request_id: str | None
) -> Upload:
    create = CreateReviewJobRequest(model=model, request_id=request_id or _new_id())
    return _upload(create, AddReviewsRequest, "reviews", _as_items(Review, reviews))


def summarize_request(
    reading: str | Document | Reading, options: SummaryOptions, model: str, request_id: str | None
) -> SummarizeReadingRequest:
    request = SummarizeReadingRequest(
        options=options, model=model, request_id=request_id or _new_id()
    )
    if isinstance(reading, Reading) and reading.name:
        request.reading = reading.name
    else:
        given = reading.text if isinstance(reading, Reading) else reading
        request.document.CopyFrom(_as_items(Document, [given])[0])
    return request


def summarizing_job_requests(
    readings: Iterable[str | Document], options: SummaryOptions, model: str, request_id: str | None
) -> Upload:
    create = CreateSummarizingJobRequest(
        options=options, model=model, request_id=request_id or _new_id()
    )
    return _upload(create, AddDocumentsRequest, "documents", _as_items(Document, readings))


def _upload(create: Any, add: Callable[..., object], field: str, items: list[Item]) -> Upload:
    (_, first), *rest = _chunks(items)
    getattr(create, field).extend(first)
    create.item_count = len(items)
    return create, lambda job: (add(job=job, offset=at, **{field: chunk}) for at, chunk in rest)


def _new_id() -> str:
    return str(uuid.uuid4())


class ScoringFields(TypedDict, total=False):
    assignment: str
    reading: str
    reading_text: str
    question: str
    key_ideas: list[str]
    model: str
    request_id: str


def scoring_fields(
    source: Source, question: str, key_ideas: Iterable[str], model: str, request_id: str | None
) -> ScoringFields:
    if isinstance(key_ideas, str):
        raise TypeError("key_ideas takes a collection of texts, not one text.")
    fields = ScoringFields(
        question=question,
        key_ideas=list(key_ideas),
        model=model,
        request_id=request_id or _new_id(),
    )
    if isinstance(source, str):
        fields["reading_text"] = source[:_SENDABLE_CHARACTERS]
    elif isinstance(source, Assignment):
        fields["assignment"] = source.name
    elif source.name:
        fields["reading"] = source.name
    else:
        fields["reading_text"] = source.text[:_SENDABLE_CHARACTERS]
    return fields


def assignment_request(assignment: Assignment, request_id: str | None) -> CreateAssignmentRequest:
    return CreateAssignmentRequest(assignment=assignment, request_id=request_id or _new_id())


def update_request(assignment: Assignment, fields: Iterable[str]) -> UpdateAssignmentRequest:
    return UpdateAssignmentRequest(assignment=assignment, update_mask=FieldMask(paths=fields))


def calibration_request(
    name: str, grades: Iterable[Grade], content_scale: Scale | None, wording_scale: Scale | None
) -> CalibrateAssignmentRequest:
    content, wording = (
        Interval(low=scale[0], high=scale[1]) if scale else None
        for scale in (content_scale, wording_scale)
    )
    return CalibrateAssignmentRequest(
        name=name, grades=grades, content_scale=content, wording_scale=wording
    )


def headers(api_key: str | None) -> tuple[tuple[str, str], ...]:
    if api_key and not (api_key.isascii() and api_key.strip().isprintable()):
        raise ValueError("The API key has characters that no key has.")
    return (("authorization", f"Bearer {api_key.strip()}"),) if api_key else ()


def _as_items(kind: type[Item], items: Iterable[str | Item]) -> list[Item]:
    if isinstance(items, str):
        raise TypeError("A job takes a collection of texts, not one text.")
    messages = []
    for index, item in enumerate(items):
        message = kind()
        try:
            message.CopyFrom(item if isinstance(item, kind) else kind(text=item))
        except (TypeError, ValueError) as error:
            raise ValueError(f"The item at index {index} is not valid Unicode text.") from error
        if len(text := message.text) > _SENDABLE_CHARACTERS:
            message.text = text[:_SENDABLE_CHARACTERS]
        messages.append(message)
    return messages


def _chunks(items: list[Item]) -> Iterator[tuple[int, list[Item]]]:
    start = size = 0
    for index, item in enumerate(items):
        if index - start == _CHUNK_ITEMS or size > _CHUNK_BYTES:
            yield start, items[start:index]
            start, size = index, 0
        size += item.ByteSize()
    yield start, items[start:]
