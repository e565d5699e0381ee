"""The teacher's pages: the class, and each student's work."""

import itertools
from collections import Counter
from collections.abc import Iterator
from typing import Annotated, cast

from pydantic import BaseModel, Field, TypeAdapter, ValidationError
from starlette.responses import Response

from gistmark_jobs.records import as_id
from gistmark_server.classroom import learners, releasing, work
from gistmark_server.classroom.actions import GRADES_TO_CALIBRATE
from gistmark_server.classroom.learners import TeacherGrade
from gistmark_server.classroom.rules import Points
from gistmark_server.classroom.work import Work
from gistmark_server.lti import outbox
from gistmark_server.pages import files
from gistmark_server.pages.errors import PageError
from gistmark_server.pages.page import LEVELS, download, see
from gistmark_server.pages.visits import ActivityPage

_RELEASES_AT_ONCE = 100
_SHOWN_GRADES = TypeAdapter(dict[Annotated[str, Field(pattern="^[0-9a-f]{32}$")], float])
_COLUMNS = (
    *("name", "lms_user_id", "learner_id", "attempts", "counted_attempt", "content", "wording"),
    *("graded_by", "points", "released_points", "maximum", "gradebook", "concern", "text"),
)


class _TypedGrade(BaseModel):
    attempt: int
    attempt_count: int
    content: int = Field(ge=1, le=4)
    wording: int = Field(ge=1, le=4)
    points: Points | None


async def show_class(page: ActivityPage) -> Response:
    if not page.task or page.activity.deep_link:
        return see(f"{page.base}/setup")
    works = await page.backend.read(work.of_class, page.activity)
    ideas = [
        idea
        for one in works
        if one.counted
        for idea in one.counted.result.scores.feedback.key_ideas
    ]
    seen = Counter(idea.text for idea in ideas)
    missed = Counter(idea.text for idea in ideas if not idea.covered)
    return await page.render(
        "class",
        works=works,
        levels=[Counter(one.levels[n] for one in works if one.levels) for n in range(2)],
        missed=[(text, count, seen[text]) for text, count in missed.most_common(5)],
        releasable={w.learner.learner_id: p for w in works if (p := w.to_release) is not None},
        can_score_again=any(a.can_be_scored_again for one in works for a in one.attempts),
        is_stuck=any(
            w.passback and w.passback.problem and w.passback.state != "held" for w in works
        ),
        grades_to_calibrate=GRADES_TO_CALIBRATE,
    )


async def act_on_class(page: ActivityPage) -> Response:
    page.needed_task()
    match page.field("action"):
        case "release":
            try:
                shown = iter(_SHOWN_GRADES.validate_json(page.field("shown")).items())
            except ValidationError:
                raise PageError(400, "The list of grades to release is malformed.") from None
            while some := dict(itertools.islice(shown, _RELEASES_AT_ONCE)):
                await page.backend.write(releasing.release_as_shown, page.activity.id, some)
        case "retry":
            await page.backend.write(outbox.retry, page.activity.id)
        case "score":
            await page.classroom.score_again()
    return see(page.base)


async def show_work(page: ActivityPage) -> Response:
    page.needed_task()
    one = await _named_work(page)
    asked = (a for a in one.attempts if str(a.number) == page.field("attempt"))
    shown = next(asked, one.counted or next(reversed(one.attempts), None))
    return await page.render("work", work=one, shown=shown)


async def act_on_work(page: ActivityPage) -> Response:
    page.needed_task()
    one, action = await _named_work(page), page.field("action")
    key = page.activity.id, one.learner.learner_id
    if action == "replace":
        await page.backend.write(outbox.force, *key)
    else:
        grade = None if action == "withdraw" else _typed_grade(page, one)
        await page.backend.write(learners.set_grade, *key, grade)
        if action == "release" and (points := (await _named_work(page)).to_release) is not None:
            await page.backend.write(releasing.release_as_shown, key[0], {key[1]: points})
        await page.classroom.recalibrate()
    return see(page.base)


async def export(page: ActivityPage) -> Response:
    title = page.needed_task().assignment.display_name
    works = await page.backend.read(work.of_class, page.activity)
    table = files.table_bytes([_COLUMNS, *([*_cells(one)] for one in works)])
    return download(table, "text/csv", f"{title[:100]}.csv")


async def _named_work(page: ActivityPage) -> Work:
    learner_id = as_id(page.request.path_params["learner"])
    return await page.backend.read(work.of_learner, page.activity, learner_id)


def _typed_grade(page: ActivityPage, one: Work) -> TeacherGrade:
    typed = {name: page.field(name).strip() or None for name in _TypedGrade.model_fields}
    try:
        grade = _TypedGrade.model_validate(typed)
    except ValidationError:
        raise PageError(400, "Choose both levels. Points, if given, must be a number.") from None
    if not 1 <= grade.attempt <= len(one.learner.job_ids):
        raise PageError(400, "The student has made no such attempt.")
    if (grade.points or 0) > one.rules.maximum:
        raise PageError(400, f"The points can be at most {one.rules.maximum:g}.")
    return cast(TeacherGrade, grade.model_dump() | {"maximum": one.rules.maximum})


def _cells(one: Work) -> Iterator[str]:
    learner, counted = one.learner, one.counted
    cells = (
        *(learner.name, learner.user_id, learner.learner_id, len(learner.job_ids)),
        counted and counted.number,
        *(LEVELS[level] for level in one.levels or (0, 0)),
        "teacher" if learner.teacher_grade else one.levels and "model",
        one.suggestion,
        learner.release and learner.release["points"],
        one.rules.maximum,
        one.passback and one.passback.state,
        one.concern and one.concern[1],
        counted and counted.text,
    )
    return (f"{c:g}" if isinstance(c, float) else "" if c is None else str(c) for c in cells)
