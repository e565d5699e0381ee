import shutil

import pytest

from gistmark import GistmarkError
from gistmark_models.encoding.sentence_encoder import MINILM
from gistmark_models.scoring.longformer.published import REPOSITORIES
from tests.support.examples import CLASS_FILE, READING, READING_FILE, SUMMARIES
from tests.support.longformers import PublishedRecipe, roberta_tokenizer
from tests.support.stack import eventually, gistmark


@pytest.fixture
def hub_cache(tmp_path, monkeypatch):
    encoder = MINILM.folder().parents[1]
    (tmp_path / "hub").mkdir()
    (tmp_path / "hub" / encoder.name).symlink_to(encoder)
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    return tmp_path / "hub"


def test_the_name_longformer_serves_the_hubs_checkpoints(hub_cache, tiny_longformers, new_stack):
    for criterion, repository in REPOSITORIES.items():
        cached = hub_cache / f"models--{repository.replace('/', '--')}"
        snapshot = shutil.copytree(tiny_longformers / criterion, cached / "snapshots" / ("a" * 40))
        roberta_tokenizer().save_pretrained(snapshot)
        (cached / "refs").mkdir()
        (cached / "refs" / "main").write_text(snapshot.name)
    stack = new_stack(default_model="longformer")
    client, text = stack.client, SUMMARIES["short"]

    scores = client.score(text, READING, model="longformer").result.scores
    expected = PublishedRecipe.load(tiny_longformers).score(text, READING)
    assert [scores.content, scores.wording] == pytest.approx(expected, abs=2e-4)
    assert scores.reading_fraction == 1

    job = client.wait(client.submit([text, text * 60], READING * 5).name)
    shortened, too_long = client.results(job.name)
    assert 0.4 < shortened.scores.reading_fraction < 0.5
    assert too_long.failure.reason == "TEXT_TOO_LONG"
    with pytest.raises(GistmarkError, match=r"no room for the reading.*TEXT_TOO_LONG"):
        client.score(text * 60, READING)
    assert eventually(lambda: stack.metric("batch_size_items_sum", model="longformer") == 4)


def test_without_the_hub_the_error_says_how_to_use_a_folder(hub_cache):
    command = ("score", CLASS_FILE, "--source", READING_FILE, "--model", "longformer")
    error = gistmark(*command, status=1).stderr.splitlines()[-1]
    assert "hub did not serve tiedaar/longformer-content-global" in error
    assert "DIR/content and DIR/wording" in error
