"""Who is looking at an activity's page.

A frame may have no cookies, so the signed visit is in the address. Where the browser does keep our
cookie, the visit is bound to it, and a copied address is of no use to anyone else.
"""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from itsdangerous import BadData
from sqlalchemy import Connection
from starlette.responses import Response

from gistmark_jobs.records import digest
from gistmark_server.authentication import CALLER
from gistmark_server.classroom import activities
from gistmark_server.classroom.actions import Classroom
from gistmark_server.classroom.activities import Activity, Task
from gistmark_server.lti import keys, platforms
from gistmark_server.lti.keys import Keys
from gistmark_server.pages.errors import PageError
from gistmark_server.pages.page import Handler, Page

COOKIE = "__Host-gistmark"
VISIT_SECONDS = 12 * 3600


class Visit(NamedTuple):
    activity_id: str
    learner_id: str
    is_teacher: bool
    browser: str

    def path(self, tool_keys: Keys) -> str:
        return f"/activity/{tool_keys.signer('visit').dumps(self)}"


@dataclass
class ActivityPage(Page):
    visit: Visit
    activity: Activity
    task: Task | None

    @property
    def base(self) -> str:
        return f"/activity/{self.request.path_params['visit']}"

    @property
    def classroom(self) -> Classroom:
        return Classroom(self.backend, self.activity)

    def needed_task(self) -> Task:
        if not self.task:
            raise PageError(409, "This activity has not been set up yet. Ask your teacher.")
        return self.task

    async def render(self, template: str, status: int = 200, /, **values: Any) -> Response:
        shared = {"base": self.base, "activity": self.activity, "task": self.task, "error": ""}
        return await super().render(template, status, **shared | values)


ActivityHandler = Callable[[ActivityPage], Awaitable[Response]]


def browser_of(page: Page) -> str:
    cookie = page.request.cookies.get(COOKIE)
    return digest(cookie) if cookie else ""


def for_roles(
    *, teacher: ActivityHandler | None = None, student: ActivityHandler | None = None
) -> Handler:
    async def admit(page: Page) -> Response:
        token = page.request.path_params["visit"]
        visit, activity, task = await page.backend.read(_open, token, browser_of(page))
        if not (handler := teacher if visit.is_teacher else student):
            raise PageError(403, f"This page is for {'teachers' if teacher else 'students'} only.")
        CALLER.set(activity.tenant)
        return await handler(ActivityPage(**vars(page), visit=visit, activity=activity, task=task))

    return admit


def _open(connection: Connection, token: str, browser: str) -> tuple[Visit, Activity, Task | None]:
    try:
        visit = Visit(*keys.load(connection).signer("visit").loads(token, VISIT_SECONDS))
    except BadData:
        raise PageError(403, "This page has expired. Open it again from the course.") from None
    if visit.browser and visit.browser != browser:
        raise PageError(403, "This page belongs to another browser. Open it from the course.")
    activity = activities.get(connection, visit.activity_id)
    platforms.get(connection, activity.platform_id)  # It may have been removed since.
    return visit, activity, activities.task_of(connection, activity)
