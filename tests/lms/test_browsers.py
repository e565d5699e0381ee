"""Frames that get no cookies or storage, markup in texts, and the try-it page."""

import pytest
import requests
from playwright.sync_api import expect

from tests.support.examples import READING, REVIEWS_FILE, SUMMARIES
from tests.support.pages import check_page
from tests.support.stack import program
from tests.support.visitors import Visitor

pytestmark = pytest.mark.lms

MARKUP = "</textarea></title>\"'><svg onload=alert(1)><x-mark>"


def framed_without_cookies(context, lms):
    page = context.new_page()
    page.route("**/auth?*", lambda route: context.clear_cookies() or route.continue_())
    page.goto(f"{lms.url}/course?user=student")
    return page.frame("tool")


def test_a_frame_with_storage_works_with_no_cookies_at_all(browser, lms, tmp_path):
    """As in Safari. Chromium blocks storage along with cookies, so here they are deleted."""
    Visitor(lms, "teacher").launch().set_up()
    (tmp_path / "Default").mkdir()
    (tmp_path / "Default/Preferences").write_text('{"profile": {"cookie_controls_mode": 0}}')
    chromium = browser.browser_type
    lenient = chromium.launch_persistent_context(tmp_path, executable_path=program("chromium"))
    frame = framed_without_cookies(lenient, lms)
    frame.get_by_label("Your summary").fill(SUMMARIES["short"])
    frame.get_by_role("button", name="Submit").click()
    expect(frame.get_by_text("Feedback on attempt 1")).to_be_visible(timeout=30_000)
    assert frame.page.context.cookies() == []


def test_a_frame_with_no_storage_either_offers_a_new_window(browser, lms):
    Visitor(lms, "teacher").launch().set_up()
    frame = framed_without_cookies(browser.new_context(), lms)
    frame.wait_for_url("**/lti/launch")
    with frame.page.context.expect_page() as opened:
        frame.get_by_role("link", name="Open it in a new window").click()
    expect(opened.value.get_by_label("Your summary")).to_be_visible()


def test_markup_stays_text(browser, lms):
    teacher = Visitor(lms, "teacher").launch()
    typed = {"title": MARKUP, "question": MARKUP, "reading": f"{READING}\n\n{MARKUP}"}
    teacher.press("Find", **typed).press("Save", ideas=f"Bees {MARKUP}", shows_ideas="on")
    student = Visitor(lms, "student").launch({"name": f"={MARKUP}"})
    student.submit(f"{SUMMARIES['thorough']} {MARKUP}")
    row = teacher.rows()["student"]
    assert row["name"] == f"'={MARKUP}"
    places = [(student, ""), (teacher, ""), (teacher, "/setup")]
    for visitor, path in [*places, (teacher, f"/students/{row['learner_id']}")]:
        page = browser.new_page()
        page.set_content(visitor.open(path).reply.text)
        assert page.locator("svg, x-mark").count() == 0
        assert MARKUP in page.locator("main").text_content()
        assert "script-src 'self'" in visitor.reply.headers["Content-Security-Policy"]


def test_the_try_it_page_scores_and_reports_and_keeps_no_summary(browser, tool):
    page = browser.new_page()
    page.goto(tool.url)
    page.get_by_label("A summary of it").fill(SUMMARIES["thorough"])
    page.get_by_role("button", name="Score").click()
    expect(page.get_by_role("alert")).to_contain_text("The reading is missing")
    page.get_by_label("The reading").fill(READING)
    page.get_by_role("button", name="Score").click()
    expect(page.locator(".level").first).to_contain_text("Percentile", timeout=30_000)
    check_page(page.main_frame, "try-it")
    assert list(tool.client.jobs()) == []

    page.get_by_role("link", name="Course feedback").click()
    page.get_by_label("The export").set_input_files(REVIEWS_FILE)
    page.get_by_label("Columns of comments").fill("remarks")
    page.get_by_role("button", name="Analyse").click()
    expect(page.get_by_role("alert")).to_contain_text("reviews.csv has no column named 'remarks'")
    page.get_by_label("The export").set_input_files(REVIEWS_FILE)
    page.get_by_label("Columns of comments").fill("")
    page.get_by_role("button", name="Analyse").click(timeout=60_000)
    page.get_by_role("link", name="Open the report").click()
    expect(page.get_by_text("(actual").first).to_be_visible()
    page.go_back()
    page.get_by_role("button", name="Delete these reviews").click()
    expect(page.get_by_role("link", name="Open the report")).to_have_count(0)
    assert list(tool.client.jobs()) == []


def test_the_try_it_page_is_closed_to_other_sites(tool):
    form = {"reading": READING, "text": SUMMARIES["short"]}
    for origin, status in ("http://127.0.0.1:1", 403), ("null", 403), (tool.url, 200):
        assert requests.post(tool.url, form, headers={"Origin": origin}).status_code == status
    assert requests.get(tool.url, headers={"Sec-Fetch-Dest": "iframe"}).status_code == 403
