"""`ReadingService`."""

from google.protobuf.empty_pb2 import Empty

from gistmark.v1.readings_pb2 import (
    CreateReadingRequest,
    DeleteReadingRequest,
    GetReadingRequest,
    Reading,
)
from gistmark.v1.readings_pb2_grpc import ReadingServiceServicer
from gistmark_jobs import readings
from gistmark_server.backend import Service
from gistmark_server.messages import READINGS
from gistmark_server.validation import checked_reading


class ReadingService(Service, ReadingServiceServicer):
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
