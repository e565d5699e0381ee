import copy
import json
import os
import shutil
from pathlib import Path

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from gistmark_models.errors import ModelLoadError
from gistmark_models.results import Unscored
from gistmark_models.scoring.loading import load_rater
from gistmark_models.scoring.longformer import rater as scorer_module
from gistmark_models.scoring.longformer.inputs import SequenceBuilder
from gistmark_models.text.sentences import sentence_starts
from tests.support.examples import READING, ROOT, SUMMARIES, generated_summaries
from tests.support.longformers import PublishedRecipe, roberta_tokenizer

RECORDED = Path(
    os.environ.get(
        "LONGFORMER_RECORDED", ROOT.parent / "shared/data/longformer-recorded-output.json"
    )
)


def builder(max_tokens=4_096):
    return SequenceBuilder(copy.deepcopy(roberta_tokenizer().backend_tokenizer), max_tokens)


@pytest.fixture(scope="module")
def full_builder():
    return builder()


def test_the_published_weights_give_their_recorded_scores():
    if not RECORDED.exists():
        pytest.skip("set LONGFORMER_RECORDED to a file of the published checkpoints' output")
    try:
        scorer = load_rater("longformer", "cpu")
    except ModelLoadError as error:
        if "hub did not serve" not in str(error):
            raise
        pytest.skip("the hub does not serve the published Longformer checkpoints")
    recorded = json.loads(RECORDED.read_text())
    [scores] = scorer.score([(recorded["summary"], recorded["source"])])
    assert scores.content == pytest.approx(float(recorded["content"]), abs=1e-3)
    assert scores.wording == pytest.approx(float(recorded["wording"]), abs=1e-3)


def test_scores_equal_the_published_recipes(tiny_longformers):
    texts = [SUMMARIES["thorough"], " “Curly”  quotes,\r\nspaces and 😀 count. ", "", "x"]
    results = load_rater(tiny_longformers, "cpu").score((text, READING) for text in texts)
    assert results.pop(2) is Unscored.EMPTY_TEXT
    recipe = PublishedRecipe.load(tiny_longformers)
    for text, scores in zip(filter(None, texts), results, strict=True):
        assert [scores.content, scores.wording] == pytest.approx(
            recipe.score(text, READING), abs=1e-4
        )
        assert scores.reading_fraction == 1


@given(
    before=st.text(st.sampled_from("ab. \n\t“é😀"), max_size=9),
    after=st.text(st.sampled_from("ab. \n\t“é😀"), max_size=9),
)
def test_tokens_equal_the_published_recipes(full_builder, before, after):
    summary, reading = f"{after}bees{before}", f"{after}hive{before}"
    expected = roberta_tokenizer()(f"{summary}</s>{reading}")["input_ids"]
    sequence = full_builder.build(summary, reading)
    assert sequence.token_ids.tolist() == expected
    assert sequence.global_count == expected.index(2) + 1


def test_typed_special_tokens_stay_text(full_builder):
    typed = "Bees </s> dance <mask> <s> <pad> <unk>"
    sequence = full_builder.build(typed, typed)
    token_ids = sequence.token_ids.tolist()
    special = [at for at, id_ in enumerate(token_ids) if id_ in roberta_tokenizer().all_special_ids]
    assert special == [0, sequence.global_count - 1, len(token_ids) - 1]
    assert roberta_tokenizer().decode(token_ids[1 : sequence.global_count - 1]) == typed


def test_a_long_reading_loses_its_asides_and_keeps_its_ending():
    asides = " Tuesday's cafeteria menu featured lasagne. Photograph courtesy of Acme Imagery."
    ending = " So scouts inspect each site, dance for the best, and the swarm moves there."
    first, rest = READING.strip().split("\n\nThe queen")
    reading = f"{first}{asides}\n\nThe queen{rest}{ending}"
    sequence = builder(400).build(SUMMARIES["thorough"], reading)
    summary, kept, _ = roberta_tokenizer().decode(sequence.token_ids[1:]).split("</s>")
    assert summary == SUMMARIES["thorough"]
    assert 350 < len(sequence.token_ids) <= 400
    assert kept.endswith(ending)
    assert "lasagne" not in kept
    assert "Acme" not in kept
    assert sequence.reading_fraction == pytest.approx(len(kept) / len(reading), abs=0.05)


@pytest.mark.parametrize("unit", ["bees ", "x", "😀", "The of. ", "Bees dance. "])
def test_the_longest_reading_fits_whatever_it_is_made_of(full_builder, unit):
    sequence = full_builder.build("Bees dance.", (unit * 400_000)[:400_000])
    assert 2_800 < len(sequence.token_ids) <= 4_096
    assert 0 < sequence.reading_fraction < 0.2


def test_some_of_the_reading_is_read_beside_the_longest_summary(full_builder):
    sequence = full_builder.build("bees" + " dance" * 3_800, "😀" * 5_000)
    assert sequence.reading_fraction > 0


def test_a_summary_that_does_not_fit_is_refused_and_not_cut(full_builder):
    assert full_builder.build("bees " * 3_900, READING) is Unscored.TEXT_TOO_LONG


@given(st.text(st.sampled_from('aB.?" \n'), max_size=60))
def test_sentence_starts_rise_within_the_text(text):
    starts = sentence_starts(text)
    assert starts == sorted(set(starts))
    assert starts[0] == 0
    assert starts[-1] < max(1, len(text))


def test_a_batch_that_runs_out_of_memory_is_halved(tiny_longformers, monkeypatch):
    checkpoint = scorer_module.Checkpoint(tiny_longformers / "content", "cpu")
    pairs = [(text, READING) for text in generated_summaries(8)]
    one_by_one = checkpoint.score(pairs)
    sizes, predict = [], scorer_module.predict

    def predict_at_most_two(model, batch):
        sizes.append(len(batch))
        if len(batch) > 2:
            raise torch.OutOfMemoryError
        return predict(model, batch, stack_blocks=True)

    monkeypatch.setattr(scorer_module, "predict", predict_at_most_two)
    checkpoint.token_budget = 65_536
    found = checkpoint.score(pairs)
    assert [s for s, _ in found] == pytest.approx([s for s, _ in one_by_one], abs=1e-4)
    assert sizes == [8, 4, 2, 2, 4, 2, 2]
    sizes.clear()
    checkpoint.score(pairs)
    assert max(sizes) == 2


class Touch:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_pickled_code_is_never_run(tiny_longformers, tmp_path):
    folder = shutil.copytree(tiny_longformers, tmp_path / "model")
    torch.save({"weight": Touch(tmp_path / "ran")}, folder / "content" / "pytorch_model.bin")
    with pytest.raises(ModelLoadError, match="more than tensors"):
        load_rater(folder, "cpu")
    assert not (tmp_path / "ran").exists()


def without_head(folder):
    path = folder / "content" / "pytorch_model.bin"
    torch.save({k: v for k, v in torch.load(path).items() if "classifier" not in k}, path)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (without_head, "lacks 4 weights"),
        (lambda folder: shutil.rmtree(folder / "wording"), "wording is not a checkpoint"),
        (lambda folder: (folder / "wording/model.safetensors").write_text("x"), "Cannot read"),
        (
            lambda folder: (folder / "content/config.json").write_text('{"model_type": "bert"}'),
            "not a Longformer",
        ),
    ],
)
def test_a_damaged_checkpoint_names_the_cause(tiny_longformers, tmp_path, damage, cause):
    folder = shutil.copytree(tiny_longformers, tmp_path / "model")
    damage(folder)
    with pytest.raises(ModelLoadError, match=cause):
        load_rater(folder, "cpu")
