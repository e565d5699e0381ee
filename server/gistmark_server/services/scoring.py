"""`ScoringService`."""

from gistmark.v1.jobs_pb2 import Job
from gistmark.v1.scoring_pb2 import (
    AddSummariesRequest,
    CreateScoringJobRequest,
    ScoreSummaryRequest,
    ScoreSummaryResponse,
)
from gistmark.v1.scoring_pb2_grpc import ScoringServiceServicer
from gistmark_jobs import readings
from gistmark_jobs.records import Kind, Source
from gistmark_server.messages import READINGS, id_in
from gistmark_server.services.submitting import SubmittingService
from gistmark_server.validation import checked_items, checked_reading


class ScoringService(SubmittingService, ScoringServiceServicer):
    kind = Kind.SCORING

    async def ScoreSummary(
        self, request: ScoreSummaryRequest, context: object
    ) -> ScoreSummaryResponse:
        [item] = checked_items([request.summary])
        result, job = await self.run_one(request, item, _source(request))
        return ScoreSummaryResponse(result=result, job=job)

    async def CreateScoringJob(self, request: CreateScoringJobRequest, context: object) -> Job:
        items = checked_items(request.summaries)
        return await self.create_job(request, items, request.item_count, _source(request))

    async def AddSummaries(self, request: AddSummariesRequest, context: object) -> Job:
        return await self.add_items(request.job, request.offset, checked_items(request.summaries))


def _source(request: ScoreSummaryRequest | CreateScoringJobRequest) -> Source:
    if request.reading:
        return Source(id_in(READINGS, request.reading))
    text = checked_reading(request.reading_text)
    return Source(readings.id_of(text), text)
