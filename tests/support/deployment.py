"""Servers and scripted workers that share one database and broker, of any supported kind."""

from contextlib import ExitStack, closing

from sqlalchemy import text

from gistmark import Client
from gistmark_jobs import tenants
from gistmark_jobs.database import Database
from gistmark_jobs.preparation import prepare
from gistmark_jobs.settings import Settings
from tests.support.backends import Postgres, RabbitMq, Redis, SqliteFile
from tests.support.stack import Stack

STACKS = {"default": None, "postgresql-redis": Redis, "postgresql-rabbitmq": RabbitMq}


class Deployment(ExitStack):
    def __init__(self, folder, stack, **settings):
        super().__init__()
        self.folder, self._broker_kind, self._given = folder, STACKS[stack], settings
        self.servers, self.workers = [], []

    def __enter__(self):
        super().__enter__()
        with ExitStack() as on_failure:
            on_failure.push(self)
            data = self.folder / "data"
            if self._broker_kind:
                self.database = self.enter_context(Postgres())
                self.broker = self.enter_context(self._broker_kind())
                urls = {
                    "database_url": self.database.new_url(),
                    "broker_url": self.broker.new_url(),
                }
                self._given |= urls
            else:
                self.database = SqliteFile(data / "jobs.sqlite3")
                self.broker = SqliteFile(data / "broker.sqlite3")
            self.settings = Settings(data_dir=data, **self._given)
            prepare(self.settings)
            self._worker_host = Stack(self.folder, **self._given)
            self.callback(self._worker_host.kill)
            on_failure.pop_all()
        return self

    def add_server(self):
        self.servers.append(self.enter_context(Stack(self.folder, "--no-worker", **self._given)))
        return self.servers[-1]

    def add_worker(self, *, scripted=True, **settings):
        host = self._worker_host
        self.workers.append(
            (host.start_scripted_worker if scripted else host.start_worker)(**settings)
        )
        return self.workers[-1]

    def client(self, tenant=None, **options):
        """It moves to another server when its own goes away."""
        key = tenant and self.write(tenants.create_key, tenant)
        address = "ipv4:" + ",".join(server.address for server in self.servers)
        return self.enter_context(Client(address, api_key=key, tls=False, **options))

    def processes(self):
        return [found for host in (*self.servers, self._worker_host) for found in host.processes()]

    def write(self, operation, *arguments):
        with closing(Database(self.settings)) as database:
            return database.write(operation, *arguments)

    def rows(self, query):
        with closing(Database(self.settings)) as database:
            return database.read(lambda connection: connection.execute(text(query)).all())

    def log(self):
        return (self.folder / "stack.log").read_text()
