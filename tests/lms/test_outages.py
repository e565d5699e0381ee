"""Workers, the server and the platform each go away for a while, on each kind of store."""

from contextlib import ExitStack

import pytest

from gistmark import Assignment, Client
from tests.support.backends import Postgres, Redis
from tests.support.examples import READING, SUMMARIES
from tests.support.pages import Tool
from tests.support.simulated_lms import Moodle
from tests.support.stack import eventually
from tests.support.visitors import Visitor

pytestmark = pytest.mark.lms


@pytest.fixture(params=["default", "postgresql"])
def own_tool(request, tmp_path):
    with ExitStack() as cleanup:
        urls = {}
        if request.param == "postgresql":
            urls["database_url"] = cleanup.enter_context(Postgres()).new_url()
            urls["broker_url"] = cleanup.enter_context(Redis()).new_url()
        yield cleanup.enter_context(Tool(tmp_path, "--no-worker", **urls))


def test_every_summary_is_scored_and_every_grade_arrives_once(own_tool, new_lms):
    tool, lms = own_tool, new_lms(Moodle, own_tool)
    teacher = Visitor(lms, "teacher").launch()
    rules = {"attempts": 3, "content_percent": 50, "counts": "best"}
    rules |= {f"points{level}": 25 * level for level in range(1, 5)}
    teacher.send("POST", f"{teacher.home}/setup", rules | {"title": "B\0ees", "reading": READING})
    first = Visitor(lms, "first").launch({"name": "A\0\ud800"}).submit(SUMMARIES["thorough"])
    assert "is kept, and will be scored" in first.text
    tool.start_worker()
    eventually(lambda: "Key ideas" in first.open().text, 120)
    users = ["first", *(f"student{number}" for number in range(11))]
    for user in users[1:]:
        Visitor(lms, user).launch().submit(SUMMARIES["thorough"])

    lms.is_down = True
    teacher.open().press("Release 12 grades")
    eventually(lambda: tool.metric("passbacks_total", outcome="pending") >= 12)
    assert tool.metric("outbox_grades", state="pending") == 12
    assert tool.metric("oldest_pending_grade_age_seconds") > 0
    tool.server.terminate()
    assert tool.server.wait(30) == 0
    tool.start()
    lms.is_down, lms.loses_replies = False, True
    eventually(lambda: lms.posts)
    lms.tokens.clear()
    lms.loses_replies = False
    eventually(lambda: tool.metric("outbox_grades") == 0, 200)
    assert sorted(post["userId"] for post in lms.posts) == sorted(users)

    key = tool.run("keys", "create", lms.tenant).stdout.strip()
    with Client(tool.address, api_key=key, tls=False) as client:
        eventually(lambda: teacher.send("GET", tool.url).reply.status_code == 404)
        [assignment] = client.assignments()
        client.update_assignment(Assignment(name=assignment.name, model_revision="withdrawn"))
        assert "Not scored" in first.submit(SUMMARIES["short"]).text
        teacher.open().press("Score again")
        eventually(lambda: "Key ideas" in first.open().text)
        assert client.delete_learner(teacher.rows()["first"]["learner_id"]) == 2
    assert sorted(teacher.rows()) == sorted(users[1:])
    assert "colony" not in tool.log.read_text()
