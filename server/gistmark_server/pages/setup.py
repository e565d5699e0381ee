"""The teacher's set-up page: the reading, then its key ideas and the rules. Also its outline."""

from typing import Any

from pydantic import ValidationError
from starlette.responses import Response

from gistmark_jobs.errors import Refusal
from gistmark_server.classroom import activities, learners, releasing
from gistmark_server.classroom.activities import Activity
from gistmark_server.classroom.learners import NotAllowed
from gistmark_server.classroom.rules import Rules
from gistmark_server.lti import deep_links, keys, platforms
from gistmark_server.lti.registration import LAUNCH_PATH
from gistmark_server.outlines import main_branches
from gistmark_server.pages import files
from gistmark_server.pages.errors import PageError, as_page_error
from gistmark_server.pages.page import see
from gistmark_server.pages.visits import ActivityPage
from gistmark_server.validation import checked_reading

_LABELS = {
    "content_percent": "The weight of Content must be a whole number from 0 to 100.",
    "level_points": "The points of each level must be a number from 0 to 10,000.",
    "attempts": "The attempts must be a whole number from 1 to 20.",
}


async def show(page: ActivityPage) -> Response:
    values = {"title": "", "reading": "", "question": "", "ideas": ""}
    if page.task:
        assignment = page.task.assignment
        values = {
            "title": assignment.display_name,
            "reading": page.task.reading,
            "question": assignment.question,
            "ideas": "\n\n".join(assignment.key_ideas),
        }
    return await _form(page, values | page.activity.rules.model_dump(), bool(page.task))


async def show_outline(page: ActivityPage) -> Response:
    if not page.task:
        return see(f"{page.base}/setup")
    outline = await page.classroom.outline(page.task.reading, page.task.assignment.question)
    return await page.render("outline", outline=outline, root=outline and main_branches(outline))


async def save(page: ActivityPage) -> Response:
    for other, title in await _others(page):
        if other.id == page.field("existing"):
            return await _return_link(page, other.id, title, other.rules)
    has_rules = "attempts" in page.form
    values = {name: page.field(name).strip() for name in ("title", "question", "ideas")}
    values["reading"] = page.field("reading") if "reading" in page.form else _reading(page)
    rules = _typed_rules(page) if has_rules else page.activity.rules.model_dump()
    try:
        uploaded = await files.uploaded_reading(page.form)
        if uploaded is not None:
            values["reading"] = uploaded.replace("\r\n", "\n")
        checked_reading(values["reading"])
        if not values["title"]:
            raise PageError(400, "The activity needs a title.")
        if uploaded is not None or not has_rules or page.field("suggest"):
            if outline := await page.classroom.outline(values["reading"], values["question"]):
                values["ideas"] = "\n\n".join(s.text for s in outline.sentences if s.is_key_idea)
            return await _form(page, values | rules, True, has_no_ideas=not outline)
        checked = _checked(rules)
        await page.classroom.set_task(
            page.task, values["title"], values["reading"], values["question"], page.lines("ideas")
        )
    except (NotAllowed, PageError, Refusal) as error:
        problem = as_page_error(error)
        return await _form(page, values | rules, has_rules, problem.status, error=str(problem))
    await page.backend.write(releasing.set_rules, page.activity.id, checked)
    if page.activity.deep_link:
        return await _return_link(page, page.activity.id, values["title"], checked)
    return see(page.base)


async def _form(
    page: ActivityPage, values: dict[str, Any], has_rules: bool, status: int = 200, **more: Any
) -> Response:
    is_fixed = bool(page.task) and await page.backend.read(
        learners.have_submitted, page.activity.id
    )
    shown = {"values": values, "has_rules": has_rules, "is_fixed": is_fixed, "has_no_ideas": False}
    return await page.render("setup", status, others=await _others(page), **shown | more)


async def _others(page: ActivityPage) -> list[tuple[Activity, str]]:
    """A request for a deep link does not say if the link has an activity, so the teacher must."""
    if not page.activity.deep_link:
        return []
    return await page.backend.read(activities.others_in_course, page.activity)


def _reading(page: ActivityPage) -> str:
    return page.task.reading if page.task else ""


def _typed_rules(page: ActivityPage) -> dict[str, Any]:
    return {name: page.field(name) for name in ("content_percent", "attempts", "counts")} | {
        "level_points": [page.field(f"points{level}") for level in range(1, 5)],
        "shows_ideas": "shows_ideas" in page.form,
        "is_automatic": "is_automatic" in page.form,
    }


def _checked(typed: dict[str, Any]) -> Rules:
    try:
        return Rules(**typed)
    except ValidationError as error:
        problem = error.errors()[0]
        message = _LABELS.get(str(problem["loc"][0])) if problem["loc"] else None
        raise PageError(400, message or problem["msg"].removeprefix("Value error, ")) from None


async def _return_link(page: ActivityPage, activity_id: str, title: str, rules: Rules) -> Response:
    request = page.activity.deep_link or {}
    platform = await page.backend.read(platforms.get, page.activity.platform_id)
    registration = (await page.backend.read(keys.load)).registration(platform)
    launch_url = f"{page.backend.settings.public_url}{LAUNCH_PATH}"
    token = deep_links.response_token(
        registration, request, launch_url, activity_id, title, rules.maximum
    )
    return await page.render("return", url=request["settings"]["deep_link_return_url"], token=token)
