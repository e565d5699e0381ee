import itertools

import grpc
import pytest

from gistmark import GistmarkError, JobState
from gistmark.errors import typed_errors
from gistmark.v1.jobs_pb2 import ListJobsRequest, ListResultsRequest
from gistmark.v1.jobs_pb2_grpc import JobServiceStub
from tests.support.examples import READING, generated_summaries

MANY = generated_summaries(3_000)


@pytest.fixture
def stub(stack):
    with grpc.insecure_channel(stack.address) as channel:
        yield JobServiceStub(channel)


def test_a_watch_shows_progress_and_ends_with_the_job(client):
    updates = list(client.watch(client.submit(MANY[:400], READING).name))
    counts = [job.succeeded_count for job in updates]
    assert counts == sorted(counts)
    assert any(0 < count < 400 for count in counts)
    assert (counts[-1], updates[-1].state) == (400, JobState.JOB_STATE_SUCCEEDED)
    assert list(client.watch(updates[-1].name)) == updates[-1:]


def test_jobs_page_newest_first_while_more_arrive(client, stub):
    names = [client.submit([""], READING).name for _ in range(4)]
    first = stub.ListJobs(ListJobsRequest(page_size=2))
    client.submit([""], READING)
    second = stub.ListJobs(ListJobsRequest(page_size=2, page_token=first.next_page_token))
    assert [job.name for job in (*first.jobs, *second.jobs)] == names[::-1]


def test_results_page_and_tokens_belong_to_their_job(client, stub):
    job, other = (client.submit([""] * 2_000, READING).name for _ in range(2))
    assert [result.index for result in client.results(job)] == list(range(2_000))
    page = stub.ListResults(ListResultsRequest(parent=job, page_size=5_000))
    assert len(page.results) == 1_000
    for wrong in {"page_token": page.next_page_token}, {"page_token": "é"}, {"page_size": -1}:
        with pytest.raises(GistmarkError, match="INVALID_PAGE"), typed_errors():
            stub.ListResults(ListResultsRequest(parent=other, **wrong))


def test_cancelling_keeps_what_was_scored_and_stops_the_rest(client):
    name = client.submit(MANY, READING).name
    next(job for job in client.watch(name) if job.succeeded_count)
    job = client.cancel_job(name)
    client.wait(client.submit(MANY[:1], READING).name)  # By now its batches have left the worker.
    assert job == client.get_job(name)
    assert job.state == JobState.JOB_STATE_CANCELLED
    reasons = [result.failure.reason for result in client.results(name)]
    assert reasons.count("") == job.succeeded_count
    assert reasons.count("JOB_CANCELLED") == len(MANY) - job.succeeded_count > 0


def test_deleting_a_running_job_ends_its_watch_and_erases_its_text(stack, client):
    name = client.submit([f"{text} quokka" for text in MANY], f"{READING} axolotl").name
    watch = client.watch(name)
    next(job for job in watch if job.succeeded_count)

    def on_disk():
        return b"".join(path.read_bytes() for path in stack.data_dir.iterdir())

    assert b"quokka" in on_disk()
    client.delete_job(name)
    with pytest.raises(GistmarkError, match="JOB_NOT_FOUND"):
        list(watch)
    assert b"quokka" not in on_disk()
    assert b"axolotl" not in on_disk()
    assert name not in [job.name for job in itertools.islice(client.jobs(), 5)]


@pytest.mark.parametrize("method", ["get_job", "cancel_job", "delete_job", "wait"])
def test_an_unknown_job_is_not_found(client, method):
    with pytest.raises(GistmarkError) as caught:
        getattr(client, method)("jobs/' OR 1=1 --")
    assert (caught.value.code, caught.value.reason) == (grpc.StatusCode.NOT_FOUND, "JOB_NOT_FOUND")


def test_small_work_overtakes_a_large_job(client):
    large = client.submit(MANY, READING).name
    client.score(MANY[0], READING)
    client.wait(client.submit(MANY[:30], READING).name)
    assert client.cancel_job(large).succeeded_count < len(MANY) / 2
