"""Registration, deep links and grades on a simulated Moodle and a simulated Canvas."""

import time

import pytest
import requests

from tests.support.examples import SUMMARIES
from tests.support.simulated_lms import CLAIM, DEEP_LINKING, ENDPOINT, TOOL, Canvas, Moodle, new_key
from tests.support.stack import eventually
from tests.support.visitors import Visitor

pytestmark = pytest.mark.lms
on_both = pytest.mark.parametrize("kind", [Moodle, Canvas])


def class_of_one(lms):
    teacher = Visitor(lms, "teacher").launch().set_up()
    Visitor(lms, "student").launch().submit(SUMMARIES["thorough"])
    return teacher


def settled(teacher):
    return eventually(lambda: teacher.rows()["student"]["gradebook"].replace("pending", ""))


@on_both
def test_an_invitation_registers_once(tool, new_lms, kind):
    lms = new_lms(kind, tool, is_registered=False)
    link = tool.run("lti", "invite", "school").stdout.strip()
    admin = Visitor(lms, "admin").send("GET", f"{link}?{lms.registration_query()}")
    lms.is_down = True
    assert admin.press("Register").problem[0] == 403
    lms.is_down = False
    assert "is registered" in admin.send("GET", admin.reply.url).press("Register").text
    [message] = lms.registered[TOOL]["messages"]
    assert ("assignment_selection" in message.get("placements", [])) == (kind is Canvas)
    assert "has been used" in admin.send("POST", admin.reply.url).problem[1]

    # Canvas makes a deployment for each place where the tool is installed.
    deployment = {f"{CLAIM}deployment_id": "17:new"}
    teacher = Visitor(lms, "teacher").launch(deployment).set_up()
    Visitor(lms, "student").launch(deployment).submit(SUMMARIES["short"])
    teacher.grade("Student", points="50")
    eventually(lambda: lms.grades == {"student": 0.5})


def test_a_deep_link_is_copied_with_its_course_but_without_its_students(lms):
    teacher = Visitor(lms, "teacher").launch(lms.deep_linking_claims())
    teacher.set_up(points1="1", points2="2", points3="3", points4="5")
    message = lms.from_tool(teacher.page.find("input")["value"], lms.issuer)
    [item] = message[f"{DEEP_LINKING}content_items"]
    assert (item["lineItem"]["scoreMaximum"], message[f"{DEEP_LINKING}data"]) == (5, "opaque")
    lms.custom = item["custom"]
    Visitor(lms, "student").launch().submit(SUMMARIES["short"])
    teacher.launch().open("/setup").press("Save", title="Swarms")
    assert list(teacher.rows()) == ["student"]
    teacher.launch({f"{CLAIM}context": {"id": "next year"}})
    assert (teacher.page.h1.text, teacher.rows()) == ("Swarms", {})


@on_both
def test_quick_changes_end_with_the_last_grade(tool, new_lms, kind):
    lms = new_lms(kind, tool)
    teacher = class_of_one(lms)
    for points in 10, 20, 30, 33.3:
        teacher.grade("Student", points=points)
        time.sleep(0.3)
    assert settled(teacher) == "delivered"
    given = [post["scoreGiven"] for post in lms.posts]
    assert (given, given[-1]) == (sorted(set(given)), 33.3)
    assert lms.requests.count("/item/scores") == len(given), "a timestamp was refused"
    assert lms.requests.count("/token") == 1
    assert not any("comment" in post for post in lms.posts)
    assert lms.grades == {"student": pytest.approx(0.333)}
    first, *later = (post["https://canvas.instructure.com/lti/submission"] for post in lms.posts)
    assert (first["new_submission"], first["submitted_at"] < lms.posts[0]["timestamp"]) == (
        True,
    ) * 2
    assert {(s["new_submission"], s["submitted_at"]) for s in later} == {
        (False, first["submitted_at"])
    }


