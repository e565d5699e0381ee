"""Who does not get in, and what those who do cannot see."""

import time

import jwt
import pytest
import requests

from tests.support.examples import SUMMARIES
from tests.support.pages import Tool
from tests.support.simulated_lms import CLAIM, ROLE, Canvas, Moodle, new_key
from tests.support.visitors import Visitor

pytestmark = pytest.mark.lms


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"exp": int(time.time()) - 5}, "expired"),
        ({"exp": None}, "exp"),
        ({"aud": "another tool"}, "audience"),
        ({"azp": "another tool"}, "audience"),
        ({"aud": []}, "audience"),
        ({"iss": "https://other.example"}, "issuer"),
        ({"nonce": "of another login"}, "another login"),
        ({"sub": ""}, "user"),
        ({f"{CLAIM}version": "1.1"}, "version"),
        ({f"{CLAIM}deployment_id": "2"}, "deployment '2' is not registered"),
        ({f"{CLAIM}roles": [f"{ROLE}membership#Mentor"]}, "students and teachers"),
        ({f"{CLAIM}roles": 7}, "malformed"),
        ({f"{CLAIM}resource_link": "link"}, "malformed"),
    ],
)
def test_a_wrong_claim_is_refused_by_name(lms, changes, cause):
    status, message = Visitor(lms, "teacher").launch(changes).problem
    assert (status, cause in message) == (403, True), message


@pytest.mark.parametrize("algorithm", ["none", "HS256", "RS256"])
def test_a_launch_without_the_platforms_signature_is_refused(lms, algorithm):
    visitor = Visitor(lms, "teacher")
    state, nonce = visitor.log_in()
    key = {"none": None, "HS256": "k" * 32, "RS256": new_key()}[algorithm]
    token = jwt.encode(lms.claims("teacher", nonce), key, algorithm, {"kid": lms.key_id})
    assert visitor.post_launch(state, token).problem[0] == 403


def test_a_launch_works_once_and_only_in_the_browser_that_began_it(lms):
    visitor, other = Visitor(lms, "teacher"), Visitor(lms, "other")
    state, nonce = visitor.log_in()
    token = lms.sign(lms.claims("teacher", nonce))
    other.headers = {"Origin": lms.url}
    assert "/activity/" not in other.post_launch(state, token, confirmed="yes").reply.url
    assert "login has expired" in visitor.post_launch(f"x{state}", token).problem[1]
    assert "Set up" in visitor.post_launch(state, token).text
    assert other.send("GET", visitor.home).problem[0] == 403
    assert "used already" in visitor.post_launch(state, token).problem[1]


def test_a_student_reaches_neither_the_teachers_pages_nor_a_classmate(lms):
    teacher = Visitor(lms, "teacher").launch().set_up()
    Visitor(lms, "classmate").launch().submit(SUMMARIES["thorough"])
    classmate = f"/students/{teacher.rows()['classmate']['learner_id']}"
    student = Visitor(lms, "student").launch()
    assert "colony gets too full" not in student.reply.text
    for method, path in [
        *(("GET", path) for path in ("/setup", "/class.csv", "/feedback", classmate)),
        *(("POST", path) for path in ("/setup", "/class", "/feedback", classmate)),
    ]:
        assert student.send(method, student.home + path).problem == (
            403,
            "This page is for teachers only.",
        )
    forged = teacher.home.rpartition(".")[0] + "." + student.home.rpartition(".")[2]
    assert student.send("POST", f"{forged}/submit", {"text": "my work"}).problem[0] == 403
    assert "my work" in student.text
    assert "Only a teacher" in student.launch(lms.deep_linking_claims()).problem[1]

    elsewhere = Visitor(lms, "teacher").launch({f"{CLAIM}context": {"id": "other"}}).set_up()
    assert elsewhere.open(classmate).problem[0] == 409


def test_deployments_of_one_issuer_and_client_stay_apart(tool, new_lms):
    canvas = new_lms(Canvas, tool)
    taken = tool.run("lti", "register", "second", *canvas.register_options("1"), status=1)
    assert f"belongs to the tenant '{canvas.tenant}'" in taken.stderr
    tool.run("lti", "register", "second", *canvas.register_options("2"))
    teacher = Visitor(canvas, "teacher").launch(canvas.deep_linking_claims()).set_up()
    token = teacher.page.find("input")["value"]
    [item] = canvas.from_tool(token, canvas.issuer)[f"{CLAIM[:-7]}-dl/claim/content_items"]
    canvas.custom = item["custom"]
    assert "Bees" in Visitor(canvas, "student").launch().text
    second = Visitor(canvas, "student").launch({f"{CLAIM}deployment_id": "2"})
    assert "not been set up" in second.problem[1]

    line = next(x for x in tool.run("lti", "list").stdout.splitlines() if canvas.client_id in x)
    tool.run("lti", "remove", line.split()[0])
    assert "not registered" in teacher.open().problem[1]


def test_by_default_no_private_address_is_contacted_and_keys_close_the_root(tmp_path, new_lms):
    with Tool(tmp_path, "--no-worker", lms_networks="[]") as tool:
        moodle = new_lms(Moodle, tool)
        assert "GISTMARK_LMS_NETWORKS" in Visitor(moodle, "teacher").launch().problem[1]
        link = tool.run("lti", "invite", "school").stdout.strip()
        assert (
            "GISTMARK_LMS_NETWORKS" in requests.post(f"{link}?{moodle.registration_query()}").text
        )
        assert moodle.requests == []
        tool.run("keys", "create", "school")
        time.sleep(1.1)
        assert requests.get(tool.url).status_code == 404


def test_an_oversized_form_is_refused(lms):
    teacher = Visitor(lms, "teacher").launch()
    assert teacher.press("Find", ("big.txt", b"a " * (9 << 20))).problem[0] == 413
