"""Teach the outliner which sentences a reading's summary draws on."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, dropout

from gistmark_models.summarizing import rouge
from gistmark_models.summarizing.cues import cues_of, sentence_states
from gistmark_models.summarizing.layers import OutlineLayers, is_within, stacked
from gistmark_models.summarizing.parts import Part
from gistmark_models.summarizing.stages import Run

Labels = NDArray[np.float32]

_LEARNING_RATE, _WEIGHT_DECAY = 4e-3, 0.1
_DROPOUT = 0.2
_EPOCHS, _FEWEST_ROWS = 6, 400
# Keeps a few words that happen to be in the summary from making a short sentence salient.
_IMAGINED_WORDS = 5


def salience_labels(part: Part, summaries: Sequence[str]) -> Labels:
    """Return the share of each sentence's words and word pairs that a summary has."""
    scorer = rouge.scorer(["rouge1", "rouge2"])
    shares = [
        max(
            sum(score.precision for score in scorer.score(summary, sentence).values()) / 2
            for summary in summaries
        )
        for sentence in part.sentences
    ]
    lengths = np.array([len(words) for words in part.words])
    return np.asarray(shares * lengths / (lengths + _IMAGINED_WORDS), np.float32)


def salience_loss(logits: Tensor, labels: Sequence[Labels]) -> Tensor:
    """Only the order within a reading matters, so each reading's errors lose their mean."""
    mask = is_within([len(each) for each in labels], logits.device)
    targets = stacked(labels, logits.device)
    counts = mask.sum(1, keepdim=True)
    level = torch.logit((targets.sum(1, keepdim=True) / counts).clamp(0.01, 0.99))
    usual = level - (logits * mask).sum(1, keepdim=True) / counts
    losses = binary_cross_entropy_with_logits(logits + usual, targets, reduction="none")
    # The plain loss keeps salience on the scale of the labels.
    losses = losses + 0.1 * binary_cross_entropy_with_logits(logits, targets, reduction="none")
    return ((losses * mask).sum(1, keepdim=True) / counts).mean()


def train_salience(run: Run, layers: OutlineLayers) -> OutlineLayers:
    parts, labels = [], []
    with run.progress("Reading") as show:
        for number, example in enumerate(run.examples, start=1):
            for part in run.parts[number - 1]:
                parts.append(part)
                labels.append(salience_labels(part, example.summaries))
                cues_of(part)  # They are kept. This is the slow step, so the bar should cover it.
            show(number, len(run.examples))

    def losses(rows: list[int], step: int) -> Iterator[Tensor]:
        rows.sort(key=lambda row: len(parts[row]))
        for start in range(0, len(rows), 4):
            some = rows[start : start + 4]
            vectors = dropout(stacked([parts[row].vectors for row in some], "cpu"), _DROPOUT)
            states = sentence_states(
                layers.weights, vectors, stacked([cues_of(parts[row]) for row in some], "cpu")
            )
            logits = layers(dropout(states, _DROPOUT), [parts[row] for row in some]).salience_logits
            yield salience_loss(logits, [labels[row] for row in some]) * len(some) / len(rows)

    epochs = max(_EPOCHS, _FEWEST_ROWS // len(parts))
    run.fit("Salience", layers, losses, len(parts), _LEARNING_RATE, epochs, 8, _WEIGHT_DECAY)
    return layers
