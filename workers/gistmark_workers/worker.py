"""Start a Celery worker with one child process, which runs the models."""

import functools
import os
import socket
import warnings
from contextlib import closing, suppress

from celery import signals
from celery.exceptions import SecurityWarning

from gistmark_jobs import presence
from gistmark_jobs.celery_app import RUN_BATCH, create_app
from gistmark_jobs.database import Database, StoreUnavailable
from gistmark_jobs.logs import configure_logging
from gistmark_jobs.settings import Settings
from gistmark_workers import adapters, shelf
from gistmark_workers.runner import Runner


def run_worker(
    settings: Settings, name: str | None = None, load_model: shelf.LoadModel = adapters.load_model
) -> int:
    """Work until SIGTERM or SIGINT, finish the batch in hand, and return an exit status."""
    configure_logging(settings)
    # Run as root, Celery advises its --uid option, which we lack. Messages are JSON, not pickles.
    warnings.filterwarnings("ignore", category=SecurityWarning)
    name = name or f"{os.getpid()}@{socket.gethostname()}"
    app = create_app(settings, settings.served_models)

    # Called only in the child: connections, threads and CUDA do not survive a fork.
    @functools.cache
    def runner() -> Runner:
        return Runner(name, settings, load_model)

    @app.task(name=RUN_BATCH, shared=False)
    def run_batch(batch_id: int) -> None:
        runner().run(batch_id)

    signals.worker_process_init.connect(lambda **_: runner().start(), weak=False)
    signals.setup_logging.connect(lambda **_: None, weak=False)  # Keeps Celery from replacing ours.
    worker = app.Worker(
        hostname=name,
        pool="prefork",
        concurrency=1,
        quiet=True,
        without_gossip=True,
        without_heartbeat=True,
        without_mingle=True,
    )
    worker.start()
    with closing(Database(settings)) as database, suppress(StoreUnavailable):
        database.write(presence.mark_gone, name)
    return worker.exitcode or 0
