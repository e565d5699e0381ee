"""The worker that `gistmark serve` starts: `python -m gistmark_workers NAME`."""

import os
import signal
import sys
import threading

from gistmark_jobs.settings import Settings
from gistmark_workers.worker import run_worker


def _end_with_server() -> None:
    """The server holds our standard input open. However it dies, we go with it."""
    os.read(sys.stdin.fileno(), 1)
    os.killpg(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    threading.Thread(target=_end_with_server, daemon=True).start()
    sys.exit(run_worker(Settings(), sys.argv[1]))
