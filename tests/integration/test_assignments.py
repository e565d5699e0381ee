"""Feedback, assignments and calibration, as a platform and a teacher use them."""

import csv

import pytest

from gistmark import Assignment, GistmarkError, Grade, Level
from tests.support.examples import (
    CLASS_FILE,
    READING,
    READING_FILE,
    SUMMARIES,
    generated_summaries,
    rows_of,
)
from tests.support.stack import gistmark

IDEAS = ["Scouts dance for longer when a site is better.", "People can learn from how bees decide."]


@pytest.fixture
def assignment(client):
    reading = client.create_reading(READING).name
    return client.create_assignment(Assignment(reading=reading, key_ideas=IDEAS))


def cut(text, span):
    return text[span.start : span.end]


def test_feedback_points_into_both_texts(client, assignment):
    pasted = "Within an hour the whole swarm takes off"
    summary = (
        f"<p>😀 A scout keeps dancing longer if the place she found is good.</p><p>{pasted}.</p>"
    )
    scores = client.score(summary, assignment).result.scores
    feedback = scores.feedback
    covered, missed = feedback.key_ideas
    assert (covered.text, covered.covered, missed.covered) == (IDEAS[0], True, False)
    assert cut(feedback.text, covered.covered_by).endswith("the place she found is good.")
    assert missed.paragraph == 5
    assert cut(READING, missed.paragraph_span) == READING.strip().split("\n\n")[-1]
    [passage], [uncounted] = feedback.copied_passages, feedback.uncounted_passages
    assert cut(feedback.text, passage.in_summary) == cut(READING, passage.in_reading) == pasted
    assert (uncounted.span, uncounted.reason) == (passage.in_summary, "PASTED")
    standing = scores.content_standing
    assert standing.interval.low < scores.content < standing.interval.high
    assert "school students" in scores.reference_group


def test_calibration_applies_to_past_results_and_goes_with_its_revision(client, assignment):
    texts = [*generated_summaries(20), "Bees dance to choose a home."]
    job = client.wait(client.submit(texts, assignment).name)
    raw = [result.scores for result in client.results(job.name)]
    assert raw[-1].provisional
    assert raw[-1].content_standing.level == Level.LEVEL_UNSPECIFIED

    picked = client.suggest_summaries(job.name, 8)
    totals = [raw[index].content + raw[index].wording for index in picked]
    assert (len(set(picked)), totals) == (8, sorted(totals))
    grades = [
        Grade(job=job.name, index=i, content=70 + 10 * raw[i].content, wording=5 + raw[i].wording)
        for i in picked
    ]
    calibrated = client.calibrate(assignment.name, grades, content_scale=(0, 100))
    assert calibrated.content_calibration.grade_count == 8
    for before, result in zip(raw, client.results(job.name), strict=True):
        standing = result.scores.content_standing
        assert (result.scores.content, result.scores.provisional) == (before.content, False)
        assert standing.calibrated_score == pytest.approx(70 + 10 * before.content, abs=4)
        assert standing.level
    single = client.score(texts[0], assignment).result
    assert single.scores.wording_standing.HasField("calibrated_score")

    assert calibrated.model_revision == single.model_revision
    moved = client.update_assignment(Assignment(name=assignment.name, model_revision="another"))
    assert not moved.HasField("content_calibration")
    with pytest.raises(GistmarkError, match="MODEL_REVISION_CHANGED"):
        client.score(texts[0], assignment)
    client.update_assignment(Assignment(name=assignment.name), ["model_revision"])
    assert client.score(texts[0], assignment).result.model_revision == single.model_revision


def test_an_assignments_life(client):
    reading = client.create_reading(f"{READING} For one assignment.")
    wanted = Assignment(reading=reading.name, display_name="Week 3")
    first, again = (client.create_assignment(wanted, request_id="week 3") for _ in range(2))
    assert first == again == next(client.assignments())
    client.delete_reading(reading.name)
    reply = client.score(SUMMARIES["short"], first)
    client.delete_assignment(first.name)
    with pytest.raises(GistmarkError, match="ASSIGNMENT_NOT_FOUND"):
        client.score(SUMMARIES["short"], first)
    assert list(client.results(reply.job)) == [reply.result]


def test_bad_assignments_and_grades_name_the_cause(client, assignment):
    job = client.wait(client.submit([*generated_summaries(3), ""], assignment).name).name
    bare = client.score(SUMMARIES["short"], READING).job

    def calibrate(*values, job=job, **scales):
        grades = [Grade(job=job, index=index, content=value) for index, value in enumerate(values)]
        client.calibrate(assignment.name, grades, **scales)

    for cause, call in {
        "needs 3 grades": lambda: calibrate(1, 2),
        "is the same": lambda: calibrate(2, 2, 2),
        "not a usable number": lambda: calibrate(1, 2, float("nan")),
        "outside the scale": lambda: calibrate(1, 2, 9, content_scale=(1, 5)),
        "Item 3 of .* has no scores": lambda: calibrate(1, 2, 3, 4),
        "not scored for this assignment": lambda: calibrate(1, job=bare),
        "at most 20 key ideas": lambda: client.score("Bees.", READING, key_ideas=["a"] * 21),
        "has its own model": lambda: client.score("Bees.", assignment, question="Why?"),
        "can change": lambda: client.update_assignment(assignment, ["reading"]),
    }.items():
        with pytest.raises(GistmarkError, match=cause):
            call()


def test_the_command_puts_scores_on_a_graded_files_scale(stack, tmp_path):
    graded, ideas, out = (tmp_path / name for name in ("graded.csv", "ideas.txt", "out.csv"))
    marks = {"thorough": 5, "misspelt": "3,5", "short": 3, "copied": 2, "vague": 1, "blank": 1}
    with graded.open("w", newline="") as file:
        rows = [
            ("Summary", "Content", "Wording"),
            *((SUMMARIES[n], m, "") for n, m in marks.items()),
        ]
        csv.writer(file, delimiter=";").writerows(rows)
    ideas.write_text("".join(f"- {idea}\n" for idea in IDEAS))
    command = "score", CLASS_FILE, "--source", READING_FILE, "--server", stack.address
    options = "--calibrate", graded, "--scale", "1-5", "--key-ideas", ideas, "--out", out
    assert "No wording grade was given" in gistmark(*command, *options).stderr
    rows = {row["example"]: row for row in rows_of(out)}
    thorough, short = (float(rows[name]["content_score"]) for name in ("thorough", "short"))
    assert 1 <= short < 3.5 < thorough <= 5
    assert (rows["thorough"]["ideas_total"], rows["thorough"]["content_level"]) == ("2", "advanced")
    assert IDEAS[1] in rows["short"]["missed_ideas"]
    graded.write_text("text,content\nBees dance.,B+\n")
    assert "line 2: content 'B+' is not" in gistmark(*command, *options, status=1).stderr
