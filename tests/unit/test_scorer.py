import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch

from gistmark_models import devices
from gistmark_models.errors import ModelLoadError
from gistmark_models.results import Unscored
from gistmark_models.scoring.loading import DEFAULT_SCORER, load_scorer
from gistmark_models.scoring.scorer import Scorer
from gistmark_models.scoring.tagged.folder import ScorerFolder
from gistmark_models.scoring.tagged.rater import TaggedRater
from gistmark_models.scoring.tagged.runtimes.torch_runtime import TorchRuntime
from tests.support.examples import READING, SUMMARIES, generated_summaries

FOLDER = ScorerFolder.open(DEFAULT_SCORER)
CLASS = [*generated_summaries(60), READING * 3]


def scores(scorer, texts, reading=READING):
    return np.array([(s.content, s.wording) for s in scorer.score((t, reading) for t in texts)])


def on(scorer, runtime):
    return Scorer(TaggedRater(FOLDER, runtime), "cpu", scorer.analyzer)


@pytest.fixture(scope="module")
def reference(scorer):
    return scores(on(scorer, TorchRuntime(FOLDER, "cpu", torch.float32)), CLASS)


def test_the_examples_rank_as_a_teacher_would_rank_them(scorer):
    names = ["thorough", "misspelt", "short", "vague", "copied"]
    thorough, misspelt, short, vague, copied = scorer.score((SUMMARIES[n], READING) for n in names)
    assert thorough.content > misspelt.content > max(short.content, vague.content, copied.content)
    assert thorough.wording > misspelt.wording > copied.wording


def test_the_shipped_weights_are_within_budget():
    assert sum(file.stat().st_size for file in DEFAULT_SCORER.iterdir()) < 15_000_000


def test_the_fast_path_agrees_with_fp32(scorer, reference):
    assert np.abs(scores(scorer, CLASS) - reference).max() < 0.02


def test_half_precision_agrees_with_fp32(scorer, reference):
    """The code that CUDA runs, on CUDA if there is one."""
    runtime = TorchRuntime(FOLDER, devices.resolve_device("auto"), torch.float16)
    assert np.abs(scores(on(scorer, runtime), CLASS[:12]) - reference[:12]).max() < 0.02


def test_a_score_does_not_depend_on_its_batch(scorer):
    alone = np.vstack([scores(scorer, [text]) for text in CLASS])
    assert np.abs(scores(scorer, CLASS) - alone).max() <= 0.005


def test_a_summary_with_no_words_gets_a_reason_in_its_place(scorer):
    results = scorer.score((text, READING) for text in ["", "Bees dance.", " ... "])
    assert [result is Unscored.EMPTY_TEXT for result in results] == [True, False, True]


def test_editors_change_nothing(scorer):
    plain = 'The scouts\' dance says "go" to a caf\u00e9.'
    fancy = "  The\u00a0scouts\u2019 dan\u200bce\r\nsays \u201cgo\u201d to a cafe\u0301. "
    assert (scores(scorer, [plain]) == scores(scorer, [fancy])).all()


def test_the_end_of_the_longest_reading_counts(scorer):
    filler = "Lorries carry coal from the harbour to the power station each night. " * 5_700
    [result] = scorer.score([(SUMMARIES["copied"], filler + READING)])
    assert min(passage.in_reading[0] for passage in result.feedback.copied) > len(filler)


def test_the_end_of_a_long_summary_counts(scorer):
    start = " ".join([SUMMARIES["short"], *generated_summaries(15)])
    one, other = scores(scorer, [start, f"{start} Bees vote on where to live by dancing."])
    assert len(start.split()) > 600
    assert np.abs(one - other).max() > 0.01


def test_a_reading_is_analysed_once(scorer):
    assert scorer.analyzer.reading(READING) is scorer.analyzer.reading("".join(list(READING)))


def test_scoring_on_a_cpu_imports_neither_torch_nor_telemetry(scorer):
    script = (
        "import sys; from gistmark_models.scoring.loading import load_scorer;"
        "load_scorer(device='cpu').score([('Bees.', 'Bees fly.')]);"
        "print(sorted({'torch', 'openvino_telemetry'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"


@pytest.mark.parametrize(
    ("has_cuda", "requested", "expected"),
    [(True, "auto", "cuda"), (True, "cpu", "cpu"), (True, "cuda", "cuda"), (False, "auto", "cpu")],
)
def test_device_choice(monkeypatch, has_cuda, requested, expected):
    monkeypatch.setattr(devices.ctypes, "CDLL", lambda name: None)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: has_cuda)
    assert devices.resolve_device(requested) == expected


def test_missing_cuda_is_an_error_and_not_a_silent_cpu(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(ModelLoadError, match="no CUDA device"):
        devices.resolve_device("cuda")


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda config, folder: (folder / "model.safetensors").unlink(), "Cannot read"),
        (lambda config, folder: (folder / "model.safetensors").write_text("x"), "is damaged"),
        (lambda config, folder: config.update(format_version=99), "format_version"),
        (lambda config, folder: config["encoder"].update(sha256="0"), "changed since training"),
        (lambda config, folder: config["encoder"].update(name=str(folder)), "lacks tokenizer"),
    ],
)
def test_a_damaged_folder_names_the_cause(tmp_path, damage, cause):
    folder = shutil.copytree(DEFAULT_SCORER, tmp_path / "model")
    config = json.loads((folder / "config.json").read_text())
    damage(config, folder)
    (folder / "config.json").write_text(json.dumps(config))
    with pytest.raises(ModelLoadError, match=cause):
        load_scorer(folder, "cpu", cache=tmp_path)
