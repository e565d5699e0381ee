import asyncio
import uuid
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
from grpc import StatusCode

from gistmark import AsyncClient, GistmarkError, JobState, Reading, Summary
from gistmark.errors import typed_errors
from gistmark.v1.models_pb2 import ModelState
from gistmark.v1.scoring_pb2 import (
    AddSummariesRequest,
    CreateScoringJobRequest,
    ScoreSummaryRequest,
)
from gistmark.v1.scoring_pb2_grpc import ScoringServiceStub
from tests.support.examples import READING, SUMMARIES, generated_summaries

TEXT = SUMMARIES["thorough"]
INVALID = StatusCode.INVALID_ARGUMENT


@pytest.fixture
def stub(stack):
    with grpc.insecure_channel(stack.address) as channel:
        yield ScoringServiceStub(channel)


def refusal(call, *args, **kwargs):
    with pytest.raises(GistmarkError) as caught, typed_errors():
        call(*args, **kwargs)
    return caught.value.code, caught.value.reason


def test_one_summary_gets_the_models_scores(client, scorer):
    result = client.score(Summary(text=TEXT, item_id="é😀", learner_id="7"), READING).result
    [expected] = scorer.score([(TEXT, READING)])
    assert result.scores.content == pytest.approx(expected.content, abs=0.005)
    assert result.scores.wording == pytest.approx(expected.wording, abs=0.005)
    assert (result.item_id, result.learner_id) == ("é😀", "7")
    assert result.model_revision == scorer.revision


def test_callers_at_once_each_get_their_own_score(client, scorer):
    pairs = [(text, [READING, text][n % 2]) for n, text in enumerate(generated_summaries(40))]
    with ThreadPoolExecutor(20) as pool:
        found = [
            reply.result.scores.wording
            for reply in pool.map(client.score, *zip(*pairs, strict=True))
        ]
    assert found == pytest.approx([score.wording for score in scorer.score(pairs)], abs=0.005)


def test_a_job_keeps_its_order_and_bad_items_fail_alone(client, scorer):
    good = generated_summaries(100)
    texts = ["", *good[:50], "a" * 20_001, " ?! ", "b" * 20_000_000, *good[50:]]
    job = client.wait(client.submit(texts, READING).name)
    results = list(client.results(job.name))
    assert (job.state, job.succeeded_count, job.failed_count) == (
        JobState.JOB_STATE_SUCCEEDED,
        100,
        4,
    )
    assert {r.index: r.failure.reason for r in results if r.HasField("failure")} == {
        0: "EMPTY_TEXT",
        51: "TEXT_TOO_LONG",
        52: "EMPTY_TEXT",
        53: "TEXT_TOO_LONG",
    }
    expected = [score.content for score in scorer.score((text, READING) for text in good)]
    found = [result.scores.content for result in results if result.HasField("scores")]
    assert found == pytest.approx(expected, abs=0.005)


def test_input_at_the_limits_is_scored(client):
    summary, reading = (f"{TEXT} 😀\0" * 40)[:20_000], (READING * 300)[:400_000]
    assert client.score(summary, reading).result.HasField("scores")


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"summary": Summary(text=" \n")}, (INVALID, "EMPTY_TEXT")),
        ({"summary": None}, (INVALID, "EMPTY_TEXT")),
        ({"summary": Summary(text="a" * 20_001)}, (INVALID, "TEXT_TOO_LONG")),
        ({"summary": Summary(text=TEXT, learner_id="a" * 257)}, (INVALID, "ID_TOO_LONG")),
        ({"request_id": "a" * 257}, (INVALID, "ID_TOO_LONG")),
        ({"reading_text": None}, (INVALID, "READING_MISSING")),
        ({"reading_text": "a" * 400_001}, (INVALID, "READING_TOO_LONG")),
        (
            {"reading_text": None, "reading": "readings/0"},
            (StatusCode.NOT_FOUND, "READING_NOT_FOUND"),
        ),
        ({"model": "/tmp"}, (StatusCode.NOT_FOUND, "MODEL_NOT_FOUND")),
    ],
)
def test_bad_input_gets_a_status_and_a_reason(stub, change, expected):
    fields = {"summary": Summary(text=TEXT), "reading_text": READING} | change
    assert refusal(stub.ScoreSummary, ScoreSummaryRequest(**fields)) == expected


