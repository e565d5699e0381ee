"""The queue alone, with a model that costs nothing; then its fairness, with the real one."""

import asyncio
import statistics
import tempfile
import time
from pathlib import Path

from sqlalchemy import text

from gistmark import AsyncClient
from tests.benchmarks.workload import score_one, show, timed
from tests.support.deployment import Deployment

BULK, CALLS, CALLERS, BACKLOG = 50_000, 4_000, 32, 50_000


def run(workload):
    pairs = workload.take(400)
    reading, texts = pairs[0][1], [text for text, reading in pairs if reading == pairs[0][1]]
    for stack in "default", "postgresql-redis":
        print(f"The queue on the stack '{stack}'")
        with tempfile.TemporaryDirectory() as folder, Deployment(Path(folder), stack) as deployment:
            deployment.add_worker()
            server = deployment.add_server().wait_until_serving()
            _in_bulk(server.client, texts, reading, 5_000)
            for state in "nearly empty", "with a million results stored":
                rate = BULK / timed(_in_bulk, server.client, texts, reading, BULK)[0]
                show(f"Bulk items a second, {state}", f"{rate:,.0f}")
                rate = CALLS / timed(asyncio.run, _singly(server.address, texts, reading))[0]
                show(f"Single calls a second, {state}", f"{rate:,.0f}")
                if state == "nearly empty":
                    deployment.write(_fill)
            for worker in deployment.workers:
                worker.terminate()
                worker.wait()
            deployment.add_worker(scripted=False, device="cpu")
            _fairness(deployment, texts, reading)


def _repeated(texts, count):
    return (texts * (count // len(texts) + 1))[:count]


def _in_bulk(client, texts, reading, count):
    job = client.wait(client.submit(_repeated(texts, count), reading).name)
    assert sum(result.HasField("scores") for result in client.results(job.name)) == count


async def _singly(address, texts, reading):
    async with AsyncClient(address) as client:

        async def caller():
            for summary in _repeated(texts, CALLS // CALLERS):
                await client.score(summary, reading)

        await asyncio.gather(*(caller() for _ in range(CALLERS)))


def _fill(connection):
    """Copy every finished job, with its items and results, until there are over a million."""
    copies = " UNION ALL ".join(f"SELECT {n} AS n" for n in range(1, 18))
    shifted = {"key": "key - n * 1000000", "job_key": "job_key - n * 1000000", "id": "id || n"}
    for table in "jobs", "items", "outcomes":
        names = list(connection.execute(text(f"SELECT * FROM {table} LIMIT 0")).keys())
        values = ", ".join(shifted.get(name, name) for name in names)
        connection.execute(
            text(f"INSERT INTO {table} SELECT {values} FROM {table}, ({copies}) AS c")
        )
    assert connection.scalar(text("SELECT count(*) FROM outcomes")) > 1_000_000


def _fairness(deployment, texts, reading):
    busy, other = deployment.client("busy", timeout=240), deployment.client("other")
    time.sleep(1.1)  # For the new keys to count.
    score_one(busy, texts[0], reading)
    backlog = [busy.submit(_repeated(texts, 500), reading) for _ in range(BACKLOG // 500)]
    waits = []
    for summary in _repeated(texts, 60):
        waits.append(1_000 * timed(score_one, other, summary, reading)[0])
    p50, p95 = (statistics.quantiles(waits, n=100)[p] for p in (49, 94))
    show(f"A waiting call behind {BACKLOG:,} items", f"p50 {p50:.0f} ms, p95 {p95:.0f} ms")
    seconds, _ = timed(lambda: other.wait(other.submit(_repeated(texts, 30), reading).name))
    show("Another tenant's class of 30", f"{seconds:.1f} s")
    assert sum(busy.get_job(job.name).succeeded_count for job in backlog) < BACKLOG / 5
