"""`gistmark summarize`."""

import json
import sys
from pathlib import Path
from typing import Any, TypedDict

from rich.console import Console
from rich.text import Text
from rich.tree import Tree

from gistmark import Document, ItemResult, Job
from gistmark_models.errors import InputError
from gistmark_models.text.documents import read_document
from gistmark_server.cli.connect import Connect, run
from gistmark_server.cli.following import check_ending, follow, has_results, status_of
from gistmark_server.cli.terminal import CommandError, check_destination, printable
from gistmark_server.outlines import Branch, main_branches


class Options(TypedDict):
    words: int
    abstractive: bool
    language: str
    question: str


def summarize_files(
    files: list[Path], out: Path | None, options: Options, timeout: float | None, connect: Connect
) -> None:
    documents, unreadable = [], {}
    for number, file in enumerate(files):
        try:
            documents.append(Document(text=read_document(file)))
        except InputError as error:
            if len(files) == 1:
                raise
            documents.append(Document())
            unreadable[number] = str(error)
    if out:
        check_destination(out, *filter(Path.exists, files))
    job, results = run(_summarize(connect, documents, options, timeout))
    for number, cause in unreadable.items():
        results[number].failure.reason, results[number].failure.message = "UNREADABLE_FILE", cause

    if out and has_results(job):
        with out.open("w", encoding="utf-8") as lines:
            lines.writelines(
                json.dumps(_record(*pair)) + "\n" for pair in zip(files, results, strict=True)
            )
    for file, result in zip(files, results, strict=True):
        if result.HasField("reading") and not out:
            _print(file, result)
        elif result.HasField("failure") and has_results(job):
            print(printable(f"{file}: {result.failure.message}"), file=sys.stderr)
    outcome = f"Summarised {job.succeeded_count:,} of {job.item_count:,} readings."
    check_ending(job, outcome)
    if not job.succeeded_count:
        raise CommandError(outcome)
    print(outcome, file=sys.stderr)


async def _summarize(
    connect: Connect, documents: list[Document], options: Options, timeout: float | None
) -> tuple[Job, list[ItemResult]]:
    async with connect as connection:
        client = connection.client
        job = await client.submit_readings(documents, model=connection.model, **options)
        job = await follow(client, job, timeout, "Summarising")
        return job, [result async for result in client.results(job.name)]


def _record(file: Path, result: ItemResult) -> dict[str, Any]:
    reading = result.reading
    return {
        "file": str(file),
        "status": "summarized" if result.HasField("reading") else status_of(result),
        "model_revision": result.model_revision,
        "summary": reading.summary,
        "language": reading.language,
        "lines": [
            {"text": line.text, "english": line.english, "sentence": line.sentence}
            for line in reading.lines
        ],
        "text": reading.text,
        "sentences": [
            {
                "start": sentence.span.start,
                "end": sentence.span.end,
                "parent": sentence.parent,
                "salience": sentence.salience,
                "is_key_idea": sentence.is_key_idea,
                "paragraph": sentence.paragraph,
            }
            for sentence in reading.sentences
        ],
    }


def _print(file: Path, result: ItemResult) -> None:
    console, reading = Console(), result.reading
    console.rule(Text(printable(file.name)), align="left")
    if reading.language == "en":
        console.print(Text(printable(reading.summary)), end="\n\n")
    else:
        for line in reading.lines:
            console.print(Text(printable(line.text)))
            console.print(Text(f"({printable(line.english)})", "dim"), end="\n\n")
    console.print("Outline, with * for key ideas:")
    console.print(_tree(main_branches(reading)))


def _tree(branch: Branch) -> Tree:
    mark, style = ("* ", "bold") if branch.is_key_idea else ("", "")
    tree = Tree(Text(mark + printable(branch.text), style))
    tree.children = [_tree(child) for child in branch.children]
    return tree
