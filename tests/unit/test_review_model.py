import copy

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gistmark_models.encoding.sentence_encoder import SentenceEncoder, in_torch
from gistmark_models.errors import InputError
from gistmark_models.results import Unscored
from gistmark_models.reviews.folder import COURSE_MODEL, ReviewFolder
from gistmark_models.reviews.model import ReviewModel
from gistmark_models.reviews.training import ReviewRecipe, train_review_model
from gistmark_models.text.normalize import WORD
from gistmark_models.text.splitting import sentence_spans
from tests.support.examples import REVIEWS_FILE, generated_reviews, rows_of

EXAMPLES = [row["text"] for row in rows_of(REVIEWS_FILE)][:-1]
typed = st.lists(
    st.sampled_from([*"..!?\n•-,😀é ", " ", "Dr", "the class ", "easy", "x" * 90])
).map("".join)


@pytest.fixture(scope="module")
def course():
    return ReviewModel.load(device="cpu")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("good class. too hard! why?", ["good class.", "too hard!", "why?"]),
        ("- good pace\n* too hard \n1. fine • yes", ["good pace", "too hard", "fine", "yes"]),
        ("Dr. Lee gave a 3.5 . . . so.Then what", ["Dr. Lee gave a 3.5 . . .", "so.", "Then what"]),
        ("great class.exams are hard", ["great class.", "exams are hard"]),
        ("Bring pens etc. to U.S. history. Ok", ["Bring pens etc. to U.S. history.", "Ok"]),
        ("-5 for effort", ["-5 for effort"]),
        (
            "very " * 24 + "good, but " + "so " * 40 + "hard",
            ["very " * 24 + "good,", "but " + "so " * 40 + "hard"],
        ),
    ],
)
def test_sentences_are_found_however_they_were_typed(text, expected):
    assert [text[start:end] for start, end in sentence_spans(text)] == expected


@given(typed)
def test_spans_are_ordered_short_and_lose_no_letter(text):
    spans = sentence_spans(text)
    ends = [offset for span in spans for offset in span]
    assert ends == sorted(ends)
    assert all(0 < end - start <= 200 for start, end in spans)
    kept = " ".join(text[start:end] for start, end in spans)
    assert "".join(WORD.findall(kept)) == "".join(WORD.findall(text))


@given(st.lists(typed.map(lambda text: f"the class {text}"), min_size=1, max_size=4))
@settings(max_examples=25)
def test_a_rating_is_the_attention_weighted_sum_on_the_scale(course, texts):
    for analysis in course.analyze(texts):
        if analysis is Unscored.UNSUPPORTED_LANGUAGE:
            continue
        assert analysis.attention.sum(axis=0) == pytest.approx(1, abs=1e-12)
        sums = (analysis.attention * analysis.sentence_ratings).sum(axis=0)
        for rating, total, scale in zip(
            analysis.ratings, sums, course.scales.values(), strict=True
        ):
            assert rating is None or rating == pytest.approx(total, abs=1e-12)
            assert scale.minimum <= total <= scale.maximum


def test_the_course_model_finds_each_aspects_sentence(course):
    text = (
        "She is a wonderful teacher. The exams are really hard. We had lots of reading and papers."
    )
    [analysis] = course.analyze([text])
    top = dict(zip(course.scales, analysis.attention.argmax(axis=0), strict=True))
    assert (top["quality"], top["difficulty"], top["workload"]) == (0, 1, 2)
    assert min(analysis.ratings[:2]) > 3.3
    assert analysis.levels[1, 1] == 5


def test_an_aspect_that_is_not_touched_has_no_rating(course):
    [analysis] = course.analyze(["The room is on the second floor."])
    assert analysis.ratings[:2] == [None, None]
    assert (analysis.levels[:, :2] == 1).all()


def test_gender_and_names_change_nothing(course):
    template = "{0} is strict. {1} marks late, but {2} helped me and I like {3} lectures."
    one, *others = course.analyze(
        [
            template.format("Mr. Brown", "Smith", "he", "his"),
            template.format("Mrs. O'Neil", "Nguyen", "she", "her"),
            template.format("Dr. Young", "GARCIA", "she", "her"),
        ]
    )
    for other in others:
        assert other.sentence_ratings == pytest.approx(one.sentence_ratings, abs=1e-3)


def test_a_rating_does_not_depend_on_its_batch(course):
    for text, together in zip(EXAMPLES, course.analyze(EXAMPLES), strict=True):
        assert course.analyze([text])[0].ratings == pytest.approx(together.ratings, abs=0.005)


