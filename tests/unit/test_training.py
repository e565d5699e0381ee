import gzip

import pytest

from gistmark_models import fitting
from gistmark_models.errors import InputError
from gistmark_models.scoring.dataset import read_graded
from gistmark_models.scoring.recipe import LongformerRecipe, TaggedRecipe
from gistmark_models.scoring.training import hold_out_readings, train_scorer
from gistmark_models.workspace import workspace
from tests.support.examples import write_graded_folder


@pytest.mark.parametrize("architecture", ["default", "longformer"])
def test_resuming_ends_at_the_same_weights(tmp_path, monkeypatch, tiny_longformers, architecture):
    graded = read_graded(write_graded_folder(tmp_path / "data", per_reading=6))
    schedule = {"epochs": 1, "rows_per_step": 3}
    if architecture == "default":
        recipe, stop_at, steps = TaggedRecipe(**schedule), 2, 4
    else:
        encoder = str(tiny_longformers / "wording")
        recipe, stop_at, steps = LongformerRecipe(**schedule, encoder=encoder), 6, 8
    monkeypatch.setattr(fitting, "CHECKPOINT_SECONDS", 0)

    def train(out, on_step):
        with workspace(out, graded, recipe) as unfinished:
            train_scorer(graded, recipe, out, unfinished, on_step=on_step)
        return {path.relative_to(out): path.read_bytes() for path in out.rglob("*.safetensors")}

    def interrupt(done, total):
        if done == stop_at:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(tmp_path / "broken", interrupt)
    with pytest.raises(InputError, match="unfinished training"), workspace(tmp_path / "broken", 1):
        pass
    seen = []
    resumed = train(tmp_path / "broken", lambda done, total: seen.append(done))
    assert seen == list(range(stop_at + 1, steps + 1))
    assert resumed
    assert resumed == train(tmp_path / "whole", lambda done, total: None)


@pytest.mark.parametrize(
    ("readings", "fraction", "expected"),
    [(1, 0.15, 0), (3, 0.15, 1), (20, 0.15, 3), (3, 1, 2), (3, 0, 0)],
)
def test_whole_readings_are_held_out(tmp_path, readings, fraction, expected):
    graded = read_graded(write_graded_folder(tmp_path / "data", readings, per_reading=3))
    seen, held_out = hold_out_readings(graded, fraction, seed=0)
    assert (len(seen), len(held_out)) == (3 * (readings - expected), 3 * expected)
    assert not {row.reading for row in seen} & {row.reading for row in held_out}


def test_one_compressed_table_can_hold_everything(tmp_path):
    path = tmp_path / "ratings.csv.gz"
    content = "Source;Summary;Details;Voice\nBees dance a lot.;They dance.;1,5;2\n"
    path.write_bytes(gzip.compress(content.encode()))
    [row] = read_graded(path, score_columns=["voice", "details"])
    assert (row.reading, row.text, row.scores) == ("Bees dance a lot.", "They dance.", (2, 1.5))
    with pytest.raises(
        InputError, match=r"Details, Voice\. Name a rubric's columns with --criteria"
    ):
        read_graded(path)
