"""Every page's address, and who may open it."""

from functools import partial
from pathlib import Path

from starlette.responses import Response
from starlette.routing import BaseRoute, Mount
from starlette.staticfiles import StaticFiles

from gistmark_server.authentication import Keyring
from gistmark_server.backend import Backend
from gistmark_server.lti import keys
from gistmark_server.lti.launches import Verifier
from gistmark_server.lti.registration import JWKS_PATH, LAUNCH_PATH, LOGIN_PATH
from gistmark_server.pages import entry, setup, student, teacher, try_it
from gistmark_server.pages.course_feedback import CourseFeedback
from gistmark_server.pages.page import route
from gistmark_server.pages.visits import ActivityPage, for_roles

_HOME = "/activity/{visit}"


def page_routes(backend: Backend, keyring: Keyring) -> list[BaseRoute]:
    at = partial(route, backend)
    local = [
        Mount("/static", StaticFiles(directory=Path(__file__).with_name("static"))),
        at("/", try_it.locally(keyring, try_it.score), "GET", "POST"),
        at("/feedback", try_it.locally(keyring, try_it.course_feedback), "GET", "POST"),
    ]
    if not backend.settings.public_url:
        return local
    backend.database.write(keys.ensure)
    return [
        *local,
        at(JWKS_PATH, entry.key_set),
        at(LOGIN_PATH, entry.log_in, "GET", "POST"),
        at(LAUNCH_PATH, partial(entry.launch, Verifier(backend.settings)), "POST"),
        at("/lti/register/{invitation}", entry.register, "GET", "POST"),
        at(_HOME, for_roles(teacher=teacher.show_class, student=student.show)),
        at(f"{_HOME}/submit", for_roles(student=student.submit), "POST"),
        at(f"{_HOME}/draft", for_roles(student=student.save_draft), "POST"),
        at(f"{_HOME}/waiting", for_roles(student=student.is_waiting)),
        at(f"{_HOME}/setup", for_roles(teacher=setup.show)),
        at(f"{_HOME}/setup", for_roles(teacher=setup.save), "POST"),
        at(f"{_HOME}/outline", for_roles(teacher=setup.show_outline)),
        at(f"{_HOME}/class", for_roles(teacher=teacher.act_on_class), "POST"),
        at(f"{_HOME}/class.csv", for_roles(teacher=teacher.export)),
        at(f"{_HOME}/students/{{learner}}", for_roles(teacher=teacher.show_work)),
        at(f"{_HOME}/students/{{learner}}", for_roles(teacher=teacher.act_on_work), "POST"),
        at(f"{_HOME}/feedback", for_roles(teacher=_course_feedback), "GET", "POST"),
    ]


async def _course_feedback(page: ActivityPage) -> Response:
    owner = f"{page.activity.course}/{page.visit.learner_id}"
    return await CourseFeedback(page, owner, page.base).answer()
