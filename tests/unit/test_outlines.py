"""The shipped summariser's outlines, and its summaries in the reading's own sentences."""

import subprocess
import sys
from types import SimpleNamespace

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from gistmark_models.results import Unscored
from gistmark_models.summarizing.arborescence import ROOT, depths
from gistmark_models.summarizing.copying import copies, novel_share
from gistmark_models.summarizing.coreference import entities_at, find_entities, shared_mentions
from gistmark_models.summarizing.drafting import Draft, copied, fill
from gistmark_models.summarizing.folder import STRUCTSUM
from gistmark_models.summarizing.results import Request
from gistmark_models.summarizing.summarizer import Summarizer
from gistmark_models.text.prose import Prose
from tests.support.examples import READING, SUMMARIES


@pytest.fixture(scope="module")
def summarize():
    model = Summarizer(device="cpu")
    return lambda *arguments, **options: model.summarize([Request(*arguments, **options)])[0]


def sentences(text):
    prose = Prose(text)
    return [prose.text_of(row) for row in range(len(prose))]


@pytest.mark.parametrize("words", [1, 40, 120, 1_000])
def test_whole_sentences_are_added_until_the_length_is_reached(summarize, words):
    result, whole = summarize(READING, words), sentences(READING)
    assert [line.text for line in result.lines] == [whole[line.source] for line in result.lines]
    assert [line.source for line in result.lines] == sorted({line.source for line in result.lines})
    lengths = [len(line.text.split()) for line in result.lines]
    assert sum(lengths) - max(lengths) < words
    assert sum(lengths) >= words or len(lengths) == len(whole)


def test_the_end_of_a_long_chapter_is_read(summarize):
    asides = [f"Visitor {n} signed the book on day {n * 7 % 31}." for n in range(450)]
    chapter = "\n\n".join(" ".join(asides[at : at + 5]) for at in range(0, 450, 5))
    result = summarize(f"{chapter}\n\n{READING}", question="How do scout bees choose a home?")
    assert len(result.parents) == 450 + len(sentences(READING))
    assert result.parents.count(ROOT) == 1 and max(depths(result.parents)) > 1
    assert "scout" in result.text


def test_the_scorer_has_the_same_key_ideas(summarize, scorer):
    for question in "", "What did the experiments with boxes show?":
        [scores] = scorer.score([(SUMMARIES["short"], READING, question)])
        chosen = [
            sentences(READING)[r] for r in summarize(READING, question=question).key_sentences
        ]
        assert [idea.text for idea in scores.feedback.key_ideas] == chosen
    assert any("experiments" in idea for idea in chosen)


PIECES = ["Bees dance.", "scouts fly", "A Heading", "<p>", "</p>", "🐝", "1.", "- item", "x" * 450]
PIECES += [*" .?\n", "\r\n", "\n\n", "&amp;", "e\u0301"]


@settings(max_examples=60)
@given(st.lists(st.sampled_from(PIECES)).map("".join))
@example("Bees")
def test_any_text_gets_one_tree_over_separate_spans_or_a_reason(summarize, text):
    result = summarize(text)
    if isinstance(result, Unscored):
        assert result in (Unscored.READING_MISSING, Unscored.UNSUPPORTED_LANGUAGE)
        return
    edges = [edge for span in result.spans for edge in span]
    assert edges == sorted(edges) and edges[-1] <= len(text)
    assert result.parents.count(ROOT) == 1 and len(depths(result.parents)) == len(result.spans)
    assert all(0 <= salience <= 1 for salience in result.salience)
    assert result.text


def test_a_reading_in_another_language_is_refused(summarize):
    german = "Die Bienen suchen im Frühling zusammen ein neues Zuhause. Sie tanzen dafür lange."
    assert summarize(german) == Unscored.UNSUPPORTED_LANGUAGE


def test_initials_headings_and_list_items_are_cut_as_a_reader_would():
    first = "Franklin D. Roosevelt spoke in St. Louis about the coming year."
    item = "a long item in a list that runs on and on and has no full stop at its end at all"
    second = "The crowd cheered for a long time."
    text = f"The New Deal\n\n{first} {second}\n\n{item}\n\nIt was late by then."
    assert sentences(text) == [
        first,
        "The crowd cheered for a long time.",
        item,
        "It was late by then.",
    ]


@pytest.mark.parametrize(
    "text",
    [
        "The cycle has two stages:\n- Interphase, when the cell grows\n- Mitosis, when it splits",
        "Cells divide\n\nPlants make sugar\n\nRoots take up water\n\nRead this for Monday.",
        "The treaty was signed by King\nGeorge of England and by\nPresident Adams in the spring.",
        "In year 1 the tax was 10 percent. In year 2 the tax was 35 percent.",
        "When the price rises, the demand falls. When the demand rises, the price falls.",
        "A mole has about 10²³ atoms, and the bread needs 3½ cups of “strong” flour.",
    ],
)
def test_a_summary_with_room_for_everything_loses_and_changes_nothing(summarize, text):
    assert summarize(text).text.split() == text.replace("- ", "").split()


def test_a_last_accent_and_a_joined_emoji_stay_whole():
    assert sentences("The 👩\u200d🎨 sat in the cafe\u0301") == ["The 👩\u200d🎨 sat in the café"]


def test_an_exponent_in_html_stays_one():
    assert sentences("<p>It has 10<sup>11</sup> <b>cells</b>.</p>") == ["It has 10¹¹ cells."]


def test_a_repeated_sentence_is_said_once_and_soon_given_up_on():
    prose, asked = Prose("The cat sat on the mat. " * 500), []
    draft = Draft(SimpleNamespace(prose=prose), iter(range(500)), 60, [])
    fill([draft], lambda choices: asked.extend(choices) or copied(choices))
    assert len(draft.lines) == 1 and len(asked) < 50


def test_links_count_shared_nouns_names_and_pronouns():
    told = [
        "At noon Ada fed the goat in the barn.",
        "She was tired.",
        "Rain fell.",
        "The barn sheltered the goat.",
    ]
    links = shared_mentions(find_entities(told), range(4))
    assert links.tolist() == [[0, 1, 0, 2], [1, 0, 0, 0], [0, 0, 0, 0], [2, 0, 0, 0]]


def test_a_callers_entities_replace_the_guessed_ones(summarize):
    spans = Prose(READING).spans
    entities = [[spans[0], spans[5], spans[-1]]]
    assert entities_at(entities, spans) == [{0, 5, len(spans) - 1}]
    assert summarize(READING, entities=entities).salience != summarize(READING).salience


def test_copying_is_measured_within_sentences():
    reading = ["a b c d e", "f g h i"]
    assert novel_share(["a b c", "f g h"], reading, 3) == 0
    assert novel_share(["a b c e"], reading, 3) == 0.5
    assert list(copies(["b c d e f g h x a b"], reading)) == [(4, 0), (3, 1)]


def test_outlining_needs_no_torch_and_the_weights_are_small():
    script = (
        "import sys; from gistmark_models.summarizing.summarizer import Request, Summarizer;"
        "Summarizer(device='cpu').summarize([Request('Bees.')]); print('torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"
    assert sum(path.stat().st_size for path in STRUCTSUM.iterdir()) < 10e6
