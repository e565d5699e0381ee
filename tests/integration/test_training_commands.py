import csv
import json
import random
import re

import huggingface_hub.constants
import platformdirs
import pytest

from gistmark_models.scoring.dataset import read_graded
from gistmark_models.scoring.tagged.folder import ScorerFolder
from tests.support.examples import READING, READING_FILE, rows_of, write_graded_folder
from tests.support.longformers import PublishedRecipe
from tests.support.stack import gistmark


@pytest.fixture
def data(tmp_path, monkeypatch, scorer):
    # Exports of throw-away models stay out of the user's cache; downloads are still shared.
    own_cache = tmp_path / "cache" / "gistmark"
    own_cache.mkdir(parents=True)
    for graphs in platformdirs.user_cache_path("gistmark").glob("*/"):
        (own_cache / graphs.name).symlink_to(graphs)
    monkeypatch.setenv("HF_HUB_CACHE", huggingface_hub.constants.HF_HUB_CACHE)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return write_graded_folder(tmp_path / "data")


def rmse_in(report, model, score):
    return float(re.search(rf"\| {model} +\| {score} +\| +([\d.]+)", report)[1])


def score_with(model, data):
    out = data.parent / "scores.csv"
    gistmark(
        "score", data / "summaries.csv", "--source", READING_FILE, "--model", model, "--out", out
    )
    return rows_of(out)


def test_a_trained_scorer_learns_and_is_served(data, tmp_path):
    model = tmp_path / "model"
    gistmark("train", "scorer", data, "--out", model, "--epochs", 5, "--hold-out", 0)
    assert "80 summaries of 2 reading(s)" in (model / "README.md").read_text()
    assert "is in use" in gistmark("train", "scorer", data, "--out", model, status=1).stderr
    rows = [row for row in score_with(model, data) if row["status"] == "scored"]
    assert len(rows) > 70
    assert {row["model_revision"] for row in rows} == {ScorerFolder.open(model).revision}
    for name in "content", "wording":
        assert sum(abs(float(r[name]) - float(r[f"{name}_score"])) for r in rows) / len(rows) < 0.35


def test_evaluate_beats_length_where_length_says_nothing(data, tmp_path):
    out = tmp_path / "out.csv"
    report = gistmark("evaluate", "scorer", data, "--epochs", 6, "--probes", 4, "--out", out).stdout
    assert rmse_in(report, "scorer", "wording") < 0.7 * rmse_in(report, "length only", "wording")
    assert all(part in report for part in ("in 80% interval", "after calibrating", "said twice"))
    assert [row["text"] for row in rows_of(out)] == [row.text for row in read_graded(data)]


def test_a_longformer_learns_a_rubric_and_is_served(data, tmp_path, tiny_longformers):
    rng, table, model = random.Random(0), tmp_path / "rated.csv", tmp_path / "model"
    with table.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["reading", "text", "main_point", "details", "voice"])
        for row in range(240):
            good, fluent = rng.randrange(2), rng.randrange(2)
            text = f"The {['young', 'scout'][good]} bees dance very {['badly', 'well'][fluent]}."
            writer.writerow(
                [f"Bees dance in hive {row % 4}.", text, good, 3 * good + rng.random(), fluent]
            )
    report = gistmark(
        *("train", "scorer", table, "--out", model, "--criteria", "main_point,details,voice"),
        *("--architecture", "longformer", "--encoder", tiny_longformers / "wording"),
        *("--window", 8, "--epochs", 4, "--learning-rate", 3e-3),
    ).stdout
    assert "60 summaries of readings that the model never saw" in report
    assert rmse_in(report, "scorer", "mean") < 0.6 * rmse_in(report, "training mean", "mean")
    criteria = json.loads((model / "rubric.json").read_text())["criteria"]
    assert criteria["details"]["loadings"]["content"] > 0.9
    assert f"{criteria['voice']['loadings']['wording']:.2f}" in report
    assert (model / "held-out.png").read_bytes().startswith(b"\x89PNG")
    assert not list(model.glob("unfinished*"))

    row = score_with(model, data)[0]
    served = [float(row["content_score"]), float(row["wording_score"])]
    assert served == pytest.approx(
        PublishedRecipe.load(model).score(row["text"], READING), abs=2e-4
    )


def test_a_served_models_scores_can_be_the_labels(data, tmp_path, scripted_stack):
    """The scripted teacher gives the number of characters as Content."""
    stack, model = scripted_stack(), tmp_path / "model"
    with (data / "summaries.csv").open("a") as file:
        file.write("0,,,\n")
    report = gistmark(
        *("train", "scorer", data, "--out", model, "--epochs", 1),
        *("--labels-from", "default", "--server", stack.address),
    ).stdout
    assert "80 of 81 summaries were labelled" in report
    lengths = [len(row["text"]) for row in rows_of(data / "summaries.csv")[:80]]
    learnt = ScorerFolder.open(model).config.scales["content"]
    assert learnt.mean == pytest.approx(sum(lengths) / 80, abs=10)
    assert (
        "model-labelled, by the model 'default' at revision scripted"
        in (model / "README.md").read_text()
    )
    assert list(stack.client.jobs()) == []
