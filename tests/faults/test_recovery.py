"""Kill and break the stack's parts, and see that each result is stored once."""

import json
import os
import signal
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from gistmark import JobState
from gistmark_models.results import Unscored
from tests.support.examples import READING, SUMMARIES, generated_summaries
from tests.support.stack import eventually, is_running

SLOW = [f"sleep 0.02 {'x' * number}" for number in range(100)]


def wait_for_progress(client, job, beyond=0):
    return next(update for update in client.watch(job.name) if update.succeeded_count > beyond)


def assert_all_scripted_scores(client, job, texts):
    assert client.wait(job.name, timeout=60).succeeded_count == len(texts)
    assert [r.scores.content for r in client.results(job.name)] == [len(text) for text in texts]


def broker_messages(stack, statement="SELECT payload FROM kombu_message"):
    with closing(sqlite3.connect(stack.data_dir / "broker.sqlite3")) as broker, broker:
        return broker.execute(statement).fetchall()


def test_a_job_survives_kill_9_of_the_whole_stack(new_stack, scorer):
    texts = generated_summaries(600)
    stack = new_stack()
    job = stack.client.submit(texts, READING)
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(stack.client.wait, job.name, timeout=200)
        for _ in range(2):
            job = wait_for_progress(stack.client, job, job.succeeded_count + 100)
            assert job.state == JobState.JOB_STATE_RUNNING
            stack.kill()
            stack.start()
        ended = waiting.result()
    assert ended.state == JobState.JOB_STATE_SUCCEEDED
    alone = scorer.score((text, READING) for text in texts)
    expected = [result.name if isinstance(result, Unscored) else result.content for result in alone]
    found = [r.failure.reason or r.scores.content for r in stack.client.results(job.name)]
    assert found == pytest.approx(expected, abs=0.005)


@pytest.mark.parametrize("depth", [1, 2], ids=["worker", "its child"])
def test_the_built_in_worker_is_replaced(new_stack, depth):
    stack = new_stack()
    job = stack.client.submit([SUMMARIES["thorough"]] * 200, READING)
    wait_for_progress(stack.client, job)
    victim = stack.server
    for _ in range(depth):
        victim = min(victim.children(), key=lambda child: child.nice())  # Not the summariser.
    victim.kill()
    assert stack.client.wait(job.name, timeout=60).succeeded_count == 200
    eventually(lambda: len(stack.processes()) == 5)


def test_a_child_killed_while_idle_is_replaced(scripted_stack):
    stack = scripted_stack()
    for _ in range(2):
        assert stack.client.score("four", READING).result.scores.content == 4
        [child] = stack.worker.children()
        eventually(lambda: stack.metric("queue_depth_items") == 0)
        child.kill()
    assert stack.client.score("four", READING).result.scores.content == 4


def test_the_worker_dies_with_its_server(new_stack):
    stack = new_stack().wait_until_serving()
    server, *workers = stack.processes()
    server.kill()
    assert eventually(lambda: workers and not any(map(is_running, workers)), 5)


def test_a_waiting_call_is_retried_onto_the_same_job(scripted_stack):
    stack = scripted_stack()
    with ThreadPoolExecutor(1) as pool:
        call = pool.submit(stack.client.score, "sleep 1", READING)
        [job] = eventually(lambda: list(stack.client.jobs()))
        stack.server.kill()
        stack.server.wait()
        stack.start()
        assert call.result().job == job.name
    assert len(list(stack.client.jobs())) == 1


def test_a_watch_does_not_hold_up_a_drain_and_resumes(scripted_stack):
    stack = scripted_stack(drain_seconds=60)
    job = stack.client.submit(SLOW, READING)
    watch = stack.client.watch(job.name)
    next(watch)
    stack.server.terminate()
    assert stack.server.wait(20) == 0
    stack.start()
    assert list(watch)[-1].succeeded_count == len(SLOW)


