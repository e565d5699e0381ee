"""Read training data, with scores from its own columns, from a rubric or from a served model."""

import dataclasses
import json
from collections.abc import Sequence
from contextlib import AsyncExitStack
from pathlib import Path

from gistmark import ItemResult, JobState
from gistmark_models.scoring.dataset import GradedSummary, read_graded
from gistmark_models.scoring.report import Labels, loadings_table
from gistmark_models.scoring.results import CRITERIA
from gistmark_models.scoring.rubric import reduce_rubric
from gistmark_models.text.tables import text_column_names
from gistmark_server.cli.connect import Connect, run
from gistmark_server.cli.terminal import CommandError, progress_bar
from gistmark_server.validation import LIMITS


def read_labelled(
    data: Path, text_column: str | None, criteria: str | None
) -> tuple[list[GradedSummary], Labels]:
    names = [name.strip() for name in criteria.split(",")] if criteria else None
    rows = read_graded(data, text_column_names(text_column), names or CRITERIA)
    if not names:
        return rows, Labels()
    graded, rubric = reduce_rubric(rows, names)
    print(loadings_table(rubric), end="\n\n", flush=True)
    return graded, Labels(rubric=rubric)


def label_with_model(
    rows: Sequence[GradedSummary], connect: Connect, workspace: Path
) -> tuple[list[GradedSummary], Labels]:
    """Leave out the rows that it does not score. A resumed run reuses the labels."""
    saved = workspace / "labels.json"
    if not saved.exists():
        model, results = run(_score(rows, connect))
        revisions = sorted({result.model_revision for result in results} - {""})
        labelled = {
            "teacher": f"the model '{model}' at revision {', '.join(revisions)}",
            "scores": [
                (r.scores.content, r.scores.wording) if r.HasField("scores") else None
                for r in results
            ],
        }
        partial = saved.with_suffix(".partial")
        partial.write_text(json.dumps(labelled), encoding="utf-8")
        partial.replace(saved)
    labels = json.loads(saved.read_text(encoding="utf-8"))
    graded = [
        dataclasses.replace(row, scores=tuple(scores))
        for row, scores in zip(rows, labels["scores"], strict=True)
        if scores
    ]
    print(f"{len(graded):,} of {len(rows):,} summaries were labelled by {labels['teacher']}.")
    return graded, Labels(teacher=labels["teacher"])


async def _score(rows: Sequence[GradedSummary], connect: Connect) -> tuple[str, list[ItemResult]]:
    classes: dict[str, list[int]] = {}
    for index, row in enumerate(rows):
        classes.setdefault(row.reading, []).append(index)
    results: dict[int, ItemResult] = {}
    async with connect as connection, AsyncExitStack() as cleanup:
        client = connection.client
        jobs = []
        for reading, indices in classes.items():
            for start in range(0, len(indices), LIMITS.job_items):
                part = indices[start : start + LIMITS.job_items]
                texts = [rows[index].text for index in part]
                job = await client.submit(texts, reading, model=connection.model)
                cleanup.push_async_callback(client.delete_job, job.name)
                jobs.append((job.name, part))
        with progress_bar("Labelling") as show:
            for name, part in jobs:
                async for job in client.watch(name):
                    show(len(results) + job.succeeded_count + job.failed_count, len(rows))
                if job.state != JobState.JOB_STATE_SUCCEEDED:
                    raise CommandError(job.failure.message or "A labelling job was cancelled.")
                results |= {part[result.index]: result async for result in client.results(name)}
    return job.model, [results[index] for index in range(len(rows))]
