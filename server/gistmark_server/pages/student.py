"""The student's page. It only ever reads the visitor's own work."""

from starlette.responses import JSONResponse, Response

from gistmark_jobs.errors import Refusal
from gistmark_server.classroom import learners, work
from gistmark_server.classroom.learners import NotAllowed
from gistmark_server.classroom.work import Work
from gistmark_server.pages.errors import PageError, as_page_error
from gistmark_server.pages.page import see
from gistmark_server.pages.visits import ActivityPage
from gistmark_server.validation import LIMITS

_LONGEST_DRAFT = 5 * LIMITS.text_characters


async def show(page: ActivityPage, status: int = 200, error: str = "") -> Response:
    page.needed_task()
    own = await _own_work(page)
    latest = own.attempts[-1] if own.attempts else None
    text = page.field("text") if error else own.learner.draft or (latest.text if latest else "")
    return await page.render("student", status, work=own, latest=latest, text=text, error=error)


async def submit(page: ActivityPage) -> Response:
    page.needed_task()
    try:
        if page.field("save"):
            await _keep_draft(page)
        else:
            await page.classroom.submit(page.visit.learner_id, _number(page), page.field("text"))
    except (NotAllowed, Refusal) as error:
        await _keep_draft(page)
        problem = as_page_error(error)
        return await show(page, problem.status, str(problem))
    return see(page.base)


async def save_draft(page: ActivityPage) -> Response:
    """A draft that arrives after its attempt was submitted is out of date."""
    if _number(page) != len((await _own_work(page)).learner.job_ids) + 1:
        return Response(status_code=409)
    await _keep_draft(page)
    return Response(status_code=204)


async def is_waiting(page: ActivityPage) -> Response:
    return JSONResponse((await _own_work(page)).is_waiting)


async def _own_work(page: ActivityPage) -> Work:
    return await page.backend.read(work.of_learner, page.activity, page.visit.learner_id)


async def _keep_draft(page: ActivityPage) -> None:
    if len(draft := page.field("text")) > _LONGEST_DRAFT:
        raise PageError(413, f"A summary can have at most {LIMITS.text_characters:,} characters.")
    await page.backend.write(learners.change, page.activity.id, page.visit.learner_id, draft=draft)


def _number(page: ActivityPage) -> int:
    typed = page.field("attempt")
    return int(typed) if typed.isdecimal() and len(typed) < 4 else 0
