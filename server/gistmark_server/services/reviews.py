"""`ReviewService`."""

from gistmark.v1 import reviews_pb2
from gistmark.v1.jobs_pb2 import Job
from gistmark.v1.reviews_pb2_grpc import ReviewServiceServicer
from gistmark_jobs.records import Kind
from gistmark_server.messages import JOBS
from gistmark_server.review_report.building import build_report
from gistmark_server.services.submitting import SubmittingService
from gistmark_server.validation import checked_items


class ReviewService(SubmittingService, ReviewServiceServicer):
    kind = Kind.REVIEWS

    async def AnalyzeReview(
        self, request: reviews_pb2.AnalyzeReviewRequest, context: object
    ) -> reviews_pb2.AnalyzeReviewResponse:
        [item] = checked_items([request.review])
        result, job = await self.run_one(request, item)
        return reviews_pb2.AnalyzeReviewResponse(result=result, job=job)

    async def CreateReviewJob(
        self, request: reviews_pb2.CreateReviewJobRequest, context: object
    ) -> Job:
        return await self.create_job(request, checked_items(request.reviews), request.item_count)

    async def AddReviews(self, request: reviews_pb2.AddReviewsRequest, context: object) -> Job:
        return await self.add_items(request.job, request.offset, checked_items(request.reviews))

    async def GetReviewReport(
        self, request: reviews_pb2.GetReviewReportRequest, context: object
    ) -> reviews_pb2.ReviewReport:
        return await self.backend.read(build_report, self.ref(JOBS, request.job))
