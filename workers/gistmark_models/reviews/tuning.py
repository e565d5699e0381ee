"""Tune the encoder's top layers on the regression's own objective."""

import dataclasses
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from safetensors.torch import save

from gistmark_models.batching import batches_by_width
from gistmark_models.devices import Device
from gistmark_models.encoding.deltas import packed
from gistmark_models.encoding.pooled import PooledEncoder
from gistmark_models.encoding.sentence_encoder import SentenceEncoder, padded
from gistmark_models.errors import InputError
from gistmark_models.fitting import fit, mixed_precision
from gistmark_models.reviews.bag_of_words import BagOfWords
from gistmark_models.reviews.regression import Learner, Matrix
from gistmark_models.reviews.vectors import Vectorizer, model_sentences
from gistmark_models.schedule import OnStep, Schedule
from gistmark_models.text.splitting import sentence_spans

_LAYERS = 3
_RANK = 128
_REVIEWS_PER_STEP = 32
_ENCODER_RATE = 2e-4
_REGRESSION_RATE = 2e-3
_WARM_UP_REVIEWS = 2_048
_WARM_UP_BATCHES = 8
_TOKEN_BUDGETS = {"cpu": 512, "cuda": 16_384}


def tune_encoder(
    texts: Sequence[str],
    ratings: Matrix,
    vectorizer: Vectorizer,
    encoder: SentenceEncoder,
    attention_prior: Matrix,
    seed: int,
    device: Device,
    on_step: OnStep,
) -> bytes:
    """Return the change to the encoder, as the content of a safetensors file."""
    # Word weights would explain the ratings away before the encoder learned from them.
    terms = len(vectorizer.bag_of_words.terms)
    vectorizer = dataclasses.replace(vectorizer, bag_of_words=BagOfWords.fit([], ()))
    learner = Learner(ratings, attention_prior[terms:])
    spans = [sentence_spans(text) for text in texts]
    # A regression that already works sends the encoder useful slopes from the first step.
    parts = np.array_split(np.arange(min(len(texts), _WARM_UP_REVIEWS)), _WARM_UP_BATCHES)
    bags = [vectorizer.bags([texts[i] for i in p], [spans[i] for i in p]) for p in parts]
    learner.fit(bags, epochs=1, seed=seed)

    network = PooledEncoder(encoder.folder).requires_grad_(False)
    try:
        network.transformer.encoder.layer[-_LAYERS:].requires_grad_(True)
    except AttributeError:
        raise InputError("Only a BERT-like encoder can be tuned. Add --no-tuning.") from None
    tuned = {name: weight for name, weight in network.named_parameters() if weight.requires_grad}
    original = {name: weight.detach().clone() for name, weight in tuned.items()}
    network.to(device).eval()

    def losses(rows: list[int], step: int) -> Iterator[torch.Tensor]:
        of_rows = [spans[row] for row in rows]
        sentences = model_sentences([texts[row] for row in rows], of_rows, vectorizer.common_words)
        vectors = _encode(network, encoder.tokenize(sentences), device)
        bags = vectorizer.bags_of(sentences, of_rows, vectors.detach().cpu().numpy())
        by_vector = learner.step(bags, rows, _REGRESSION_RATE) @ learner.weights[:-1].T
        yield (vectors * torch.from_numpy(by_vector / vectorizer.spread).to(vectors)).sum()

    schedule = Schedule(epochs=1, rows_per_step=_REVIEWS_PER_STEP, warmup_fraction=0.05, seed=seed)
    groups = [{"params": list(tuned.values()), "lr": _ENCODER_RATE, "weight_decay": 0}]
    fit(network, groups, losses, len(texts), schedule, None, on_step)
    stored: dict[str, torch.Tensor] = {}
    for name, weight in tuned.items():
        stored |= packed(name, weight.detach().cpu() - original[name], _RANK)
    return save(stored)


def _encode(network: PooledEncoder, token_ids: list[list[int]], device: Device) -> torch.Tensor:
    batches = list(batches_by_width(list(map(len, token_ids)), _TOKEN_BUDGETS[device], None))
    inputs = (padded([token_ids[row] for row in rows], width) for width, rows in batches)
    with mixed_precision(device):
        pooled = [network(*(torch.from_numpy(a).to(device) for a in batch)) for batch in inputs]
    order = np.argsort([row for _, rows in batches for row in rows]).tolist()
    return torch.nn.functional.normalize(torch.cat(pooled))[order]
