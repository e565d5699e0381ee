"""`ReadingService`."""

from google.protobuf.empty_pb2 import Empty

from gistmark.v1.jobs_pb2 import Job
from gistmark.v1.readings_pb2 import (
    AddDocumentsRequest,
    CreateReadingRequest,
    CreateSummarizingJobRequest,
    DeleteReadingRequest,
    Document,
    GetReadingRequest,
    Reading,
    SummarizeReadingRequest,
    SummarizeReadingResponse,
)
from gistmark.v1.readings_pb2_grpc import ReadingServiceServicer
from gistmark_jobs import readings
from gistmark_jobs.records import Kind, Source
from gistmark_server.messages import READINGS
from gistmark_server.services.submitting import SubmittingService
from gistmark_server.validation import checked_documents, checked_options, checked_reading


class ReadingService(SubmittingService, ReadingServiceServicer):
    kind = Kind.SUMMARIZING

    async def CreateReading(self, request: CreateReadingRequest, context: object) -> Reading:
        text = checked_reading(request.reading.text)
        reading_id = await self.backend.write(readings.register, self.tenant, text)
        return Reading(name=READINGS + reading_id, text=text)

    async def GetReading(self, request: GetReadingRequest, context: object) -> Reading:
        text = await self.backend.read(readings.registered_text, self.ref(READINGS, request.name))
        return Reading(name=request.name, text=text)

    async def DeleteReading(self, request: DeleteReadingRequest, context: object) -> Empty:
        await self.backend.write(readings.unregister, self.ref(READINGS, request.name))
        await self.backend.erase_log()
        return Empty()

    async def SummarizeReading(
        self, request: SummarizeReadingRequest, context: object
    ) -> SummarizeReadingResponse:
        source = Source(brief=checked_options(self.backend.settings, request.options))
        document = request.document
        if request.reading:
            reading = await self.GetReading(GetReadingRequest(name=request.reading), context)
            document = Document(text=reading.text)
        [item] = checked_documents([document])
        result, job = await self.run_one(request, item, source)
        return SummarizeReadingResponse(result=result, job=job)

    async def CreateSummarizingJob(
        self, request: CreateSummarizingJobRequest, context: object
    ) -> Job:
        source = Source(brief=checked_options(self.backend.settings, request.options))
        items = checked_documents(request.documents)
        return await self.create_job(request, items, request.item_count, source)

    async def AddDocuments(self, request: AddDocumentsRequest, context: object) -> Job:
        items = checked_documents(request.documents)
        return await self.add_items(request.job, request.offset, items)
