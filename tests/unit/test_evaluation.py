import numpy as np
import pytest

from gistmark_models.errors import InputError
from gistmark_models.scoring.dataset import GradedSummary, read_graded
from gistmark_models.scoring.evaluation import LENGTH_ONLY, SCORER, cross_validate
from tests.support.examples import READING, SUMMARIES, write_graded_folder


def graded(reading, text, score):
    return GradedSummary(text=text, reading_id=reading[:5], reading=reading, scores=(score, -score))


def test_folds_hold_out_whole_readings_and_pool_every_row(scorer, monkeypatch, tmp_path):
    monkeypatch.setattr(
        "gistmark_models.scoring.evaluation.load_scorer", lambda *args, **kwargs: scorer
    )
    readings = [READING, f"Part two. {READING}", f"Third part. {READING}"]
    rows = [
        graded(reading, text, number + len(text) / 100)
        for number, reading in enumerate(readings)
        for text in SUMMARIES.values()
    ]
    seen = []
    evaluation = cross_validate(
        rows, lambda rows, _: seen.append({r.reading for r in rows}), 5, tmp_path
    )

    assert sorted(reading for fold in seen for reading in set(readings) - fold) == sorted(readings)
    assert (~evaluation.is_scored).sum() == 3
    expected = [
        scorer.score([(row.text, row.reading)])[0].content
        if row.text
        else np.mean([other.scores[0] for other in rows if other.reading != row.reading])
        for row in rows
    ]
    human = np.array([row.scores[0] for row in rows])
    errors = np.array(expected) - human
    fit = evaluation.agreement(SCORER)["content"]
    assert fit.rmse == pytest.approx(np.sqrt(np.mean(errors**2)), abs=1e-3)
    assert fit.r_squared == pytest.approx(1 - np.mean(errors**2) / human.var(), abs=1e-2)
    assert evaluation.mean_rmse(LENGTH_ONLY) > 1  # It cannot know a held-out reading's offset.


def test_one_reading_cannot_be_held_out(tmp_path):
    with pytest.raises(InputError, match="at least two readings"):
        cross_validate([graded(READING, "Bees.", 1)], lambda rows, folder: None, 5, tmp_path)


@pytest.mark.parametrize(
    ("file", "line", "cause"),
    [
        ("summaries.csv", "9,Bees.,1,1", "line 82: no reading has the id '9'"),
        ("summaries.csv", "0,Bees.,,1", "line 82: content '' is not a number"),
        ("prompts.csv", "0,Quite another text.", "two readings have the id '0'"),
        ("prompts_old.csv", "", "one table named.*found 2"),
    ],
)
def test_bad_training_data_names_the_cause(tmp_path, file, line, cause):
    folder = write_graded_folder(tmp_path / "data")
    with (folder / file).open("a") as table:
        table.write(line + "\n")
    with pytest.raises(InputError, match=cause):
        read_graded(folder)
