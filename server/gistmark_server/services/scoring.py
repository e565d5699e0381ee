"""`ScoringService`."""

from gistmark.errors import Reason
from gistmark.v1.jobs_pb2 import Job
from gistmark.v1.scoring_pb2 import (
    AddSummariesRequest,
    CreateScoringJobRequest,
    ScoreSummaryRequest,
    ScoreSummaryResponse,
)
from gistmark.v1.scoring_pb2_grpc import ScoringServiceServicer
from gistmark_jobs import readings
from gistmark_jobs.errors import Refusal
from gistmark_jobs.records import Kind, Source
from gistmark_server.messages import ASSIGNMENTS, READINGS
from gistmark_server.services.submitting import SubmittingService
from gistmark_server.validation import checked_brief, checked_items, checked_reading


class ScoringService(SubmittingService, ScoringServiceServicer):
    kind = Kind.SCORING

    async def ScoreSummary(
        self, request: ScoreSummaryRequest, context: object
    ) -> ScoreSummaryResponse:
        [item] = checked_items([request.summary])
        result, job = await self.run_one(request, item, self._source(request))
        return ScoreSummaryResponse(result=result, job=job)

    async def CreateScoringJob(self, request: CreateScoringJobRequest, context: object) -> Job:
        items = checked_items(request.summaries)
        return await self.create_job(request, items, request.item_count, self._source(request))

    async def AddSummaries(self, request: AddSummariesRequest, context: object) -> Job:
        return await self.add_items(request.job, request.offset, checked_items(request.summaries))

    def _source(self, request: ScoreSummaryRequest | CreateScoringJobRequest) -> Source:
        if request.assignment:
            if request.model or request.question or request.key_ideas:
                raise Refusal(
                    Reason.INVALID_ASSIGNMENT,
                    "An assignment has its own model, question and key ideas. Leave those empty.",
                )
            return Source(assignment_id=self.ref(ASSIGNMENTS, request.assignment).id)
        brief = checked_brief(request.question, request.key_ideas)
        if request.reading:
            return Source(reading_id=self.ref(READINGS, request.reading).id, brief=brief)
        text = checked_reading(request.reading_text)
        return Source(
            reading_id=readings.ref_of(self.tenant, text).id, inline_text=text, brief=brief
        )
