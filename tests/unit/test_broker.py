"""The SQLite transport overrides kombu's private methods. These tests notice when they change."""

import sqlite3
from contextlib import closing

import pytest

from gistmark_jobs.celery_app import RUN_BATCH, create_app, queue_name
from gistmark_jobs.preparation import prepare
from gistmark_jobs.records import Queue
from gistmark_jobs.settings import Settings


def test_interactive_messages_come_first_and_none_is_kept(tmp_path, monkeypatch):
    monkeypatch.setenv("CELERY_BROKER_URL", "memory://")
    settings = Settings(data_dir=tmp_path / "odd ?#%+ name")
    prepare(settings)
    received = []
    with create_app(settings, ["a", "z"]) as app, app.connection_for_read() as connection:
        for batch, queue in enumerate([Queue.BULK, Queue.BULK, Queue.INTERACTIVE]):
            app.send_task(RUN_BATCH, (batch,), queue=queue_name("aaz"[batch], queue))
        callbacks = [lambda body, message: received.append(body[0]) or message.ack()]
        with connection.Consumer(app.conf.task_queues, callbacks=callbacks):
            for _ in range(3):
                connection.drain_events(timeout=1)
            with pytest.raises(TimeoutError):
                connection.drain_events(timeout=0.05)
    assert received == [[2], [0], [1]]
    with closing(sqlite3.connect(settings.data_dir / "broker.sqlite3")) as broker:
        assert broker.execute("SELECT count(*) FROM kombu_message").fetchone() == (0,)


def test_options_that_would_turn_the_certificate_check_off_are_refused():
    with pytest.raises(ValueError, match="SSL_CERT_FILE"):
        Settings(broker_url="amqps://127.0.0.1/?ssl_ca_certs=ca.pem")
