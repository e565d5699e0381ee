"""Review models: a training epoch beside a SciPy loop, and serving beside a `transformers` loop."""

import tempfile
from pathlib import Path

import numpy as np
import torch
import transformers

from gistmark_models.pretrained import quiet_transformers
from gistmark_models.reviews.folder import COURSE_MODEL, ReviewFolder
from gistmark_models.reviews.regression import Learner
from gistmark_models.reviews.training import (
    REVIEWS_PER_STEP,
    ReviewRecipe,
    fit_vectorizer,
    train_review_model,
)
from gistmark_models.reviews.vectors import model_sentences
from gistmark_models.text.splitting import sentence_spans
from tests.benchmarks.workload import show, timed
from tests.support.stack import Stack

ASPECTS = list("abcde")


def run(workload):
    print("Reviews a second")
    seen, unseen = workload.reviews[:10_240], workload.reviews[10_240:]
    ratings = np.random.default_rng(0).random((len(seen), len(ASPECTS)))  # Values cost no time.
    _compare_epochs(seen, ratings)
    plain_rate = 200 / _transformers_loop(unseen[:200])
    show("A `transformers` loop over the encoder, a review a call", f"{plain_rate:,.0f}")
    with tempfile.TemporaryDirectory() as folder:
        recipe = ReviewRecipe(vectors="bag-of-words")
        train_review_model(seen, dict(zip(ASPECTS, ratings.T, strict=True)), recipe).save(
            Path(folder)
        )
        with Stack(folder, "--model", f"words={folder}", device="cpu") as stack:
            client = stack.wait_until_serving().client
            for model in "course", "words":
                _analyze(client, seen[:300], model)
            rate = 2_000 / timed(_analyze, client, unseen[:2_000], "course")[0]
            show("`course`, client to stored result", f"{rate:,.0f}, {rate / plain_rate:.1f} times")
            for count in 1_000, 10_000:
                seconds, job = timed(_analyze, client, unseen[:count], "words")
                show(f"Bag-of-words with 5 aspects, {count:,} reviews", f"{count / seconds:,.0f}")
            show("The report on those", f"{count / timed(client.review_report, job)[0]:,.0f}")


def _compare_epochs(texts, ratings):
    vectorizer, prior = fit_vectorizer(texts, "en", ASPECTS, None, with_terms=True)
    spans = [sentence_spans(text) for text in texts]
    parts = [slice(at, at + REVIEWS_PER_STEP) for at in range(0, len(texts), REVIEWS_PER_STEP)]
    batches = [vectorizer.bags(texts[part], spans[part]) for part in parts]
    targets = [ratings[part] for part in parts]
    seconds, _ = timed(
        lambda: Learner(np.vstack(targets), prior).fit(batches, 5, 0, fewest_steps=0)
    )
    bags = [
        vectorizer.bag_of_words.encode(model_sentences([text], [of_text], vectorizer.common_words))
        for text, of_text in zip(texts[:1_000], spans, strict=False)
    ]
    plain_rate, rate = len(bags) / timed(_scipy_epoch, bags, ratings)[0], 5 * len(texts) / seconds
    show("An epoch of 5 aspects: SciPy, by review and aspect", f"{plain_rate:,.0f}")
    show("The same in Gistmark", f"{rate:,.0f}, {rate / plain_rate:.0f} times")


def _scipy_epoch(bags, ratings):
    for aspect in range(len(ASPECTS)):
        to_attention, to_rating = np.zeros((2, bags[0].shape[1]))
        for bag, target in zip(bags, ratings[:, aspect], strict=False):
            attention = np.exp(bag @ to_attention)
            attention /= attention.sum()
            by_sentence = bag @ to_rating
            predicted = attention @ by_sentence
            pull = 0.1 * (predicted - target) * attention
            to_attention -= bag.T @ (pull * (by_sentence - predicted)) + 1e-6 * to_attention
            to_rating -= bag.T @ pull + 1e-6 * to_rating


@torch.inference_mode()
def _transformers_loop(texts):
    quiet_transformers()
    folder = ReviewFolder.open(COURSE_MODEL).config.encoder.folder()
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    encoder = transformers.AutoModel.from_pretrained(folder)

    def encode(text):
        sentences = [text[start:end] for start, end in sentence_spans(text)]
        return encoder(**tokenizer(sentences, padding=True, return_tensors="pt"))[0].mean(1)

    encode(texts[0])
    return sum(timed(encode, text)[0] for text in texts)


def _analyze(client, texts, model):
    job = client.wait(client.submit_reviews(texts, model=model).name)
    analysed = sum(result.HasField("review") for result in client.results(job.name))
    assert analysed > 0.99 * len(texts)
    return job.name
