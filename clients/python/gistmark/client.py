"""The blocking client."""

import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Self, TypeVar

import grpc

from gistmark import _calls
from gistmark.errors import GistmarkError, typed_errors
from gistmark.tls import Tls, credentials
from gistmark.v1 import (
    assignments_pb2,
    jobs_pb2,
    models_pb2,
    readings_pb2,
    reviews_pb2,
    scoring_pb2,
)
from gistmark.v1.assignments_pb2 import Assignment, Grade
from gistmark.v1.assignments_pb2_grpc import AssignmentServiceStub
from gistmark.v1.jobs_pb2 import Job
from gistmark.v1.jobs_pb2_grpc import JobServiceStub
from gistmark.v1.models_pb2_grpc import ModelServiceStub
from gistmark.v1.readings_pb2 import Document, Reading
from gistmark.v1.readings_pb2_grpc import ReadingServiceStub
from gistmark.v1.results_pb2 import ItemResult
from gistmark.v1.reviews_pb2 import Review
from gistmark.v1.reviews_pb2_grpc import ReviewServiceStub
from gistmark.v1.scoring_pb2 import Summary
from gistmark.v1.scoring_pb2_grpc import ScoringServiceStub

Response = TypeVar("Response")


class Client:
    """Calls a Gistmark server. Threads can share one.

    Each call has `timeout` seconds, within which it waits for a server that is down and retries
    one that drops it. A retry never submits anything twice. Failures raise `GistmarkError`.
    """

    def __init__(
        self,
        address: str = _calls.DEFAULT_ADDRESS,
        *,
        api_key: str | None = None,
        tls: Tls | bool | None = None,
        timeout: float = _calls.DEFAULT_TIMEOUT,
    ) -> None:
        self.timeout = timeout
        self._headers = _calls.headers(api_key)
        if encryption := credentials(address, tls):
            self._channel = grpc.secure_channel(address, encryption, _calls.CHANNEL_OPTIONS)
        else:
            self._channel = grpc.insecure_channel(address, _calls.CHANNEL_OPTIONS)
        self._assignments = AssignmentServiceStub(self._channel)
        self._scoring = ScoringServiceStub(self._channel)
        self._reviews = ReviewServiceStub(self._channel)
        self._jobs = JobServiceStub(self._channel)
        self._readings = ReadingServiceStub(self._channel)
        self._models = ModelServiceStub(self._channel)

    def score(
        self,
        summary: str | Summary,
        reading: str | Reading | Assignment,
        *,
        question: str = "",
        key_ideas: Iterable[str] = (),
        model: str = "",
        request_id: str | None = None,
    ) -> scoring_pb2.ScoreSummaryResponse:
        """Score one summary against a reading's text, a `Reading` or an `Assignment`, and wait."""
        fields = _calls.scoring_fields(reading, question, key_ideas, model, request_id)
        request = _calls.score_request(summary, fields)
        return self._call(self._scoring.ScoreSummary, request)

    def submit(
        self,
        summaries: Iterable[str | Summary],
        reading: str | Reading | Assignment,
        *,
        question: str = "",
        key_ideas: Iterable[str] = (),
        model: str = "",
        request_id: str | None = None,
    ) -> Job:
        """Upload summaries as one job. Repeating a `request_id` resumes a broken upload."""
        fields = _calls.scoring_fields(reading, question, key_ideas, model, request_id)
        requests = _calls.job_requests(summaries, fields)
        return self._upload(self._scoring.CreateScoringJob, self._scoring.AddSummaries, *requests)

    def analyze_review(
        self, review: str | Review, *, model: str = "", request_id: str | None = None
    ) -> reviews_pb2.AnalyzeReviewResponse:
        """Analyse one review, and wait."""
        request = _calls.review_request(review, model, request_id)
        return self._call(self._reviews.AnalyzeReview, request)

    def submit_reviews(
        self, reviews: Iterable[str | Review], *, model: str = "", request_id: str | None = None
    ) -> Job:
        """Upload reviews as one job."""
        requests = _calls.review_job_requests(reviews, model, request_id)
        return self._upload(self._reviews.CreateReviewJob, self._reviews.AddReviews, *requests)

    def review_report(self, job: str) -> reviews_pb2.ReviewReport:
        return self._call(
            self._reviews.GetReviewReport, reviews_pb2.GetReviewReportRequest(job=job)
        )

    def summarize(
        self,
        reading: str | Document | Reading,
        *,
        words: int = 0,
        abstractive: bool = False,
        language: str = "",
        question: str = "",
        model: str = "",
        request_id: str | None = None,
    ) -> readings_pb2.SummarizeReadingResponse:
        """Outline and summarise one reading, and wait."""
        options = readings_pb2.SummaryOptions(
            words=words, abstractive=abstractive, language=language, question=question
        )
        request = _calls.summarize_request(reading, options, model, request_id)
        return self._call(self._readings.SummarizeReading, request)

    def submit_readings(
        self,
        readings: Iterable[str | Document],
        *,
        words: int = 0,
        abstractive: bool = False,
        language: str = "",
        question: str = "",
        model: str = "",
        request_id: str | None = None,
    ) -> Job:
        """Upload readings to summarise, as one job."""
        options = readings_pb2.SummaryOptions(
            words=words, abstractive=abstractive, language=language, question=question
        )
        requests = _calls.summarizing_job_requests(readings, options, model, request_id)
        service = self._readings
        return self._upload(service.CreateSummarizingJob, service.AddDocuments, *requests)

    def watch(self, job: str, *, timeout: float | None = None) -> Iterator[Job]:
        """Yield the job as it changes until it ends, through server restarts."""
        deadline = _calls.Deadline(timeout)
        while True:
            try:
                # Unlike the stream, this call gives up on a server that does not come back.
                with typed_errors():
                    self._jobs.GetJob(
                        jobs_pb2.GetJobRequest(name=job),
                        timeout=deadline.capped(self.timeout),
                        metadata=self._headers,
                    )
                    yield from self._jobs.WatchJob(
                        jobs_pb2.WatchJobRequest(name=job),
                        timeout=deadline.remaining(),
                        metadata=self._headers,
                        wait_for_ready=False,
                    )
                return
            except GistmarkError as error:
                _calls.raise_unless_resumable(error)
                time.sleep(_calls.RESUME_DELAY)

    def wait(self, job: str, *, timeout: float | None = None) -> Job:
        """Return the job once it has ended, in whichever state."""
        *_, ended = self.watch(job, timeout=timeout)
        return ended

    def results(self, job: str) -> Iterator[ItemResult]:
        """Yield every item of the job in order, with its outcome so far."""
        request = jobs_pb2.ListResultsRequest(parent=job, page_size=_calls.PAGE_SIZE)
        return self._pages(self._jobs.ListResults, request, "results")

    def jobs(self) -> Iterator[Job]:
        """Yield every job, newest first."""
        return self._pages(self._jobs.ListJobs, jobs_pb2.ListJobsRequest(), "jobs")

    def get_job(self, job: str) -> Job:
        return self._call(self._jobs.GetJob, jobs_pb2.GetJobRequest(name=job))

    def cancel_job(self, job: str) -> Job:
        return self._call(self._jobs.CancelJob, jobs_pb2.CancelJobRequest(name=job))

    def delete_job(self, job: str) -> None:
        self._call(self._jobs.DeleteJob, jobs_pb2.DeleteJobRequest(name=job))

    def delete_learner(self, learner_id: str) -> int:
        """Erase a learner's texts and results, and return how many items that was."""
        request = jobs_pb2.DeleteLearnerRequest(learner_id=learner_id)
        return (self._call(self._jobs.DeleteLearner, request)).item_count

    def create_assignment(
        self, assignment: Assignment, *, request_id: str | None = None
    ) -> Assignment:
        request = _calls.assignment_request(assignment, request_id)
        return self._call(self._assignments.CreateAssignment, request)

    def get_assignment(self, name: str) -> Assignment:
        request = assignments_pb2.GetAssignmentRequest(name=name)
        return self._call(self._assignments.GetAssignment, request)

    def assignments(self) -> Iterator[Assignment]:
        return self._pages(
            self._assignments.ListAssignments,
            assignments_pb2.ListAssignmentsRequest(),
            "assignments",
        )

    def update_assignment(self, assignment: Assignment, fields: Iterable[str] = ()) -> Assignment:
        """Change the named fields, or else those that have a value."""
        request = _calls.update_request(assignment, fields)
        return self._call(self._assignments.UpdateAssignment, request)

    def delete_assignment(self, name: str) -> None:
        request = assignments_pb2.DeleteAssignmentRequest(name=name)
        self._call(self._assignments.DeleteAssignment, request)

    def suggest_summaries(self, job: str, count: int = 10) -> list[int]:
        """Return the indexes of the job's summaries that are best to grade."""
        request = assignments_pb2.SuggestSummariesRequest(job=job, count=count)
        return list((self._call(self._assignments.SuggestSummaries, request)).indexes)

    def calibrate(
        self,
        assignment: str,
        grades: Iterable[Grade],
        *,
        content_scale: _calls.Scale | None = None,
        wording_scale: _calls.Scale | None = None,
    ) -> Assignment:
        request = _calls.calibration_request(assignment, grades, content_scale, wording_scale)
        return self._call(self._assignments.CalibrateAssignment, request)

    def create_reading(self, text: str) -> Reading:
        return self._call(self._readings.CreateReading, _calls.reading_request(text))

    def get_reading(self, name: str) -> Reading:
        return self._call(self._readings.GetReading, readings_pb2.GetReadingRequest(name=name))

    def delete_reading(self, name: str) -> None:
        self._call(self._readings.DeleteReading, readings_pb2.DeleteReadingRequest(name=name))

    def list_models(self) -> models_pb2.ListModelsResponse:
        return self._call(self._models.ListModels, models_pb2.ListModelsRequest())

    def close(self) -> None:
        self._channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _pages(self, method: Callable[..., Any], request: Any, field: str) -> Iterator[Any]:
        while True:
            page = self._call(method, request)
            yield from getattr(page, field)
            if not page.next_page_token:
                return
            request.page_token = page.next_page_token

    def _upload(
        self,
        create: Callable[..., Job],
        add: Callable[..., Job],
        first: object,
        rest: Callable[[str], Iterable[object]],
    ) -> Job:
        job = self._call(create, first)
        for addition in rest(job.name):
            job = self._call(add, addition)
        return job

    def _call(self, method: Callable[..., Response], request: object) -> Response:
        with typed_errors():
            return method(request, timeout=self.timeout, metadata=self._headers)
