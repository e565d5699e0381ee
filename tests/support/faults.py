"""Things that go wrong with a deployment. Each leaves it able to recover."""

import subprocess
import time
from contextlib import suppress

import psutil

from gistmark_jobs.celery_app import RUN_BATCH, create_app, queue_name
from tests.support.backends import Postgres, as_user
from tests.support.stack import eventually, program


def _family(worker):
    return [worker, *eventually(worker.children)]


def _signal(processes, action):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            action(process)


def kill_worker_child(deployment, rng):
    _signal(_family(rng.choice(deployment.workers))[1:], psutil.Process.kill)


def kill_worker(deployment, rng):
    worker = deployment.workers.pop(rng.randrange(len(deployment.workers)))
    _signal(_family(worker), psutil.Process.kill)
    deployment.add_worker()


def kill_server(deployment, rng):
    server = rng.choice(deployment.servers)
    server.kill()
    server.start()


def freeze_worker(deployment, rng):
    family = _family(rng.choice(deployment.workers))
    _signal(family, psutil.Process.suspend)
    time.sleep(1.5 * deployment.settings.silence_seconds)
    _signal(family, psutil.Process.resume)


def restart_broker(deployment, rng):
    deployment.broker.restart()


def lose_broker_data(deployment, rng):
    deployment.broker.lose_data()


def restart_database(deployment, rng):
    deployment.database.restart()


def fill_disk(deployment, rng):
    """Every write to a file fails, for whichever processes hold the store's files."""
    for worker in deployment.workers:
        _family(worker)  # One that starts on a full disk exits, and nothing here would restart it.
    is_postgres = isinstance(deployment.database, Postgres)
    holder, owner = (deployment.database, Postgres.user) if is_postgres else (deployment, None)
    for size, seconds in [(0, 1.5)] + [("unlimited", 0)] * (not is_postgres):
        commands = [
            as_user(owner, program("prlimit"), f"--pid={process.pid}", f"--fsize={size}:")
            for process in holder.processes()
        ]
        assert 0 in [subprocess.run(command).returncode for command in commands]
        time.sleep(seconds)
    if is_postgres:  # It stops when it cannot write its log, and its operator starts it again.
        deployment.database.kill()
        deployment.database.start()


def deliver_twice(deployment, rng):
    # Kombu's pool outlives an app, and would hand back a connection from before a restart.
    with create_app(deployment.settings, ["default"]) as app, app.connection_for_write() as own:
        for _ in range(10):
            for batch_id, model, queue in deployment.rows("SELECT id, model, queue FROM batches"):
                for stale in range(3):
                    name = queue_name(model, queue)
                    app.send_task(RUN_BATCH, (batch_id - stale,), queue=name, connection=own)
            time.sleep(0.05)


def restart_everything_in_turn(deployment, rng):
    for server in deployment.servers:
        server.server.terminate()
        assert server.server.wait(30) == 0
        server.start()
    for worker in list(deployment.workers):
        deployment.add_worker()
        worker.terminate()
        worker.wait(60)
        deployment.workers.remove(worker)


FAULTS = [
    kill_worker_child,
    kill_worker,
    kill_server,
    freeze_worker,
    restart_broker,
    lose_broker_data,
    restart_database,
    fill_disk,
    deliver_twice,
    restart_everything_in_turn,
]
