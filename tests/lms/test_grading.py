"""Attempts, suggestions, calibration and release."""

import time

import pytest

from tests.support.examples import READING, SUMMARIES
from tests.support.stack import eventually
from tests.support.visitors import Visitor

pytestmark = pytest.mark.lms

NOT_SENTENCES = "bees trees swarm scout hive " * 5
PROVISIONAL = "Bees dance to choose a home."


def submit_all(lms, texts):
    return {user: Visitor(lms, user).launch().submit(text) for user, text in texts.items()}


def test_automatic_posting_leaves_out_the_unscored_the_provisional_and_the_teachers(lms):
    teacher = Visitor(lms, "teacher").launch().set_up()
    texts = {"list": NOT_SENTENCES, "tiny": PROVISIONAL}
    students = submit_all(lms, texts | dict.fromkeys(("early", "graded"), SUMMARIES["short"]))
    teacher.grade("Graded", points=5)
    eventually(lambda: lms.grades == {"graded": 0.05})
    teacher.open("/setup").press("Save", is_automatic="on")
    first = eventually(lambda: lms.grades.get("early"))
    for user in "graded", "early":
        students[user].submit(SUMMARIES["thorough"])
    eventually(lambda: lms.grades["early"] > first)
    students["early"].submit(SUMMARIES["short"])
    time.sleep(2.5)
    assert [post["userId"] for post in lms.posts] == ["graded", "early", "early"]
    rows = teacher.rows()
    assert list(rows)[2:] == ["graded", "early"]
    assert rows["graded"]["concern"] == "Submitted again since you graded it."
    assert rows["list"]["points"] == rows["tiny"]["points"] == ""


def test_a_teachers_levels_move_suggestions_but_not_released_grades(lms):
    teacher = Visitor(lms, "teacher").launch().set_up()
    submit_all(lms, {"released": SUMMARIES["short"]})
    before = teacher.open().press("Release 1").rows()["released"]["released_points"]
    names = "thorough", "short", "misspelt", "vague", "copied"
    submit_all(lms, {name: SUMMARIES[name] for name in names} | {"open": SUMMARIES["short"]})
    stale = Visitor(lms, "teacher").launch()
    for name in names:
        level = 3 if name in ("vague", "copied") else 4
        teacher.grade(name.capitalize(), "Save", content=level, wording=level)
    rows = teacher.rows()
    assert float(rows["open"]["points"]) > float(before)
    assert stale.press("Release").rows()["open"]["released_points"] == ""
    rows = teacher.open().press("Release").rows()
    assert rows["released"]["released_points"] == before
    assert rows["open"]["released_points"] == rows["open"]["points"]
    assert "adjusted to the levels" in teacher.text
    submit_all(lms, {"released": NOT_SENTENCES})
    assert "Release " not in teacher.open().text
    assert "adjusted to" not in teacher.grade("Short", "Withdraw").text


def test_exact_points_follow_the_maximum_and_can_be_withdrawn(lms):
    teacher = Visitor(lms, "teacher").launch().set_up()
    submit_all(lms, {"student": SUMMARIES["short"]})
    teacher.grade("Student", points=95).open("/setup")
    teacher.press("Save", **{f"points{n}": 2.5 * n for n in range(1, 5)})
    assert teacher.rows()["student"]["points"] == "9.5"
    row = teacher.grade("Student", "Withdraw").press("Release 1").rows()["student"]
    assert (row["graded_by"], row["released_points"]) == ("model", row["points"])
    assert float(row["points"]) < 9


def test_attempts_are_counted_once_and_no_text_is_lost(lms):
    teacher = Visitor(lms, "teacher").launch().set_up(attempts=2, counts="last")
    student = Visitor(lms, "student").launch()
    assert "no words" in student.submit(" ").problem[1]
    assert "at most 20,000" in student.submit("bee " * 6_000).problem[1]
    assert student.open().page.textarea.text.count("bee") == 6_000
    for _ in range(2):
        student.send(
            "POST", f"{student.home}/submit", {"attempt": 1, "text": SUMMARIES["thorough"]}
        )
        assert "Attempt 2 of 2" in student.text
    student.send("POST", f"{student.home}/submit", {"attempt": 1, "text": "From another window."})
    assert (student.problem[0], "From another window." in student.text) == (409, True)
    stale = student.send("POST", f"{student.home}/draft", {"attempt": 1, "text": "Late."})
    assert stale.reply.status_code == 409
    student.submit(SUMMARIES["vague"])
    student.send("POST", f"{student.home}/submit", {"attempt": 3, "text": "One more."})
    assert "all of your attempts" in student.problem[1]
    row = teacher.rows()["student"]
    assert (row["attempts"], row["text"]) == ("2", SUMMARIES["vague"])
    teacher.open("/setup").press("Save", reading="Another reading.")
    assert "cannot change" in teacher.problem[1]


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ({"points2": "90"}, "higher level cannot earn fewer"),
        ({"points4": "nan"}, "points of each level"),
        ({"attempts": "0"}, "from 1 to 20"),
        ({"title": " "}, "needs a title"),
        ({"ideas": "bees\n" * 21}, "at most 20 key ideas"),
        ({"file": ("scan.pdf", b"not a PDF")}, "scan.pdf is damaged"),
    ],
)
def test_a_wrong_set_up_is_named_and_what_was_typed_stays(lms, typed, cause):
    teacher = Visitor(lms, "teacher").launch().set_up(question="Why?", **typed)
    assert (teacher.problem[0], cause in teacher.problem[1]) == (400, True)
    assert teacher.page.find(id="question").text.strip() == "Why?"
    assert teacher.page.find(id="reading").text.strip() == READING.strip()
