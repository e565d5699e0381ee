"""The Celery app. A message is a batch's id and nothing more."""

import os

import kombu
from celery import Celery

from gistmark_jobs.records import Queue
from gistmark_jobs.settings import Settings

RUN_BATCH = "gistmark.run_batch"


def create_app(settings: Settings) -> Celery:
    # These would override our configuration. They belong to some other program on the host.
    for variable in [name for name in os.environ if name.startswith("CELERY_")]:
        del os.environ[variable]
    app = Celery("gistmark", set_as_current=False, fixups=[])
    app.conf.update(
        broker_url="localhost",
        broker_transport="gistmark_jobs.sqlite_transport:Transport",
        broker_transport_options={"path": str(settings.data_dir / "broker.sqlite3")},
        broker_connection_max_retries=None,
        task_queues=[kombu.Queue(queue.value, routing_key=queue.value) for queue in Queue],
        task_default_queue=Queue.BULK.value,
        task_ignore_result=True,
        task_time_limit=settings.batch_time_limit_seconds,
        # Together these leave waiting messages in the broker, where priority applies. A lost
        # task is not requeued by Celery, which would do so for ever; the store counts attempts.
        task_acks_late=True,
        worker_prefetch_multiplier=1,
        worker_lost_wait=1,
        # A child loads models as it starts.
        worker_proc_alive_timeout=settings.batch_time_limit_seconds,
        worker_enable_remote_control=False,
    )
    return app


def declare_queues(app: Celery) -> None:
    with app.connection_for_write() as connection:
        for queue in app.conf.task_queues:
            queue(connection.channel()).declare()


def publish_batch(app: Celery, batch_id: int, queue: str) -> None:
    app.send_task(RUN_BATCH, args=(batch_id,), queue=queue, ignore_result=True)
