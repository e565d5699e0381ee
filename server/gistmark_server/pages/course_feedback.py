"""Upload a course's evaluations, and read their report. Each owner has one upload at a time."""

from contextlib import suppress
from dataclasses import dataclass

from sqlalchemy import Connection
from starlette.responses import HTMLResponse, Response

from gistmark.v1.jobs_pb2 import GetJobRequest, Job
from gistmark.v1.reviews_pb2 import CreateReviewJobRequest, Review
from gistmark_jobs import queries
from gistmark_jobs.errors import Refusal
from gistmark_jobs.records import Kind, Ref, new_id
from gistmark_server.authentication import CALLER
from gistmark_server.messages import JOBS, result_message, review_messages
from gistmark_server.pages import files
from gistmark_server.pages.errors import PageError, as_page_error
from gistmark_server.pages.page import Page, download, see
from gistmark_server.review_report.building import build_report
from gistmark_server.review_report.page import render_page
from gistmark_server.services.local import LocalServices
from gistmark_server.validation import check_request_size

_LOADING_SECONDS, _ANALYSING_SECONDS = 30, 10
_REPORT_POLICY = "default-src 'none'; style-src 'unsafe-inline'"


@dataclass(frozen=True)
class CourseFeedback:
    page: Page
    owner: str
    home: str
    """The path under which its own pages are."""

    async def answer(self) -> Response:
        """A POST uploads or deletes. A GET shows the form, or with `report` the report."""
        if self.page.request.method == "POST":
            try:
                await (self._delete() if self.page.field("delete") else self._upload())
            except (PageError, Refusal) as error:
                problem = as_page_error(error)
                return await self._form(problem.status, str(problem))
            return see(f"{self.home}/feedback")
        if not (wanted := self.page.field("report")):
            return await self._form()
        html = await self.page.backend.read(_report, self._job)
        if wanted == "file":
            return download(html, "text/html", "course-feedback.html")
        return HTMLResponse(html, headers={"Content-Security-Policy": _REPORT_POLICY})

    @property
    def _services(self) -> LocalServices:
        return LocalServices(self.page.backend)

    @property
    def _request_id(self) -> str:
        return f"course-feedback/{self.owner}"

    @property
    def _job(self) -> Ref:
        return Ref(CALLER.get(), new_id(CALLER.get(), self._request_id))

    async def _form(self, status: int = 200, error: str = "") -> Response:
        job: Job | None = None
        with suppress(Refusal):
            job = await self._services.jobs.GetJob(GetJobRequest(name=JOBS + self._job.id), None)
        typed = {name: self.page.field(name) for name in ("columns", "group")}
        return await self.page.render(
            "course_feedback", status, home=self.home, job=job, error=error, **typed
        )

    async def _upload(self) -> None:
        page, service = self.page, self._services.reviews
        found = await files.uploaded_survey(page.form, page.lines("columns"), page.field("group"))
        if not found:
            raise PageError(400, "Choose a file.")
        survey, groups = found
        check_request_size(survey.texts)
        # A result names the model's aspects, and so the columns that hold actual ratings.
        probe = CreateReviewJobRequest(reviews=[Review(text="1")])
        job = await service.CreateReviewJob(probe, None)
        aspects = (await self._services.take_result(job, _LOADING_SECONDS)).review.aspects
        actual = survey.actual_ratings([aspect.aspect for aspect in aspects])
        request = CreateReviewJobRequest(
            reviews=review_messages(survey.texts, groups, actual), request_id=self._request_id
        )
        await self._delete()
        job = await service.CreateReviewJob(request, None)
        await self._services.wait(job.name, _ANALYSING_SECONDS)

    async def _delete(self) -> None:
        with suppress(Refusal):
            await self._services.delete(JOBS + self._job.id)


def _report(connection: Connection, ref: Ref) -> str:
    report = build_report(connection, ref)
    results = list(
        queries.iterate_results(connection, queries.get_job(connection, ref, Kind.REVIEWS))
    )
    actual = {
        aspect.aspect: [result.details["actual"].get(aspect.aspect) for result in results]
        for aspect in report.aspects
    }
    texts = [result.text for result in results]
    return render_page("course feedback", report, texts, [*map(result_message, results)], actual)