@pytest.mark.parametrize("poison", ["crash", "raise", "exhaust", "nan", "sleep 600"])
def test_an_item_that_breaks_the_model_fails_alone_and_is_not_logged(scripted_stack, poison):
    stack = scripted_stack(max_attempts=2, batch_time_limit_seconds=3)
    stack.client.score("Once it is known to be fast, items share a batch.", READING)
    job = stack.client.submit(["one", f"{poison} quokka", "three"], READING)
    stack.client.wait(job.name, timeout=60)
    outcomes = [r.failure.reason or r.scores.content for r in stack.client.results(job.name)]
    assert outcomes == [3, "PROCESSING_FAILED", 5]
    assert stack.client.score("four", READING).result.scores.content == 4
    assert "quokka" not in stack.log.read_text()


def test_a_model_that_crashes_as_it_loads_is_an_error_and_spares_the_others(scripted_stack):
    stack = scripted_stack(models=json.dumps({"crashes-loading": "unused"}))
    job = stack.client.wait(
        stack.client.submit(SLOW, READING, model="crashes-loading").name, timeout=30
    )
    assert job.failure.reason == "MODEL_UNAVAILABLE"
    assert "died or hung while loading" in job.failure.message
    assert stack.client.score("four", READING).result.scores.content == 4


def test_a_worker_that_lacks_a_model_leaves_its_jobs_to_one_that_has_it(scripted_stack):
    stack = scripted_stack(models=json.dumps({"mine": "no-such-folder"}))
    stack.start_worker()
    eventually(lambda: "'mine' did not load" in stack.log.read_text(), 240)
    assert_all_scripted_scores(stack.client, stack.client.submit(SLOW, READING, model="mine"), SLOW)


def test_a_frozen_workers_batch_moves_to_another(scripted_stack):
    stack = scripted_stack(silence_seconds=2)
    texts = ["sleep 1", *SLOW]
    job = stack.client.submit(texts, READING)
    eventually(lambda: stack.client.get_job(job.name).state == JobState.JOB_STATE_RUNNING)
    eventually(lambda: len(broker_messages(stack)) == 1)
    time.sleep(0.2)
    frozen = [stack.worker, *stack.worker.children()]
    # On SQLite, a process frozen inside a write would hold up all others, so freeze it outside one.
    with closing(sqlite3.connect(stack.data_dir / "jobs.sqlite3")) as store:
        store.execute("BEGIN IMMEDIATE")
        for process in frozen:
            process.suspend()
    stack.start_scripted_worker()
    assert_all_scripted_scores(stack.client, job, texts)
    for process in frozen:
        process.resume()
    eventually(lambda: stack.metric("live_workers") == 2)
    assert_all_scripted_scores(stack.client, job, texts)


def test_lost_messages_are_published_again_and_hold_only_ids(scripted_stack):
    stack = scripted_stack(silence_seconds=2)
    stack.worker.suspend()  # Its child still beats, so batches are published but not taken.
    job = stack.client.submit(SLOW, READING)
    lost = eventually(lambda: broker_messages(stack, "DELETE FROM kombu_message RETURNING payload"))
    stack.worker.resume()
    assert_all_scripted_scores(stack.client, job, SLOW)
    assert {json.loads(payload)["headers"]["argsrepr"] for (payload,) in lost} <= {"(1,)", "(2,)"}


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_to_every_process_lets_the_batch_finish(scripted_stack, number):
    stack = scripted_stack()
    job = stack.client.submit(["sleep 1.5"], READING)
    with closing(sqlite3.connect(stack.data_dir / "jobs.sqlite3")) as store:
        eventually(
            lambda: store.execute("SELECT 1 FROM batches WHERE state = 'running'").fetchone()
        )
    os.killpg(stack.worker.pid, number)
    assert stack.worker.wait(30) == 0
    assert stack.client.get_job(job.name).succeeded_count == 1
