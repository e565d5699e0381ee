import asyncio
import math

import grpc
import pytest

from gistmark import AsyncClient, GistmarkError, Review
from gistmark.v1.jobs_pb2 import ListResultsRequest
from gistmark.v1.jobs_pb2_grpc import JobServiceStub
from gistmark_models.reviews.folder import COURSE_MODEL
from tests.support.examples import READING

PRAISE = "The lectures were clear and wonderful 😀. The exams are very easy."
COMPLAINT = "The lectures are boring and confusing. The exams are extremely hard."


def report_on(client, reviews):
    return client.review_report(client.wait(client.submit_reviews(reviews).name).name)


def test_one_review_comes_back_with_its_evidence(stack):
    async def analyze():
        async with AsyncClient(stack.address, timeout=240) as client:
            return (await client.analyze_review(PRAISE)).result.review

    review = asyncio.run(analyze())
    assert [review.text[s.start : s.end] for s in review.sentences] == PRAISE.replace(
        ". ", ".|"
    ).split("|")
    quality, difficulty = review.aspects[:2]
    assert (quality.aspect, difficulty.aspect) == ("quality", "difficulty")
    assert quality.rating > 4 > 2.5 > difficulty.rating
    assert difficulty.explanatory_values[1] == 5 > difficulty.explanatory_values[0]
    weighted = sum(a * r for a, r in zip(quality.attention, quality.sentence_ratings, strict=True))
    assert quality.rating == pytest.approx(weighted, abs=1e-12)


def test_bad_reviews_fail_alone(client):
    texts = ["", PRAISE, "Der Kurs war sehr schwer.", "a" * 20_001]
    job = client.wait(client.submit_reviews(texts).name)
    reasons = [result.failure.reason for result in client.results(job.name)]
    assert reasons == ["EMPTY_TEXT", "", "UNSUPPORTED_LANGUAGE", "TEXT_TOO_LONG"]
    with pytest.raises(GistmarkError, match="UNSUPPORTED_LANGUAGE"):
        client.analyze_review(texts[2])


def test_kinds_do_not_mix(client, new_stack):
    with pytest.raises(GistmarkError, match="MODEL_NOT_FOUND"):
        client.analyze_review(PRAISE, model="default")
    with pytest.raises(GistmarkError, match="WRONG_KIND"):
        client.review_report(client.submit([""], READING).name)
    other = new_stack("--model", f"mine={COURSE_MODEL}").wait_until_serving().client
    with pytest.raises(GistmarkError, match=r"'mine' is a reviews model.*WRONG_KIND"):
        other.score("Bees.", READING, model="mine")


def test_pages_of_long_reviews_fit_a_default_client(stack, client):
    job = client.wait(client.submit_reviews([PRAISE + "\u3000" * 19_000] * 90).name)
    with grpc.insecure_channel(stack.address) as channel:
        page = JobServiceStub(channel).ListResults(ListResultsRequest(parent=job.name))
    assert 0 < len(page.results) < 90
    assert [result.index for result in client.results(job.name)] == list(range(90))


def test_the_report_quotes_neither_repeats_nor_abuse(client):
    abuse = ["He is a stupid ugly idiot and the worst teacher ever.", "This shitty class is awful."]
    abuse += ["He is a lazy arrogant slob.", "Worst teacher ever, call 555 010 0199."]
    repeats = [COMPLAINT, COMPLAINT.replace("are boring", "are so boring"), COMPLAINT.upper()]
    rated = Review(text=PRAISE, actual_ratings={"quality": 5, "difficulty": math.nan})
    quality, difficulty, *_ = report_on(client, [rated, *repeats, *abuse]).aspects
    assert sum("boring" in highlight.text.lower() for highlight in quality.lowest) == 1
    assert not {highlight.text for highlight in quality.lowest} & set(abuse)
    assert quality.highest[0].text.startswith("The lectures were clear")
    assert "hard" in difficulty.highest[0].text.lower()
    assert (quality.means.actual, difficulty.means.actual_count) == (5, 0)
    assert [bin.actual_count for bin in quality.distribution] == [0, 0, 0, 0, 1]
    assert sum(bin.estimated_count for bin in quality.distribution) == quality.means.discussed_count


@pytest.mark.parametrize(
    ("sizes", "shown"),
    [
        ({"a": 5, "b": 6}, {"a": 5, "b": 6}),
        ({"a": 5, "b": 4, "c": 1}, {"a": 5, "": 5}),
        ({"a": 7, "b": 5, "c": 1}, {"a": 7, "": 6}),
        ({"a": 7, "b": 1}, {}),
        ({"": 9}, {}),
    ],
)
def test_no_small_group_is_shown_or_can_be_worked_out(client, sizes, shown):
    reviews = [Review(text=PRAISE, group=name) for name, size in sizes.items() for _ in range(size)]
    assert {g.group: g.review_count for g in report_on(client, reviews).groups} == shown


def test_a_hidden_mean_cannot_be_worked_out_and_odd_codes_are_left_out(client):
    actual = {"a": [4] * 6, "b": [3] * 5, "c": [1, 99, 99, 99, 99]}
    reviews = [
        Review(text=PRAISE, group=group, actual_ratings={"quality": rating})
        for group, ratings in actual.items()
        for rating in ratings
    ]
    report = report_on(client, reviews)
    assert [g.group for g in report.groups if g.means["quality"].HasField("actual")] == ["a"]
    assert (report.aspects[0].off_scale_count, report.aspects[0].means.actual) == (4, 40 / 12)