def test_other_languages_get_a_reason_and_rough_english_does_not(course):
    foreign = ["Muy buen profesor", "Der Kurs war sehr schwer.", "这门课很难", "Отличный курс"]
    assert course.analyze([*foreign, "..."]) == [Unscored.UNSUPPORTED_LANGUAGE] * 4 + [
        Unscored.EMPTY_TEXT
    ]
    rough = ["Superb!!", "gr8 prof lol", "teh profesor is realy gud and helpfull", "A+"]
    assert not any(isinstance(result, Unscored) for result in course.analyze(rough))


def test_the_shipped_model_is_small_and_holds_no_names():
    assert sum(file.stat().st_size for file in COURSE_MODEL.iterdir()) < 5_000_000
    vocabulary = ReviewFolder.open(COURSE_MODEL).vocabulary
    words = {word for term in vocabulary.terms + vocabulary.common_words for word in term.split()}
    assert not words & {"doe", "smith", "johnson", "jones", "david", "mary", "john", "chen"}


def test_half_precision_vectors_agree():
    """The code that CUDA runs, here on the CPU."""
    pretrained = ReviewFolder.open(COURSE_MODEL).config.encoder
    encoder = SentenceEncoder(pretrained, "cpu")
    halved = copy.copy(encoder)
    halved._run = in_torch(pretrained.folder(), "cpu")
    assert (encoder.encode(EXAMPLES) * halved.encode(EXAMPLES)).sum(axis=1).min() > 0.999


@pytest.mark.parametrize("vectors", ["bag-of-words", "encoder", "both"])
def test_attention_is_learned_from_ratings_alone_with_many_missing(vectors):
    texts, rated, _ = zip(*generated_reviews(200), strict=True)
    ratings = {
        "food": [None if row % 3 == 0 else r["food"] for row, r in enumerate(rated)],
        "staff": [None if row % 3 == 1 else -r["staff"] / 100 for row, r in enumerate(rated)],
    }
    model = ReviewModel(train_review_model(texts, ratings, ReviewRecipe(vectors=vectors)), "cpu")
    for text, expected, reasons in generated_reviews(20, seed=1):
        [analysis] = model.analyze([text])
        top = [text[slice(*analysis.spans[row])] for row in analysis.attention.argmax(axis=0)]
        assert top == list(reasons.values())
        food, staff = analysis.ratings
        assert np.abs([food - expected["food"], -100 * staff - expected["staff"]]).max() < 25


@pytest.mark.parametrize(
    ("good", "bad"),
    [
        ("Der Kurs war für mich eine Freude.", "Der Kurs war für mich eine Qual."),
        ("IT WAS GREAT", "IT WAS BAD"),
    ],
)
def test_capitals_and_tiny_scales_do_not_stop_learning(good, bad):
    recipe = ReviewRecipe(vectors="bag-of-words")
    model = ReviewModel(
        train_review_model([good, bad] * 20, {"a": [5e-5, 1e-5] * 20}, recipe), "cpu"
    )
    high, low = (analysis.ratings[0] for analysis in model.analyze([good, bad]))
    assert high > 4e-5 > 2e-5 > low


@pytest.mark.parametrize(
    ("column", "cause"), [([3] * 30, "the same food rating"), ([1, 2] + [None] * 28, "it has 2")]
)
def test_ratings_that_teach_nothing_are_refused(column, cause):
    with pytest.raises(InputError, match=cause):
        train_review_model(["fine"] * 30, {"food": column}, ReviewRecipe(vectors="bag-of-words"))


def test_a_tuned_encoder_is_saved_and_served(tmp_path, monkeypatch):
    monkeypatch.setattr("gistmark_models.reviews.training.FEWEST_TUNING_REVIEWS", 0)
    texts, ratings, _ = zip(*generated_reviews(128), strict=True)
    columns = {aspect: [row[aspect] for row in ratings] for aspect in ratings[0]}
    train_review_model(texts, columns, ReviewRecipe()).save(tmp_path)
    folder = ReviewFolder.open(tmp_path)
    before, after = (
        SentenceEncoder(folder.config.encoder, "cpu", tuning).encode(
            ["the soup was delicious.", "the soup was stale."]
        )
        for tuning in (b"", folder.tuning)
    )
    assert after[0] @ after[1] < before[0] @ before[1]
    [analysis] = ReviewModel(folder, "cpu").analyze(
        ["the soup was stale. our waiter was friendly."]
    )
    assert analysis.ratings[0] < 30 < 70 < analysis.ratings[1]
