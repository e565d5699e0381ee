"""Train a summariser to write another language, with no human summary in that language."""

import json
from collections.abc import Iterator, Sequence

from torch import nn

from gistmark_models.errors import InputError
from gistmark_models.summarizing.dataset import Example
from gistmark_models.summarizing.generation.losses import Pair
from gistmark_models.summarizing.generation.network import Generator
from gistmark_models.summarizing.generation.passages import Passage
from gistmark_models.summarizing.languages.checks import is_in
from gistmark_models.summarizing.languages.losses import (
    reinforced_losses,
    salience_head,
    supervised_losses,
)
from gistmark_models.summarizing.languages.similarity import Similarity
from gistmark_models.summarizing.languages.translator import Translator
from gistmark_models.summarizing.outliner import Outline
from gistmark_models.summarizing.stages import Run
from gistmark_models.text.units import units

_LEAST_SIMILARITY = 0.7
_LENGTH_RATIOS = 0.8, 1.7
_LEARNING_RATE, _REINFORCING_RATE = 3e-3, 3e-4
_REINFORCED_SHARE = 1 / 3
_TRANSLATED_AT_ONCE = 128


def train_across_languages(
    run: Run,
    generator: Generator,
    english_pairs: Sequence[Pair],
    outlines: Sequence[Outline],
    translator: Translator,
) -> None:
    language, method = run.recipe.language, run.recipe.method
    parallel = [
        pair
        for outline, example in zip(outlines, run.examples, strict=True)
        for pair in parallel_sentences(outline, example)
    ]
    if method != "supervised" and not parallel:
        raise InputError(f"This method needs readings' translations, under 'text_{language}'.")
    similarity = Similarity(run.device)
    english = [pair.target for pair in english_pairs]
    texts = _translated(run, english, translator)
    pairs = [
        Pair(pair.passage, text, pair.target)
        for pair, text, cosine in zip(english_pairs, texts, similarity(texts, english), strict=True)
        if cosine >= _LEAST_SIMILARITY and is_in(language, text, pair.target)
    ]
    if not pairs:
        raise InputError(f"{translator.name} translated none of the summaries into '{language}'.")
    if method == "supervised":
        run.fit(
            "Summarising",
            generator,
            supervised_losses(generator, pairs),
            len(pairs),
            _LEARNING_RATE,
        )
        return
    head = salience_head(generator.backbone.word_width).to(run.device)
    spread = parallel[:: max(1, len(parallel) // len(pairs))]
    losses = supervised_losses(
        generator, pairs, spread, translator.prefix(language) or "translate:", head
    )
    run.fit("Multi-task", nn.ModuleList([generator, head]), losses, len(pairs), _LEARNING_RATE)
    if method == "reinforced":
        pairs = pairs[: max(1, round(len(pairs) * _REINFORCED_SHARE))]
        losses = reinforced_losses(generator, pairs, similarity)
        run.fit("Reinforcing", generator, losses, len(pairs), _REINFORCING_RATE)


def parallel_sentences(outline: Outline, example: Example) -> Iterator[Pair]:
    """Pair sentences in order, where a reading and its translation have equally many."""
    spans = units(example.translation)
    if len(spans) != len(outline.prose):
        return
    for part in outline.parts:
        for column, row in enumerate(part.rows):
            english, text = outline.prose.text_of(row), example.translation[slice(*spans[row])]
            if _LENGTH_RATIOS[0] * len(english) <= len(text) <= _LENGTH_RATIOS[1] * len(english):
                yield Pair(Passage(part, [column], [english]), text)


def _translated(run: Run, english: Sequence[str], translator: Translator) -> list[str]:
    """Machine translations of the English summaries are the targets."""
    kept = run.unfinished / "targets.json"
    texts: list[str] = json.loads(kept.read_bytes()) if kept.exists() else []
    with run.progress("Translating") as show:
        while some := english[len(texts) : len(texts) + _TRANSLATED_AT_ONCE]:
            texts += map("".join, translator.candidates(some, run.recipe.language, beams=1))
            kept.with_suffix(".partial").write_text(json.dumps(texts))
            kept.with_suffix(".partial").replace(kept)
            show(len(texts), len(english))
    return texts
