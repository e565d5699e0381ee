"""The default stack, from client to stored result, beside the published recipe."""

import csv
import functools
import statistics
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.benchmarks.workload import score_one, show, timed
from tests.support.examples import READING
from tests.support.longformers import PublishedRecipe, random_longformer
from tests.support.stack import Stack, gistmark


def run(workload):
    print("Scoring, warm")
    recipe_rate = _recipe_rate(workload)
    show("Published recipe (2 Longformer-base passes, window 256)", f"{recipe_rate:.2f} a second")
    with tempfile.TemporaryDirectory() as folder:
        with Stack(folder, device="cpu") as stack:
            client = stack.wait_until_serving().client
            score = functools.partial(score_one, client)
            _score_as_jobs(client, workload.take(200))
            for count in 30, 300, 3_000:
                rate = count / timed(_score_as_jobs, client, workload.take(count))[0]
                show(f"Gistmark, {count:,} summaries as jobs", _compared(rate, recipe_rate))
            with ThreadPoolExecutor(32) as callers:
                calls = zip(*workload.take(1_000), strict=True)
                rate = 1_000 / timed(lambda: list(callers.map(score, *calls)))[0]
            show("Gistmark, 32 callers with a summary each", _compared(rate, recipe_rate))
            waits = [1_000 * timed(score, *pair)[0] for pair in workload.take(200)]
            p50, p99 = (statistics.quantiles(waits, n=100)[p] for p in (49, 98))
            show("One summary on an idle stack", f"p50 {p50:.0f} ms, p99 {p99:.0f} ms")
            client.score((READING * 20)[:20_000], (READING * 300)[:400_000])
            resident = sum(process.memory_info().rss for process in stack.processes()[1:])
            show("Worker's memory after that and the largest input", f"{resident / 1e6:.0f} MB")
        seconds = _cold_command(Path(folder), workload.take(30))
        show("`gistmark score` on 30 summaries, from cold", f"{seconds:.1f} s")


def _recipe_rate(workload):
    recipe = PublishedRecipe([random_longformer(attention_window=256) for _ in range(2)])
    recipe.score(*workload.take(1)[0])
    pairs = workload.take(12)
    return len(pairs) / sum(timed(recipe.score, *pair)[0] for pair in pairs)


def _score_as_jobs(client, pairs):
    classes = {}
    for text, reading in pairs:
        classes.setdefault(reading, []).append(text)
    jobs = [client.submit(texts, reading) for reading, texts in classes.items()]
    results = [result for job in jobs for result in client.results(client.wait(job.name).name)]
    assert sum(result.HasField("scores") for result in results) > 0.9 * len(pairs)


def _cold_command(folder, pairs):
    file, reading = folder / "class.csv", folder / "reading.txt"
    reading.write_text(pairs[0][1], encoding="utf-8")
    with file.open("w", encoding="utf-8", newline="") as table:
        csv.writer(table).writerows([["text"], *([text] for text, _ in pairs)])
    return timed(gistmark, "score", file, "--source", reading, "--device", "cpu")[0]


def _compared(rate, recipe_rate):
    return f"{rate:.0f} a second, {rate / recipe_rate:.0f} times the recipe"
