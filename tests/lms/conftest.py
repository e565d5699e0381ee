import uuid

import pytest
from playwright.sync_api import sync_playwright

from tests.support.pages import Tool, register
from tests.support.simulated_lms import Moodle
from tests.support.stack import program


@pytest.fixture(scope="package")
def tool(tmp_path_factory):
    with Tool(tmp_path_factory.mktemp("tool")) as tool:
        yield tool.wait_until_serving()


@pytest.fixture
def new_lms(request):
    def start(kind, tool, is_registered=True):
        lms = kind(tool.url)
        request.addfinalizer(lms.close)
        lms.tenant = uuid.uuid4().hex
        if is_registered:
            register(tool, lms, lms.tenant)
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
