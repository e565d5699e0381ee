"""`JobService`."""

from collections.abc import AsyncIterator
from contextlib import aclosing, closing

from google.protobuf.empty_pb2 import Empty
from sqlalchemy import Connection

from gistmark.v1 import jobs_pb2
from gistmark.v1.jobs_pb2_grpc import JobServiceServicer
from gistmark_jobs import lifecycle, queries
from gistmark_server.backend import Service
from gistmark_server.messages import JOBS, id_in, job_message, result_message
from gistmark_server.paging import Page

# Under the 4 MiB that a gRPC client accepts by default.
_PAGE_BYTES = 3 << 20


class JobService(Service, JobServiceServicer):
    async def GetJob(self, request: jobs_pb2.GetJobRequest, context: object) -> jobs_pb2.Job:
        return job_message(await self.backend.read(queries.get_job, id_in(JOBS, request.name)))

    async def ListJobs(
        self, request: jobs_pb2.ListJobsRequest, context: object
    ) -> jobs_pb2.ListJobsResponse:
        page = Page(JOBS, request.page_size, request.page_token)
        found = await self.backend.read(queries.list_jobs, page.start, page.size + 1)
        return jobs_pb2.ListJobsResponse(
            jobs=map(job_message, found[: page.size]),
            next_page_token=page.token(found[-1].key) if len(found) > page.size else "",
        )

    async def WatchJob(
        self, request: jobs_pb2.WatchJobRequest, context: object
    ) -> AsyncIterator[jobs_pb2.Job]:
        first = await self.backend.read(queries.get_job, id_in(JOBS, request.name))
        sent = None
        async with aclosing(self.backend.dispatcher.watchers.follow(first)) as changes:
            async for job in changes:
                if (message := job_message(job)) != sent:
                    yield (sent := message)

    async def ListResults(
        self, request: jobs_pb2.ListResultsRequest, context: object
    ) -> jobs_pb2.ListResultsResponse:
        page = Page(request.parent, request.page_size, request.page_token)
        return await self.backend.read(_page_of_results, id_in(JOBS, request.parent), page)

    async def CancelJob(self, request: jobs_pb2.CancelJobRequest, context: object) -> jobs_pb2.Job:
        job, outcomes = await self.backend.write(lifecycle.cancel_job, id_in(JOBS, request.name))
        self.backend.metrics.count_items(outcomes)
        return job_message(job)

    async def DeleteJob(self, request: jobs_pb2.DeleteJobRequest, context: object) -> Empty:
        outcomes = await self.backend.write(lifecycle.delete_job, id_in(JOBS, request.name))
        self.backend.metrics.count_items(outcomes)
        await self.backend.erase_log()
        return Empty()


def _page_of_results(
    connection: Connection, job_id: str, page: Page
) -> jobs_pb2.ListResultsResponse:
    response = jobs_pb2.ListResultsResponse()
    room = _PAGE_BYTES
    with closing(queries.iterate_results(connection, job_id, page.start or 0)) as results:
        for result in results:
            message = result_message(result)
            room -= message.ByteSize()
            if response.results and (room < 0 or len(response.results) == page.size):
                response.next_page_token = page.token(result.position)
                break
            response.results.append(message)
    return response
