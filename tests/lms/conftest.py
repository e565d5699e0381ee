import uuid
from contextlib import closing

import pytest
from playwright.sync_api import sync_playwright

from gistmark_jobs.database import Database
from gistmark_jobs.settings import Settings
from gistmark_server.lti import platforms
from tests.support.pages import Tool
from tests.support.simulated_lms import Moodle
from tests.support.stack import program


@pytest.fixture(scope="package")
def tool(tmp_path_factory):
    with Tool(tmp_path_factory.mktemp("tool")) as tool:
        yield tool.wait_until_serving()


@pytest.fixture
def new_lms(request):
    """It registers through the store, as the command takes a second to start."""

    def start(kind, tool, is_registered=True):
        lms = kind(tool.url)
        request.addfinalizer(lms.close)
        lms.tenant = uuid.uuid4().hex
        urls = (f"{lms.url}/{name}" for name in ("auth", "token", "jwks"))
        platform = platforms.Platform(lms.issuer, lms.client_id, *urls)
        if is_registered:
            with closing(Database(Settings(**tool.store_settings))) as database:
                database.write(platforms.register, platform, "1", lms.tenant)
        return lms

    return start


@pytest.fixture
def lms(new_lms, tool):
    return new_lms(Moodle, tool)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=program("chromium"), args=["--test-third-party-cookie-phaseout"]
        )
