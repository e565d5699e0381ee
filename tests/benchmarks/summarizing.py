"""Outlines, summaries and translations through the default stack, beside plain `transformers`."""

import functools
import itertools
import statistics
import tempfile
import threading
from pathlib import Path

import psutil
import transformers

from gistmark_jobs.settings import BUILT_IN_TRANSLATOR
from gistmark_models.pretrained import quiet_transformers
from gistmark_models.summarizing import rouge
from gistmark_models.summarizing.dataset import read_examples
from gistmark_models.summarizing.languages.translator import BEAMS, Translator
from tests.benchmarks.workload import score_one, show, timed
from tests.support.examples import READING, SUMMARIES, generated_summaries
from tests.support.stack import Stack

COMPARED = 6
ROUGE = rouge.scorer(["rouge1", "rouge2"])


def run(workload):
    print(f"Summarising, warm, on {workload.sections or 'generated readings'}")
    quiet_transformers()
    sections = _sections(workload.sections)
    compared, paragraphs = sections[:COMPARED], (text for text, _ in sections[COMPARED:])
    take = functools.partial(_reading, itertools.chain(*(p.split("\n\n") for p in paragraphs)))
    with tempfile.TemporaryDirectory() as folder, Stack(folder, device="cpu") as stack:
        client = stack.wait_until_serving().client
        client.timeout = 300

        def summarize(text, **options):
            return client.summarize(text, **options).result.reading

        show("The first outline, with loading", f"{timed(summarize, READING)[0]:.1f} s")
        for words, tries in (2_000, 5), (20_000, 1), (55_000, 1):
            seconds = statistics.median(timed(summarize, take(words))[0] for _ in range(tries))
            show(f"Outline of {words:,} words", f"{seconds:.2f} s, {_peak(stack):.2f} GB at most")
        german = functools.partial(summarize, language="de")
        show("The first German summary, with loading", f"{timed(german, take(2_000))[0]:.1f} s")
        found = [timed(german, take(2_000)) for _ in range(3)]
        show("German summary of 2,000 words", f"{statistics.median(s for s, _ in found):.1f} s")
        reworded = functools.partial(summarize, abstractive=True)
        show("The first abstractive summary, with loading", f"{timed(reworded, READING)[0]:.1f} s")
        _compare("Gistmark, abstractive", lambda text: reworded(text).summary, compared)
        _score_beside_summaries(client, workload, take)
        show("Peak memory of the largest process", f"{_peak(stack):.2f} GB")
    _compare("facebook/bart-large-cnn, on the first 1,024 tokens", _bart(), compared)
    _translation([[line.english for line in reading.lines] for _, reading in found])


def _sections(path):
    if path:
        return [(each.prose.typed, each.summaries[0]) for each in read_examples(Path(path))]
    paragraphs = generated_summaries(2_000)
    starts = range(0, len(paragraphs), 25)
    return [("\n\n".join(paragraphs[at : at + 25]), SUMMARIES["thorough"]) for at in starts]


def _reading(paragraphs, words):
    taken = []
    while words > 0:
        taken.append(next(paragraphs))
        words -= len(taken[-1].split())
    return "\n\n".join(taken)


def _peak(stack):
    def peak(process: psutil.Process):
        return int(Path(f"/proc/{process.pid}/status").read_text().split("VmHWM:")[1].split()[0])

    return max(map(peak, stack.processes())) / 1e6


def _compare(name, summarize, sections):
    seconds, summaries = zip(*(timed(summarize, text) for text, _ in sections), strict=True)
    scores = [ROUGE.score(own, text) for (_, own), text in zip(sections, summaries, strict=True)]
    one, two = (100 * statistics.mean(s[kind].fmeasure for s in scores) for kind in scores[0])
    show(name, f"{statistics.mean(seconds):.1f} s, ROUGE-1 {one:.1f}, ROUGE-2 {two:.1f}")


def _score_beside_summaries(client, workload, take):
    pairs = workload.take(100)
    for reading in {reading for _, reading in pairs}:
        score_one(client, SUMMARIES["short"], reading)
    readings = [take(2_000) for _ in range(6)]
    jobs = [
        client.submit_readings(readings, abstractive=True),
        client.submit_readings(readings, language="de"),
    ]
    done = threading.Thread(target=lambda: [client.wait(job.name) for job in jobs])
    done.start()
    waits = [1_000 * timed(score_one, client, *pair)[0] for pair in pairs]
    assert done.is_alive(), "the summaries ended first"
    for job in jobs:
        client.cancel_job(job.name)
    done.join()
    p50, p95 = (statistics.quantiles(waits, n=100)[p] for p in (49, 94))
    show("A waiting score call while summaries run", f"p50 {p50:.0f} ms, p95 {p95:.0f} ms")


def _bart():
    tokenizer = transformers.AutoTokenizer.from_pretrained("facebook/bart-large-cnn")
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained("facebook/bart-large-cnn")

    def summarize(text):
        inputs = tokenizer(text, truncation=True, max_length=1_024, return_tensors="pt")
        # About the 120 words that Gistmark is asked for.
        [tokens] = model.generate(**inputs, min_length=140, max_length=180)
        return tokenizer.decode(tokens, skip_special_tokens=True)

    return summarize


def _translation(summaries):
    ours = Translator(BUILT_IN_TRANSLATOR, "cpu")
    tokenizer = transformers.AutoTokenizer.from_pretrained(ours.folder)
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(ours.folder)

    def plainly(lines):
        inputs = tokenizer(
            [ours.prefix("de") + x for x in lines], padding=True, return_tensors="pt"
        )
        model.generate(**inputs, num_beams=BEAMS, num_return_sequences=BEAMS, max_new_tokens=400)

    means = []
    for translate in plainly, functools.partial(ours.candidates, language="de"):
        translate(["Bees dance."])
        means.append(statistics.mean(timed(translate, lines)[0] for lines in summaries))
    show("Translating a summary in `transformers`, as one batch", f"{means[0]:.1f} s")
    show("In Gistmark", f"{means[1]:.1f} s, {means[0] / means[1]:.1f} times as fast")
