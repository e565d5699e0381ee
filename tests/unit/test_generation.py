"""The decoder over both backbones, its search, and the guards on what it writes."""

import pytest
import torch

from gistmark_models.summarizing.folder import GeneratorConfig, SummarizerConfig
from gistmark_models.summarizing.generation.bilstm import common_words
from gistmark_models.summarizing.generation.faithfulness import is_supported, keeps_the_claim
from gistmark_models.summarizing.generation.losses import likelihood
from gistmark_models.summarizing.generation.network import Decoding, Generator
from gistmark_models.summarizing.generation.passages import around
from gistmark_models.summarizing.generation.search import search
from gistmark_models.summarizing.languages.checks import can_stand_for
from gistmark_models.summarizing.languages.losses import distillation_loss
from gistmark_models.summarizing.results import Request
from gistmark_models.summarizing.summarizer import Summarizer
from gistmark_models.text.prose import Prose
from tests.support.examples import READING, SUMMARIES


@pytest.fixture(scope="module")
def model():
    return Summarizer(device="cpu")


@pytest.fixture(scope="module")
def passages(model):
    long, short = (model.outliner.outline(Prose(t)) for t in (READING, SUMMARIES["thorough"]))
    return [around(long, 3, ""), around(short, 0, ""), around(long, 7, "")]


@pytest.fixture(scope="module", params=["bilstm", "t5"])
def generator(request, model):
    if request.param == "t5":
        return model.generator
    torch.manual_seed(0)
    config = SummarizerConfig(
        backbone="bilstm", structures="both", width=16, tree={}, generator=GeneratorConfig()
    )
    return Generator(config, common_words([READING], 20)).eval().requires_grad_(False)


def test_chances_sum_to_one_and_unknown_words_can_be_copied(generator, passages):
    decoding = Decoding(generator, passages)
    tokens = torch.full((3, 1), generator.backbone.start_id)
    first, second = (decoding.advance(tokens, tokens >= 0) for _ in range(2))
    chances = first.log_chances.exp()
    assert torch.allclose(chances.sum(1), torch.ones(3), atol=1e-4)
    for row, source in zip(chances[:, generator.backbone.size :], decoding.sources, strict=True):
        assert (row > 1e-9).sum() == len(source.unknown)
    # Coverage leaves out the current step, or the loss would always be 1.
    assert first.overlap.tolist() == [0] * 3
    assert ((second.overlap > 0) & (second.overlap < 1)).all()


def test_a_search_in_company_scores_texts_as_training_does_alone(generator, passages):
    beams = search(Decoding(generator, passages), 3, 2, 30)
    for passage, beam in zip(passages, beams, strict=True):
        assert len({candidate.tokens for candidate in beam}) == len(beam) >= 3
        for candidate in beam[:2]:
            target = [*candidate.tokens, *[generator.backbone.end_id] * candidate.is_complete]
            surprise = likelihood(Decoding(generator, [passage]), [target]).surprise
            assert -surprise.item() == pytest.approx(candidate.log_chance / len(target), abs=2e-3)


def test_distillation_compares_each_token_with_its_own_sentence(model, passages):
    decoding = Decoding(model.generator, passages)
    taught = torch.stack(
        [
            row[columns]
            for row, columns in zip(decoding.salience_logits, decoding.columns, strict=True)
        ]
    ).sigmoid()
    wrong_on_padding = taught.log().masked_fill(~decoding.mask, 9)[..., None]
    assert distillation_loss(lambda _: wrong_on_padding, decoding) < 1e-6
    assert distillation_loss(lambda _: wrong_on_padding + 2, decoding) == pytest.approx(4, abs=1e-2)


def test_an_abstractive_summary_is_new_and_keeps_unknown_signs(model):
    formula = "The change in enthalpy is written ΔH, and it is negative when heat is released."
    reworded, kept = model.summarize([Request(t, 60, True) for t in (READING, formula)])
    assert len(reworded.text.split()) >= 60
    assert any(line.text not in READING for line in reworded.lines)
    assert kept.text == formula


SOURCE = ["In 1914, about twenty firms in New York did not raise the price, because demand fell."]


@pytest.mark.parametrize(
    ("text", "is_trusted"),
    [
        ("In 1914, about twenty firms in New York did not raise prices.", True),
        ("About twenty firms in New York did not raise the price because demand fell.", True),
        ("In 1941, about twenty firms in New York did not raise the price.", False),
        ("About thirty firms in New York did not raise the price.", False),
        ("About twenty firms in York New did not raise the price.", False),
        ("About twenty firms in New York did raise the price.", False),
        ("About twenty firms in New York did not lower the price.", False),
        ("Demand fell, because about twenty firms in New York did not raise prices.", False),
        ("About twenty firms in New York did not raise (the price.", False),
        ("", False),
    ],
)
def test_a_rewording_may_say_less_but_nothing_else(text, is_trusted):
    vocabulary = Prose(f"{SOURCE[0]} In 1941 thirty prices were lower.").vocabulary
    assert (
        is_supported(text, SOURCE, vocabulary) and keeps_the_claim(text, SOURCE[0])
    ) == is_trusted


@pytest.mark.parametrize(
    ("text", "is_german"),
    [
        ("Die Bienen wählen fast immer den besten Kasten.", True),
        ("The bees nearly always choose the best box.", False),
        ("The bees nearly always choose die best box.", False),
        ("Scouts would rather dance for the other hollow tree.", False),
        ("Les abeilles choisissent presque toujours la meilleure boîte.", False),
        ("Die Bienen wählen bei 1.200 Versuchen den besten Kasten.", True),
        ("Die Bienen wählen bei 2.100 Versuchen den besten Kasten.", False),
        (
            "Die fleißigen Bienen wählen fast immer richtig, and choose the best box in trials.",
            False,
        ),
        ("1200.", False),
        ("", False),
    ],
)
def test_a_wrong_language_or_number_is_caught(text, is_german):
    english = "The bees nearly always agree, and choose the best box in 1,200 trials."
    assert can_stand_for(english, text, "de") == is_german


@pytest.mark.parametrize(
    ("sentence", "text"),
    [
        ("The bacteria are killed by the white cells.", "The bacteria kill the white cells."),
        ("The swarm hears of it by a waggle dance.", "The swarm is a waggle dance."),
        ("Back at the swarm, the scout dances.", "The swarm dances."),
        ("Pitch rises as it nears, and falls as it leaves.", "Pitch rises as it leaves."),
        ("Once the switch is closed, a current flows.", "A current flows."),
        ("Prices rose by 5 percent.", "Prices rose to 5 percent."),
        ("Few of the settlers survived.", "The settlers survived."),
    ],
)
def test_small_words_that_turn_a_claim_must_stay(sentence, text):
    assert keeps_the_claim(sentence, sentence) and not keeps_the_claim(text, sentence)
