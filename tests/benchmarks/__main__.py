"""`make bench`: time Gistmark beside the alternatives, in one run. Keep the machine idle."""

import argparse
import os
import platform
from pathlib import Path

from tests.benchmarks import (
    clients,
    longformer,
    peers,
    queueing,
    reviews,
    runtimes,
    service,
    summarizing,
    sweep,
)
from tests.benchmarks.workload import Workload

PARTS = {
    "service": service.run,
    "clients": clients.run,
    "litserve": peers.run,
    "queue": queueing.run,
    "runtimes": runtimes.run,
    "longformer": longformer.run,
    "reviews": reviews.run,
    "summarizing": summarizing.run,
    "sweep": sweep.run,
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--data", type=Path, help="a folder of graded summaries")
parser.add_argument("--reviews", type=Path, help="a survey of at least 21,000 reviews")
parser.add_argument("--sections", type=Path, help="readings with summaries, as JSON Lines")
parser.add_argument("parts", nargs="*", help=f"any of: {', '.join(PARTS)}")
arguments = parser.parse_args()
if unknown := set(arguments.parts) - set(PARTS):
    parser.error(f"no such part: {', '.join(unknown)}")

print(f"{os.cpu_count()} cores, {platform.machine()}, {arguments.data or 'generated summaries'}")
for part in arguments.parts or PARTS:
    print()
    PARTS[part](Workload(arguments.data, arguments.reviews, arguments.sections))
