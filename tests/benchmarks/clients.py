"""Each client on a job of 1,000 summaries, from its first call to its last result."""

import statistics
import tempfile

from tests.benchmarks.workload import show
from tests.support.clients import LIBRARIES, run_steps
from tests.support.stack import Stack

SUMMARIES = 1_000


def run(workload):
    print(f"Clients, on the same {SUMMARIES:,} summaries")
    pairs = workload.take(4 * SUMMARIES)
    reading = statistics.mode(reading for _, reading in pairs)
    texts = [text for text, its in pairs if its == reading][:SUMMARIES]
    rates = {}
    with tempfile.TemporaryDirectory() as folder, Stack(folder, device="cpu") as stack:
        # The worker caches words, which would favour those that come later.
        run_steps("python", stack.wait_until_serving(), [["job", texts, reading]])
        for client in *LIBRARIES, "curl":
            [done] = run_steps(client, stack, [["job", texts, reading]])
            assert len(done["results"]) == SUMMARIES
            rates[client] = rate = SUMMARIES / done["seconds"]
            show(client, f"{rate:.1f} a second, {rate / rates['python']:.0%} of Python's")
