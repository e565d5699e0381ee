import pytest

from gistmark import GistmarkError, JobState, Summary
from tests.support.examples import READING, SUMMARIES, generated_summaries
from tests.support.stack import eventually


def on_disk(stack):
    return b"".join(path.read_bytes() for path in stack.data_dir.iterdir())


def test_deleting_a_learner_erases_their_text_and_leaves_the_class(stack, client):
    own = Summary(text=f"{SUMMARIES['short']} numbat", learner_id="learner-41", item_id="item-41")
    others = [Summary(text=text, learner_id="learner-42") for text in generated_summaries(200)]
    single = client.score(own, READING)
    done = client.wait(client.submit([own, others[0]], READING).name)
    running = client.submit([*others, own], READING)
    assert b"numbat" in on_disk(stack)

    assert client.delete_learner("learner-41") == 3
    assert client.delete_learner("learner-41") == 0
    with pytest.raises(GistmarkError, match="JOB_NOT_FOUND"):
        client.get_job(single.job)
    for name, rest in (done.name, 1), (running.name, 200):
        job = client.wait(name)
        assert job.state == JobState.JOB_STATE_SUCCEEDED
        assert (job.succeeded_count, job.failed_count) == (rest, 1)
        [gone] = [result for result in client.results(name) if not result.HasField("scores")]
        assert (gone.failure.reason, gone.learner_id) == ("LEARNER_DELETED", "")
    assert not any(trace in on_disk(stack) for trace in (b"numbat", b"learner-41", b"item-41"))
    with pytest.raises(GistmarkError, match="LEARNER_MISSING"):
        client.delete_learner("")


def test_retention_deletes_ended_jobs_and_spares_running_ones(scripted_stack):
    stack = scripted_stack(retention_days=1 / 86_400)
    stack.client.score("numbat", f"{READING} axolotl")
    running = stack.client.submit(["sleep 0.1"] * 600, READING)
    eventually(lambda: [job.name for job in stack.client.jobs()] == [running.name])
    eventually(lambda: b"numbat" not in on_disk(stack) and b"axolotl" not in on_disk(stack))
    eventually(lambda: stack.client.get_job(running.name).succeeded_count > 25)
