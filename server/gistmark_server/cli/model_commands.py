"""The `train` and `evaluate` commands and their options."""

from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from gistmark_server.cli.parameters import (
    CommentColumns,
    Device,
    Model,
    Server,
    TextColumn,
)

train = typer.Typer(help="Train a model.", no_args_is_help=True)
evaluate = typer.Typer(help="Measure a recipe or a model on held-out data.", no_args_is_help=True)

GradedData = Annotated[
    Path, Argument(metavar="DATA", help="A table of summaries, or a folder with summaries*.csv.")
]
Sections = Annotated[
    Path, Argument(metavar="SECTIONS", help="Textbook sections with summaries, as JSON lines.")
]
Criteria = Annotated[
    str | None,
    Option(metavar="A,B,...", help="Rubric columns to reduce to two scores; a Content one first."),
]
Architecture = Annotated[Literal["default", "longformer"], Option(help="The kind of scorer.")]
Encoder = Annotated[str | None, Option(metavar="NAME|DIR", help="The encoder to fine-tune.")]
Epochs = Annotated[int | None, Option(min=1, metavar="N", help="Passes over the data.")]
LearningRate = Annotated[float | None, Option(min=0, metavar="RATE", help="The encoder's peak.")]
Window = Annotated[int | None, Option(min=4, metavar="N", help="A Longformer's attention window.")]
Layers = Annotated[int | None, Option(min=1, metavar="N", help="Keep a Longformer's first N.")]
Seed = Annotated[int, Option(min=0, metavar="N", help="Seeds the weights, order and hold-out.")]


@train.command("scorer")
def train_scorer(
    data: GradedData,
    out: Annotated[Path, Option(metavar="DIR", help="A new folder, or an unfinished one.")],
    hold_out: Annotated[
        float, Option(min=0, max=1, metavar="FRACTION", help="Readings to keep for the report.")
    ] = 0.15,
    labels_from: Annotated[
        str | None, Option(metavar="NAME|DIR", help="Take this model's scores as the labels.")
    ] = None,
    server: Server = None,
    reference_group: Annotated[
        str | None, Option(metavar="TEXT", help="What percentiles call the training summaries.")
    ] = None,
    criteria: Criteria = None,
    architecture: Architecture = "default",
    encoder: Encoder = None,
    epochs: Epochs = None,
    learning_rate: LearningRate = None,
    window: Window = None,
    layers: Layers = None,
    seed: Seed = 0,
    text_column: TextColumn = None,
    device: Device = None,
) -> None:
    """Fine-tune a summary scorer. Repeat the command to resume it."""
    from gistmark_server.cli import scorer_training

    recipe = scorer_training.recipe_from(
        architecture,
        encoder=encoder,
        epochs=epochs,
        learning_rate=learning_rate,
        attention_window=window,
        layers=layers,
        seed=seed,
        reference_group=reference_group,
    )
    scorer_training.train(
        data,
        out,
        recipe,
        text_column=text_column,
        criteria=criteria,
        teacher=labels_from,
        server=server,
        hold_out=hold_out,
        device=device,
    )


@evaluate.command("scorer")
def evaluate_scorer(
    data: GradedData,
    out: Annotated[
        Path | None, Option(metavar="OUT.csv", help="Also write each row's held-out scores.")
    ] = None,
    folds: Annotated[
        int, Option(min=2, metavar="N", help="With more readings than this, folds hold several.")
    ] = 5,
    probes: Annotated[
        int, Option(min=0, metavar="N", help="Try to game the scorer with this many summaries.")
    ] = 600,
    keep: Annotated[
        Path | None, Option(metavar="DIR", help="Keep the folds' models here, to resume or reuse.")
    ] = None,
    criteria: Criteria = None,
    architecture: Architecture = "default",
    encoder: Encoder = None,
    epochs: Epochs = None,
    learning_rate: LearningRate = None,
    window: Window = None,
    layers: Layers = None,
    seed: Seed = 0,
    text_column: TextColumn = None,
    device: Device = None,
) -> None:
    """Hold out each reading in turn, train on the rest, and report the error."""
    from gistmark_server.cli import scorer_training

    recipe = scorer_training.recipe_from(
        architecture,
        encoder=encoder,
        epochs=epochs,
        learning_rate=learning_rate,
        attention_window=window,
        layers=layers,
        seed=seed,
    )
    scorer_training.evaluate(
        data,
        out,
        recipe,
        text_column=text_column,
        criteria=criteria,
        folds=folds,
        probes=probes,
        keep=keep,
        device=device,
    )


