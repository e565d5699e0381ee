"""Train a summariser, stage by stage, into a folder."""

import random
from collections.abc import Sequence
from pathlib import Path

import torch

from gistmark_models.errors import InputError
from gistmark_models.pretrained import Pretrained
from gistmark_models.summarizing import trees
from gistmark_models.summarizing.arborescence import ROOT
from gistmark_models.summarizing.dataset import Example
from gistmark_models.summarizing.folder import (
    CONFIG,
    STRUCTSUM,
    GeneratorConfig,
    SummarizerConfig,
    read_config,
)
from gistmark_models.summarizing.generation.bilstm import common_words
from gistmark_models.summarizing.generation.losses import Pair
from gistmark_models.summarizing.generation.network import Generator
from gistmark_models.summarizing.generation.passages import whole
from gistmark_models.summarizing.generation.training import aligned_pairs, train_by_likelihood
from gistmark_models.summarizing.languages.training import train_across_languages
from gistmark_models.summarizing.languages.translator import Translator
from gistmark_models.summarizing.layers import OutlineLayers
from gistmark_models.summarizing.outliner import Outliner
from gistmark_models.summarizing.parts import Part
from gistmark_models.summarizing.salience_training import train_salience
from gistmark_models.summarizing.stages import Run

# A width of 512 gives the paper's 50,000.
_WORDS_PER_WIDTH = 50_000 / 512


def train_summarizer(run: Run, out: Path, with_trees: Sequence[Example] = ()) -> None:
    """Without examples that have trees, the shipped model's weights for tree cues serve."""
    recipe = run.recipe
    _check(run, with_trees)
    torch.manual_seed(recipe.seed)
    config = SummarizerConfig(
        backbone=recipe.backbone,
        structures=recipe.structures,
        width=recipe.state_width,
        tree={} if with_trees or recipe.backbone == "bilstm" else read_config(STRUCTSUM).tree,
    )
    generator = _bilstm(run, config) if recipe.backbone == "bilstm" else None
    layers = generator.layers if generator else train_salience(run, OutlineLayers(config))
    # Later stages use the outliner as it is served.
    layers.save(run.unfinished)
    (run.unfinished / CONFIG).write_text(config.model_dump_json())
    outliner = Outliner(run.unfinished, run.encode, generator.states_of if generator else None)
    tree = _tree_weights(outliner, with_trees) if with_trees else config.tree
    if recipe.abstractive and not generator:
        generator = _t5(run, outliner)
    (generator or layers).save(out)
    config = config.model_copy(update={"tree": tree, "generator": generator and generator.config})
    (out / CONFIG).write_text(config.model_dump_json(indent=2) + "\n")


def _check(run: Run, with_trees: Sequence[Example]) -> None:
    recipe = run.recipe
    if not all(example.summaries for example in run.examples):
        raise InputError("Every reading needs a summary in English, under 'summary'.")
    if recipe.backbone == "bilstm" and (recipe.language or not recipe.abstractive):
        raise InputError("A BiLSTM learns by writing English summaries, and in no other way.")
    if recipe.language and not recipe.abstractive:
        raise InputError("A model for another language must write its own sentences.")
    if not all(len(each.parents or ()) > 1 and ROOT in (each.parents or ()) for each in with_trees):
        raise InputError("Each tree needs two sentences or more, and 'heads' with a root.")


def _bilstm(run: Run, config: SummarizerConfig) -> Generator:
    most = run.recipe.source_words
    pairs = [
        Pair(whole(example.prose, range(len(example.prose)), most, run.encode), summary)
        for example in run.examples
        for summary in example.summaries
    ]
    texts = (text for pair in pairs for text in (*pair.passage.texts, pair.target))
    generator = Generator(
        config.model_copy(update={"generator": GeneratorConfig(source_words=most)}),
        common_words(texts, round(config.width * _WORDS_PER_WIDTH)),
    )
    train_by_likelihood(run, generator.to(run.device), pairs)
    return generator


def _t5(run: Run, outliner: Outliner) -> Generator:
    recipe = run.recipe
    outlines = [
        outliner.outline_of_parts(example.prose, parts)
        for example, parts in zip(run.examples, run.parts, strict=True)
    ]
    pairs = [
        pair
        for outline, example in zip(outlines, run.examples, strict=True)
        for summary in example.summaries
        for pair in aligned_pairs(outline, summary, recipe.language)
    ]
    if not pairs:
        raise InputError("No sentence of the summaries shares enough words with its reading.")
    pairs = random.Random(recipe.seed).sample(pairs, len(pairs))
    translator = Translator(recipe.translator, run.device) if recipe.language else None
    settings = GeneratorConfig(
        pretrained=Pretrained.pin(recipe.t5),
        prefix=f"{translator.prefix(recipe.language) if translator else ''}summarize:",
        language=recipe.language,
    )
    torch.manual_seed(recipe.seed)
    generator = Generator(outliner.config.model_copy(update={"generator": settings}))
    generator.layers.load(run.unfinished)
    generator.to(run.device)
    if translator:
        train_across_languages(run, generator, pairs, outlines, translator)
    else:
        train_by_likelihood(run, generator, pairs)
    return generator


def _tree_weights(outliner: Outliner, examples: Sequence[Example]) -> dict[str, float]:
    parts = [Part(each.prose, range(len(each.prose)), outliner.encode) for each in examples]
    return trees.fit_weights(
        [
            (part, outliner.structure(part), example.parents or ())
            for part, example in zip(parts, examples, strict=True)
        ]
    )
