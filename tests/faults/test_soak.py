"""Every fault, under load and in a seeded order. `make soak` runs the long version."""

import os
import random
import time
import uuid
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

from gistmark import GistmarkError, JobState, Summary
from tests.support.deployment import STACKS, Deployment
from tests.support.examples import READING
from tests.support.faults import FAULTS
from tests.support.stack import eventually, is_running

ITEMS = int(os.environ.get("SOAK_ITEMS", 3_000))
SEED = int(os.environ.get("SOAK_SEED", 0))
ROUNDS = 1 + ITEMS // 50_000
WORK_SECONDS_PER_FAULT = 2
PASSING = (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.DEADLINE_EXCEEDED)


def insist(call, *args, **kwargs):
    for _ in range(300):
        try:
            return call(*args, **kwargs)
        except GistmarkError as error:
            if error.code not in PASSING:
                raise
            time.sleep(0.2)
    raise AssertionError("the deployment did not come back")


class Load:
    """Sends work, and remembers each result as it was first seen."""

    def __init__(self, clients, rng, pool):
        self.clients, self.rng, self.pool = clients, rng, pool
        self.jobs, self.calls, self.watches, self.first_seen = [], [], [], {}

    def texts(self, count, seconds):
        return [f"sleep {seconds:.6f} {'x' * self.rng.randrange(300)} stamp" for _ in range(count)]

    def send(self, count, poison=None):
        for share in count // 10, count - count // 10:
            client, texts = (
                self.rng.choice(self.clients),
                self.texts(share, WORK_SECONDS_PER_FAULT / count),
            )
            if poison:
                texts[self.rng.randrange(share)], poison = poison, None
            summaries = [Summary(text=text, item_id=str(n)) for n, text in enumerate(texts)]
            job = insist(client.submit, summaries, READING, request_id=str(uuid.uuid4()))
            self.jobs.append((client, job.name, texts))
            self.watches.append(self.pool.submit(self.watch, client, job.name))
        for text in self.texts(3, 0.05):
            call = self.pool.submit(
                insist, client.score, text, READING, request_id=str(uuid.uuid4())
            )
            self.calls.append((text, call))

    def watch(self, client, name):
        counts = []
        for job in client.watch(name, timeout=600):
            if job.succeeded_count and not any(counts):
                self.look(client, name)
            counts.append(job.succeeded_count)
        assert counts == sorted(counts)
        return job

    def look(self, client, name):
        for result in insist(lambda: list(client.results(name))):
            if result.HasField("scores"):
                self.first_seen.setdefault((name, result.index), result.scores.wording)

    def stop_some_while_running(self):
        client = self.clients[0]
        names = [
            insist(client.submit, self.texts(500, 0.01), READING, request_id=str(uuid.uuid4())).name
            for _ in range(2)
        ]
        for name in names:
            next(job for job in client.watch(name) if job.succeeded_count)
        cancelled = client.cancel_job(names[0])
        client.delete_job(names[1])
        return cancelled


@pytest.mark.timeout(900)
@pytest.mark.parametrize("stack", STACKS)
def test_nothing_is_lost_stored_twice_or_stuck(tmp_path, stack):
    rng = random.Random(SEED)
    faults = [fault for _ in range(ROUNDS) for fault in rng.sample(FAULTS, len(FAULTS))]
    with (
        ThreadPoolExecutor(200) as pool,
        Deployment(tmp_path, stack, silence_seconds=2) as deployment,
    ):
        for _ in range(2):
            deployment.add_worker()
            deployment.add_server()
        deployment.servers[0].wait_until_serving()
        load = Load([deployment.client(tenant) for tenant in "ab"], rng, pool)
        time.sleep(1.1)  # For the new keys to count.
        cancelled = load.stop_some_while_running()
        for number, fault in enumerate(faults):
            load.send(ITEMS // len(faults), "crash quokka" if number == 1 else None)
            time.sleep(rng.uniform(0.1, 0.5))
            assert deployment.rows("SELECT 1 FROM jobs WHERE ended_at IS NULL"), "no load"
            fault(deployment, rng)
            assert all(map(is_running, deployment.workers)), f"{fault.__name__} ended a worker"

        assert {watch.result().state for watch in load.watches} == {JobState.JOB_STATE_SUCCEEDED}
        for text, call in load.calls:
            assert call.result().result.scores.content == len(text)
        for client, name, texts in load.jobs:
            results = insist(lambda: list(client.results(name)))  # noqa: B023
            assert [r.failure.reason or r.scores.content for r in results] == [
                "PROCESSING_FAILED" if text.startswith("crash") else len(text) for text in texts
            ]
            # The stamp differs each time that the model runs.
            for r in results:
                assert load.first_seen.get((name, r.index), r.scores.wording) == r.scores.wording
        assert load.first_seen
        assert load.clients[0].get_job(cancelled.name) == cancelled
        stored = ITEMS + len(load.calls) + cancelled.succeeded_count
        assert deployment.rows("SELECT count(*) FROM outcomes") == [(stored,)]
        assert deployment.rows("SELECT sum(succeeded_count + failed_count) FROM jobs") == [
            (stored,)
        ]
        eventually(lambda: not deployment.rows("SELECT id FROM batches"))
        eventually(lambda: all(server.is_serving() for server in deployment.servers))
        assert "quokka" not in deployment.log()
