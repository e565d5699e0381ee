"""The commands and their options. The work is in the neighbouring modules."""

import io
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from gistmark_models.errors import GistmarkModelError
from gistmark_server.cli import keys, lti, model_commands, summarizer_commands
from gistmark_server.cli.parameters import (
    Abstractive,
    CommentColumns,
    DataDir,
    Device,
    Language,
    Model,
    Models,
    Server,
    TextColumn,
    Timeout,
    Words,
)
from gistmark_server.cli.terminal import CommandError, printable

app = typer.Typer(
    help="Score students' summaries, explain course reviews, and outline readings.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.add_typer(keys.app, name="keys")
app.add_typer(lti.app, name="lti")
model_commands.train.command("summarizer")(summarizer_commands.train)
model_commands.evaluate.command("summarizer")(summarizer_commands.evaluate)
app.add_typer(model_commands.train, name="train")
app.add_typer(model_commands.evaluate, name="evaluate")


@app.command()
def score(
    file: Annotated[
        Path,
        Argument(
            metavar="FILE",
            help="Summaries: CSV, TSV, xlsx, JSON Lines, or a folder or zip of files.",
        ),
    ],
    source: Annotated[
        Path, Option(metavar="READING", help="The reading: text, HTML, docx or PDF.")
    ],
    out: Annotated[
        Path | None, Option(metavar="OUT.csv", help="Write CSV or .xlsx instead of a table.")
    ] = None,
    calibrate: Annotated[
        Path | None, Option(metavar="GRADED", help="Put scores on the scale of this graded file.")
    ] = None,
    scale: Annotated[
        str | None, Option(metavar="LOW-HIGH", help="The ends of that file's scale, as 1-5.")
    ] = None,
    question: Annotated[str, Option(metavar="TEXT", help="The question that was asked.")] = "",
    key_ideas: Annotated[
        Path | None, Option(metavar="FILE", help="Your key ideas, one on each line.")
    ] = None,
    model: Model = None,
    server: Server = None,
    timeout: Timeout = None,
    text_column: TextColumn = None,
    device: Device = None,
) -> None:
    """Score a class's summaries of one reading."""
    from gistmark_server.cli.connect import connect
    from gistmark_server.cli.score import TeacherOptions, score_file

    teacher = TeacherOptions(question=question, key_ideas=key_ideas, graded=calibrate, scale=scale)
    score_file(file, source, out, text_column, teacher, timeout, connect(server, model, device))


@app.command()
def reviews(
    file: Annotated[Path, Argument(metavar="FILE", help="Reviews: CSV, TSV, xlsx or JSON Lines.")],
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
def summarize(
    readings: Annotated[
        list[Path], Argument(metavar="READING...", help="Text, HTML, docx or PDF, in English.")
    ],
    out: Annotated[
        Path | None, Option(metavar="OUT.jsonl", help="Write every sentence, not a digest.")
    ] = None,
    words: Words = 120,
    abstractive: Abstractive = False,
    language: Language = "",
    question: Annotated[str, Option(metavar="TEXT", help="Favour what bears on this.")] = "",
    model: Model = None,
    server: Server = None,
    timeout: Timeout = None,
    device: Device = None,
) -> None:
    """Outline readings and summarise them."""
    from gistmark_jobs.records import Kind
    from gistmark_server.cli.connect import connect
    from gistmark_server.cli.summarize import Options, summarize_files

    options = Options(words=words, abstractive=abstractive, language=language, question=question)
    summarize_files(
        readings, out, options, timeout, connect(server, model, device, Kind.SUMMARIZING)
    )


@app.command()
def serve(
    data_dir: DataDir = None,
    host: Annotated[
        str | None, Option(metavar="IP", help="The address to listen on [default: 127.0.0.1]")
    ] = None,
    port: Annotated[int | None, Option(metavar="N", help="The gRPC port [default: 50051]")] = None,
    http_port: Annotated[
        int | None, Option(metavar="N", help="The port of pages and /metrics [default: 9464]")
    ] = None,
    models: Models = None,
    device: Device = None,
    worker: Annotated[bool, Option(help="Start a worker too, and restart it if it dies.")] = True,
) -> None:
    """Serve gRPC, with a job store and a worker."""
    from gistmark_server.cli.options import settings_from
    from gistmark_server.cli.serve import serve_until_signal

    settings = settings_from(
        models, data_dir=data_dir, host=host, port=port, http_port=http_port, device=device
    )
    serve_until_signal(settings, with_worker=worker)


@app.command()
def worker(
    data_dir: DataDir = None,
    models: Models = None,
    only: Annotated[
        list[str] | None, Option(metavar="NAME", help="Serve this model only. Repeatable.")
    ] = None,
    device: Device = None,
) -> None:
    """Run a worker for the servers that have the same store and broker."""
    from gistmark_jobs.preparation import prepare
    from gistmark_server.cli.options import reported_errors, settings_from
    from gistmark_workers.worker import run_worker

    settings = settings_from(models, data_dir=data_dir, worker_models=only, device=device)
    with reported_errors():
        prepare(settings)
    raise typer.Exit(run_worker(settings))


@app.command()
def fetch(
    names: Annotated[
        list[str] | None,
        Argument(metavar="[NAME]...", help="Which models. By default, all but the Longformer."),
    ] = None,
    models: Models = None,
    languages: Annotated[bool, Option(help="Fetch the translators too, 1.4 GB.")] = True,
    device: Device = None,
) -> None:
    """Download and prepare the models, as for a machine that will be offline."""
    from gistmark_server.cli.fetch import fetch_models
    from gistmark_server.cli.options import settings_from

    fetch_models(settings_from(models, worker_models=names, device=device), languages=languages)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # An ASCII terminal must not cost the results.
    try:
        app()
    except (CommandError, GistmarkModelError) as error:
        sys.exit(f"Error: {printable(str(error))}")
    except OSError as error:
        sys.exit(f"Error: {error}")
