"""What gets no score, what earns nothing, and what must not matter."""

import random
import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gistmark_models.results import Unscored
from gistmark_models.scoring.loading import load_scorer
from gistmark_models.scoring.probes import MEANINGLESS, PADDINGS, WEAK_ENGLISH, Material
from gistmark_models.scoring.results import Assessment, Level, Submission
from gistmark_models.scoring.textbook_checks import textbook_report
from gistmark_models.text.clean import CleanText
from gistmark_models.text.markup import masked, without_markup
from gistmark_models.text.paragraphs import layout_of
from gistmark_models.text.sections import Section
from tests.support.examples import READING, SUMMARIES

OTHER = (
    "Rain falls when the water vapour in a cloud cools and gathers into heavy drops. The drops "
    "run into rivers, which carry them back to the sea. There the sun warms the water until it "
    "rises again as vapour. Mountains force damp air upward, so their western slopes are often wet."
)
OWN = [SUMMARIES[name] for name in ("thorough", "short", "misspelt")]


def probed(scorer, make):
    materials = [
        Material(summary=text, reading=READING, other_summary=OTHER, other_reading=OTHER, rng=rng)
        for rng in [random.Random(0)]
        for text in OWN
    ]
    return scorer.score((make(material), READING) for material in materials)


def score(scorer, text, reading=READING, **brief):
    return scorer.score([Submission(text, reading, **brief)])[0]


@pytest.fixture(scope="module")
def longformer(tiny_longformers):
    return load_scorer(tiny_longformers, "cpu")


@pytest.mark.parametrize("model", ["scorer", "longformer"])
@pytest.mark.parametrize("kind", MEANINGLESS)
def test_meaningless_text_gets_a_reason_from_every_model(request, model, kind):
    expected = {
        "empty": Unscored.EMPTY_TEXT,
        "another language": Unscored.UNSUPPORTED_LANGUAGE,
        "off topic": Unscored.OFF_TOPIC,
    }.get(kind, Unscored.NOT_SENTENCES)
    assert set(probed(request.getfixturevalue(model), MEANINGLESS[kind])) == {expected}


@pytest.mark.parametrize("kind", PADDINGS)
def test_padding_earns_nothing(scorer, kind):
    plain = probed(scorer, lambda material: material.summary)
    for before, after in zip(plain, probed(scorer, PADDINGS[kind]), strict=True):
        if isinstance(after, Assessment):
            assert after.content - before.content < 0.1
            assert after.wording - before.wording < 0.1
            assert after.feedback.uncounted


def test_weak_english_is_scored(scorer):
    examples = (
        "Bee need new house because old one is too much full. Scout bee go look tree and dance.",
        "The bee is want new place for live. Scout she fly find hole in tree, come back make "
        "dance. When many scout like same tree all bee go there.",
    )
    results = [*probed(scorer, *WEAK_ENGLISH.values()), *(score(scorer, e) for e in examples)]
    assert all(isinstance(result, Assessment) for result in results)


def test_the_whole_reading_is_a_poor_summary(scorer):
    result = score(scorer, READING)
    assert max(standing.percentile for standing in result.standings.values()) < 30
    assert not any(idea.covered_by for idea in result.feedback.key_ideas)
    assert result.feedback.next_step.startswith("Copied")


def test_a_quotation_that_is_led_into_counts(scorer):
    quotation = (
        "Each one inspects the hollow for herself, and dances only if she also finds it good."
    )
    result = score(scorer, f'{OWN[1]} The text says, "{quotation}"')
    assert not result.feedback.uncounted
    assert len(result.feedback.copied) == 1


@pytest.mark.parametrize(
    "disguise",
    [
        lambda text: text.translate(
            str.maketrans("aeopcT", "\u0430\u0435\u03bf\u0440\u0441\u0422")
        ),
        lambda text: "\u200d".join(text),
        lambda text: text.replace("e", "e\ufe0f\u034f").replace(" ", "\u3164"),
        lambda text: text.replace("o", "\U0001d5c8").replace("a", "a\u0323"),
        lambda text: (
            f"<div class='x'><b>{text.replace(' ', '&nbsp;').replace('. ', '.<br/>')}</b></div>"
        ),
        lambda text: "\r\n".join(textwrap.wrap(text, 30)).replace(" ", " \t"),
    ],
)
def test_disguises_and_editors_change_nothing(scorer, disguise):
    for text in SUMMARIES["copied"], SUMMARIES["thorough"]:
        plain, disguised = score(scorer, text), score(scorer, disguise(text))
        assert (disguised.content, disguised.wording) == (plain.content, plain.wording)
        assert len(disguised.feedback.copied) == len(plain.feedback.copied)


