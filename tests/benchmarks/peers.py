"""Gistmark beside LitServe, on the same summaries and the same weights."""

import json
import statistics
import sys
import tempfile
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from tests.benchmarks.workload import score_one, show, timed
from tests.support.backends import Server
from tests.support.examples import ROOT
from tests.support.stack import Stack

CALLERS, CALLS, CLASS_SIZE, BULK = 32, 640, 30, 960


class LitServe(Server):
    def launch(self):
        module = "tests.benchmarks.litserve_server"
        return self.spawn(sys.executable, "-m", module, self.port, PYTHONPATH=ROOT)

    def score(self, texts, reading):
        body = json.dumps({"texts": texts, "reading": reading}).encode()
        url, headers = f"http://127.0.0.1:{self.port}/predict", {"content-type": "application/json"}
        with urllib.request.urlopen(urllib.request.Request(url, body, headers)) as response:
            assert len(json.load(response)) == len(texts)


@contextmanager
def _litserve():
    with LitServe() as server:
        yield server.score


@contextmanager
def _gistmark():
    with tempfile.TemporaryDirectory() as folder, Stack(folder, device="cpu") as stack:
        client = stack.wait_until_serving().client

        def score(texts, reading):
            if len(texts) > 1:
                job = client.wait(client.submit(texts, reading).name)
                assert len(list(client.results(job.name))) == len(texts)
                return
            score_one(client, texts[0], reading)

        yield score


def run(workload):
    print("Beside LitServe: summaries a second, and the time that a request takes")
    warm_up = _classes(workload.take(90))
    loads = {
        f"bulk, in classes of {CLASS_SIZE}": _classes(workload.take(BULK)),
        f"{CALLERS} callers": [([text], reading) for text, reading in workload.take(CALLS)],
    }
    baselines = {}
    for name, serve in {"LitServe": _litserve, "Gistmark": _gistmark}.items():
        with serve() as score, ThreadPoolExecutor(CALLERS) as callers:
            for request in warm_up:
                score(*request)
            for load, requests in loads.items():
                seconds, waits = timed(
                    lambda sent: list(callers.map(lambda r: timed(score, *r)[0], sent)), requests
                )
                rate = sum(len(texts) for texts, _ in requests) / seconds
                p50, p99 = (
                    statistics.quantiles(waits, n=100, method="inclusive")[p] for p in (49, 98)
                )
                times = rate / baselines.setdefault(load, rate)
                show(
                    f"{name}, {load}",
                    f"{rate:4.0f} ({times:.1f}x)  p50 {p50:.2f} s, p99 {p99:.2f} s",
                )


def _classes(pairs):
    by_reading = {}
    for text, reading in pairs:
        by_reading.setdefault(reading, []).append(text)
    # A last summary on its own would go as a waiting call, so it is left out.
    return [
        (texts[start : start + CLASS_SIZE], reading)
        for reading, texts in by_reading.items()
        for start in range(0, len(texts) - 1, CLASS_SIZE)
    ]
