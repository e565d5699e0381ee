"""Start Celery workers, whose child processes run the models."""

import functools
import multiprocessing
import os
import signal
import socket
import sys
import threading
import warnings
from contextlib import closing, suppress
from multiprocessing.process import BaseProcess

import psutil
from celery import signals
from celery.exceptions import SecurityWarning

from gistmark_jobs import presence
from gistmark_jobs.celery_app import RUN_BATCH, create_app
from gistmark_jobs.database import Database, StoreUnavailable
from gistmark_jobs.logs import configure_logging
from gistmark_jobs.records import Kind
from gistmark_jobs.settings import Settings
from gistmark_workers import adapters, shelf
from gistmark_workers.runner import Runner

# Scoring then gets about seven tenths of a core that both want.
_SUMMARIZING_NICENESS = 4


def run_worker(settings: Settings, name: str | None = None) -> int:
    """Work until SIGTERM or SIGINT, finish the batch in hand, and return an exit status.

    A summary can take seconds, so summarisers get a Celery worker of their own. Either half's
    end is the other's too, so that whatever restarts a worker has one process to watch.
    """
    name = name or _own_name()
    slow = [m for m in settings.served_models if adapters.kind_of(m, settings) == Kind.SUMMARIZING]
    quick = [model for model in settings.served_models if model not in slow]
    if not (slow and quick):
        return serve_models(settings, settings.served_models, name)
    half = multiprocessing.get_context("fork").Process(
        target=_summarize, args=(settings, slow, presence.summarizing_half(name))
    )
    half.start()
    is_ending = threading.Event()

    def end_half(**_: object) -> None:
        is_ending.set()
        half.terminate()

    signals.worker_shutting_down.connect(end_half, weak=False)
    was_left = _stop_after(half, is_ending)
    try:
        status = serve_models(settings, quick, name)
    finally:
        end_half()
        half.join()
    return status or int(was_left.is_set())


def _summarize(settings: Settings, models: list[str], name: str) -> None:
    os.nice(_SUMMARIZING_NICENESS)
    if parent := multiprocessing.parent_process():
        _stop_after(parent, threading.Event())
    sys.exit(serve_models(settings, models, name, is_urgent=False))


def _stop_after(other: BaseProcess, is_ending: threading.Event) -> threading.Event:
    """Return an event that is set if the other's end was the cause of ours."""
    was_left = threading.Event()

    def wait() -> None:
        # Its sentinel would not do, as children of its own may hold that open.
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(other.pid)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                if is_ending.wait(0.5):
                    return
        if not is_ending.is_set():
            was_left.set()
            os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=wait, daemon=True).start()
    return was_left


def _own_name() -> str:
    return f"{os.getpid()}@{socket.gethostname()}"


def serve_models(
    settings: Settings,
    models: list[str],
    name: str | None = None,
    load_model: shelf.LoadModel = adapters.load_model,
    *,
    is_urgent: bool = True,
) -> int:
    """Run one Celery worker, with one child process."""
    configure_logging(settings)
    # Run as root, Celery advises its --uid option, which we lack. Messages are JSON, not pickles.
    warnings.filterwarnings("ignore", category=SecurityWarning)
    name = name or _own_name()
    app = create_app(settings, models, is_urgent=is_urgent)

    # Called only in the child: connections, threads and CUDA do not survive a fork.
    @functools.cache
    def runner() -> Runner:
        return Runner(name, settings, models, load_model)

    @app.task(name=RUN_BATCH, shared=False)
    def run_batch(batch_id: int) -> None:
        runner().run(batch_id)

    def start_child(**_: object) -> None:
        # systemd signals every process. Only the parent should act, and let the batch finish.
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        runner().start()

    def note_signal(sig: str, **_: object) -> None:
        asked.append(sig)

    asked: list[str] = []
    signals.worker_process_init.connect(start_child, weak=False)
    signals.worker_shutting_down.connect(note_signal, weak=False)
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
    return 0 if asked else worker.exitcode or 0  # Celery counts Ctrl-C as a failure.
