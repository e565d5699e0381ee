"""Each client on a job of 1,000 summaries, from its first call to its last result."""

import statistics
import tempfile

from tests.benchmarks.workload import show
from tests.support.clients import LIBRARIES, run_steps
from tests.support.stack import Stack

SUMMARIES, ROUNDS = 1_000, 3


def run(workload):
    print(f"Clients, on the same {SUMMARIES:,} summaries: the median of {ROUNDS} turns")
    pairs = workload.take(4 * SUMMARIES)
    reading = statistics.mode(reading for _, reading in pairs)
    step = ["job", [text for text, its in pairs if its == reading][:SUMMARIES], reading]
    seconds = {client: [] for client in (*LIBRARIES, "curl")}
    with tempfile.TemporaryDirectory() as folder, Stack(folder, device="cpu") as stack:
        run_steps("python", stack.wait_until_serving(), [step])
        for client in [*seconds] * ROUNDS:
            [done] = run_steps(client, stack, [step])
            assert len(done["results"]) == SUMMARIES
            seconds[client].append(done["seconds"])
    rates = {client: SUMMARIES / statistics.median(turns) for client, turns in seconds.items()}
    for client, rate in rates.items():
        show(client, f"{rate:.0f} a second, {rate / rates['python']:.0%} of Python's")
