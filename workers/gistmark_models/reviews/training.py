"""Train a review model from whole reviews' ratings. No sentence is ever labelled."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from gistmark_models.devices import Device
from gistmark_models.encoding.sentence_encoder import SentenceEncoder
from gistmark_models.errors import InputError
from gistmark_models.pretrained import Pretrained
from gistmark_models.results import Scale
from gistmark_models.reviews.anonymity import common_words
from gistmark_models.reviews.bag_of_words import BagOfWords
from gistmark_models.reviews.folder import Aspect, ReviewConfig, ReviewFolder, Vocabulary
from gistmark_models.reviews.regression import Bags, Learner, Matrix
from gistmark_models.reviews.vectors import Vectorizer, model_sentences
from gistmark_models.schedule import OnStep
from gistmark_models.text.language import main_language
from gistmark_models.text.normalize import WORD
from gistmark_models.text.splitting import sentence_spans

REVIEWS_PER_STEP = 256
_FEWEST_RATINGS = 20
# Vocabulary and statistics come from samples, so their cost stops growing with the survey.
_VOCABULARY_REVIEWS = 40_000
_SAMPLE_SIZE = 2_000
_NAME_PRIOR = 0.25
FEWEST_TUNING_REVIEWS = 5_000
_MOST_TUNING_CHARACTERS = 7_000_000


@dataclass(frozen=True, kw_only=True)
class ReviewRecipe:
    vectors: Literal["both", "encoder", "bag-of-words"] = "both"
    encoder: str = "intfloat/e5-small-v2"
    tuning: bool = True
    epochs: int = 6
    seed: int = 0


def train_review_model(
    texts: Sequence[str],
    ratings: Mapping[str, Sequence[float | None]],
    recipe: ReviewRecipe,
    device: Device = "cpu",
    on_step: OnStep = lambda done, total: None,
) -> ReviewFolder:
    """`ratings` has a column for each aspect. `on_step` counts reviews tuned on, then read."""
    values = np.array(list(ratings.values()), np.float64).T
    rows = [
        i for i in np.flatnonzero(~np.isnan(values).all(axis=1)).tolist() if WORD.search(texts[i])
    ]
    random.Random(recipe.seed).shuffle(rows)
    texts, values = [texts[row] for row in rows], values[rows]
    scales = {name: _scale(name, column) for name, column in zip(ratings, values.T, strict=True)}
    pretrained = None if recipe.vectors == "bag-of-words" else Pretrained.pin(recipe.encoder)
    encoder = SentenceEncoder(pretrained, device) if pretrained else None
    language = main_language(texts[:_SAMPLE_SIZE])
    with_terms = recipe.vectors != "encoder"
    vectorizer, prior = fit_vectorizer(texts, language, list(ratings), encoder, with_terms)
    if not (encoder or vectorizer.bag_of_words.terms):
        raise InputError("No word recurs in the reviews. Bag-of-words needs spaces between words.")

    low = np.nanmin(values, axis=0)
    unit = (values - low) / (np.nanmax(values, axis=0) - low)
    tuning, tuned_on = b"", 0
    if pretrained and encoder and recipe.tuning and len(texts) >= FEWEST_TUNING_REVIEWS:
        from gistmark_models.reviews.tuning import tune_encoder

        tuned_on = int(np.searchsorted(np.cumsum(list(map(len, texts))), _MOST_TUNING_CHARACTERS))
        tuning = tune_encoder(
            texts[:tuned_on],
            unit,
            vectorizer,
            encoder,
            prior,
            recipe.seed,
            device,
            lambda done, total: on_step(tuned_on * done // total, tuned_on + len(texts)),
        )
        encoder = SentenceEncoder(pretrained, device, tuning)
        vectorizer, prior = fit_vectorizer(texts, language, list(ratings), encoder, with_terms)

    parts = np.array_split(np.arange(len(texts)), max(1, len(texts) // REVIEWS_PER_STEP))
    batches: list[Bags] = []
    for part in parts:
        chunk = texts[part[0] : part[-1] + 1]
        batches.append(vectorizer.bags(chunk, [sentence_spans(text) for text in chunk]))
        on_step(tuned_on + int(part[-1]) + 1, tuned_on + len(texts))
    regression = Learner(unit, prior).fit(batches, recipe.epochs, recipe.seed)

    logits = np.vstack([regression.sentences(bags)[0] for bags in batches[:100]])
    aspects = {
        name: Aspect(scale=scale, logit_mean=column.mean(), logit_deviation=max(column.std(), 1e-6))
        for (name, scale), column in zip(scales.items(), logits.T, strict=True)
    }
    return ReviewFolder(
        config=ReviewConfig(
            language=language,
            encoder=pretrained,
            encoder_spread=vectorizer.spread,
            is_tuned=bool(tuning),
            aspects=aspects,
        ),
        vocabulary=Vocabulary(
            common_words=sorted(vectorizer.common_words), terms=list(vectorizer.bag_of_words.terms)
        ),
        weights=regression.weights.astype(np.float32),
        idf=vectorizer.bag_of_words.idf,
        centre=vectorizer.centre,
        tuning=tuning,
    )


def fit_vectorizer(
    texts: Sequence[str],
    language: str,
    aspects: list[str],
    encoder: SentenceEncoder | None,
    with_terms: bool,
) -> tuple[Vectorizer, Matrix]:
    """Also return where attention starts: on sentences nearer one aspect's name than the rest."""
    sample = texts[:_VOCABULARY_REVIEWS]
    common = frozenset(common_words(sample, language))
    sentences = model_sentences(sample, [sentence_spans(text) for text in sample], common)
    bag_of_words = BagOfWords.fit(sentences if with_terms else [], common)
    centre, spread, toward_names = np.zeros(0, np.float32), 1.0, np.zeros((0, len(aspects)))
    if encoder:
        vectors = encoder.encode(sentences[:_SAMPLE_SIZE])
        centre = vectors.mean(axis=0)
        spread = max(float(np.sqrt(vectors.var(axis=0).sum())), 1e-6)
        names = encoder.encode([aspect.replace("_", " ") for aspect in aspects])
        toward_names = (names - names.mean(axis=0)).T
        toward_names *= _NAME_PRIOR * spread / (vectors @ toward_names).std(axis=0).clip(1e-6)
    vectorizer = Vectorizer(
        common_words=common,
        bag_of_words=bag_of_words,
        encoder=encoder,
        centre=centre,
        spread=spread,
    )
    return vectorizer, np.pad(toward_names, ((len(bag_of_words.terms), 1), (0, 0)))


def _scale(aspect: str, column: Matrix) -> Scale:
    given = column[~np.isnan(column)].tolist()
    if len(given) < _FEWEST_RATINGS:
        raise InputError(
            f"Training needs {_FEWEST_RATINGS} reviews with text and a rating of {aspect}; "
            f"it has {len(given)}."
        )
    if min(given) == max(given):
        raise InputError(f"Every training review has the same {aspect} rating.")
    return Scale.of(given)
