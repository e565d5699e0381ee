"""A server with its LTI tool turned on, and checks that hold for every page."""

import os
from contextlib import closing
from pathlib import Path

from axe_playwright_python.base import AXE_SCRIPT

from gistmark_jobs.database import Database
from gistmark_jobs.settings import Settings
from gistmark_server.lti import platforms
from tests.support.backends import free_port
from tests.support.stack import Stack, gistmark


class Tool(Stack):
    """To a browser, localhost and the platforms' 127.0.0.1 are different sites."""

    def __init__(self, folder, *options, **settings):
        port = free_port()
        self.url = f"http://localhost:{port}"
        own = {"http_port": port, "public_url": self.url, "lms_networks": '["127.0.0.1/32"]'}
        super().__init__(folder, *options, **own | settings)

    @property
    def store_settings(self):
        names = "data_dir", "database_url", "broker_url"
        return {name: self.settings[name] for name in names if name in self.settings}

    def run(self, *arguments, status=0):
        return gistmark(*arguments, status=status, **self.settings)


def register(tool, lms, tenant="school"):
    """Through the store, as the command takes a second to start."""
    urls = (f"{lms.url}/{name}" for name in ("auth", "token", "jwks"))
    platform = platforms.Platform(lms.issuer, lms.client_id, *urls)
    with closing(Database(Settings(**tool.store_settings))) as database:
        database.write(platforms.register, platform, "1", tenant)


def check_page(frame, name):
    """Set SCREENSHOTS to a folder to keep pictures."""
    page = frame.page
    frame.wait_for_load_state()
    frame.evaluate(AXE_SCRIPT)
    for width in 360, 1280:
        page.set_viewport_size({"width": width, "height": 1000})
        frame.wait_for_function(f"innerWidth <= {width} && innerWidth > {width - 100}")
        assert frame.evaluate("document.documentElement.scrollWidth <= innerWidth"), name
        found = frame.evaluate("axe.run({iframes: false})")["violations"]
        serious = [v for v in found if v["impact"] in ("serious", "critical")]
        assert not serious, (name, [v["nodes"][0] for v in serious])
        if folder := os.environ.get("SCREENSHOTS"):
            page.screenshot(path=Path(folder) / f"{name}-{width}.png", full_page=True)
    elsewhere = """performance.getEntriesByType("resource")
        .filter((entry) => !entry.name.startsWith(location.origin + "/")).length"""
    assert frame.evaluate(elsewhere) == 0
