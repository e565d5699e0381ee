"""The blocking client."""

import time
from collections.abc import Callable, Iterable, Iterator
from typing import Self, TypeVar

import grpc

from gistmark import _calls
from gistmark.errors import GistmarkError, typed_errors
from gistmark.v1 import jobs_pb2, models_pb2, readings_pb2, reviews_pb2, scoring_pb2
from gistmark.v1.jobs_pb2 import Job
from gistmark.v1.jobs_pb2_grpc import JobServiceStub
from gistmark.v1.models_pb2_grpc import ModelServiceStub
from gistmark.v1.readings_pb2 import Reading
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
        self, address: str = _calls.DEFAULT_ADDRESS, *, timeout: float = _calls.DEFAULT_TIMEOUT
    ) -> None:
        self.timeout = timeout
        self._channel = grpc.insecure_channel(address, _calls.CHANNEL_OPTIONS)
        self._scoring = ScoringServiceStub(self._channel)
        self._reviews = ReviewServiceStub(self._channel)
        self._jobs = JobServiceStub(self._channel)
        self._readings = ReadingServiceStub(self._channel)
        self._models = ModelServiceStub(self._channel)

    def score(
        self,
        summary: str | Summary,
        reading: str | Reading,
        *,
        model: str = "",
        request_id: str | None = None,
    ) -> scoring_pb2.ScoreSummaryResponse:
        """Score one summary against a reading's text or a registered `Reading`, and wait."""
        request = _calls.score_request(summary, reading, model, request_id)
        return self._call(self._scoring.ScoreSummary, request)

    def submit(
        self,
        summaries: Iterable[str | Summary],
        reading: str | Reading,
        *,
        model: str = "",
        request_id: str | None = None,
    ) -> Job:
        """Upload summaries as one job. Repeating a `request_id` resumes a broken upload."""
        requests = _calls.job_requests(summaries, reading, model, request_id)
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

    def watch(self, job: str, *, timeout: float | None = None) -> Iterator[Job]:
        """Yield the job as it changes until it ends, through server restarts."""
        deadline = _calls.Deadline(timeout)
        while True:
            try:
                # Unlike the stream, this call gives up on a server that does not come back.
                with typed_errors():
                    self._jobs.GetJob(
                        jobs_pb2.GetJobRequest(name=job), timeout=deadline.capped(self.timeout)
                    )
                    yield from self._jobs.WatchJob(
                        jobs_pb2.WatchJobRequest(name=job),
                        timeout=deadline.remaining(),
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
        while True:
            page = self._call(self._jobs.ListResults, request)
            yield from page.results
            if not page.next_page_token:
                return
            request.page_token = page.next_page_token

    def jobs(self) -> Iterator[Job]:
        """Yield every job, newest first."""
        request = jobs_pb2.ListJobsRequest()
        while True:
            page = self._call(self._jobs.ListJobs, request)
            yield from page.jobs
            if not page.next_page_token:
                return
            request.page_token = page.next_page_token

    def get_job(self, job: str) -> Job:
        return self._call(self._jobs.GetJob, jobs_pb2.GetJobRequest(name=job))

    def cancel_job(self, job: str) -> Job:
        return self._call(self._jobs.CancelJob, jobs_pb2.CancelJobRequest(name=job))

    def delete_job(self, job: str) -> None:
        self._call(self._jobs.DeleteJob, jobs_pb2.DeleteJobRequest(name=job))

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
            return method(request, timeout=self.timeout)
