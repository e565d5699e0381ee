"""What the sync and async clients share: channel settings and the building of requests."""

import json
import time
import uuid
from collections.abc import Iterable, Iterator
from typing import TypedDict

import grpc

from gistmark.errors import GistmarkError
from gistmark.v1.readings_pb2 import CreateReadingRequest, Reading
from gistmark.v1.scoring_pb2 import CreateScoringJobRequest, ScoreSummaryRequest, Summary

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


def score_request(
    summary: str | Summary, reading: str | Reading, model: str, request_id: str | None
) -> ScoreSummaryRequest:
    return ScoreSummaryRequest(
        summary=_as_summary(summary), **_shared_fields(reading, model, request_id)
    )


def reading_request(text: str) -> CreateReadingRequest:
    return CreateReadingRequest(reading=Reading(text=text[:_SENDABLE_CHARACTERS]))


def job_requests(
    summaries: Iterable[str | Summary], reading: str | Reading, model: str, request_id: str | None
) -> tuple[CreateScoringJobRequest, list[tuple[int, list[Summary]]]]:
    """Return the request that creates a job, then each further chunk with its offset."""
    if isinstance(summaries, str):
        raise TypeError("summaries must be a collection of texts, not one text")
    messages = [_as_summary(summary, index) for index, summary in enumerate(summaries)]
    (_, first), *rest = _chunks(messages)
    request = CreateScoringJobRequest(
        summaries=first, item_count=len(messages), **_shared_fields(reading, model, request_id)
    )
    return request, rest


class _SharedFields(TypedDict, total=False):
    reading: str
    reading_text: str
    model: str
    request_id: str


def _shared_fields(reading: str | Reading, model: str, request_id: str | None) -> _SharedFields:
    fields = _SharedFields(model=model, request_id=request_id or str(uuid.uuid4()))
    if isinstance(reading, str):
        fields["reading_text"] = reading[:_SENDABLE_CHARACTERS]
    elif reading.name:
        fields["reading"] = reading.name
    else:
        fields["reading_text"] = reading.text[:_SENDABLE_CHARACTERS]
    return fields


def _as_summary(summary: str | Summary, index: int = 0) -> Summary:
    try:
        message = summary if isinstance(summary, Summary) else Summary(text=summary)
    except (TypeError, ValueError) as error:
        raise ValueError(f"The summary at index {index} is not valid Unicode text.") from error
    if len(message.text) <= _SENDABLE_CHARACTERS:
        return message
    return Summary(
        text=message.text[:_SENDABLE_CHARACTERS],
        item_id=message.item_id,
        learner_id=message.learner_id,
    )


def _chunks(summaries: list[Summary]) -> Iterator[tuple[int, list[Summary]]]:
    start = size = 0
    for index, summary in enumerate(summaries):
        if index - start == _CHUNK_ITEMS or size > _CHUNK_BYTES:
            yield start, summaries[start:index]
            start, size = index, 0
        size += summary.ByteSize()
    yield start, summaries[start:]