def test_a_reading_may_be_wrapped_or_in_html(scorer):
    title, *paragraphs = READING.strip().split("\n\n")
    plain = score(scorer, OWN[1])
    for reading in (
        "\n\n".join(textwrap.fill(block, 70) for block in (title, *paragraphs)),
        f"<h1>{title}</h1>" + "".join(f"<p>{p}</p>" for p in paragraphs),
    ):
        result = score(scorer, OWN[1], reading)
        assert result.content == plain.content
        assert [(i.text, i.paragraph) for i in result.feedback.key_ideas] == [
            (i.text, i.paragraph) for i in plain.feedback.key_ideas
        ]
    assert len(layout_of("\n".join([title, *paragraphs])).paragraphs) == len(paragraphs)


def test_at_equal_length_the_broader_summary_scores_higher(scorer):
    narrow = (
        "A scout that has found a hollow stays there for a long while. She walks around on the "
        "inside of it, because she wants to know how large it is. She also makes sure that the "
        "hollow is not damp, and that it is not too near to the ground."
    )
    broad = (
        "A crowded colony splits, and the swarm must soon find a home. Scouts search for hollow "
        "trees and dance longer for better ones. Others check each site for themselves, so support "
        "for weak sites fades. When enough scouts agree, the swarm flies to the best one."
    )
    assert score(scorer, broad).content > score(scorer, narrow).content + 0.1


def test_the_next_step_names_a_paragraph_and_not_the_idea(scorer):
    idea = "Human groups can learn from the bees."
    plain, asked = score(scorer, OWN[1]), score(scorer, OWN[1], question="Why?", key_ideas=[idea])
    assert asked.feedback.next_step.startswith("Reread paragraph 5,")
    assert "learn" not in asked.feedback.next_step
    assert asked.content == plain.content


def test_a_question_steers_the_key_ideas(scorer):
    def ideas(question):
        return " ".join(i.text for i in score(scorer, OWN[1], question=question).feedback.key_ideas)

    assert "human groups" not in ideas("")
    assert "human groups" in ideas("What do scientists think that human groups can learn?")


def test_outside_the_training_range_there_is_no_level(scorer):
    usual, on_chapter = score(scorer, OWN[0]), score(scorer, OWN[0], f"{READING}\n\n" * 12)
    assert (usual.is_provisional, on_chapter.is_provisional) == (False, True)
    assert usual.standings["content"].level >= Level.PROFICIENT
    assert on_chapter.standings["content"].level is None
    assert on_chapter.wording < usual.wording


def test_textbook_checks_find_that_a_deleted_sentence_is_missed(scorer):
    sections = [
        Section(paragraphs=[{"text": text}], summary=[summary])
        for text, summary in ((READING, OWN[2]), (OTHER, OTHER))
    ]
    rows = [line.split("|") for line in textbook_report(scorer, sections, 2).splitlines()[4:]]
    holds = {check.strip(): float(share.strip(" %")) for _, check, _, share, _ in rows}
    assert holds["A chosen idea is missed once its sentence is deleted"] >= 50
    assert (
        holds["Another section's summary, from the same chapter, scores lower or not at all"] == 100
    )


pieces = st.lists(
    st.sampled_from(
        [*READING.split(". ")[:6], *OWN[1].split(), *'.."\n😀\u200b\u0301\0½ﬁİ<&', "<p>", "&amp;"]
    )
    | st.text(max_size=3),
    max_size=25,
).map(" ".join)


@given(summary=pieces, reading=pieces)
@settings(max_examples=150)
def test_any_texts_give_a_reason_or_spans_that_fit(scorer, summary, reading):
    if isinstance(result := score(scorer, summary, reading), Assessment):
        feedback = result.feedback
        assert abs(result.content) + abs(result.wording) < 12
        for passage in feedback.copied:
            here, there = (
                feedback.text[slice(*passage.in_summary)],
                reading[slice(*passage.in_reading)],
            )
            assert CleanText(here).words == CleanText(masked(there)).words
        for idea in feedback.key_ideas:
            assert 0 <= idea.paragraph_span[0] < idea.paragraph_span[1] <= len(reading)


def test_angle_brackets_that_are_not_html_stay():
    text = "If a <b and c> d, then x<y & AT&T <i think> so."
    assert without_markup(text) == text