@train.command("reviews")
def train_reviews(
    file: Annotated[Path, Argument(metavar="FILE", help="A survey's export, as CSV or TSV.")],
    aspects: Annotated[str, Option(metavar="A,B,...", help="The columns of ratings.")],
    out: Annotated[Path, Option(metavar="DIR", help="A new folder for the model.")],
    from_tags: Annotated[
        list[str] | None,
        Option(metavar="ASPECT=TAG;TAG", help="Add an aspect from the tags column. Repeatable."),
    ] = None,
    vectors: Annotated[
        Literal["both", "encoder", "bag-of-words"], Option(help="How sentences are represented.")
    ] = "both",
    encoder: Annotated[str | None, Option(metavar="NAME|DIR", help="A sentence encoder.")] = None,
    tuning: Annotated[bool, Option(help="With 5,000 reviews or more, tune the encoder.")] = True,
    seed: Seed = 0,
    text_columns: CommentColumns = None,
    device: Device = None,
) -> None:
    """Train a review model from whole reviews' ratings."""
    from gistmark_models.reviews.training import ReviewRecipe
    from gistmark_server.cli import review_training

    recipe = ReviewRecipe(
        vectors=vectors, encoder=encoder or ReviewRecipe.encoder, tuning=tuning, seed=seed
    )
    review_training.train(file, out, recipe, aspects, from_tags, text_columns, device)


@evaluate.command("reviews")
def evaluate_reviews(
    file: Annotated[
        Path, Argument(metavar="FILE", help="A survey with ratings, or marked reviews as .jsonl.")
    ],
    model: Model = None,
    category: Annotated[
        list[str] | None,
        Option(metavar="ASPECT=CATEGORY", help="Count these opinions as evidence. Repeatable."),
    ] = None,
    lines: Annotated[
        Literal["all", "odd", "even"], Option(help="Which lines of a .jsonl file to use.")
    ] = "all",
    plot: Annotated[
        Path | None, Option(metavar="OUT.png", help="Plot five-level accuracy by confidence.")
    ] = None,
    text_columns: CommentColumns = None,
    device: Device = None,
) -> None:
    """Measure a review model's ratings, and its agreement with people's attention."""
    from gistmark_server.cli import review_training

    review_training.evaluate(file, model, category, lines, plot, text_columns, device)


@train.command("word-order")
def train_word_order(
    sections: Sections,
    out: Annotated[Path, Option(metavar="OUT.safetensors", help="Where to write the model.")],
) -> None:
    """Rebuild the small model that tells sentences from shuffled words."""
    from gistmark_models.scoring.analysis import word_order_training
    from gistmark_models.text.sections import read_sections
    from gistmark_server.cli.terminal import check_destination

    check_destination(out, sections)
    passages = [p.text for section in read_sections(sections) for p in section.paragraphs]
    word_order_training.train_word_order(passages).save(out)


@evaluate.command("feedback")
def evaluate_feedback(
    sections: Sections,
    model: Model = None,
    most: Annotated[int, Option(min=2, metavar="N", help="Use at most this many sections.")] = 100,
    device: Device = None,
) -> None:
    """Measure idea coverage, and how Content depends on the reading, on textbook sections."""
    from gistmark_models.scoring.loading import load_scorer
    from gistmark_models.scoring.textbook_checks import textbook_report
    from gistmark_models.text.sections import read_sections
    from gistmark_server.cli.options import chosen_device

    found = read_sections(sections)
    print(textbook_report(load_scorer(model or "default", chosen_device(device)), found, most))