@pytest.mark.parametrize(
    ("sent", "item_count", "reason"),
    [
        (0, 0, "INVALID_ITEM_COUNT"),
        (2, 1, "INVALID_ITEM_COUNT"),
        (1, -1, "INVALID_ITEM_COUNT"),
        (1, 100_001, "TOO_MANY_ITEMS"),
        (10_001, 0, "TOO_MANY_ITEMS"),
    ],
)
def test_job_sizes_are_checked(stub, sent, item_count, reason):
    request = CreateScoringJobRequest(
        summaries=[Summary(text="a")] * sent, reading_text=READING, item_count=item_count
    )
    assert refusal(stub.CreateScoringJob, request) == (INVALID, reason)


def test_a_repeated_request_id_returns_the_first_job(client):
    request_id = str(uuid.uuid4())
    with ThreadPoolExecutor(4) as pool:
        jobs = pool.map(lambda _: client.submit([TEXT], READING, request_id=request_id), range(4))
    assert len({job.name for job in jobs}) == 1
    for texts, reading in (["Other."], READING), ([TEXT], "Other."):
        assert refusal(client.submit, texts, reading, request_id=request_id) == (
            StatusCode.ALREADY_EXISTS,
            "REQUEST_ID_REUSED",
        )


def test_chunks_are_taken_once_and_in_order(client, stub):
    job = stub.CreateScoringJob(CreateScoringJobRequest(reading_text=READING, item_count=3))

    def add(offset, *texts):
        summaries = [Summary(text=f"Bees dance {text} lot.", item_id=text) for text in texts]
        return stub.AddSummaries(
            AddSummariesRequest(job=job.name, offset=offset, summaries=summaries)
        )

    assert add(0, "a", "b").state == JobState.JOB_STATE_UPLOADING
    assert add(0, "a", "b").received_count == 2
    for wrong in (0, "a", "x"), (1, "b", "c"), (3, "c"), (-1, "a"):
        assert refusal(add, *wrong) == (StatusCode.FAILED_PRECONDITION, "CHUNK_MISMATCH")
    assert refusal(add, 2, "c", "d") == (INVALID, "INVALID_ITEM_COUNT")
    add(2, "c")
    assert client.wait(job.name).succeeded_count == 3
    assert [result.item_id for result in client.results(job.name)] == ["a", "b", "c"]


def test_a_chunk_for_a_stopped_job_gets_the_jobs_reason(client, stub):
    job = stub.CreateScoringJob(CreateScoringJobRequest(reading_text=READING, item_count=3))
    client.cancel_job(job.name)
    chunk = AddSummariesRequest(job=job.name, summaries=[Summary(text="a")])
    assert refusal(stub.AddSummaries, chunk) == (StatusCode.ABORTED, "JOB_CANCELLED")


def test_the_client_names_what_it_cannot_send(client):
    assert refusal(client.create_reading, "a" * 20_000_000) == (INVALID, "READING_TOO_LONG")
    with pytest.raises(ValueError, match="at index 1"):
        client.submit(["Bees.", "\ud83d"], READING)


def test_a_registered_reading_scores_like_an_inline_one(client):
    text = f"{READING} Registered."
    reading = client.create_reading(text)
    assert client.create_reading(text) == client.get_reading(reading.name) == reading
    by_name = Reading(name=reading.name)
    assert client.score(TEXT, by_name).result == client.score(TEXT, text).result
    client.delete_reading(reading.name)
    assert refusal(client.score, TEXT, by_name) == (StatusCode.NOT_FOUND, "READING_NOT_FOUND")


def test_models_are_listed_with_revision_scales_and_limits(client, scorer):
    listing = client.list_models()
    [model] = [model for model in listing.models if model.is_default and model.kind == "scoring"]
    assert (model.name, model.state) == ("default", ModelState.MODEL_STATE_READY)
    assert model.revision == scorer.revision
    assert model.scales["content"].maximum == scorer.scales["content"].maximum
    assert listing.limits.text_characters == 20_000


def test_the_async_client_covers_a_jobs_life(stack):
    async def use():
        async with AsyncClient(stack.address) as client:
            reading = await client.create_reading(f"{READING} Async.")
            single = await client.score(TEXT, await client.get_reading(reading.name))
            job = await client.wait((await client.submit([TEXT, *[""] * 1_500], reading)).name)
            results = [result async for result in client.results(job.name)]
            assert (len(results), results[0].scores) == (1_501, single.result.scores)
            assert await client.cancel_job(job.name) == await anext(client.jobs()) == job
            await client.delete_job(job.name)
            await client.delete_reading(reading.name)
            with pytest.raises(GistmarkError, match="JOB_NOT_FOUND"):
                await client.get_job(job.name)

    asyncio.run(use())
