"""Scoring and reviews with no LMS, for whoever sits at a server that has no keys."""

from starlette.responses import Response

from gistmark.v1.scoring_pb2 import CreateScoringJobRequest, Summary
from gistmark_jobs.errors import Refusal
from gistmark_server.authentication import CALLER, Keyring
from gistmark_server.pages import files
from gistmark_server.pages.course_feedback import CourseFeedback
from gistmark_server.pages.errors import PageError, as_page_error
from gistmark_server.pages.page import Handler, Page
from gistmark_server.services.local import LocalServices

_SECONDS = 120  # The first call may have to wait for the model's download.


def locally(keyring: Keyring, handler: Handler) -> Handler:
    async def admit(page: Page) -> Response:
        try:
            CALLER.set(await keyring.tenant_of(None))
        except Refusal:
            raise PageError(404, "Gistmark is running. Open it from your course.") from None
        is_post = page.request.method == "POST"
        is_framed = page.request.headers.get("sec-fetch-dest", "document") != "document"
        if is_framed or (is_post and not page.is_from_own_page):
            raise PageError(403, "Other sites cannot use this page.")
        return await handler(page)

    return admit


async def score(page: Page) -> Response:
    values = {name: page.field(name) for name in ("reading", "text")}
    if page.request.method != "POST":
        return await page.render("try_it", result=None, error="", **values)
    services = LocalServices(page.backend)
    try:
        uploaded = await files.uploaded_reading(page.form)
        values["reading"] = values["reading"] if uploaded is None else uploaded
        request = CreateScoringJobRequest(
            summaries=[Summary(text=values["text"])], reading_text=values["reading"]
        )
        job = await services.scoring.CreateScoringJob(request, None)
        result = await services.take_result(job, _SECONDS)
        if not result.WhichOneof("outcome"):
            raise PageError(503, "No worker answered. The server's log has the cause.")
    except (PageError, Refusal) as error:
        problem = as_page_error(error)
        return await page.render(
            "try_it", problem.status, result=None, error=str(problem), **values
        )
    return await page.render("try_it", result=result, error="", **values)


async def course_feedback(page: Page) -> Response:
    return await CourseFeedback(page, "try-it", "").answer()
