"""The asyncio client."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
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


class AsyncClient:
    """`Client` for asyncio, with the same methods. Create it inside the running event loop."""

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
            self._channel = grpc.aio.secure_channel(address, encryption, _calls.CHANNEL_OPTIONS)
        else:
            self._channel = grpc.aio.insecure_channel(address, _calls.CHANNEL_OPTIONS)
        self._assignments = AssignmentServiceStub(self._channel)
        self._scoring = ScoringServiceStub(self._channel)
        self._reviews = ReviewServiceStub(self._channel)
        self._jobs = JobServiceStub(self._channel)
        self._readings = ReadingServiceStub(self._channel)
        self._models = ModelServiceStub(self._channel)

    async def score(
        self,
        summary: str | Summary,
        reading: str | Reading | Assignment,
        *,
        question: str = "",
        key_ideas: Iterable[str] = (),
        model: str = "",
        request_id: str | None = None,
    ) -> scoring_pb2.ScoreSummaryResponse:
        fields = _calls.scoring_fields(reading, question, key_ideas, model, request_id)
        request = _calls.score_request(summary, fields)
        return await self._call(self._scoring.ScoreSummary, request)

    async def submit(
        self,
        summaries: Iterable[str | Summary],
        reading: str | Reading | Assignment,
        *,
        question: str = "",
        key_ideas: Iterable[str] = (),
        model: str = "",
        request_id: str | None = None,
    ) -> Job:
        fields = _calls.scoring_fields(reading, question, key_ideas, model, request_id)
        requests = _calls.job_requests(summaries, fields)
        return await self._upload(
            self._scoring.CreateScoringJob, self._scoring.AddSummaries, *requests
        )

    async def analyze_review(
        self, review: str | Review, *, model: str = "", request_id: str | None = None
    ) -> reviews_pb2.AnalyzeReviewResponse:
        request = _calls.review_request(review, model, request_id)
        return await self._call(self._reviews.AnalyzeReview, request)

    async def submit_reviews(
        self, reviews: Iterable[str | Review], *, model: str = "", request_id: str | None = None
    ) -> Job:
        requests = _calls.review_job_requests(reviews, model, request_id)
        return await self._upload(
            self._reviews.CreateReviewJob, self._reviews.AddReviews, *requests
        )

    async def review_report(self, job: str) -> reviews_pb2.ReviewReport:
        return await self._call(
            self._reviews.GetReviewReport, reviews_pb2.GetReviewReportRequest(job=job)
        )

    async def summarize(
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
        options = readings_pb2.SummaryOptions(
            words=words, abstractive=abstractive, language=language, question=question
        )
        request = _calls.summarize_request(reading, options, model, request_id)
        return await self._call(self._readings.SummarizeReading, request)

    async def submit_readings(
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
        options = readings_pb2.SummaryOptions(
            words=words, abstractive=abstractive, language=language, question=question
        )
        requests = _calls.summarizing_job_requests(readings, options, model, request_id)
        service = self._readings
        return await self._upload(service.CreateSummarizingJob, service.AddDocuments, *requests)

    async def watch(self, job: str, *, timeout: float | None = None) -> AsyncIterator[Job]:
        deadline = _calls.Deadline(timeout)
        while True:
            try:
                # Unlike the stream, this call gives up on a server that does not come back.
                with typed_errors():
                    await self._jobs.GetJob(
                        jobs_pb2.GetJobRequest(name=job),
                        timeout=deadline.capped(self.timeout),
                        metadata=self._headers,
                    )
                    async for update in self._jobs.WatchJob(
                        jobs_pb2.WatchJobRequest(name=job),
                        timeout=deadline.remaining(),
                        metadata=self._headers,
                        wait_for_ready=False,
                    ):
                        yield update
                return
            except GistmarkError as error:
                _calls.raise_unless_resumable(error)
                await asyncio.sleep(_calls.RESUME_DELAY)

    async def wait(self, job: str, *, timeout: float | None = None) -> Job:
        return [update async for update in self.watch(job, timeout=timeout)][-1]

    def results(self, job: str) -> AsyncIterator[ItemResult]:
        request = jobs_pb2.ListResultsRequest(parent=job, page_size=_calls.PAGE_SIZE)
        return self._pages(self._jobs.ListResults, request, "results")

    def jobs(self) -> AsyncIterator[Job]:
        return self._pages(self._jobs.ListJobs, jobs_pb2.ListJobsRequest(), "jobs")

    async def get_job(self, job: str) -> Job:
        return await self._call(self._jobs.GetJob, jobs_pb2.GetJobRequest(name=job))

    async def cancel_job(self, job: str) -> Job:
        return await self._call(self._jobs.CancelJob, jobs_pb2.CancelJobRequest(name=job))

    async def delete_job(self, job: str) -> None:
        await self._call(self._jobs.DeleteJob, jobs_pb2.DeleteJobRequest(name=job))

    async def delete_learner(self, learner_id: str) -> int:
        request = jobs_pb2.DeleteLearnerRequest(learner_id=learner_id)
        return (await self._call(self._jobs.DeleteLearner, request)).item_count

    async def create_assignment(
        self, assignment: Assignment, *, request_id: str | None = None
    ) -> Assignment:
        request = _calls.assignment_request(assignment, request_id)
        return await self._call(self._assignments.CreateAssignment, request)

    async def get_assignment(self, name: str) -> Assignment:
        request = assignments_pb2.GetAssignmentRequest(name=name)
        return await self._call(self._assignments.GetAssignment, request)

    def assignments(self) -> AsyncIterator[Assignment]:
        return self._pages(
            self._assignments.ListAssignments,
            assignments_pb2.ListAssignmentsRequest(),
            "assignments",
        )

    async def update_assignment(
        self, assignment: Assignment, fields: Iterable[str] = ()
    ) -> Assignment:
        request = _calls.update_request(assignment, fields)
        return await self._call(self._assignments.UpdateAssignment, request)

    async def delete_assignment(self, name: str) -> None:
        request = assignments_pb2.DeleteAssignmentRequest(name=name)
        await self._call(self._assignments.DeleteAssignment, request)

    async def suggest_summaries(self, job: str, count: int = 10) -> list[int]:
        request = assignments_pb2.SuggestSummariesRequest(job=job, count=count)
        return list((await self._call(self._assignments.SuggestSummaries, request)).indexes)

    async def calibrate(
        self,
        assignment: str,
        grades: Iterable[Grade],
        *,
        content_scale: _calls.Scale | None = None,
        wording_scale: _calls.Scale | None = None,
    ) -> Assignment:
        request = _calls.calibration_request(assignment, grades, content_scale, wording_scale)
        return await self._call(self._assignments.CalibrateAssignment, request)

    async def create_reading(self, text: str) -> Reading:
        return await self._call(self._readings.CreateReading, _calls.reading_request(text))

    async def get_reading(self, name: str) -> Reading:
        return await self._call(
            self._readings.GetReading, readings_pb2.GetReadingRequest(name=name)
        )

    async def delete_reading(self, name: str) -> None:
        await self._call(self._readings.DeleteReading, readings_pb2.DeleteReadingRequest(name=name))

    async def list_models(self) -> models_pb2.ListModelsResponse:
        return await self._call(self._models.ListModels, models_pb2.ListModelsRequest())

    async def close(self) -> None:
        await self._channel.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    async def _pages(
        self, method: Callable[..., Any], request: Any, field: str
    ) -> AsyncIterator[Any]:
        while True:
            page = await self._call(method, request)
            for entry in getattr(page, field):
                yield entry
            if not page.next_page_token:
                return
            request.page_token = page.next_page_token

    async def _upload(
        self,
        create: Callable[..., Awaitable[Job]],
        add: Callable[..., Awaitable[Job]],
        first: object,
        rest: Callable[[str], Iterable[object]],
    ) -> Job:
        job = await self._call(create, first)
        for addition in rest(job.name):
            job = await self._call(add, addition)
        return job

    async def _call(self, method: Callable[..., Awaitable[Response]], request: object) -> Response:
        with typed_errors():
            return await method(request, timeout=self.timeout, metadata=self._headers)
