"""Run `gistmark` as users do: as real processes, on free loopback ports."""

import os
import shutil
import subprocess
import sys
import time
import urllib.request
from contextlib import suppress
from pathlib import Path

import grpc
import psutil
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from prometheus_client.parser import text_string_to_metric_families

from gistmark import Client
from tests.support.examples import ROOT

GISTMARK = Path(sys.executable).with_name("gistmark")


def environment(**settings):
    inherited = {key: value for key, value in os.environ.items() if not key.startswith("GISTMARK_")}
    return inherited | {f"GISTMARK_{key.upper()}": str(value) for key, value in settings.items()}


def gistmark(*arguments, status=0, **settings):
    command = [GISTMARK, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, env=environment(**settings))
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done


def program(name, *folders):
    """Skip for a user who lacks the program, but never in CI."""
    places = [*folders, os.environ["PATH"], ROOT / ".tools" / "bin"]
    if path := shutil.which(name, path=os.pathsep.join(map(str, places))):
        return path
    stop = pytest.fail if os.environ.get("CI") else pytest.skip
    return stop(f"{name} is not installed; .ci/run installs it")


def eventually(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still false after {seconds} s"
        time.sleep(0.02)
    return value


def is_running(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


class Stack:
    """A server and its workers. It can be killed and started again on the same ports and data."""

    def __init__(self, folder, *options, **settings):
        self.data_dir = Path(folder) / "data"
        self.log = Path(folder) / "stack.log"
        self.options = options
        self.settings = {"data_dir": self.data_dir, "port": 0, "http_port": 0} | settings
        self.client = None
        self._started = []

    def start(self):
        self.server = self._spawn(GISTMARK, "serve", *self.options, stdout=subprocess.PIPE)
        lines = [self.server.stdout.readline().split() for _ in range(4)]
        assert all(lines), self.log.read_text()
        self.address, self.metrics_url = lines[0][1], lines[1][1]
        self.web_url = self.metrics_url.removesuffix("/metrics")
        self.settings["http_port"] = self.web_url.rpartition(":")[2]
        self.settings["port"] = self.address.rpartition(":")[2]
        self.client = self.client or Client(self.address)
        return self

    def start_worker(self, **settings):
        return self._spawn(GISTMARK, "worker", **settings)

    def start_scripted_worker(self, **settings):
        return self._spawn(sys.executable, "-m", "tests.support.scripted_worker", **settings)

    def is_serving(self):
        with grpc.insecure_channel(self.address) as channel:
            reply = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest())
        return reply.status == reply.SERVING

    def wait_until_serving(self):
        eventually(self.is_serving, 240)  # The first start downloads and exports a model.
        return self

    def processes(self):
        roots = [process for process in self._started if is_running(process)]
        return [found for root in roots for found in (root, *root.children(recursive=True))]

    def metric(self, name, **labels):
        with urllib.request.urlopen(self.metrics_url) as response:
            families = text_string_to_metric_families(response.read().decode())
        return sum(
            sample.value
            for family in families
            for sample in family.samples
            if sample.name == f"gistmark_{name}" and labels.items() <= sample.labels.items()
        )

    def kill(self):
        processes = self.processes()
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        eventually(lambda: not any(map(is_running, processes)))
        for process in self._started:
            process.communicate()
        self._started.clear()

    def __enter__(self):
        return self.start()

    def __exit__(self, *exception):
        self.client.close()
        self.kill()

    def _spawn(self, *command, stdout=None, **settings):
        with self.log.open("a") as log:
            process = psutil.Popen(
                command,
                stdout=stdout or log,
                stderr=log,
                text=True,
                cwd=ROOT,
                start_new_session=True,  # A frozen process in our group could draw a SIGHUP.
                env=environment(**self.settings | settings),
            )
        self._started.append(process)
        return process
