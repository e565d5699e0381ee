"""The Celery app. A message is a batch's id and nothing more."""

import os
import ssl
from collections.abc import Iterable
from typing import Any

import kombu
from celery import Celery

from gistmark_jobs.records import Queue
from gistmark_jobs.settings import Settings

RUN_BATCH = "gistmark.run_batch"

_NETWORK_SECONDS = 5


def queue_name(model: str, queue: str) -> str:
    """Names sort by priority."""
    return f"gistmark.{list(Queue).index(Queue(queue))}-{queue}.{model}"


def create_app(settings: Settings, models: Iterable[str], *, is_urgent: bool = True) -> Celery:
    """`models` are those whose queues it uses."""
    # These would override our configuration. They belong to some other program on the host.
    for variable in [name for name in os.environ if name.startswith("CELERY_")]:
        del os.environ[variable]
    names = sorted(queue_name(model, queue) for model in models for queue in Queue)
    app = Celery("gistmark", set_as_current=False, fixups=[])
    app.conf.update(
        **_broker(settings, is_urgent),
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
        broker_channel_error_retry=True,
        broker_connection_timeout=_NETWORK_SECONDS,
        task_queues=[kombu.Queue(name, routing_key=name) for name in names],
        task_default_queue=names[-1],
        task_ignore_result=True,
        task_publish_retry=False,  # The store publishes again whatever does not arrive.
        task_time_limit=settings.batch_time_limit_seconds,
        # Together these leave waiting messages in the broker, where priority applies. A lost
        # task is not requeued by Celery, which would do so for ever; the store counts attempts.
        task_acks_late=True,
        worker_prefetch_multiplier=1,
        worker_lost_wait=1,
        # A batch needs no broker to finish, and a second delivery finds it taken.
        worker_cancel_long_running_tasks_on_connection_loss=False,
        worker_enable_prefetch_count_reduction=False,
        # A child loads models as it starts.
        worker_proc_alive_timeout=settings.batch_time_limit_seconds,
        worker_enable_remote_control=False,
    )
    return app


def declare_queues(app: Celery) -> None:
    with app.connection_for_write() as connection:
        channel = connection.channel()
        for queue in app.conf.task_queues:
            queue(channel).declare()


def _broker(settings: Settings, is_urgent: bool) -> dict[str, Any]:
    if not settings.broker_url:
        return {
            "broker_url": "localhost",
            "broker_transport": "gistmark_jobs.sqlite_transport:Transport",
            "broker_transport_options": {
                "path": str(settings.data_dir / "broker.sqlite3"),
                "polling_interval": 0.01 if is_urgent else 0.05,
            },
        }
    url = settings.broker_url.get_secret_value()
    options: dict[str, Any]
    if url.startswith("redis"):
        options = {
            "queue_order_strategy": "sorted",
            "priority_steps": [0],
            "ack_emulation": False,  # Its redelivery takes an hour, and the store's seconds.
            "socket_timeout": _NETWORK_SECONDS,
            "socket_connect_timeout": _NETWORK_SECONDS,
            "socket_keepalive": True,
        }
        tls: dict[str, Any] = {"ssl_cert_reqs": ssl.CERT_REQUIRED, "ssl_check_hostname": True}
    else:
        options = {"read_timeout": _NETWORK_SECONDS, "write_timeout": _NETWORK_SECONDS}
        tls = {"cert_reqs": ssl.CERT_REQUIRED, "server_hostname": kombu.Connection(url).hostname}
    # Left alone, kombu accepts any certificate.
    is_tls = url.startswith(("rediss", "amqps"))
    return {
        "broker_url": url,
        "broker_transport_options": options,
        "broker_use_ssl": is_tls and tls,
    }
