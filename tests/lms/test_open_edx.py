"""The whole path in Chromium, against Open edX's own platform code."""

from contextlib import closing

import pytest
from playwright.sync_api import expect

from tests.support.examples import READING_FILE, REVIEWS_FILE, SUMMARIES, rows_of
from tests.support.pages import check_page
from tests.support.stack import eventually

pytestmark = pytest.mark.lms

IDEAS = [
    "A swarm has only a few days to find a new home.",
    "Scouts search for hollow trees and report them by dancing.",
    "Each scout checks a site for herself.",
    "The swarm moves when enough scouts gather at one site.",
    "Human groups can learn from the bees.",
]
PASTED = "The better the site, the longer she dances."


@pytest.fixture(scope="module")
def edx(tmp_path_factory):
    from tests.support.open_edx import OpenEdx

    with closing(OpenEdx(tmp_path_factory.mktemp("edx"))) as platform:
        yield platform


def test_from_set_up_to_the_gradebook(tool, edx, browser):
    block, options = edx.add_block(tool.url)
    assert f"{tool.url}/lti/jwks" in tool.run("lti", "register", "edx", *options).stdout

    def enter(user, role, more=""):
        page = browser.new_context().new_page()
        page.goto(f"{edx.url}/course?block={block}&user={user}&role={role}{more}")
        page.frame("tool").wait_for_url("**/activity/**")
        return page.frame("tool")

    def press(frame, name):
        with frame.expect_navigation():
            frame.get_by_role("button", name=name, exact=True).press("Enter")

    def follow(frame, name):
        with frame.expect_navigation():
            frame.get_by_role("link", name=name, exact=True).press("Enter")

    setup = enter("teacher", "instructor", "&pick")
    ordinary_cookie = "document.cookie = 'a=b; Secure; SameSite=None', document.cookie"
    assert setup.evaluate(ordinary_cookie) == "", "third-party cookies are not blocked"
    check_page(setup, "set-up-first")
    setup.get_by_label("Title").fill("How honeybees choose a home")
    setup.get_by_label("Or upload it").set_input_files(READING_FILE)
    press(setup, "Find the key ideas")
    assert "scout" in setup.locator("#ideas").input_value()
    setup.locator("#ideas").fill("\n".join(IDEAS))
    setup.get_by_label("Content's weight").fill("75")
    check_page(setup, "set-up")
    setup.get_by_role("button", name="Save").click()
    expect(setup.get_by_text("successfully saved in the LMS")).to_be_visible()

    student = enter("student 1", "student")
    draft = f"{SUMMARIES['short']} {PASTED}"
    student.get_by_label("Your summary").fill(draft)
    with student.expect_navigation():
        student.evaluate("location.reload()")
    expect(student.get_by_label("Your summary")).to_have_value(draft)
    expect(student.get_by_text("Draft saved.")).to_be_visible()
    student = enter("student 1", "student")  # As on another device.
    expect(student.get_by_label("Your summary")).to_have_value(draft)
    press(student, "Submit")
    expect(student.get_by_role("heading", name="Key ideas")).to_be_visible(timeout=30_000)
    for part in ".reading", ".summary":
        assert "".join(student.locator(f"{part} mark").all_inner_texts()) in (PASTED, PASTED[:-1])
    assert IDEAS[1] in student.content()
    assert IDEAS[4] not in student.content()
    check_page(student, "student")
    student.get_by_role("link", name="paragraph 5").click()
    expect(student.get_by_text("Paragraph 5: look here")).to_be_in_viewport()
    student.get_by_label("Revise your summary").fill(SUMMARIES["thorough"])
    press(student, "Submit")
    expect(student.get_by_text("Feedback on attempt 2")).to_be_visible()

    others = {"student 2": SUMMARIES["misspelt"], "student 3": "bees trees swarm scout hive " * 5}
    for user, text in others.items():
        other = enter(user, "Community TA")
        other.get_by_label("Your summary").fill(text)
        press(other, "Submit")
    expect(other.get_by_text("Not scored.")).to_be_visible()

    teacher = enter("teacher", "instructor")
    assert teacher.locator(".students a").first.inner_text() == "Student 3"
    check_page(teacher, "class")
    follow(teacher, "Outline")
    assert "scout" in teacher.locator(".tree ul .tag").first.locator("..").inner_text()
    check_page(teacher, "outline")
    follow(teacher, "Class")
    follow(teacher, "Student 2")
    teacher.locator("select[name=content]").select_option(label="Advanced")
    teacher.locator("select[name=wording]").select_option(label="Developing")
    check_page(teacher, "work")
    press(teacher, "Save")
    assert edx.gradebook == []
    press(teacher, "Release 2 grades")
    with teacher.page.expect_download() as download:
        teacher.get_by_role("link", name="Export CSV").click()
    rows = {row["name"]: row for row in rows_of(download.value.path())}
    suggested = float(rows["Student 1"]["released_points"]) / 100
    assert (suggested >= 0.8, rows["Student 1"]["counted_attempt"]) == (True, "2")
    eventually(lambda: len(edx.gradebook) == 2)
    assert dict(edx.gradebook) == {"student 1": suggested, "student 2": 0.9}

    follow(teacher, "Student 2")
    teacher.get_by_label("Exact points").fill("0")
    press(teacher, "Save and release")
    eventually(lambda: edx.gradebook[2:] == [("student 2", 0)])
    expect(enter("student 2", "student").get_by_text("Your grade: 0 of 100")).to_be_visible()

    follow(teacher, "Course feedback")
    teacher.get_by_label("The export").set_input_files(REVIEWS_FILE)
    with teacher.expect_navigation(timeout=60_000):
        teacher.get_by_role("button", name="Analyse").click()
    check_page(teacher, "course-feedback")
    follow(teacher, "Open the report")
    expect(teacher.get_by_role("heading", name="difficulty")).to_be_visible()
    check_page(teacher, "report")
    assert "Scout bees" not in tool.log.read_text()
