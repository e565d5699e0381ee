"""Real database and broker servers, each on free loopback ports and in a folder of its own."""

import os
import shutil
import signal
import socket
import sqlite3
import tempfile
import time
import uuid
from contextlib import closing, suppress
from pathlib import Path

import psutil
import psycopg

from tests.support.stack import eventually, is_running, program


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def as_user(user, *command):
    """Popen's own `user` forks this process, which gRPC's threads do not always survive."""
    prefix = [program("setpriv"), f"--reuid={user}"] if user else []
    return [*prefix, *map(str, command)]


class Server:
    user = None
    stop_signal = signal.SIGTERM

    def __init__(self):
        self.port, self.process = free_port(), None
        self.folder = Path(tempfile.mkdtemp(prefix="gistmark-test-"))
        if self.user:
            shutil.chown(self.folder, self.user)

    def spawn(self, *command, **environment):
        with (self.folder / "log").open("a") as log:
            return psutil.Popen(
                as_user(self.user, *command),
                stdout=log,
                stderr=log,
                cwd=self.folder,
                env=os.environ | {key: str(value) for key, value in environment.items()},
            )

    def start(self):
        self.process = self.launch()
        eventually(self.answers, 90)
        return self

    def answers(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()[-2_000:]
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port), 1):
            return True
        return False

    def processes(self):
        with suppress(psutil.NoSuchProcess):
            return [self.process, *self.process.children(recursive=True)]
        return []

    def stop(self):
        self.process.send_signal(self.stop_signal)
        self.process.wait(60)

    def kill(self):
        processes = self.processes()
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self.process.wait(10)
        eventually(lambda: not any(map(is_running, processes)))

    def restart(self):
        self.stop()
        self.start()

    def lose_data(self):
        self.kill()
        shutil.rmtree(self.folder / "data")
        self.start()

    def __enter__(self):
        return self.start()

    def __exit__(self, *exception):
        self.kill()
        shutil.rmtree(self.folder)


class Postgres(Server):
    user = "nobody" if os.geteuid() == 0 else None  # It refuses to run as root.
    stop_signal = signal.SIGINT  # A fast shutdown, which drops connections.

    def launch(self):
        folders = sorted(Path("/usr/lib/postgresql").glob("*/bin"))
        postgres, data = Path(program("postgres", *folders)), self.folder / "data"
        if not data.exists():
            options = "--username=test", "--auth=trust", "--no-sync", "--encoding=UTF8"
            assert self.spawn(postgres.with_name("initdb"), data, *options).wait() == 0
        return self.spawn(postgres, "-D", data, "-h", "127.0.0.1", "-p", self.port, "-k", "")

    def answers(self):
        with suppress(psycopg.OperationalError):
            return super().answers() and not psycopg.connect(self._url("postgres")).close()
        return False

    def new_url(self):
        name = f"test_{uuid.uuid4().hex}"
        with psycopg.connect(self._url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self._url(name)

    def _url(self, database):
        return f"postgresql://test@127.0.0.1:{self.port}/{database}"


class Redis(Server):
    def launch(self):
        (self.folder / "data").mkdir(exist_ok=True)
        options = "--bind", "127.0.0.1", "--port", self.port, "--dir", "data", "--save", "3600 1"
        return self.spawn(program("redis-server"), *options)

    def new_url(self):
        return f"redis://127.0.0.1:{self.port}/0"


class RabbitMq(Server):
    _mapper = None

    def launch(self):
        # The script on Debian's PATH insists on the system's own user and folders.
        server = program("rabbitmq-server", Path("/usr/lib/rabbitmq/bin"))
        if not self._mapper:
            self._ports = {"ERL_EPMD_PORT": free_port(), "RABBITMQ_DIST_PORT": free_port()}
            self._mapper = self.spawn(program("epmd"), "-address", "127.0.0.1", **self._ports)
        return self.spawn(
            server,
            **self._ports,
            HOME=self.folder,
            RABBITMQ_NODENAME="test@localhost",
            RABBITMQ_NODE_IP_ADDRESS="127.0.0.1",
            RABBITMQ_NODE_PORT=self.port,
            RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS="-kernel inet_dist_use_interface {127,0,0,1}",
            RABBITMQ_MNESIA_BASE=self.folder / "data",
            RABBITMQ_LOG_BASE=self.folder,
            RABBITMQ_CONFIG_FILE=self.folder / "no-config",
            RABBITMQ_ENABLED_PLUGINS_FILE=self.folder / "no-plugins",
        )

    def stop(self):
        # The script would wait out a poll before passing the signal on.
        [beam] = [process for process in self.processes() if process.name() == "beam.smp"]
        beam.terminate()
        self.process.wait(60)

    def new_url(self):
        return f"amqp://guest:guest@127.0.0.1:{self.port}//"

    def __exit__(self, *exception):
        super().__exit__(*exception)
        self._mapper.kill()
        self._mapper.wait()


class Prometheus(Server):
    def __init__(self, config):
        super().__init__()
        self._config = config

    def launch(self):
        options = f"--config.file={self._config}", f"--web.listen-address=127.0.0.1:{self.port}"
        return self.spawn(program("prometheus"), *options, "--storage.tsdb.path=data")


class SqliteFile:
    """What a restart and a loss come to, where there is no server."""

    def __init__(self, path):
        self.path = path

    def restart(self):
        with closing(sqlite3.connect(self.path, 30)) as connection:
            connection.execute("BEGIN EXCLUSIVE")
            time.sleep(1)

    def lose_data(self):
        with closing(sqlite3.connect(self.path, 30)) as connection, connection:
            connection.execute("DELETE FROM kombu_message")
