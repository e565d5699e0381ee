"""Turn the store's records into protobuf messages."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, Literal

from gistmark.v1 import assignments_pb2, jobs_pb2, results_pb2
from gistmark.v1.jobs_pb2 import JobState
from gistmark.v1.reviews_pb2 import Review
from gistmark_jobs.assignments import Assignment
from gistmark_jobs.records import Ending, Failure, ItemResult, Job, Kind, Queue
from gistmark_server.calibration import Calibration

CRITERIA: tuple[Literal["content", "wording"], ...] = ("content", "wording")
ASSIGNMENTS = "assignments/"
JOBS = "jobs/"
READINGS = "readings/"

_ENDINGS = {
    Ending.SUCCEEDED: JobState.JOB_STATE_SUCCEEDED,
    Ending.FAILED: JobState.JOB_STATE_FAILED,
    Ending.CANCELLED: JobState.JOB_STATE_CANCELLED,
}


def assignment_message(assignment: Assignment) -> assignments_pb2.Assignment:
    message = assignments_pb2.Assignment(
        name=ASSIGNMENTS + assignment.id,
        display_name=assignment.display_name,
        reading=READINGS + assignment.reading_id,
        question=assignment.question,
        key_ideas=assignment.key_ideas,
        model=assignment.model,
        model_revision=assignment.model_revision,
    )
    for name, fitted in assignment.calibrations.items():
        shown = {field: fitted[field] for field in ("offset", "slope", "grade_count")}
        getattr(message, f"{name}_calibration").CopyFrom(assignments_pb2.Calibration(**shown))
    return message


def job_message(job: Job) -> jobs_pb2.Job:
    message = jobs_pb2.Job(
        name=JOBS + job.id,
        state=_state(job),
        kind=job.kind,
        model=job.model,
        request_id=job.request_id,
        assignment=ASSIGNMENTS + job.assignment_id if job.assignment_id else "",
        interactive=job.queue == Queue.INTERACTIVE,
        item_count=job.item_count,
        received_count=job.received_count,
        succeeded_count=job.succeeded_count,
        failed_count=job.failed_count,
        failure=_failure(job.failure) if job.ending == Ending.FAILED else None,
    )
    message.create_time.FromDatetime(datetime.fromtimestamp(job.created_at, UTC))
    if job.ended_at is not None:
        message.end_time.FromDatetime(datetime.fromtimestamp(job.ended_at, UTC))
    return message


def result_message(result: ItemResult) -> results_pb2.ItemResult:
    outcome = result.outcome
    message = results_pb2.ItemResult(
        index=result.position,
        item_id=result.item_id,
        learner_id=result.learner_id,
        model_revision=result.model_revision,
        failure=_failure(outcome) if isinstance(outcome, Failure) else None,
    )
    if not isinstance(outcome, dict):
        return message
    match Kind(result.kind):
        case Kind.SCORING:
            message.scores.CopyFrom(results_pb2.SummaryScores(**outcome))
            _calibrate(message.scores, result.calibrations)
        case Kind.REVIEWS:
            _fill_analysis(message.review, result.text, outcome)
        case Kind.SUMMARIZING:
            _fill_summary(message.reading, result.text, outcome)
    return message


def review_messages(
    texts: Sequence[str], groups: Sequence[str], actual: Mapping[str, Sequence[float | None]]
) -> list[Review]:
    reviews = [Review(text=text, group=group) for text, group in zip(texts, groups, strict=True)]
    for aspect, ratings in actual.items():
        for review, rating in zip(reviews, ratings, strict=True):
            if rating is not None:
                review.actual_ratings[aspect] = rating
    return reviews


def _calibrate(scores: results_pb2.SummaryScores, calibrations: dict[str, dict[str, Any]]) -> None:
    for name, stored in calibrations.items():
        fitted, raw = Calibration(**stored), getattr(scores, name)
        standing = getattr(scores, f"{name}_standing")
        standing.calibrated_score = fitted.apply(raw)
        standing.calibrated_interval.low = fitted.apply(raw, -fitted.margin)
        standing.calibrated_interval.high = fitted.apply(raw, fitted.margin)
        standing.level = fitted.level(raw)
    if len(calibrations) == len(CRITERIA):
        scores.provisional = False


def _fill_analysis(message: results_pb2.ReviewAnalysis, text: str, stored: dict[str, Any]) -> None:
    """The stored matrices have a row for each sentence and a column for each aspect."""
    message.text = text
    for start, end in stored["spans"]:
        message.sentences.add(start=start, end=end)
    for column, (name, *_) in enumerate(stored["scales"]):
        message.aspects.add(
            aspect=name,
            rating=stored["ratings"][column],
            attention=[row[column] for row in stored["attention"]],
            sentence_ratings=[row[column] for row in stored["sentence_ratings"]],
            explanatory_values=[row[column] for row in stored["levels"]],
        )


def _fill_summary(message: results_pb2.ReadingSummary, text: str, stored: dict[str, Any]) -> None:
    message.text, message.language = text, stored["language"]
    for row, (start, end) in enumerate(stored["spans"]):
        message.sentences.add(
            span=results_pb2.Span(start=start, end=end),
            text=stored["sentences"][row],
            parent=stored["parents"][row],
            salience=stored["salience"][row],
            is_key_idea=row in stored["key_sentences"],
            paragraph=stored["paragraphs"][row],
        )
    for row, line, english in stored["lines"]:
        message.lines.add(sentence=row, text=line, english=english)
    message.summary = " ".join(line.text for line in message.lines)


def _state(job: Job) -> JobState.ValueType:
    if job.ending:
        return _ENDINGS[Ending(job.ending)]
    if job.received_count < job.item_count:
        return JobState.JOB_STATE_UPLOADING
    return JobState.JOB_STATE_RUNNING if job.next_position else JobState.JOB_STATE_QUEUED


def _failure(failure: Failure | None) -> results_pb2.Failure | None:
    return results_pb2.Failure(reason=failure.reason, message=failure.message) if failure else None
