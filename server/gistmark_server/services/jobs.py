"""`JobService`."""

from collections.abc import AsyncIterator
from contextlib import aclosing

from google.protobuf.empty_pb2 import Empty
from sqlalchemy import Connection

from gistmark.errors import Reason
from gistmark.v1 import jobs_pb2
from gistmark.v1.jobs_pb2_grpc import JobServiceServicer
from gistmark_jobs import erasure, lifecycle, queries
from gistmark_jobs.errors import Refusal
from gistmark_jobs.records import Ref
from gistmark_server.backend import Service
from gistmark_server.messages import JOBS, job_message, result_message
from gistmark_server.paging import Page
from gistmark_server.validation import checked_id

# Under the 4 MiB that a gRPC client accepts by default.
_PAGE_BYTES = 3 << 20


class JobService(Service, JobServiceServicer):
    async def GetJob(self, request: jobs_pb2.GetJobRequest, context: object) -> jobs_pb2.Job:
        return job_message(await self.backend.read(queries.get_job, self.ref(JOBS, request.name)))

    async def ListJobs(
        self, request: jobs_pb2.ListJobsRequest, context: object
    ) -> jobs_pb2.ListJobsResponse:
        page = Page(JOBS, request.page_size, request.page_token)
        found = await self.backend.read(queries.list_jobs, self.tenant, page.start, page.size + 1)
        return jobs_pb2.ListJobsResponse(
            jobs=map(job_message, found[: page.size]),
            next_page_token=page.token(found[-1].number) if len(found) > page.size else "",
        )

    async def WatchJob(
        self, request: jobs_pb2.WatchJobRequest, context: object
    ) -> AsyncIterator[jobs_pb2.Job]:
        first = await self.backend.read(queries.get_job, self.ref(JOBS, request.name))
        sent = None
        async with aclosing(self.backend.dispatcher.watchers.follow(first)) as changes:
            async for job in changes:
                if (message := job_message(job)) != sent:
                    yield (sent := message)

    async def ListResults(
        self, request: jobs_pb2.ListResultsRequest, context: object
    ) -> jobs_pb2.ListResultsResponse:
        page = Page(request.parent, request.page_size, request.page_token)
        return await self.backend.read(_page_of_results, self.ref(JOBS, request.parent), page)

    async def CancelJob(self, request: jobs_pb2.CancelJobRequest, context: object) -> jobs_pb2.Job:
        job, outcomes = await self.backend.write(lifecycle.cancel_job, self.ref(JOBS, request.name))
        self.backend.metrics.count_items(outcomes)
        return job_message(job)

    async def DeleteJob(self, request: jobs_pb2.DeleteJobRequest, context: object) -> Empty:
        outcomes = await self.backend.write(erasure.delete_job, self.ref(JOBS, request.name))
        self.backend.metrics.count_items(outcomes)
        await self.backend.erase_log()
        return Empty()

    async def DeleteLearner(
        self, request: jobs_pb2.DeleteLearnerRequest, context: object
    ) -> jobs_pb2.DeleteLearnerResponse:
        if not (learner_id := checked_id("learner_id", request.learner_id)):
            raise Refusal(Reason.LEARNER_MISSING, "The learner_id is empty.")
        count = await self.backend.write(erasure.delete_learner, self.tenant, learner_id)
        await self.backend.erase_log()
        return jobs_pb2.DeleteLearnerResponse(item_count=count)


def _page_of_results(connection: Connection, ref: Ref, page: Page) -> jobs_pb2.ListResultsResponse:
    response = jobs_pb2.ListResultsResponse()
    room = _PAGE_BYTES
    job = queries.get_job(connection, ref)
    end = start = page.start or 0
    for result in queries.iterate_results(connection, job, start, page.size):
        message = result_message(result)
        room -= message.ByteSize()
        if response.results and room < 0:
            break
        response.results.append(message)
        end += 1
    if end < job.received_count:
        response.next_page_token = page.token(end)
    return response
