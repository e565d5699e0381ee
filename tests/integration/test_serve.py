import json
import shutil
import stat
import subprocess
from concurrent.futures import ThreadPoolExecutor

import grpc
import psutil
import pytest

from gistmark import Client, GistmarkError, JobState
from gistmark.v1.models_pb2 import ModelState
from gistmark_models.scoring.loading import DEFAULT_SCORER
from tests.support.examples import READING, generated_summaries
from tests.support.stack import eventually, gistmark, is_running, program


def test_grpcurl_finds_health_and_scores_by_reflection(stack):
    def grpcurl(*arguments, options=()):
        command = [program("grpcurl"), "-plaintext", *options, stack.address, *arguments]
        return subprocess.check_output(command, text=True)

    assert "gistmark.v1.JobService" in grpcurl("list").split()
    assert json.loads(grpcurl("grpc.health.v1.Health/Check")) == {"status": "SERVING"}
    request = json.dumps({"summary": {"text": "Bees dance."}, "reading_text": READING})
    reply = grpcurl("gistmark.v1.ScoringService/ScoreSummary", options=["-d", request])
    assert json.loads(reply)["result"]["scores"].keys() > {"content", "wording", "feedback"}


def test_it_listens_on_loopback_only_and_keeps_its_data_private(stack):
    hosts = [
        connection.laddr.ip.removeprefix("::ffff:")
        for process in stack.processes()
        for connection in process.net_connections()
        if connection.status == psutil.CONN_LISTEN
    ]
    assert hosts == ["127.0.0.1"] * 2
    for path in stack.data_dir, *stack.data_dir.glob("*.sqlite3*"):
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0


def test_metrics_follow_the_work(new_stack):
    stack = new_stack("--no-worker")
    job = stack.client.submit([*generated_summaries(20), ""], READING)
    with pytest.raises(GistmarkError):
        stack.client.score("", READING)
    assert not stack.is_serving()
    assert stack.metric("queue_depth_items", queue="bulk") == 20
    assert stack.metric("oldest_job_age_seconds", queue="bulk") > 0

    stack.start_worker()
    stack.client.wait(job.name)
    eventually(lambda: stack.metric("items_total", outcome="scored") == 20)
    assert stack.metric("items_total", outcome="empty_text") == 1
    assert stack.metric("requests_total", method="CreateScoringJob", code="OK") == 1
    assert stack.metric("requests_total", method="ScoreSummary", code="INVALID_ARGUMENT") == 1
    assert stack.metric("batch_size_items_sum", model="default") == 20
    assert stack.metric("inference_duration_seconds_sum", model="default") > 0
    assert stack.metric("queue_wait_seconds_sum", queue="bulk") > 0
    assert stack.metric("queue_depth_items") == stack.metric("oldest_job_age_seconds") == 0
    assert stack.metric("live_workers") == 1


def test_sigterm_answers_waiting_calls_and_leaves_no_process(new_stack):
    stack = new_stack(drain_seconds=60).wait_until_serving()
    eventually(lambda: len(stack.processes()) == 5)
    processes = stack.processes()
    long_texts = [f"{READING * 4} {number}" for number in range(32)]
    with ThreadPoolExecutor(len(long_texts)) as pool:
        calls = [pool.submit(stack.client.score, text, text) for text in long_texts]
        eventually(lambda: len(list(stack.client.jobs())) == len(long_texts))
        assert not all(call.done() for call in calls)
        stack.server.terminate()
        assert all(call.result().result.HasField("scores") for call in calls)
    assert stack.server.wait(30) == 0
    assert not any(map(is_running, processes))
    assert "ERROR" not in stack.log.read_text()


def test_a_model_that_cannot_load_fails_its_jobs_until_it_is_mended(new_stack, tmp_path):
    folder = tmp_path / "model"
    stack = new_stack("--model", f"mine={folder}")
    with pytest.raises(GistmarkError, match=r"'mine' did not load.*no folder") as caught:
        stack.client.score("Bees.", READING, model="mine")
    assert caught.value.code == grpc.StatusCode.FAILED_PRECONDITION
    job = stack.client.wait(stack.client.submit(["Bees."] * 500, READING, model="mine").name)
    assert (job.state, job.failure.reason) == (JobState.JOB_STATE_FAILED, "MODEL_UNAVAILABLE")
    states = {model.name: model.state for model in stack.client.list_models().models}
    assert states["mine"] == ModelState.MODEL_STATE_FAILED
    assert stack.client.score("Bees.", READING).result.HasField("scores")

    shutil.copytree(DEFAULT_SCORER, folder)
    eventually(
        lambda: (
            stack.client.wait(
                stack.client.submit(["Bees."], READING, model="mine").name
            ).succeeded_count
        )
    )


def test_health_does_not_hide_a_broken_default_model(new_stack, tmp_path):
    stack = new_stack("--model", f"default={tmp_path / 'missing'}")
    with pytest.raises(GistmarkError, match="MODEL_UNAVAILABLE"):
        stack.client.score("Bees.", READING)
    assert not stack.is_serving()


def test_without_a_worker_no_call_waits_for_ever(new_stack):
    stack = new_stack("--no-worker", max_wait_seconds=1)
    with pytest.raises(GistmarkError, match="WAIT_TIMED_OUT") as caught:
        stack.client.score("Bees.", READING)
    with pytest.raises(GistmarkError, match="DEADLINE_EXCEEDED"):
        stack.client.wait(caught.value.metadata["job"], timeout=0.2)
    with Client(stack.address, timeout=0.2) as hasty, pytest.raises(GistmarkError) as caught:
        hasty.score("Bees.", READING)
    assert (caught.value.code, caught.value.reason) == (grpc.StatusCode.DEADLINE_EXCEEDED, "")


def test_a_port_or_folder_in_use_is_refused(stack, tmp_path):
    port = stack.settings["port"]
    for settings, cause in (
        ({"port": port}, f"Cannot listen on port {port}"),
        ({"http_port": port}, "--http-port"),
        ({"data_dir": stack.data_dir}, "Another server is using"),
        ({"port": "many"}, "The setting port is wrong"),
    ):
        free = {"data_dir": tmp_path, "port": 0, "http_port": 0}
        assert cause in gistmark("serve", status=1, **free | settings).stderr
