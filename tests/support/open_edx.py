"""Open edX's own LTI platform code, `lti-consumer-xblock`, served on loopback.

Its views sign launches and check tokens, deep links and scores. What it would ask of the rest of
the LMS (the block, the user, the gradebook) is answered here.
"""

import threading
import types
import uuid
from concurrent.futures import ThreadPoolExecutor
from socketserver import ThreadingMixIn
from unittest import mock
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer, make_server

import django
from django.conf import settings
from django.core.management import call_command
from django.core.wsgi import get_wsgi_application
from django.http import HttpResponse
from django.urls import include, path
from django.utils.html import format_html

from tests.support.backends import free_port

COURSE = "course-v1:Example+Bees+2027"
urlpatterns = []


class _Server(ThreadingMixIn, WSGIServer):
    daemon_threads = True


class _Quiet(WSGIRequestHandler):
    def log_message(self, *arguments):
        pass


def _with_user(respond):
    def middleware(request):
        request.user = None
        return respond(request)

    return middleware


def _course_page(request):
    from lti_consumer import api
    from lti_consumer.data import Lti1p3LaunchData
    from lti_consumer.models import LtiConfiguration

    config = LtiConfiguration.objects.get(id=request.GET["block"])
    launch = Lti1p3LaunchData(
        user_id=request.GET["user"],
        name=request.GET["user"].capitalize(),
        user_role=request.GET["role"],
        config_id=config.config_id,
        resource_link_id=str(config.location),
        context_id=COURSE,
    )
    if "pick" in request.GET:
        url = api.get_lti_1p3_launch_start_url(launch, deep_link_launch=True)
    else:
        url = api.get_lti_1p3_content_url(launch)
    frame = '<iframe name="tool" src="{}" style="width: 100%; height: 95vh; border: 0"></iframe>'
    return HttpResponse(format_html(frame, url))


class OpenEdx:
    """Django is set up once for a process, so there can be only one."""

    def __init__(self, folder):
        port = free_port()
        self.url, self.gradebook = f"http://127.0.0.1:{port}", []
        settings.configure(
            SECRET_KEY="test",
            ALLOWED_HOSTS=["127.0.0.1"],
            ROOT_URLCONF=__name__,
            INSTALLED_APPS=["django.contrib.auth", "django.contrib.contenttypes", "lti_consumer"],
            MIGRATION_MODULES=dict.fromkeys(("auth", "contenttypes", "lti_consumer")),
            MIDDLEWARE=[f"{__name__}._with_user"],
            DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": folder / "db"}},
            TEMPLATES=[
                {"BACKEND": "django.template.backends.django.DjangoTemplates", "APP_DIRS": True}
            ],
            TIME_ZONE=None,
            USAGE_ID_PATTERN=r"(?P<usage_id>[^/]+)",
            LMS_ROOT_URL=self.url,
            PLATFORM_NAME="Example",
        )
        django.setup()
        call_command("migrate", run_syncdb=True, verbosity=0)
        urlpatterns.extend(
            [path("course", _course_page), path("api/", include("lti_consumer.plugin.urls"))]
        )
        block = types.SimpleNamespace(
            display_name="Summary",
            context_id=COURSE,
            scope_ids=mock.Mock(),
            lti_1p3_passport_id="",
            weight=1,
            has_score=True,
            is_past_due=lambda: False,
            max_score=lambda: 1,
            set_user_module_score=lambda user, score, *_: self.gradebook.append((user, score)),
        )
        self._patch = mock.patch.multiple(
            "lti_consumer.plugin.compat",
            load_enough_xblock=lambda location: block,
            load_block_as_user=lambda location: block,
            get_user_from_external_user_id=lambda user: user,
            user_has_studio_write_access=lambda user, course: True,
        )
        self._patch.start()
        self._server = make_server("127.0.0.1", port, get_wsgi_application(), _Server, _Quiet)
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def add_block(self, tool_url):
        """Return its id, and the options of `gistmark lti register` as Studio shows them."""
        with ThreadPoolExecutor(1) as pool:  # Django shuns a thread where Playwright's loop runs.
            return pool.submit(self._add_block, tool_url).result()

    def _add_block(self, tool_url):
        from lti_consumer import utils
        from lti_consumer.models import Lti1p3Passport, LtiConfiguration
        from opaque_keys.edx.keys import CourseKey

        passport = Lti1p3Passport.objects.create(lti_1p3_tool_keyset_url=f"{tool_url}/lti/jwks")
        config = LtiConfiguration.objects.create(
            version=LtiConfiguration.LTI_1P3,
            config_store=LtiConfiguration.CONFIG_ON_DB,
            location=CourseKey.from_string(COURSE).make_usage_key("lti_consumer", uuid.uuid4().hex),
            lti_1p3_passport=passport,
            lti_1p3_oidc_url=f"{tool_url}/lti/login",
            lti_1p3_launch_url=f"{tool_url}/lti/launch",
            lti_advantage_deep_linking_enabled=True,
            lti_advantage_deep_linking_launch_url=f"{tool_url}/lti/launch",
        )
        return config.id, [
            *("--issuer", self.url, "--client-id", config.lti_1p3_client_id),
            *("--deployment-id", "1", "--auth-url", utils.get_lms_lti_launch_link()),
            *("--token-url", utils.get_lms_lti_access_token_link(config.passport_id)),
            *("--jwks-url", utils.get_lms_lti_keyset_link(config.passport_id)),
        ]

    def close(self):
        self._server.shutdown()
        self._server.server_close()
        self._patch.stop()
