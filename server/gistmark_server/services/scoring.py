"""`ScoringService`."""

import asyncio
from collections import Counter

from gistmark.errors import Reason
from gistmark.v1 import jobs_pb2
from gistmark.v1.scoring_pb2 import (
    AddSummariesRequest,
    CreateScoringJobRequest,
    ScoreSummaryRequest,
    ScoreSummaryResponse,
)
from gistmark.v1.scoring_pb2_grpc import ScoringServiceServicer
from gistmark_jobs import queries, readings, submissions
from gistmark_jobs.errors import Refusal
from gistmark_jobs.records import Failure, Job, NewItem, NewJob, Queue, outcome_label
from gistmark_server import validation
from gistmark_server.backend import Service
from gistmark_server.messages import JOBS, READINGS, id_in, job_message, result_message
from gistmark_server.validation import LIMITS


class ScoringService(Service, ScoringServiceServicer):
    async def ScoreSummary(
        self, request: ScoreSummaryRequest, context: object
    ) -> ScoreSummaryResponse:
        [item] = validation.checked_items([request.summary])
        if item.failure:
            raise Refusal(item.failure.reason, item.failure.message)
        job = await self._create(request, Queue.INTERACTIVE, [item], 1)
        await self._wait(job)
        [result] = await self.backend.read(queries.list_results, job.id, 0, 1)
        if isinstance(result.outcome, Failure):
            raise Refusal(result.outcome.reason, result.outcome.message, job=JOBS + job.id)
        return ScoreSummaryResponse(result=result_message(result), job=JOBS + job.id)

    async def CreateScoringJob(
        self, request: CreateScoringJobRequest, context: object
    ) -> jobs_pb2.Job:
        item_count = request.item_count or len(request.summaries)
        if item_count > LIMITS.job_items:
            raise validation.over_limit(Reason.TOO_MANY_ITEMS, "A job", LIMITS.job_items, "items")
        if item_count < max(1, len(request.summaries)):
            raise Refusal(
                Reason.INVALID_ITEM_COUNT,
                "A job needs at least one summary, and item_count must cover those sent.",
            )
        items = validation.checked_items(request.summaries)
        return job_message(await self._create(request, Queue.BULK, items, item_count))

    async def AddSummaries(self, request: AddSummariesRequest, context: object) -> jobs_pb2.Job:
        if not request.summaries:
            raise Refusal(Reason.INVALID_ITEM_COUNT, "A chunk needs at least one summary.")
        items = validation.checked_items(request.summaries)
        job, is_new = await self.backend.write(
            submissions.add_items, id_in(JOBS, request.job), request.offset, items
        )
        if is_new:
            self._count_failures(items)
        return job_message(job)

    async def _create(
        self,
        request: ScoreSummaryRequest | CreateScoringJobRequest,
        queue: Queue,
        items: list[NewItem],
        item_count: int,
    ) -> Job:
        if request.reading:
            reading_id, inline_reading = id_in(READINGS, request.reading), None
        else:
            inline_reading = validation.checked_reading(request.reading_text)
            reading_id = readings.id_of(inline_reading)
        new = NewJob(
            request_id=validation.checked_id("request_id", request.request_id),
            model=self._model(request.model),
            queue=queue,
            reading_id=reading_id,
            inline_reading=inline_reading,
            item_count=item_count,
            items=items,
        )
        job, is_new = await self.backend.write(submissions.create_job, new)
        if is_new:
            self._count_failures(items)
        return job

    def _model(self, name: str) -> str:
        settings = self.backend.settings
        if name and name not in settings.model_names:
            raise Refusal(
                Reason.MODEL_NOT_FOUND,
                f"No model has that name. The models are: {', '.join(settings.model_names)}.",
            )
        return name or settings.default_model

    async def _wait(self, job: Job) -> None:
        seconds = self.backend.settings.max_wait_seconds
        try:
            async with asyncio.timeout(seconds):
                async for _ in self.backend.dispatcher.watchers.follow(job, is_waiting_call=True):
                    pass
        except TimeoutError:
            raise Refusal(
                Reason.WAIT_TIMED_OUT,
                f"No worker scored the summary in {seconds:g} s. Its job goes on.",
                job=JOBS + job.id,
            ) from None

    def _count_failures(self, items: list[NewItem]) -> None:
        failures = Counter(outcome_label(item.failure) for item in items if item.failure)
        self.backend.metrics.count_items(failures)
