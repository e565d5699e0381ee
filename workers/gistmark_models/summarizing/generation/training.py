"""Train the decoder by likelihood, with the coverage loss."""

from collections.abc import Iterator, Sequence

from torch import Tensor

from gistmark_models.summarizing import rouge
from gistmark_models.summarizing.generation.losses import Pair, in_chunks, likelihood, targets_of
from gistmark_models.summarizing.generation.network import Decoding, Generator
from gistmark_models.summarizing.generation.passages import around
from gistmark_models.summarizing.outliner import Outline
from gistmark_models.summarizing.salience_training import salience_labels, salience_loss
from gistmark_models.summarizing.stages import PAIRS_PER_STEP, Run
from gistmark_models.text.english import stems
from gistmark_models.text.normalize import WORD
from gistmark_models.text.prose import Prose

# A target with more unsupported words than this would teach the model to invent.
_LEAST_SUPPORT = 0.6
_SHORTEST_TARGET_WORDS = 6
_LEARNING_RATES = {"pretrained": 3e-3, "bilstm": 1e-2}


def aligned_pairs(outline: Outline, summary: str, language: str) -> Iterator[Pair]:
    """Pair each sentence of a summary with the passage that it was most likely written from."""
    scorer, written = rouge.scorer(["rouge1", "rouge2"]), Prose(summary)
    stems_by_row = [stems(words) for words in outline.prose.words]
    for row, words in enumerate(written.words):
        if len(words) < _SHORTEST_TARGET_WORDS or not (wanted := stems(words)):
            continue
        target = written.text_of(row)
        shared = [len(wanted & other) for other in stems_by_row]
        key = max(
            sorted(range(len(shared)), key=shared.__getitem__)[-5:],
            key=lambda other: sum(
                each.fmeasure
                for each in scorer.score(target, outline.prose.sentences[other]).values()
            ),
        )
        passage = around(outline, key, language)
        given = stems(WORD.findall(" ".join(passage.texts).lower()))
        if len(wanted & given) >= _LEAST_SUPPORT * len(wanted):
            yield Pair(passage, target)


def train_by_likelihood(run: Run, generator: Generator, pairs: Sequence[Pair]) -> None:
    # Coverage would scatter an attention that has not yet learnt where to look.
    coverage_from = run.recipe.epochs * len(pairs) / PAIRS_PER_STEP / 2
    trains_salience = not generator.config.pretrained

    def losses(rows: list[int], step: int) -> Iterator[Tensor]:
        for chunk in in_chunks([pairs[row] for row in rows], 16 if trains_salience else 4):
            decoding = Decoding(generator, [pair.passage for pair in chunk])
            found = likelihood(decoding, targets_of(decoding, chunk))
            loss = (found.surprise + (step > coverage_from) * found.overlap).mean()
            if trains_salience:
                labels = [salience_labels(pair.passage.part, [pair.target]) for pair in chunk]
                loss = loss + salience_loss(decoding.salience_logits, labels)
            yield loss * len(chunk) / len(rows)

    run.fit("Decoder", generator, losses, len(pairs), _LEARNING_RATES[run.recipe.backbone])
