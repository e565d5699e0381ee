"""What only PostgreSQL and a broker server can show."""

import json
import time
import urllib.error
import urllib.request

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from gistmark import GistmarkError, JobState, Summary
from gistmark_jobs import lti_schema
from gistmark_jobs.database import StoreUnavailable
from tests.support.deployment import Deployment
from tests.support.examples import READING
from tests.support.stack import eventually


@pytest.fixture
def deployment(tmp_path):
    with Deployment(tmp_path, "postgresql-redis") as deployment:
        deployment.add_server()
        yield deployment


def readiness(server):
    try:
        response = urllib.request.urlopen(server.metrics_url.replace("metrics", "readyz"))
    except urllib.error.HTTPError as error:
        response = error
    with response:
        return response.status, {part for part, works in json.load(response).items() if not works}


def test_readiness_follows_workers_broker_and_database(deployment):
    [server] = deployment.servers
    eventually(lambda: readiness(server) == (503, {"workers"}))
    deployment.add_worker()
    eventually(lambda: readiness(server) == (200, set()) and server.is_serving())

    deployment.broker.stop()
    eventually(lambda: readiness(server) == (503, {"broker"}) and not server.is_serving())
    job = server.client.submit(["kept meanwhile"], READING)
    deployment.broker.start()
    assert server.client.wait(job.name, timeout=30).succeeded_count == 1

    deployment.database.stop()
    eventually(lambda: "database" in readiness(server)[1])
    assert server.metric("part_up", part="database") == 0
    deployment.database.start()
    eventually(lambda: readiness(server) == (200, set()))


def test_the_store_matches_its_schema_and_takes_any_text(deployment):
    context = MigrationContext.configure
    assert deployment.write(lambda c: compare_metadata(context(c), lti_schema.metadata)) == []
    deployment.add_worker()
    client, odd = deployment.client(), "a\0é😀"
    summary = Summary(text=odd, item_id=odd, learner_id=odd)
    result = client.score(summary, odd, question=odd, request_id=odd).result
    assert (result.item_id, result.learner_id, result.scores.content) == (odd, odd, len(odd))
    with pytest.raises(GistmarkError, match="JOB_NOT_FOUND"):
        client.get_job(f"jobs/{odd}")
    assert client.delete_learner(odd) == 1
    assert deployment.rows("SELECT * FROM items") == deployment.rows("SELECT * FROM readings") == []


def test_a_worker_takes_only_its_chosen_models(deployment):
    deployment.add_worker(worker_models='["longformer"]')
    client = deployment.client()
    waiting = client.submit(["four"], READING)
    assert client.score("four", READING, model="longformer").result.scores.content == 4
    assert client.get_job(waiting.name).state == JobState.JOB_STATE_QUEUED
    deployment.add_worker(worker_models='["default"]')
    assert client.wait(waiting.name, timeout=30).succeeded_count == 1


def test_a_killed_workers_batch_runs_elsewhere_within_30_seconds(deployment):
    """With default settings."""
    doomed, client = deployment.add_worker(), deployment.client()
    job = client.submit(["sleep 3"], READING)
    running = "SELECT worker FROM batches WHERE state = 'running'"
    first = eventually(lambda: deployment.rows(running))
    for process in (*doomed.children(), doomed):
        process.kill()
    killed_at = time.monotonic()
    deployment.add_worker()
    eventually(lambda: deployment.rows(running) not in (first, []), 30)
    print(f"Running elsewhere after {time.monotonic() - killed_at:.1f} s")
    assert client.wait(job.name, timeout=30).succeeded_count == 1
    lost = [json.loads(line) for line in deployment.log().splitlines() if "was lost" in line]
    assert [line["jobs"] for line in lost] == [[job.name.removeprefix("jobs/")]]


def test_a_writer_that_freezes_is_cut_off(tmp_path):
    with Deployment(tmp_path, "postgresql-redis", silence_seconds=2) as deployment:
        deployment.add_server()
        client, accepted = deployment.client(timeout=20), []

        def freeze(connection):
            accepted.append(client.submit(["four"], READING))

        with pytest.raises(StoreUnavailable):
            deployment.write(freeze)
        assert [job.item_count for job in accepted] == [1]