@on_both
@pytest.mark.parametrize("edited", [0.25, None], ids=["changed", "cleared"])
def test_a_grade_edited_in_the_lms_is_held_until_the_teacher_says(tool, new_lms, kind, edited):
    lms = new_lms(kind, tool)
    teacher = class_of_one(lms).grade("Student", points=70)
    assert settled(teacher) == "delivered"
    lms.edit_grade("student", edited)
    teacher.grade("Student", points=90)
    assert (settled(teacher), lms.grades) == ("held", {"student": edited})
    assert ("It is now 25 of 100" in teacher.open().follow("Student").text) == bool(edited)
    teacher.press("Replace it with 90")
    assert (settled(teacher), lms.grades) == ("delivered", {"student": 0.9})


def test_a_grade_entered_in_the_lms_first_is_held(lms):
    lms.edit_grade("student", 0.1)
    teacher = class_of_one(lms).grade("Student", points=10)
    assert settled(teacher) == "delivered"
    assert (settled(teacher.grade("Student", points=60)), lms.posts) == ("held", [])


def test_a_new_gradebook_column_gets_the_released_grades(lms):
    teacher = class_of_one(lms).grade("Student", points=70)
    assert settled(teacher) == "delivered"
    lms.grades.clear()
    teacher.launch({ENDPOINT: {"lineitem": f"{lms.url}/new?type_id=7", "scope": lms.scopes}})
    eventually(lambda: lms.grades == {"student": 0.7})


def test_choosing_content_again_can_keep_the_class(lms):
    teacher = class_of_one(lms).launch(lms.deep_linking_claims()).press("Bees")
    message = lms.from_tool(teacher.page.find("input")["value"], lms.issuer)
    lms.custom = message[f"{DEEP_LINKING}content_items"][0]["custom"]
    assert list(teacher.launch().rows()) == ["student"]
    assert teacher.launch({f"{CLAIM}resource_link": {"id": "another"}}).rows() == {}


def test_where_results_cannot_be_read_only_the_first_grade_is_posted(lms):
    lms.scopes.pop()
    teacher = class_of_one(lms).grade("Student", points=70)
    assert settled(teacher) == "delivered"
    assert settled(teacher.grade("Student", points=90)) == "held"
    assert lms.grades == {"student": 0.7}


def test_canvas_keeps_a_hidden_teachers_grade_and_its_refusals_are_shown(tool, new_lms):
    canvas = new_lms(Canvas, tool)
    canvas.graded_by_hand.add("student")
    canvas.non_students.add("student")
    teacher = class_of_one(canvas).grade("Student", points=70)
    eventually(lambda: "HTTP 422" in teacher.open().text)
    canvas.non_students.clear()
    assert settled(teacher.press("Try the gradebook again")) == "delivered"
    assert canvas.grades == {}


def test_grades_wait_for_a_gradebook_column(lms):
    teacher = Visitor(lms, "teacher").launch({ENDPOINT: None}).set_up()
    Visitor(lms, "student").launch({ENDPOINT: None}).submit(SUMMARIES["thorough"])
    assert "Waiting for a gradebook column" in teacher.grade("Student", points=70).text
    assert (settled(teacher.launch()), lms.grades) == ("delivered", {"student": 0.7})


def test_both_sides_can_change_their_keys(tool, lms):
    def key_ids():
        return [key["kid"] for key in requests.get(f"{tool.url}/lti/jwks").json()["keys"]]

    teacher, [old] = class_of_one(lms), key_ids()
    tool.run("lti", "rotate-key")
    assert (key_ids()[0], len(key_ids()), teacher.open().reply.status_code) == (old, 2, 200)
    tool.run("lti", "rotate-key", "--now")
    assert (old in key_ids(), len(key_ids()), teacher.open().reply.status_code) == (False, 1, 403)
    lms.key, lms.key_id = new_key(), "second"
    eventually(lambda: teacher.launch().reply.ok, 5)
    assert settled(teacher.grade("Student", points=70)) == "delivered"
