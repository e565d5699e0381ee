"""The commands and their options. The work is in the neighbouring modules."""

import io
import sys
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from gistmark_models.errors import GistmarkModelError
from gistmark_server.cli.terminal import CommandError, printable

app = typer.Typer(
    help="Score students' summaries for Content and Wording, and explain course reviews.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
train = typer.Typer(help="Train a model.", no_args_is_help=True)
evaluate = typer.Typer(help="Measure a recipe or a model on held-out data.", no_args_is_help=True)
app.add_typer(train, name="train")
app.add_typer(evaluate, name="evaluate")

Device = Annotated[
    Literal["auto", "cpu", "cuda"] | None,
    Option(help="Where models run. The default, auto, takes CUDA where there is one."),
]
DataDir = Annotated[Path | None, Option(metavar="DIR", help="The folder of the job store.")]
Models = Annotated[
    list[str] | None,
    Option("--model", metavar="NAME=DIR", help="Offer a model folder by name. Repeatable."),
]
Server = Annotated[
    str | None, Option(metavar="HOST:PORT", help="Score on this server instead of starting one.")
]
Model = Annotated[str | None, Option(metavar="NAME|DIR", help="A model's name or folder.")]
Timeout = Annotated[
    float | None, Option(min=0, metavar="SECONDS", help="Give up on the job after this long.")
]
CommentColumns = Annotated[
    list[str] | None,
    Option("--text-column", metavar="NAME", help="A column of comments. Repeat to read several."),
]
TextColumn = Annotated[
    str | None, Option(metavar="NAME", help="The column of summaries, if it is not evident.")
]
GradedData = Annotated[
    Path, Argument(metavar="DATA", help="A table of summaries, or a folder with summaries*.csv.")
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


@app.command()
def score(
    file: Annotated[Path, Argument(metavar="FILE", help="A CSV or TSV file of summaries.")],
    source: Annotated[Path, Option(metavar="READING", help="The reading, as a text file.")],
    out: Annotated[
        Path | None, Option(metavar="OUT.csv", help="Write CSV instead of printing a table.")
    ] = None,
    model: Model = None,
    server: Server = None,
    timeout: Timeout = None,
    text_column: TextColumn = None,
    device: Device = None,
) -> None:
    """Score a class's summaries of one reading."""
    from gistmark_server.cli.connect import connect
    from gistmark_server.cli.score import score_file

    score_file(file, source, out, text_column, timeout, connect(server, model, device))


@app.command()
def reviews(
    file: Annotated[Path, Argument(metavar="FILE", help="A CSV or TSV file of reviews.")],
    out: Annotated[
        Path | None, Option(metavar="OUT.jsonl", help="Write each review instead of a digest.")
    ] = None,
    report: Annotated[Path | None, Option(metavar="OUT.html", help="Write a report page.")] = None,
    group_by: Annotated[
        str | None, Option(metavar="COLUMN", help="Compare these groups in the report.")
    ] = None,
    model: Model = None,
    server: Server = None,
    timeout: Timeout = None,
    text_columns: CommentColumns = None,
    device: Device = None,
) -> None:
    """Estimate reviews' ratings, and show the sentences that explain them."""
    from gistmark_jobs.records import Kind
    from gistmark_server.cli.connect import connect
    from gistmark_server.cli.reviews import analyze_file

    stack = connect(server, model, device, Kind.REVIEWS)
    analyze_file(file, out, report, text_columns, group_by, timeout, stack)


@app.command()
def serve(
    data_dir: DataDir = None,
    port: Annotated[int | None, Option(metavar="N", help="The gRPC port [default: 50051]")] = None,
    http_port: Annotated[
        int | None, Option(metavar="N", help="The port of /metrics [default: 9464]")
    ] = None,
    models: Models = None,
    device: Device = None,
    worker: Annotated[bool, Option(help="Start a worker too, and restart it if it dies.")] = True,
) -> None:
    """Serve gRPC on loopback, with a job store and a worker."""
    from gistmark_server.cli.options import settings_from
    from gistmark_server.cli.serve import serve_until_signal

    settings = settings_from(
        models, data_dir=data_dir, port=port, http_port=http_port, device=device
    )
    serve_until_signal(settings, with_worker=worker)


@app.command()
def worker(data_dir: DataDir = None, models: Models = None, device: Device = None) -> None:
    """Run a worker for the server that has the same data folder."""
    from gistmark_jobs.data_folder import prepare_data_folder
    from gistmark_server.cli.options import reported_errors, settings_from
    from gistmark_workers.worker import run_worker

    settings = settings_from(models, data_dir=data_dir, device=device)
    with reported_errors():
        prepare_data_folder(settings)
    raise typer.Exit(run_worker(settings))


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
        data, out, recipe, text_column=text_column, criteria=criteria, folds=folds, device=device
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


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # An ASCII terminal must not cost the results.
    try:
        app()
    except (CommandError, GistmarkModelError) as error:
        sys.exit(f"Error: {printable(str(error))}")
    except OSError as error:
        sys.exit(f"Error: {error}")
